// Checks the settings against one another, fills in what follows from them, and reads the trace.
#pragma once

#include <absl/status/statusor.h>
#include "tools/weir/commands/sweep/experiment.h"
#include "tools/weir/commands/sweep/settings.h"

namespace weir::tool::sweep {

absl::StatusOr<Experiment> make_experiment(Draft draft);

}  // namespace weir::tool::sweep
