#include "tools/weir/brokers/azure/configuration.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/brokers/azure/keys.h"
#include "tools/weir/brokers/azure/template.h"
#include "tools/weir/brokers/azure/template_functions.h"
#include "weir/options.h"

namespace weir::tool::azure {
namespace {

using brokers::Severity;
using io::Field;
using io::Json;

constexpr auto kLargestValue = static_cast<std::int64_t>(kLargestLimit);
constexpr std::uint64_t kMostShards = 256;

// In the order of the enums.
const std::vector<std::string_view>& strategy_names() {
  static const std::vector<std::string_view> names{"None", "DropOldest"};
  return names;
}

const std::vector<std::string_view>& profile_names() {
  static const std::vector<std::string_view> names{"Tiny", "Low", "Medium", "High"};
  return names;
}

std::string lower_text(const Json& value) { return io::to_lower(value.as_string().value_or("")); }

bool holds_arm_broker(const Json& object) {
  return lower_text(object["type"]) == "microsoft.iotoperations/instances/brokers" ||
         has_broker_keys(object["properties"]);
}

// Other products have a resource named Broker too, and other resources have similar keys.
bool holds_kubernetes_broker(const Json& object) {
  const bool is_azures =
      lower_text(object["apiVersion"]).find("iotoperations") != std::string::npos;
  if (lower_text(object["kind"]) == "broker" && is_azures) return true;
  return (object["kind"].is_null() || lower_text(object["kind"]) == "broker") &&
         has_broker_keys(object["spec"]);
}

// Collects the settings of each broker at or below `field`.
void find_brokers(const Field& field, std::vector<Field>& found) {
  const Json& json = field.json();
  if (json.is_array()) {
    field.for_each_item([&](const Field& item) { find_brokers(item, found); });
    return;
  }
  if (!json.is_object() || json["condition"] == false || json["existing"] == true) return;
  if (json["properties"]["template"].is_object()) {
    find_brokers(field["properties"]["template"], found);
  } else if (holds_arm_broker(json)) {
    found.push_back(field["properties"]);
  } else if (holds_kubernetes_broker(json)) {
    found.push_back(field["spec"]);
  } else if (has_broker_keys(json)) {
    found.push_back(field);
  } else {
    // A Kubernetes list, a REST listing, and a template, whose resources may have symbolic names.
    for (const std::string_view key : {"items", "value", "resources"}) {
      if (json[key].is_array()) find_brokers(field[key], found);
    }
    if (!json["resources"].is_object()) return;
    for (const Field& resource : field["resources"].members()) find_brokers(resource, found);
  }
}

// Reads keys by their path within the settings, and lists those that are there.
class SettingsReader {
 public:
  SettingsReader(Field settings, Configuration& configuration)
      : settings_(std::move(settings)), configuration_(configuration) {}

  [[nodiscard]] Field at(std::string_view key) const {
    Field field = settings_;
    for (const std::string_view part : io::split(key, '.')) {
      if (!why_unsettled(field.json())) field = field[part];
    }
    if (const auto why = why_unsettled(field.json())) {
      field.fail(io::cat("this template expression ", *why));
    }
    return field;
  }

  std::optional<std::int64_t> number(std::string_view key, std::int64_t max = kLargestValue) {
    const Field field = at(key);
    const Json& json = field.json();
    if (json.is_number() && json.as_int().value_or(0) < 1) {
      field.fail(io::cat(io::describe(json),
                         " is not allowed; it must be a whole number from 1 to ", max));
    }
    const std::optional<std::int64_t> value = field.integer(1, max);
    if (value) note(key, io::cat(*value));
    return value;
  }

  // Without regard to case, as in Azure.
  std::optional<std::size_t> choice(std::string_view key,
                                    const std::vector<std::string_view>& names) {
    const Field field = at(key);
    if (!field.present()) return std::nullopt;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (io::to_lower(names[i]) != lower_text(field.json())) continue;
      note(key, std::string(names[i]));
      return i;
    }
    std::string cause = io::cat(io::describe(field.json()), " is not allowed; it must be one of ",
                                io::join({names.begin(), names.end()}, ", "));
    const std::string_view word = field.json().as_string().value_or("");
    if (io::closest(word, names)) cause += "; " + io::suggest(word, names);
    field.fail(cause);
    return std::nullopt;
  }

  // Digits and one of KMGTPE, in powers of 1,000. Kubernetes' own forms are read with a warning.
  std::optional<std::uint64_t> disk_size(std::string_view key) {
    const Field field = at(key);
    if (!field.present()) return std::nullopt;
    const std::string text =
        field.json().is_string() ? *field.string() : io::describe(field.json());
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const std::string_view unit = std::string_view(text).substr(digits);
    const bool binary = unit.size() == 2 && unit[1] == 'i';
    const std::size_t power = unit.empty() ? 0 : std::string_view("KMGTPE").find(unit[0]) + 1;
    std::uint64_t bytes = io::parse_count(text.substr(0, digits)).value_or(0);
    if (unit.size() > (binary ? 2U : 1U) || (power == 0 && !unit.empty())) bytes = 0;
    for (std::size_t i = 0; i < power && bytes > 0; ++i) {
      const std::uint64_t factor = binary ? 1024 : 1000;
      bytes = bytes > kLargestLimit / factor ? 0 : bytes * factor;
    }
    if (bytes == 0 || bytes > kLargestLimit) {
      field.fail(io::cat(io::describe(field.json()),
                         " is not allowed; it must be digits and one "
                         "of K, M, G, T, P or E, from 1K to 9E, such as \"500M\""));
      return std::nullopt;
    }
    if (binary || unit.empty()) {
      configuration_.findings.push_back({"disk-size-form", Severity::kWarning, field.path(),
                                         io::cat("Azure refuses ", io::quote(text),
                                                 ": it takes digits and one of K, M, G, T, P "
                                                 "or E, such as \"1G\". Read here as ",
                                                 io::format_count(bytes), " bytes.")});
    }
    note(key, text);
    return bytes;
  }

