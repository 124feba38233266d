#include "tools/weir/commands/sweep/sizing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "tools/weir/base/io/status.h"

namespace weir::tool::sweep {
namespace {

constexpr double kMargin = 1.1;
constexpr std::size_t kCurveSamples = 19;  // The next one falls in their range 9 times in 10.
constexpr std::array<double, 7> kCurveFactors{0.1, 0.25, 0.4, 0.6, 0.8, 1, 1.25};

std::uint64_t scaled_limit(std::uint64_t limit, double factor) {
  return static_cast<std::uint64_t>(std::ceil(static_cast<double>(limit) * factor));
}

// Spill's room in memory is the user's choice, so only its disk is scaled.
bench::EngineSetup scaled(bench::EngineSetup setup, bench::Strategy strategy, double factor) {
  for (auto* limit : {&setup.max_count, &setup.max_bytes, &setup.disk_bytes}) {
    const bool is_disk = limit == &setup.disk_bytes;
    if (*limit && is_disk == strategy.spills()) *limit = scaled_limit(**limit, factor);
  }
  return setup;
}

// Where no limits suit every sample, one in fifty may go unmet.
absl::StatusOr<Attempt> fit_samples(Search& search) {
  const Goals& goals = search.goals;
  WEIR_ASSIGN_OR_RETURN(Attempt best, find_limits(search));
  std::size_t may_excuse = search.samples.searched() / 50;
  for (std::size_t index = 1; index < search.samples.searched(); ++index) {
    if (!shortfall(best.worst, goals).empty()) break;
    WEIR_ASSIGN_OR_RETURN(const Outcome outcome,
                          search.samples.play(index, best.setup, search.strategy));
    const bool could_lose_less = !goals.loss && best.worst.loss == 0 && outcome.loss > 0;
    if (shortfall(outcome, goals).empty() && !could_lose_less) continue;
    search.deciding.insert(search.deciding.begin(), index);
    WEIR_ASSIGN_OR_RETURN(Attempt wider, find_limits(search));
    if (!shortfall(wider.worst, goals).empty() && may_excuse > 0) {
      --may_excuse;
      search.deciding.erase(search.deciding.begin());
    } else {
      best = std::move(wider);
    }
  }
  return best;
}

// The margin is left out where it would itself miss a goal for age or memory.
absl::StatusOr<bench::EngineSetup> with_margin(const Search& search, const Attempt& fitted) {
  const Samples& samples = search.samples;
  if (samples.unseen() == 0 || samples.bursts() || !search.goals.loss) return fitted.setup;
  const bench::EngineSetup wider = scaled(fitted.setup, search.strategy, kMargin);
  if (!search.goals.age_p99 && !search.goals.memory_bytes) return wider;
  for (std::size_t index = 0; index < samples.searched(); ++index) {
    WEIR_ASSIGN_OR_RETURN(const Outcome outcome,
                          search.samples.play(index, wider, search.strategy));
    if (!shortfall(outcome, search.goals).empty()) return fitted.setup;
  }
  return wider;
}

absl::Status check_unseen(const Search& search, Sizing& sizing) {
  Samples& samples = search.samples;
  if (samples.unseen() == 0) return absl::OkStatus();
  Confidence confidence{.samples = samples.unseen()};
  Outcome worst;
  for (std::size_t i = 0; i < samples.unseen(); ++i) {
    WEIR_ASSIGN_OR_RETURN(const Outcome outcome,
                          samples.play(samples.searched() + i, sizing.setup, search.strategy));
    if (shortfall(outcome, search.goals).empty()) ++confidence.met;
    worst.worsen(outcome);
  }
  confidence.worst_loss = worst.loss;
  confidence.worst_age_p99 = worst.age_p99;
  confidence.worst_memory_bytes = worst.memory_bytes;
  sizing.confidence = confidence;
  return absl::OkStatus();
}

absl::StatusOr<std::optional<LossCurve>> trace_curve(const Search& search,
                                                     const bench::EngineSetup& advised) {
  const Overflow overflow = search.strategy.overflow;
  const Limit limit = search.strategy.spills() ? &bench::EngineSetup::disk_bytes
                      : advised.max_count      ? &bench::EngineSetup::max_count
                                               : &bench::EngineSetup::max_bytes;
  const bool loses = overflow != Overflow::kBlock && overflow != Overflow::kGrow;
  if (!loses || (advised.*limit).value_or(0) == 0) return std::optional<LossCurve>();
  LossCurve curve{.limit = search.strategy.spills() ? "disk_bytes"
                           : advised.max_count      ? "max_count"
                                                    : "max_bytes"};
  Samples& samples = search.samples;
  const std::size_t first = samples.unseen() > 0 ? samples.searched() : 0;
  std::vector<double> losses(std::clamp<std::size_t>(samples.unseen(), 1, kCurveSamples));
  for (const double factor : kCurveFactors) {
    const bench::EngineSetup setup = scaled(advised, search.strategy, factor);
    const std::uint64_t value = (setup.*limit).value_or(0);
    if (!curve.points.empty() && curve.points.back().limit == value) continue;
    for (std::size_t i = 0; i < losses.size(); ++i) {
      WEIR_ASSIGN_OR_RETURN(const Outcome outcome, samples.play(first + i, setup, search.strategy));
      losses[i] = outcome.loss;
    }
    std::sort(losses.begin(), losses.end());
    curve.points.push_back({value, losses.front(), losses[losses.size() / 2], losses.back()});
  }
  return std::optional(std::move(curve));
}

}  // namespace

absl::StatusOr<Sizing> size_queue(Search search) {
  WEIR_ASSIGN_OR_RETURN(const Attempt fitted, fit_samples(search));
  Sizing sizing{.setup = fitted.setup, .shortfall = shortfall(fitted.worst, search.goals)};
  if (!sizing.shortfall.empty()) {
    const bool meets_loss = search.goals.loss && fitted.worst.loss <= *search.goals.loss;
    if (search.deciding.size() > 1) sizing.shortfall += " on some samples,";
    if (fitted.setup.max_count || fitted.setup.max_bytes) {
      sizing.shortfall += meets_loss ? " with room enough for the loss goal" : " at best";
    }
    if (sizing.shortfall.ends_with(',')) sizing.shortfall.pop_back();
    return sizing;
  }
  WEIR_ASSIGN_OR_RETURN(sizing.setup, with_margin(search, fitted));
  WEIR_ASSIGN_OR_RETURN(sizing.first, search.samples.play(0, sizing.setup, search.strategy));
  WEIR_RETURN_IF_ERROR(check_unseen(search, sizing));
  if (const auto& sure = sizing.confidence; sure && !holds(sure->met, sure->samples)) {
    // The few samples that a user may ask for prove too little to rule a strategy out.
    if (sure->samples >= 100) {
      return Sizing{.shortfall = io::cat("meets the goals on only ", sure->met, " of ",
                                         sure->samples, " samples that the search had not seen")};
    }
  }
  WEIR_ASSIGN_OR_RETURN(sizing.curve, trace_curve(search, sizing.setup));
  return sizing;
}

}  // namespace weir::tool::sweep
