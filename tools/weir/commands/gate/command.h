// weir gate: runs two Google Benchmark programs in pairs, and judges the change.
#pragma once

#include "tools/weir/base/cli/command.h"

namespace weir::tool::gate {

cli::Command gate_command();

}  // namespace weir::tool::gate
