// weir replay: plays scenarios on a virtual clock, and compares each with its recording.
#pragma once

#include "tools/weir/base/cli/command.h"

namespace weir::tool::replay {

cli::Command replay_command();

}  // namespace weir::tool::replay