 private:
  void note(std::string_view key, std::string value) {
    configuration_.stated.push_back({std::string(key), std::move(value)});
  }

  Field settings_;
  Configuration& configuration_;
};

void read_clients(SettingsReader& settings, Configuration& configuration) {
  mqtt::BrokerOptions& options = configuration.options;
  options.length = settings.number("advanced.clients.subscriberQueueLimit.length");
  const auto strategy =
      settings.choice("advanced.clients.subscriberQueueLimit.strategy", strategy_names());
  configuration.states_strategy = strategy.has_value();
  if (strategy) options.strategy = static_cast<mqtt::Strategy>(*strategy);

  const auto expiry = [&](std::string_view key) {
    const std::chrono::seconds stated(settings.number(key).value_or(kLargestValue));
    return std::min(stated, mqtt::kNeverExpires);
  };
  options.max_session_expiry = expiry("advanced.clients.maxSessionExpirySeconds");
  options.max_message_expiry = expiry("advanced.clients.maxMessageExpirySeconds");
  options.max_receive_maximum = static_cast<std::uint16_t>(
      settings.number("advanced.clients.maxReceiveMaximum", mqtt::kLargestReceiveMaximum)
          .value_or(mqtt::kLargestReceiveMaximum));
  options.max_packet_bytes =
      settings.number("advanced.clients.maxPacketSizeBytes", mqtt::kLargestPacketBytes);
}

Configuration read_settings(const Field& field) {
  Configuration configuration;
  mqtt::BrokerOptions& options = configuration.options;
  SettingsReader settings(field, configuration);
  read_clients(settings, configuration);

  const auto partitions = settings.number("cardinality.backendChain.partitions", 16);
  const auto workers = settings.number("cardinality.backendChain.workers", 16);
  configuration.states_shards = partitions.has_value();
  options.partitions = static_cast<std::size_t>(partitions.value_or(1));
  options.workers = static_cast<std::size_t>(workers.value_or(1));
  configuration.redundancy = settings.number("cardinality.backendChain.redundancyFactor", 5);

  if (const auto profile = settings.choice("memoryProfile", profile_names())) {
    options.memory_profile = static_cast<mqtt::MemoryProfile>(*profile);
  }
  options.disk_bytes = settings.disk_size("diskBackedMessageBuffer.maxSize");
  if (const Field disk = field["diskBackedMessageBuffer"]; disk.present() && !options.disk_bytes) {
    configuration.findings.push_back({"disk-without-size", Severity::kWarning, disk.path(),
                                      "It has no maxSize, so no disk buffer is assumed."});
  }
  if (const Field persistence = field["persistence"]; persistence.present()) {
    configuration.findings.push_back(
        {"persistence-not-modelled", Severity::kInfo, persistence.path(),
         "Persistence is not modelled. These limits are those of a broker that keeps running."});
  }
  report_stray_keys(field, configuration.findings);
  return configuration;
}

}  // namespace

bool recognises(const Json& document) {
  io::Reader reader(document, "");
  std::vector<Field> found;
  find_brokers(reader.root(), found);
  return !found.empty();
}

Configuration read_configuration(const Field& document) {
  std::vector<Field> found;
  find_brokers(document, found);
  if (found.size() > 1) {
    found[1].fail(io::cat("this is the second of ", found.size(), " brokers; keep one to a file"));
  }
  return read_settings(found.empty() ? document : found.front());
}

absl::StatusOr<Configuration> read_configuration(const Json& document, std::string_view source,
                                                 const Json& parameters) {
  const Json resolved = resolve_template(document, parameters);
  if (recognises(document) && !recognises(resolved)) {
    return io::bad_input(source, ": with these parameters, the template deploys no broker");
  }
  io::Reader reader(resolved, source);
  Configuration configuration = read_configuration(reader.root());
  WEIR_RETURN_IF_ERROR(reader.status());
  if (parameters.is_null() && !document["parameters"].members().empty()) {
    configuration.findings.push_back(
        {"template-defaults", Severity::kInfo, "parameters",
         "The template's parameters have their default values here. If you deploy it with others, "
         "give weir explain their file with --parameters."});
  }
  return configuration;
}

absl::Status override_shards(std::uint64_t shards, Configuration& configuration) {
  if (shards < 1 || shards > kMostShards) {
    return io::bad_input("--shards: ", shards, " is out of range; allowed: 1 to ", kMostShards);
  }
  mqtt::BrokerOptions& options = configuration.options;
  if (shards % options.workers != 0) options.workers = 1;
  options.partitions = shards / options.workers;
  configuration.states_shards = true;
  return absl::OkStatus();
}

std::string_view to_string(mqtt::Strategy strategy) {
  return strategy_names().at(static_cast<std::size_t>(strategy));
}

std::string_view to_string(mqtt::MemoryProfile profile) {
  return profile_names().at(static_cast<std::size_t>(profile));
}

}  // namespace weir::tool::azure
