// `weir sweep`: compares overflow strategies under a workload.
#pragma once

#include "tools/weir/base/cli/command.h"

namespace weir::tool::sweep {

cli::Command sweep_command();

}  // namespace weir::tool::sweep
