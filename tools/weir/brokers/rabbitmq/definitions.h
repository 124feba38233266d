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
#include "tools/weir/brokers/common/explanation.h"
#include "weir/rabbitmq/broker.h"

namespace weir::tool::rabbitmq {

namespace model = weir::rabbitmq;

using brokers::Severity;
using Findings = std::vector<brokers::Finding>;

// The most that RabbitMQ's max_message_size can be set to; an export does not tell the setting.
inline constexpr std::uint64_t kLargestMessage = std::uint64_t{512} << 20;

struct QueueDefinition {
  std::string name{};
  std::string type{};        // classic, quorum, stream, or a plugin's.
  model::Table arguments{};  // With "x-queue-type".
  bool durable = true;
  bool auto_delete = false;
  Findings remarks{};  // What an import ignores or refuses of its entry.

  // What it is, in the plural, if the model cannot run it: "streams". Otherwise empty.
  std::string_view not_modelled() const;
};

struct ExchangeDefinition {
  std::string name{};
  std::string type{};  // Empty for an internal exchange that is known only from its bindings.
  model::ExchangeOptions options{};

  bool is_modelled() const;
};

// Its arguments without those that the version refuses, so that the model can declare it.
model::Table accepted_arguments(const QueueDefinition& queue, model::Version version);

// The type of an exchange that every virtual host has. Empty for any other.
std::string_view built_in_type(std::string_view exchange);

struct Vhost {
  std::string name{};
  model::Version version{};
  std::string default_queue_type = "classic";
  std::vector<QueueDefinition> queues{};
  std::vector<ExchangeDefinition> exchanges{};
  std::vector<model::Binding> bindings{};
  std::vector<model::Policy> policies{};
  Findings remarks{};  // As for a queue, of all its other entries.
};

struct Definitions {
  std::optional<std::string> version{};
  std::list<Vhost> vhosts{};  // In the order of their first mention.
  bool names_vhosts = false;  // Otherwise it can be imported into any one virtual host.
};

// By its shape alone.
bool recognises(const io::Json& document);

// The version that the file states, if it states one.
std::optional<std::string> stated_version(const io::Json& document);
// Nothing unless the text starts as "4.2" does.
std::optional<model::Version> parse_version(std::string_view text);

struct ReadOptions {
  std::optional<std::string> vhost{};    // For entries that name none.
  std::optional<std::string> version{};  // Whose rules apply, if not those of the file's own.
};

// A value that no version takes is a fault of the field's reader. Whatever else an import ignores
// or refuses becomes a remark.
Definitions read_definitions(const io::Field& document, const ReadOptions& options);
absl::StatusOr<Definitions> read_definitions(const io::Json& document, std::string_view source,
                                             const ReadOptions& options);

// An object, or a list of [key, value] pairs as Erlang writes one.
model::Table read_table(const io::Field& field);
// Not checked against the broker's rules.
model::Policy read_policy(const io::Field& field, std::string name, bool is_operator);

io::Json to_json(const model::Value& value);

}  // namespace weir::tool::rabbitmq
