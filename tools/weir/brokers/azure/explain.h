// weir explain for an Azure IoT Operations broker.
#pragma once

#include <absl/status/statusor.h>

#include "tools/weir/brokers/azure/configuration.h"
#include "tools/weir/brokers/azure/explain_options.h"

namespace weir::tool::azure {

absl::StatusOr<brokers::Explanation> explain_broker(const ExplainOptions& asked);

}  // namespace weir::tool::azure
