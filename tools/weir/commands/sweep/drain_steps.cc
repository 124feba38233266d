#include "tools/weir/commands/sweep/drain_steps.h"

#include <cmath>
#include <limits>

#include "tools/weir/base/io/status.h"

namespace weir::tool::sweep {
namespace {

// From one step to the next, the room that is needed falls by at most this factor.
constexpr double kMostChange = 1.3;
constexpr double kTolerance = 0.1;  // Each step takes several searches.
constexpr double kClosestRates = 1.02;
constexpr double kFastestOverMean = std::uint64_t{1} << 32;

// A consumer that takes equal times over single messages never falls behind a slower one.
bool is_erratic(const bench::Workload& workload) {
  return workload.sending.batch > 1 || workload.sending.failures > 0 || workload.drained_size ||
         workload.service != bench::Service::kConstant;
}

absl::StatusOr<Search> at_rate(const Search& search, double drain) {
  WEIR_ASSIGN_OR_RETURN(Samples* const samples, search.samples.at_drain_rate(drain));
  return Search{*samples,
                search.given,
                search.strategy,
                {.loss = search.goals.loss},
                search.least_lasting_loss,
                {samples->swollen()},
                kTolerance};
}

absl::StatusOr<double> room_needed(const Search& search, double drain) {
  WEIR_ASSIGN_OR_RETURN(const Search there, at_rate(search, drain));
  WEIR_ASSIGN_OR_RETURN(const Attempt needed, find_limits(there));
  if (!shortfall(needed.worst, there.goals).empty()) return std::numeric_limits<double>::infinity();
  const bench::EngineSetup& setup = needed.setup;
  const auto& room = search.strategy.spills() ? setup.disk_bytes
                     : setup.max_count        ? setup.max_count
                                              : setup.max_bytes;
  return static_cast<double>(room.value_or(0));
}

// Where a range is halved does not depend on the user's rate.
absl::Status add_steps(const Search& search, double slow, double fast, std::vector<Search>& steps) {
  WEIR_ASSIGN_OR_RETURN(const double most, room_needed(search, slow));
  WEIR_ASSIGN_OR_RETURN(const double least, room_needed(search, fast));
  if (most <= kMostChange * least + 1 || fast <= kClosestRates * slow) {
    WEIR_ASSIGN_OR_RETURN(const Search step, at_rate(search, slow));
    steps.push_back(step);
    return absl::OkStatus();
  }
  const double middle = std::sqrt(slow * fast);
  if (search.samples.first().rates().drain < middle)
    WEIR_RETURN_IF_ERROR(add_steps(search, slow, middle, steps));
  return add_steps(search, middle, fast, steps);
}

}  // namespace

absl::StatusOr<std::vector<Search>> drain_steps(const Search& search) {
  std::vector<Search> steps;
  const bench::MessageStream& traffic = search.samples.first();
  if (!search.samples.bursts() || !is_erratic(traffic.workload()) || !search.goals.loss)
    return steps;
  const double mean = traffic.rates().arrival;
  WEIR_RETURN_IF_ERROR(add_steps(search, mean, mean * kFastestOverMean, steps));
  for (int halvings = 0; std::ldexp(mean, -halvings) > traffic.rates().drain; ++halvings) {
    const double fast = std::ldexp(mean, -halvings);
    WEIR_RETURN_IF_ERROR(add_steps(search, fast / 2, fast, steps));
  }
  return steps;
}

}  // namespace weir::tool::sweep
