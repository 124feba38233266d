// weir replay: plays scenarios on a virtual clock, and compares each with its recording.
#pragma once

#include "tools/weir/cli/command.h"

namespace weir::tool {

cli::Command replay_command();

}  // namespace weir::tool
