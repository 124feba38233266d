// Runs `weir explain --publish` on the model: one subscriber is away while messages arrive.
#pragma once

#include <absl/status/statusor.h>

#include "tools/weir/explain/explanation.h"
#include "weir/mqtt/options.h"

namespace weir::tool::azure {

// Also writes the metrics file, if the request names one.
absl::StatusOr<explain::Trial> run_trial(mqtt::BrokerOptions options,
                                         const explain::Request& request);

}  // namespace weir::tool::azure
