// weir explain: the effective limits, budget and hazards of a broker's configuration.
#pragma once

#include "tools/weir/cli/command.h"

namespace weir::tool {

cli::Command explain_command();

}  // namespace weir::tool
