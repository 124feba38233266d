// weir explain for an Azure IoT Operations broker.
#pragma once

#include <absl/status/statusor.h>

#include "tools/weir/azure/configuration.h"
#include "tools/weir/explain/explanation.h"

namespace weir::tool::azure {

absl::StatusOr<explain::Explanation> explain_broker(const explain::Request& request);

}  // namespace weir::tool::azure
