// weir replay for RabbitMQ. docs/rabbitmq-scenarios.md has the format.
#pragma once

#include <string_view>

#include <absl/status/statusor.h>

#include "tools/weir/base/io/json.h"

namespace weir::tool::rabbitmq {

// {"steps", "final"}, as a recording has them under "expect".
absl::StatusOr<io::Json> play_scenario(const io::Json& scenario, std::string_view source);

}  // namespace weir::tool::rabbitmq
