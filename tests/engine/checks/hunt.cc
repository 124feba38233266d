#include "tests/engine/checks/hunt.h"

#include <algorithm>
#include <cstdlib>
#include <list>

#include "tests/engine/checks/effort.h"
#include "tests/engine/checks/family_scenarios.h"
#include "tests/engine/checks/scenarios.h"

namespace weir::test {

std::optional<sim::Failure> hunt(std::uint64_t executions, const std::string& weakened) {
  constexpr std::uint64_t kShortestTurn = 16;
  constexpr std::uint64_t kLongestTurn = 256;
  std::list scenarios{overwriting_under_readers,
                      racing_parts,
                      one_after_another,
                      change_during_eviction,
                      early_destruction,
                      racing_calls,
                      event_loops,
                      lane_traffic,
                      sleepers,
                      change_under_a_push,
                      loan_traffic,
                      lapped_calls,
                      pool_traffic,
                      shrinking_under_traffic,
                      waiting_calls,
                      shard_traffic,
                      exiting_threads};
  const sim::Search whole = search_of(executions);
  for (std::uint64_t done = 0; done < whole.seeds;) {
    const sim::Search turn{whole.first_seed + done, std::clamp(done, kShortestTurn, kLongestTurn),
                           weakened, kMostStepsOfAHunt};
    for (auto make = scenarios.begin(); make != scenarios.end();) {
      if (auto failure = sim::explore(turn, *make)) return failure;
      const bool misses_site =
          !weakened.empty() && done >= 4 * kShortestTurn && sim::weakened_uses() == 0;
      make = misses_site ? scenarios.erase(make) : std::next(make);
    }
    done += turn.seeds;
  }
  return std::nullopt;
}

bool is_chosen(std::string_view name) {
  const char* const part = std::getenv("WEIR_CHECK_ONLY");
  return part == nullptr || name.find(part) != std::string_view::npos;
}

}  // namespace weir::test
