// The reasons not to trust advice that rests on a recording.
#pragma once

#include <optional>
#include <vector>

#include <absl/status/statusor.h>
#include "tools/weir/commands/sweep/limit_search.h"
#include "tools/weir/formats/sweep/result.h"

namespace weir::tool::sweep {

// Those that the bursts alone give. Also fills in how many there are, and how much more to record.
void doubt_bursts(const bench::Bursts& bursts, const bench::Workload& workload, Advice& advice);

// Those that come of trying one strategy's advice in other ways.
absl::Status doubt_limits(const Experiment& experiment, const Search& search,
                          const bench::RunOptions& options, Advice& advice);

}  // namespace weir::tool::sweep
