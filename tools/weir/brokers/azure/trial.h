// Runs `weir explain --publish` on the model: one subscriber is away while messages arrive.
#pragma once

#include <absl/status/statusor.h>

#include "weir/mqtt/options.h"

#include "tools/weir/brokers/azure/explain_options.h"

namespace weir::tool::azure {

// Also writes the metrics file, if the options name one.
absl::StatusOr<brokers::BacklogTrial> run_trial(mqtt::BrokerOptions options,
                                                const ExplainOptions& asked);

}  // namespace weir::tool::azure
