// weir sweep for an Azure IoT Operations broker: a workload is published at QoS 1 to one
// persistent session, which its consumers share.
#pragma once

#include <absl/status/statusor.h>

#include "tools/weir/brokers/azure/configuration.h"
#include "tools/weir/brokers/common/broker.h"

namespace weir::tool::azure {

absl::StatusOr<bench::QueueModel> sweep_model(const brokers::BrokerFile& file);

}  // namespace weir::tool::azure
