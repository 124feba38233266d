// Keeps advice from rising with the drain rate where the backlog itself can.
//
// A faster consumer's batches, retries and losses fall differently, and by chance may need more
// room. So limits are found at fixed steps of the drain rate, and the advice is the largest from
// the step just below the user's rate upwards. A faster consumer's steps are among a slower one's.
#pragma once

#include <vector>

#include <absl/status/statusor.h>
#include "tools/weir/commands/sweep/limit_search.h"

namespace weir::tool::sweep {

// The same search at each step, for its loss goal alone. Empty where the user's own rate will do.
absl::StatusOr<std::vector<Search>> drain_steps(const Search& search);

}  // namespace weir::tool::sweep
