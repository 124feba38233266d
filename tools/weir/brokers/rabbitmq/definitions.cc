#include "tools/weir/brokers/rabbitmq/definitions.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <tuple>
#include <utility>

#include "rabbitmq/pattern.h"
#include "rabbitmq/validation.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/brokers/rabbitmq/import_hazards.h"
#include "tools/weir/brokers/rabbitmq/wording.h"

namespace weir::tool::rabbitmq {
namespace {

using io::Field;
using io::Json;

constexpr std::size_t kLongestName = 255;
constexpr std::size_t kMostEntries = 100'000;
constexpr std::size_t kMostBindings = 500'000;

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

// Some exports spell an unset type as "undefined".
std::optional<std::string> type_in(const Json& value) {
  const auto text = value.as_string();
  if (!text || text == "undefined") return std::nullopt;
  return short_type_name(std::string(*text));
}

class DefinitionsReader {
 public:
  DefinitionsReader(const Json& document, const ReadOptions& options)
      : default_vhost_(options.vhost.value_or(
            std::string(document["original_vhost_name"].as_string().value_or("/")))) {
    definitions_.version = stated_version(document);
    const auto version = parse_version(options.version.value_or(definitions_.version.value_or("")));
    version_ = version.value_or(model::Version());
    version_is_stated_ = version.has_value();
  }

  Definitions read(const Field& document) && {
    for_each(document["vhosts"], [&](const Field& item) {
      definitions_.names_vhosts = true;
      read_default_type(item, vhost_named(item["name"].required().string().value_or("")));
    });
    // One virtual host's export tells its metadata. An import does not read it there.
    const Json& top = document.json();
    if (top["original_vhost_name"].is_string() ||
        top["rabbitmq_definition_format"] == "single_virtual_host") {
      read_default_type(document, vhost_named(default_vhost_));
    } else if (type_in(top["default_queue_type"]) ||
               type_in(top["metadata"]["default_queue_type"])) {
      report_misplaced_default(definitions_.vhosts.empty() ? vhost_named(default_vhost_)
                                                           : definitions_.vhosts.front());
    }
    for_each(document["queues"], [&](const Field& item) { add_queue(item); });
    for_each(document["exchanges"], [&](const Field& item) { add_exchange(item); });
    for_each(
        document["bindings"], [&](const Field& item) { add_binding(item); }, kMostBindings);
    for_each(document["policies"], [&](const Field& item) { add_policy(item, item, false); });
    for_each(document["parameters"], [&](const Field& item) {
      if (item.json()["component"].as_string() == "operator_policy") {
        add_policy(item, item["value"].required(), true);
      }
    });
    return std::move(definitions_);
  }

 private:
  // An entry that has been read, and its place among its virtual host's.
  struct Seen {
    const Json* entry;
    std::size_t index;
  };

  static void for_each(const Field& list, const std::function<void(const Field&)>& visit,
                       std::size_t most = kMostEntries) {
    if (list.json().items().size() > most) {
      list.fail(io::cat("more than the limit of ", io::format_count(most),
                        " entries; export one virtual host at a time"));
    }
    list.for_each_item(visit);
  }

  Vhost& vhost_named(const std::string& name) {
    Vhost*& vhost = vhosts_[name];
    if (vhost == nullptr) {
      vhost = &definitions_.vhosts.emplace_back(Vhost{.name = name, .version = version_});
    }
    return *vhost;
  }

  Vhost& vhost_of(const Field& item) {
    const std::optional<std::string> name = item["vhost"].string();
    definitions_.names_vhosts = definitions_.names_vhosts || name.has_value();
    Vhost& vhost = vhost_named(name.value_or(default_vhost_));
    if (vhosts_.size() > kMostEntries) {
      item.fail(
          io::cat("more than the limit of ", io::format_count(kMostEntries), " virtual hosts"));
    }
    return vhost;
  }

  Remarks remarks_on(std::string subject, Findings& findings) const {
    return {findings, std::move(subject), version_, version_is_stated_};
  }

  void report_misplaced_default(Vhost& vhost) const {
    remarks_on("vhost " + named(vhost.name), vhost.remarks)
        .ignored(
            "An import reads default_queue_type only from the metadata of an entry in vhosts, and "
            "ignores it where it is.");
  }

  void read_default_type(const Field& item, Vhost& vhost) const {
    const auto type = type_in(item.json()["metadata"]["default_queue_type"]);
    if (type && type != "classic" && version_ < model::Version{3, 11}) {
      remarks_on("vhost " + named(vhost.name), vhost.remarks)
          .ignored("Before 3.11, RabbitMQ ignores default_queue_type.");
    } else if (type) {
      vhost.default_queue_type = *type;
    }
    const auto misplaced = type_in(item.json()["default_queue_type"]);
    if (misplaced && misplaced != type.value_or("classic")) report_misplaced_default(vhost);
  }

