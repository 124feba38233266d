#pragma once

#include "tools/weir/base/cli/command.h"

namespace weir::tool::bisect {

cli::Command bisect_command();

}  // namespace weir::tool::bisect
