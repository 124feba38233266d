// Azure IoT Operations, as the registry lists it.
#pragma once

#include "tools/weir/brokers/common/broker.h"

namespace weir::tool::azure {

brokers::Broker broker();

}  // namespace weir::tool::azure
