// The arguments and policies that RabbitMQ refuses, and the policies that a queue's type ignores.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>
#include <vector>

#include "weir/rabbitmq/settings.h"
#include "weir/rabbitmq/status.h"
#include "weir/rabbitmq/table.h"

namespace weir::rabbitmq::internal {

inline constexpr std::chrono::milliseconds kLongestTtl{315'360'000'000};  // Ten years.

// Nothing if "x-queue-type" names no known type.
std::optional<QueueType> type_of_queue(const Table& arguments);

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

// The keys that some version knows, without plugins. An argument has "x-" before its key.
const std::vector<std::string_view>& known_keys();

}  // namespace weir::rabbitmq::internal
