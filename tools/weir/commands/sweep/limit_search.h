// Finds the smallest limits under which one strategy meets the goals on a few given samples.
//
// More room loses less but holds more, for longer. So the search bisects for the least room that
// meets the loss goal, and then checks age and memory there. Without a loss goal, it aims at the
// least loss that the other goals allow. A count is exact, and bytes are within 1%.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include "bench/workload/engine_queue.h"
#include "tools/weir/commands/sweep/samples.h"
#include "tools/weir/formats/sweep/result.h"

namespace weir::tool::sweep {

// Empty if the run meets the goals; otherwise how it misses, as in "loses 3.20%".
std::string shortfall(const Outcome& run, const Goals& goals);

using Limit = std::optional<std::uint64_t> bench::EngineSetup::*;

// The one that a search moves. A byte limit beside a count only guards against larger messages.
inline Limit main_limit(const bench::EngineSetup& setup, bench::Strategy strategy) {
  if (strategy.spills()) return &bench::EngineSetup::disk_bytes;
  return setup.max_count ? &bench::EngineSetup::max_count : &bench::EngineSetup::max_bytes;
}

struct Attempt {
  bench::EngineSetup setup{};
  Outcome worst{};
};

struct Search {
  Samples& samples;
  bench::EngineSetup given;
  bench::Strategy strategy;
  Goals goals;
  double least_lasting_loss = 0;         // Less than this would only be owed to the run's end.
  std::vector<std::size_t> deciding{0};  // The samples to suit, the likeliest to fail first.
  double tolerance = 0;  // The share by which limits may miss the best, for a shorter search.
};

// The best attempt, which may still fall short.
absl::StatusOr<Attempt> find_limits(const Search& search);

}  // namespace weir::tool::sweep
