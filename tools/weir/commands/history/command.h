// weir history: records results over time, and finds where they shifted.
#pragma once

#include "tools/weir/base/cli/command.h"

namespace weir::tool::history {

cli::Command history_command();

}  // namespace weir::tool::history
