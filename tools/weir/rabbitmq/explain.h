// weir explain for a RabbitMQ definitions export.
#pragma once

#include <absl/status/statusor.h>

#include "tools/weir/explain/explanation.h"
#include "tools/weir/rabbitmq/definitions.h"

namespace weir::tool::rabbitmq {

absl::StatusOr<explain::Explanation> explain_definitions(const explain::Request& request);

}  // namespace weir::tool::rabbitmq
