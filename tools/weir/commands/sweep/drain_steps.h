// Keeps advice from rising with the drain rate where the room that is needed can.
//
// A faster consumer's batches, retries and losses fall differently, and may by chance need more
// room. So limits are found at fixed steps of the drain rate, and the advice is the largest from
// the step just below the user's rate upwards. A faster consumer's steps are among a slower one's.
#pragma once

#include <functional>
#include <vector>

#include <absl/status/statusor.h>
#include "tools/weir/commands/sweep/limit_search.h"

namespace weir::tool::sweep {

using LimitsFor = std::function<absl::StatusOr<bench::EngineSetup>(const Search&)>;

// The same search at each step, for its loss goal alone. Steps lie closer where `limits_for`
// changes faster. There are none where the user's own rate will do.
absl::StatusOr<std::vector<Search>> drain_steps(const Search& search, const LimitsFor& limits_for);

}  // namespace weir::tool::sweep
