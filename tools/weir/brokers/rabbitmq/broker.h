// RabbitMQ, as the registry lists it.
#pragma once

#include "tools/weir/brokers/common/broker.h"

namespace weir::tool::rabbitmq {

brokers::Broker broker();

}  // namespace weir::tool::rabbitmq
