#include "tools/weir/brokers/rabbitmq/definitions.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "rabbitmq/pattern.h"
#include "rabbitmq/validation.h"
#include "tools/weir/base/io/status.h"

namespace weir::tool::rabbitmq {
namespace {

using io::Field;
using io::Json;

constexpr std::size_t kLongestName = 255;

model::Value to_value(const Json& json) {
  if (const auto flag = json.as_bool()) return *flag;
  if (const auto text = json.as_string()) return std::string(*text);
  if (json.is_integer() && json.as_int()) return *json.as_int();
  if (const auto number = json.as_double()) return *number;
  if (json.is_null()) return {};
  return model::Nested{io::write_json(json, io::JsonLayout::kOneLine)};
}

// The member of an object or of a list of pairs.
std::optional<Field> entry_of(const Field& table, std::string_view key) {
  if (!table.json().is_array()) return table[key];
  for (const Field& pair : table.items()) {
    const std::vector<Field> parts = pair.items();
    if (parts.size() == 2 && parts[0].json().as_string() == key) return parts[1];
  }
  return std::nullopt;
}

void fail_at_key(const Field& table, const model::Status& status) {
  entry_of(table, status.key).value_or(table).fail(status.reason);
}

// Some versions name a type by its Erlang module.
std::string short_type_name(std::string type) {
  for (const char* name : {"classic", "quorum", "stream"}) {
    if (type == io::cat("rabbit_", name, "_queue")) return name;
  }
  return type;
}

class DefinitionsReader {
 public:
  explicit DefinitionsReader(const ReadOptions& options) : options_(options) {}

  Definitions read(const Field& document) && {
    for (const char* key : {"rabbit_version", "rabbitmq_version"}) {
      if (auto version = document[key].string()) definitions_.version = std::move(version);
    }
    for (const Field& item : document["vhosts"].items()) {
      read_default_type(item, vhost_named(item["name"].required().string().value_or("")));
    }
    if (!document["vhosts"].present() && document["metadata"].present()) {
      read_default_type(document, vhost_named(options_.default_vhost));
    }
    for (const Field& item : document["queues"].items()) add_queue(item);
    for (const Field& item : document["exchanges"].items()) add_exchange(item);
    for (const Field& item : document["bindings"].items()) add_binding(item);
    for (const Field& item : document["policies"].items()) add_policy(item, item, false);
    for (const Field& item : document["parameters"].items()) {
      if (item.json()["component"].as_string() == "operator_policy") {
        add_policy(item, item["value"].required(), true);
      }
    }
    return std::move(definitions_);
  }

 private:
  Vhost& vhost_named(const std::string& name) {
    Vhost*& vhost = vhosts_[name];
    if (vhost == nullptr) vhost = &definitions_.vhosts.emplace_back(Vhost{.name = name});
    return *vhost;
  }

  Vhost& vhost_of(const Field& item) {
    return vhost_named(item["vhost"].string().value_or(options_.default_vhost));
  }

  static void read_default_type(const Field& item, Vhost& vhost) {
    for (const Json* holder : {&item.json(), &item.json()["metadata"]}) {
      const auto type = (*holder)["default_queue_type"].as_string();
      if (type && type != "undefined") vhost.default_queue_type = *type;
    }
  }

  std::string unique_name(const Field& item, std::string_view kind) {
    std::string name = item["name"].required().string().value_or("");
    const std::string& vhost = vhost_of(item).name;
    if (name.empty() || name.size() > kLongestName) {
      item["name"].fail("a name has from 1 to 255 bytes");
    } else if (!names_.emplace(kind, vhost, name).second) {
      item["name"].fail(io::cat("a second ", kind, " named ", io::quote(name), " in virtual host ",
                                io::quote(vhost)));
    }
    return name;
  }

  void add_queue(const Field& item) {
    Vhost& vhost = vhost_of(item);
    QueueDefinition queue{.name = unique_name(item, "queue"),
                          .arguments = read_table(item["arguments"]),
                          .durable = item["durable"].boolean().value_or(true),
                          .auto_delete = item["auto_delete"].boolean().value_or(false)};
    const auto* const argument = model::find<std::string>(queue.arguments, "x-queue-type");
    const bool replicable = queue.durable && !queue.auto_delete;
    queue.type = short_type_name(
        argument != nullptr && *argument != "undefined"
            ? *argument
            : item["type"].string().value_or(replicable ? vhost.default_queue_type : "classic"));
    if (argument != nullptr || !queue.arguments.contains("x-queue-type")) {
      queue.arguments["x-queue-type"] = queue.type;
    }
    if (queue.not_modelled() != "queues of a plugin's type") {
      const model::Status status =
          model::internal::check_arguments(queue.arguments, options_.lenient);
      if (!status.ok()) fail_at_key(item["arguments"], status);
    }
    vhost.queues.push_back(std::move(queue));
  }