  static std::string name_of(const Field& item) {
    std::string name = item["name"].required().string().value_or("");
    if (name.empty() || name.size() > kLongestName)
      item["name"].fail("a name has from 1 to 255 bytes");
    return name;
  }

  // The index of an earlier entry of that name. Otherwise this one is remembered at `index`.
  std::optional<std::size_t> earlier_entry(const Field& item, std::string_view kind, Vhost& vhost,
                                           const std::string& name, std::size_t index) {
    const auto [seen, is_new] = seen_.try_emplace({kind, &vhost, name}, Seen{&item.json(), index});
    if (is_new) return std::nullopt;
    if (*seen->second.entry != item.json()) {
      remarks_on(subject_of(kind, name, vhost), vhost.remarks)
          .ignored(io::cat("The file defines it again, differently, in ", item.path(),
                           ". An import keeps the ", kind.ends_with("policy") ? "last" : "first",
                           '.'));
    }
    return seen->second.index;
  }

  void add_queue(const Field& item) {
    Vhost& vhost = vhost_of(item);
    if (item["name"].string() == "") {
      return remarks_on(item.path(), vhost.remarks)
          .ignored("This queue has no name, so it is left out here.");
    }
    QueueDefinition queue{.name = name_of(item),
                          .arguments = read_table(item["arguments"]),
                          .durable = item["durable"].boolean().value_or(true),
                          .auto_delete = item["auto_delete"].boolean().value_or(false)};
    const Remarks remarks = remarks_on(subject_of("queue", queue.name, vhost), queue.remarks);
    const auto* const argument = model::find<std::string>(queue.arguments, "x-queue-type");
    const bool replicable = queue.durable && !queue.auto_delete;
    queue.type = type_in(argument != nullptr ? Json(*argument) : Json())
                     .value_or(replicable ? vhost.default_queue_type : "classic");
    if (argument != nullptr || !queue.arguments.contains("x-queue-type")) {
      queue.arguments["x-queue-type"] = queue.type;
    }
    if (const auto stated = type_in(item.json()["type"]); stated && stated != queue.type) {
      remarks.ignored(io::cat("Its type is given as ", io::quote(*stated),
                              ", which an import ignores, so it becomes a ", queue.type,
                              " queue. The argument x-queue-type is what sets the type."));
    }
    if (queue.not_modelled() != "queues of a plugin's type") {
      const model::Status status =
          model::internal::check_arguments(queue.arguments, version_, true);
      if (!status.ok()) fail_at_key(item["arguments"], status);
    }
    check_imported_queue(item.json(), queue, remarks);
    if (earlier_entry(item, "queue", vhost, queue.name, vhost.queues.size())) return;
    vhost.queues.push_back(std::move(queue));
  }

  void add_exchange(const Field& item) {
    if (item["name"].string() == "") return;  // The default exchange is always there.
    ExchangeDefinition exchange{
        .name = name_of(item),
        .type = item["type"].required().string().value_or(""),
        .options = {read_table(item["arguments"]), item["internal"].boolean().value_or(false)}};
    Vhost& vhost = vhost_of(item);
    if (earlier_entry(item, "exchange", vhost, exchange.name, vhost.exchanges.size())) return;
    check_imported_exchange(
        exchange, remarks_on(subject_of("exchange", exchange.name, vhost), vhost.remarks));
    vhost.exchanges.push_back(std::move(exchange));
  }

  // The type of an exchange that a binding names. An export leaves out internal exchanges and
  // keeps their bindings, so there a missing one is added, without a type.
  std::string_view type_of_bound(const Field& item, Vhost& vhost, const std::string& name) {
    if (!built_in_type(name).empty()) return built_in_type(name);
    const std::tuple key{std::string_view("exchange"), &vhost, name};
    if (const auto seen = seen_.find(key); seen != seen_.end()) {
      return vhost.exchanges[seen->second.index].type;
    }
    if (definitions_.version || name.starts_with("amq.rabbitmq.")) {
      if (++omitted_exchanges_ > kMostEntries) {
        item.fail(io::cat("more than the limit of ", io::format_count(kMostEntries), " exchanges"));
      }
      seen_.emplace(key, Seen{&item.json(), vhost.exchanges.size()});
      vhost.exchanges.push_back({.name = name, .options = {.internal = true}});
    }
    return "";
  }

