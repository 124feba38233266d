#include "tools/weir/commands/sweep/drain_steps.h"

#include <cmath>

#include "tools/weir/base/io/status.h"

namespace weir::tool::sweep {
namespace {

// From one step to the next, the limit falls by at most this factor.
constexpr double kMostChange = 1.3;
constexpr double kClosestRates = 1.02;
constexpr double kFastestOverMean = std::uint64_t{1} << 32;
constexpr double kTolerance = 0.1;  // Each step takes several searches.

// Under a count limit, one that takes equal times over single messages never loses more than a
// slower one.
bool is_erratic(const Search& search) {
  const bench::Workload& workload = search.samples.first().workload();
  const bool limits_bytes = search.strategy.spills() || search.given.pool_bytes ||
                            (search.given.max_bytes && !search.given.max_count);
  return limits_bytes || workload.sending.batch > 1 || workload.sending.failures > 0 ||
         workload.drained_size || workload.service != bench::Service::kConstant;
}

absl::StatusOr<Search> at_rate(const Search& search, double drain) {
  WEIR_ASSIGN_OR_RETURN(Samples* const samples, search.samples.at_drain_rate(drain));
  return Search{.samples = *samples,
                .given = search.given,
                .strategy = search.strategy,
                .goals = {.loss = search.goals.loss},
                .tolerance = kTolerance};
}

absl::StatusOr<double> room_at(const Search& search, const LimitsFor& limits_for, double drain) {
  WEIR_ASSIGN_OR_RETURN(const Search there, at_rate(search, drain));
  WEIR_ASSIGN_OR_RETURN(const bench::EngineSetup setup, limits_for(there));
  return static_cast<double>((setup.*main_limit(setup, search.strategy)).value_or(0));
}

// Where a range is halved does not depend on the user's rate.
absl::Status add_steps(const Search& search, const LimitsFor& limits_for, double slow, double fast,
                       std::vector<Search>& steps) {
  WEIR_ASSIGN_OR_RETURN(const double most, room_at(search, limits_for, slow));
  WEIR_ASSIGN_OR_RETURN(const double least, room_at(search, limits_for, fast));
  if (most <= kMostChange * least + 1 || fast <= kClosestRates * slow) {
    WEIR_ASSIGN_OR_RETURN(const Search step, at_rate(search, slow));
    steps.push_back(step);
    return absl::OkStatus();
  }
  const double middle = std::sqrt(slow * fast);
  if (search.samples.first().rates().drain < middle)
    WEIR_RETURN_IF_ERROR(add_steps(search, limits_for, slow, middle, steps));
  return add_steps(search, limits_for, middle, fast, steps);
}

}  // namespace

absl::StatusOr<std::vector<Search>> drain_steps(const Search& search, const LimitsFor& limits_for) {
  std::vector<Search> steps;
  if (!search.samples.bursts() || !search.goals.loss || !is_erratic(search)) return steps;
  const auto [mean, drain] = search.samples.first().rates();
  WEIR_RETURN_IF_ERROR(add_steps(search, limits_for, mean, mean * kFastestOverMean, steps));
  for (int halvings = 0; std::ldexp(mean, -halvings) > drain; ++halvings) {
    const double fast = std::ldexp(mean, -halvings);
    WEIR_RETURN_IF_ERROR(add_steps(search, limits_for, fast / 2, fast, steps));
  }
  return steps;
}

}  // namespace weir::tool::sweep
