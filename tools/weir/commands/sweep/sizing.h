// Finds limits that hold on traffic that the search has not seen, and says how well they do.
//
// Few samples decide the limits, so the search runs on those alone: it starts with the given
// traffic, and takes in each other sample on which its limits fail. Samples that it never saw then
// check them.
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
  std::vector<LimitChoice> choices{};
  std::optional<LossCurve> curve{};
};

// At least 19 in 20.
inline bool holds(std::uint64_t met, std::uint64_t samples) { return met * 20 >= samples * 19; }

// These two give only the setup and the shortfall. The first is quicker, and may rise with the
// drain rate.
absl::StatusOr<Sizing> advised_at_its_rate(const Search& search);
absl::StatusOr<Sizing> advised_limits(const Search& search);

absl::StatusOr<Sizing> size_queue(const Search& search);

}  // namespace weir::tool::sweep
