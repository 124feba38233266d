// weir explain for a RabbitMQ definitions export.
#pragma once

#include <absl/status/statusor.h>

#include "tools/weir/brokers/rabbitmq/definitions.h"
#include "tools/weir/brokers/rabbitmq/explain_options.h"

namespace weir::tool::rabbitmq {

absl::StatusOr<brokers::Explanation> explain_definitions(const ExplainOptions& asked);

}  // namespace weir::tool::rabbitmq