  void add_binding(const Field& item) {
    model::Binding binding{
        .source = item["source"].required().string().value_or(""),
        .destination = item["destination"].required().string().value_or(""),
        .routing_key = item["routing_key"].string().value_or(""),
        .arguments = read_table(item["arguments"]),
        .to_exchange = item["destination_type"].choice({"queue", "exchange"}) == 1U};
    Vhost& vhost = vhost_of(item);
    if (type_of_bound(item, vhost, binding.source) == "headers") {
      const model::Status status = model::internal::check_binding_arguments(binding.arguments);
      if (!status.ok()) fail_at_key(item["arguments"], status);
    }
    if (binding.to_exchange) type_of_bound(item, vhost, binding.destination);
    if (!binding.source.empty()) vhost.bindings.push_back(std::move(binding));
  }

  void add_policy(const Field& item, const Field& body, bool is_operator) {
    model::Policy policy = read_policy(body, name_of(item), is_operator);
    const model::Status status = model::internal::check_policy(policy, version_, true);
    if (!status.ok()) {
      const bool in_definition = policy.definition.contains(status.key);
      fail_at_key(in_definition ? entry_of(body, "definition").value_or(body) : body, status);
    }
    const std::string error = model::internal::Pattern(policy.pattern).error();
    if (!error.empty()) {
      entry_of(body, "pattern").value_or(body).fail("not a regular expression: " + error);
    }
    Vhost& vhost = vhost_of(item);
    const auto earlier =
        earlier_entry(item, kind_of(policy), vhost, policy.name, vhost.policies.size());
    check_imported_policy(
        body.json(), policy,
        remarks_on(subject_of(kind_of(policy), policy.name, vhost), vhost.remarks));
    (earlier ? vhost.policies[*earlier] : vhost.policies.emplace_back()) = std::move(policy);
  }

  std::string default_vhost_;
  model::Version version_;
  bool version_is_stated_ = false;
  std::size_t omitted_exchanges_ = 0;
  Definitions definitions_;
  std::map<std::string, Vhost*> vhosts_;
  std::map<std::tuple<std::string_view, Vhost*, std::string>, Seen> seen_;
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

model::Table accepted_arguments(const QueueDefinition& queue, model::Version version) {
  model::Table accepted = queue.arguments;
  const std::optional<model::QueueType> type = model::internal::type_of_queue(accepted);
  std::erase_if(accepted, [&](const auto& argument) {
    return type &&
           !model::internal::check_argument(argument.first, argument.second, *type, version).ok();
  });
  return accepted;
}

std::string_view built_in_type(std::string_view exchange) {
  if (exchange.empty() || exchange == "amq.direct") return "direct";
  if (exchange == "amq.fanout") return "fanout";
  if (exchange == "amq.topic" || exchange == "amq.rabbitmq.trace") return "topic";
  return exchange == "amq.headers" || exchange == "amq.match" ? "headers" : "";
}

std::optional<std::string> stated_version(const Json& document) {
  for (const char* key : {"rabbitmq_version", "rabbit_version"}) {
    if (const auto text = document[key].as_string()) return std::string(*text);
    if (document[key].is_number()) return io::describe(document[key]);
  }
  return std::nullopt;
}

std::optional<model::Version> parse_version(std::string_view text) {
  model::Version version;
  const char* const end = text.data() + text.size();
  const auto [point, error] = std::from_chars(text.data(), end, version.major);
  if (error != std::errc() || point == end || *point != '.' ||
      std::from_chars(point + 1, end, version.minor).ec != std::errc()) {
    return std::nullopt;
  }
  return version;
}

bool recognises(const Json& document) {
  const auto keys = {"rabbit_version", "rabbitmq_version", "vhosts",  "queues",
                     "exchanges",      "bindings",         "policies"};
  return std::any_of(keys.begin(), keys.end(),
                     [&](const char* key) { return document.find(key) != nullptr; });
}

Definitions read_definitions(const Field& document, const ReadOptions& options) {
  return DefinitionsReader(document.json(), options).read(document);
}

absl::StatusOr<Definitions> read_definitions(const Json& document, std::string_view source,
                                             const ReadOptions& options) {
  io::Reader reader(document, source);
  Definitions definitions = read_definitions(reader.root(), options);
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
  field.for_each_item([&](const Field& pair) {
    const Json::Array& parts = pair.json().items();
    if (parts.size() != 2 || !parts[0].is_string()) {
      pair.fail("expected a [key, value] pair");
    } else {
      table.insert_or_assign(std::string(*parts[0].as_string()), to_value(parts[1]));
    }
  });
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
