// weir soak
#pragma once

#include <functional>

#include "tools/weir/base/cli/command.h"

namespace weir::tool::soak {

struct Evidence;
struct Phase;
using PhaseRunner = std::function<Evidence(const Phase&)>;

cli::Command soak_command();
// The same on another queue, for tests.
cli::Command soak_command(PhaseRunner runner);

}  // namespace weir::tool::soak
