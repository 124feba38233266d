// weir explain: the effective limits, budget and hazards of a broker's configuration.
#pragma once

#include "tools/weir/base/cli/command.h"

namespace weir::tool::explain {

cli::Command explain_command();

}  // namespace weir::tool::explain