  void add_exchange(const Field& item) {
    if (item["name"].string() == "") return;  // The default exchange is always there.
    ExchangeDefinition exchange{
        .name = unique_name(item, "exchange"),
        .type = item["type"].required().string().value_or(""),
        .options = {read_table(item["arguments"]), item["internal"].boolean().value_or(false)}};
    Vhost& vhost = vhost_of(item);
    if (exchange.type == "headers") headers_exchanges_.emplace(vhost.name, exchange.name);
    vhost.exchanges.push_back(std::move(exchange));
  }

  void add_binding(const Field& item) {
    model::Binding binding{
        .source = item["source"].required().string().value_or(""),
        .destination = item["destination"].required().string().value_or(""),
        .routing_key = item["routing_key"].string().value_or(""),
        .arguments = read_table(item["arguments"]),
        .to_exchange = item["destination_type"].choice({"queue", "exchange"}) == 1U};
    Vhost& vhost = vhost_of(item);
    if (headers_exchanges_.contains({vhost.name, binding.source})) {
      const model::Status status = model::internal::check_binding_arguments(binding.arguments);
      if (!status.ok()) fail_at_key(item["arguments"], status);
    }
    if (!binding.source.empty()) vhost.bindings.push_back(std::move(binding));
  }

  void add_policy(const Field& item, const Field& body, bool is_operator) {
    model::Policy policy = read_policy(
        body, unique_name(item, is_operator ? "operator policy" : "policy"), is_operator);
    const model::Status status = model::internal::check_policy(policy, options_.lenient);
    if (!status.ok()) {
      const bool in_definition = policy.definition.contains(status.key);
      fail_at_key(in_definition ? entry_of(body, "definition").value_or(body) : body, status);
    }
    const std::string error = model::internal::Pattern(policy.pattern).error();
    if (!error.empty()) {
      entry_of(body, "pattern").value_or(body).fail("not a regular expression: " + error);
    }
    vhost_of(item).policies.push_back(std::move(policy));
  }

  const ReadOptions& options_;
  Definitions definitions_;
  std::map<std::string, Vhost*> vhosts_;
  std::set<std::tuple<std::string_view, std::string, std::string>> names_;
  std::set<std::pair<std::string, std::string>> headers_exchanges_;
};

}  // namespace

std::string_view QueueDefinition::not_modelled() const {
  if (type == "stream") return "streams";
  if (type != "classic" && type != "quorum") return "queues of a plugin's type";
  const auto* const priorities = model::find<std::int64_t>(arguments, "x-max-priority");
  return type == "classic" && priorities != nullptr && *priorities > 0 ? "priority queues" : "";
}

bool ExchangeDefinition::is_modelled() const {
  return type == "direct" || type == "fanout" || type == "topic" || type == "headers";
}

bool Definitions::predates_version_4() const { return version && version->starts_with("3."); }

bool recognises(const Json& document) {
  const auto keys = {"rabbit_version", "rabbitmq_version", "vhosts",  "queues",
                     "exchanges",      "bindings",         "policies"};
  return std::any_of(keys.begin(), keys.end(),
                     [&](const char* key) { return document.find(key) != nullptr; });
}

Definitions read_definitions(const Field& document, const ReadOptions& options) {
  return DefinitionsReader(options).read(document);
}

absl::StatusOr<Definitions> read_definitions(const Json& document, std::string_view source,
                                             const std::optional<std::string>& vhost) {
  io::Reader reader(document, source);
  Definitions definitions = read_definitions(reader.root(), {.default_vhost = vhost.value_or("/")});
  WEIR_RETURN_IF_ERROR(reader.status());
  return definitions;
}

model::Table read_table(const Field& field) {
  model::Table table;
  if (!field.json().is_array()) {
    for (const Field& member : field.members()) {
      table.insert_or_assign(std::string(member.key()), to_value(member.json()));
    }
    return table;
  }
  for (const Field& pair : field.items()) {
    const Json::Array& parts = pair.json().items();
    if (parts.size() != 2 || !parts[0].is_string()) {
      pair.fail("expected a [key, value] pair");
    } else {
      table.insert_or_assign(std::string(*parts[0].as_string()), to_value(parts[1]));
    }
  }
  return table;
}

model::Policy read_policy(const Field& field, std::string name, bool is_operator) {
  model::Policy policy{.name = std::move(name), .is_operator = is_operator};
  const std::optional<Field> pattern = entry_of(field, "pattern");
  const std::optional<Field> definition = entry_of(field, "definition");
  if (!pattern || !definition) {
    field.fail("a policy needs a pattern and a definition");
    return policy;
  }
  policy.pattern = pattern->required().string().value_or("");
  policy.definition = read_table(definition->required());
  if (const auto priority = entry_of(field, "priority")) {
    policy.priority = priority->integer().value_or(0);
  }
  if (const auto apply_to = entry_of(field, "apply-to")) {
    policy.apply_to = apply_to->string().value_or("all");
  }
  return policy;
}

Json to_json(const model::Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return *number;
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  return {};  // No setting has another type.
}

}  // namespace weir::tool::rabbitmq
