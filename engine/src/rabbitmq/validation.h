// The arguments and policies that RabbitMQ refuses, and the policies that a queue's type ignores.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "weir/rabbitmq/settings.h"
#include "weir/rabbitmq/status.h"
#include "weir/rabbitmq/table.h"

namespace weir::rabbitmq::internal {

inline constexpr std::chrono::milliseconds kLongestTtl{315'360'000'000};  // Ten years.

// Nothing if "x-queue-type" names no known type.
std::optional<QueueType> type_of_queue(const Table& arguments);

Status check_argument(std::string_view key, const Value& value, QueueType type, Version version);
// `lenient` is that of BrokerOptions.
Status check_arguments(const Table& arguments, Version version, bool lenient);
Status check_redeclaration(const Table& existing, const Table& arguments, Version version);
Status check_binding_arguments(const Table& arguments);
// Everything but the pattern.
Status check_policy(const Policy& policy, Version version, bool lenient);

// A key for which queues of that type skip the whole policy; empty if there is none.
std::string_view foreign_key(const Policy& policy, QueueType type, Version version);

// Whether queues of that type refuse the argument, as being for another type.
bool is_foreign_argument(std::string_view key, QueueType type, Version version);

// Whether some version knows the key, without plugins. An argument has "x-" before its key.
bool is_known_key(std::string_view key);

}  // namespace weir::rabbitmq::internal
