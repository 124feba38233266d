// weir sweep for one queue of a RabbitMQ definitions export, under its effective settings.
#pragma once

#include <absl/status/statusor.h>

#include "tools/weir/brokers/common/broker.h"
#include "tools/weir/brokers/rabbitmq/definitions.h"

namespace weir::tool::rabbitmq {

absl::StatusOr<bench::QueueModel> sweep_model(const brokers::BrokerFile& file);

}  // namespace weir::tool::rabbitmq
