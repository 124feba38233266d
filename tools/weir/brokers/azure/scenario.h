// weir replay for MQTT sessions. docs/azure.md has the format.
#pragma once

#include <string_view>

#include <absl/status/statusor.h>

#include "tools/weir/base/io/json.h"

namespace weir::tool::azure {

bool is_scenario(const io::Json& scenario);

// Returns {"steps", "final"}. `source` names the file in errors.
absl::StatusOr<io::Json> play_scenario(const io::Json& scenario, std::string_view source);

}  // namespace weir::tool::azure
