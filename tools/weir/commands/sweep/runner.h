// Carries out an experiment: every strategy at every load, and then the advice.
#pragma once

#include <absl/status/statusor.h>
#include "tools/weir/commands/sweep/experiment.h"
#include "tools/weir/formats/sweep/result.h"

namespace weir::tool::sweep {

// The warning for a run or a search that is missing, as it ran out of memory or disk, or failed.
inline constexpr std::string_view kRunAbandoned = "run-abandoned";
// Says what a broker's model assumes; nothing went wrong.
inline constexpr std::string_view kBrokerNote = "broker-model";

// Shows progress on standard error. After Ctrl-C or a failure, the result holds the runs that had
// finished. It is an error only if none had.
absl::StatusOr<Result> run_sweep(const Experiment& experiment);

}  // namespace weir::tool::sweep
