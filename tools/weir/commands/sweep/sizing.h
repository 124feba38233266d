// Finds limits that hold on traffic that the search has not seen, and says how well they do.
//
// Limits that suffice for each of N samples suffice for the next with a chance of N in N + 1. Few
// samples decide them, so the search runs on those alone: it starts with one, and takes in each
// other sample on which its limits fail. As many samples again, which it never saw, then check
// them.
#pragma once

#include <absl/status/statusor.h>
#include "tools/weir/commands/sweep/limit_search.h"
#include "tools/weir/formats/sweep/result.h"

namespace weir::tool::sweep {

struct Sizing {
  bench::EngineSetup setup{};
  std::string shortfall{};  // Empty if the limits meet the goals; if not, the rest is unset.
  Outcome first{};          // On the traffic that the sweep's runs played.
  std::optional<Confidence> confidence{};
  std::optional<LossCurve> curve{};
};

// At least 19 in 20.
inline bool holds(std::uint64_t met, std::uint64_t samples) { return met * 20 >= samples * 19; }

absl::StatusOr<Sizing> size_queue(Search search);

}  // namespace weir::tool::sweep
