// weir run, and weir merge for a suite that was run in parts.
#pragma once

#include "tools/weir/base/cli/command.h"

namespace weir::tool::run {

cli::Command run_command();
cli::Command merge_command();

}  // namespace weir::tool::run
