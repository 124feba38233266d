// Checks the settings against one another, fills in what follows from them, and reads the trace.
#pragma once

#include "absl/status/statusor.h"
#include "tools/weir/sweep/plan.h"
#include "tools/weir/sweep/settings.h"

namespace weir::tool::sweep {

absl::StatusOr<Plan> make_plan(Draft draft);

}  // namespace weir::tool::sweep
