// weir sweep for one queue of a RabbitMQ definitions export, under its effective settings.
#pragma once

#include <absl/status/statusor.h>

#include "tools/weir/rabbitmq/definitions.h"
#include "tools/weir/sweep/brokers.h"

namespace weir::tool::rabbitmq {

absl::StatusOr<bench::QueueModel> sweep_model(const sweep::BrokerFile& file);

}  // namespace weir::tool::rabbitmq
