// Reads the settings of an Azure IoT Operations broker: broker.json, the ARM form, or a Kubernetes
// resource, alone or in a list or template that holds one broker.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/weir/base/io/fields.h"
#include "tools/weir/brokers/common/explanation.h"
#include "weir/mqtt/options.h"

namespace weir::tool::azure {

// A key that bears on queueing, by its path within the broker's settings.
struct StatedSetting {
  std::string key;
  std::string value;
};

struct Configuration {
  mqtt::BrokerOptions options;
  bool states_strategy = false;
  bool states_shards = false;
  std::optional<std::int64_t> redundancy;
  std::vector<StatedSetting> stated;
  std::vector<brokers::Finding> findings;  // About the file's own form, such as a misspelt key.
};

bool recognises(const io::Json& document);

// `source` names the file in errors. `parameters` holds values for a template, by name.
absl::StatusOr<Configuration> read_configuration(const io::Json& document, std::string_view source,
                                                 const io::Json& parameters = {});

// For a document within another, which is no template. Faults go to the field's reader; absent
// means defaults.
Configuration read_configuration(const io::Field& document);

// Replaces the file's partitions times workers. Fails outside 1 to 256.
absl::Status override_shards(std::uint64_t shards, Configuration& configuration);

// As Azure spells them.
std::string_view to_string(mqtt::Strategy strategy);
std::string_view to_string(mqtt::MemoryProfile profile);

}  // namespace weir::tool::azure
