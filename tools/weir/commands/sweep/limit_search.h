// Finds the smallest limits under which one strategy meets the goals, on the virtual clock.
//
// More room loses less but holds more, for longer. So the search bisects for the least room that
// meets the loss goal, and then checks age and memory there. Without a loss goal, it aims at the
// least loss that the other goals allow. A count is exact; a size is within 1%.
#pragma once

#include <string>

#include <absl/status/statusor.h>
#include "bench/workload/engine_queue.h"
#include "bench/workload/run.h"
#include "tools/weir/formats/sweep/result.h"

namespace weir::tool::sweep {

// Empty if the run meets the goals; otherwise how it misses, as in "loses 3.20%".
std::string shortfall(const bench::Measurement& run, const Goals& goals);

struct Attempt {
  bench::EngineSetup setup{};
  bench::Measurement run{};
};

struct Search {
  const bench::MessageStream& traffic;
  const bench::RunOptions& options;
  bench::EngineSetup given;
  bench::Strategy strategy;
  Goals goals;
  double least_lasting_loss = 0;  // Less than this would only be owed to the run's end.
};

// The best attempt, which may still fall short.
absl::StatusOr<Attempt> find_limits(const Search& search);

}  // namespace weir::tool::sweep
