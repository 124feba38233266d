// YAML 1.2's core schema, which yaml-cpp leaves to its caller.
#pragma once

#include <string_view>

#include "tools/weir/base/io/json.h"

namespace weir::tool::io::internal {

// The boolean, number or string that a scalar without quotes stands for.
Json resolve_plain_scalar(std::string_view text);

}  // namespace weir::tool::io::internal
