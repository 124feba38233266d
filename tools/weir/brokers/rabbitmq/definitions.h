// A RabbitMQ definitions export, as far as it bears on queues.
//
// Users, permissions and all parameters but operator policies are never read, so no credential
// can reach the output.
#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/weir/base/io/fields.h"
#include "tools/weir/base/io/json.h"
#include "weir/rabbitmq/broker.h"

namespace weir::tool::rabbitmq {

namespace model = weir::rabbitmq;

// The most that RabbitMQ's max_message_size can be set to; an export does not tell the setting.
inline constexpr std::uint64_t kLargestMessage = std::uint64_t{512} << 20;

struct QueueDefinition {
  std::string name{};
  std::string type{};        // classic, quorum, stream, or a plugin's.
  model::Table arguments{};  // With "x-queue-type".
  bool durable = true;
  bool auto_delete = false;

  // What it is, in the plural, if the model cannot run it: "streams". Otherwise empty.
  std::string_view not_modelled() const;
};

struct ExchangeDefinition {
  std::string name{};
  std::string type{};
  model::ExchangeOptions options{};

  bool is_modelled() const;
};

struct Vhost {
  std::string name{};
  std::string default_queue_type = "classic";
  std::vector<QueueDefinition> queues{};
  std::vector<ExchangeDefinition> exchanges{};
  std::vector<model::Binding> bindings{};
  std::vector<model::Policy> policies{};
};

struct Definitions {
  std::optional<std::string> version{};
  std::list<Vhost> vhosts{};  // In the order of their first mention.

  bool predates_version_4() const;
};

// By its shape alone.
bool recognises(const io::Json& document);

struct ReadOptions {
  std::string default_vhost = "/";  // One virtual host's export does not name it.
  bool lenient = true;              // As in BrokerOptions.
};

// Anything that RabbitMQ would refuse is a fault of the field's reader, except a binding to
// nothing.
Definitions read_definitions(const io::Field& document, const ReadOptions& options);
absl::StatusOr<Definitions> read_definitions(const io::Json& document, std::string_view source,
                                             const std::optional<std::string>& vhost);

// An object, or a list of [key, value] pairs as Erlang writes one.
model::Table read_table(const io::Field& field);
// Not checked against the broker's rules.
model::Policy read_policy(const io::Field& field, std::string name, bool is_operator);

io::Json to_json(const model::Value& value);

}  // namespace weir::tool::rabbitmq
