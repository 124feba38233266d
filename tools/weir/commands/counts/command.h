// weir counts: holds exact counts of instructions and allocations against a baseline.
#pragma once

#include "tools/weir/base/cli/command.h"

namespace weir::tool::counts {

cli::Command counts_command();

}  // namespace weir::tool::counts
