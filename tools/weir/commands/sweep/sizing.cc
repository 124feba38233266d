#include "tools/weir/commands/sweep/sizing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "tools/weir/base/io/status.h"
#include "tools/weir/commands/sweep/drain_steps.h"

namespace weir::tool::sweep {
namespace {

constexpr std::array<Limit, 3> kLimits{&bench::EngineSetup::max_count,
                                       &bench::EngineSetup::max_bytes,
                                       &bench::EngineSetup::disk_bytes};
constexpr double kMargin = 1.1;
constexpr double kAmple =
    32;  // What fails with so many times the room does not fail for want of it.
constexpr std::size_t kCurveSamples = 19;  // The next one falls in their range 9 times in 10.
constexpr std::array<double, 7> kCurveFactors{0.1, 0.25, 0.4, 0.6, 0.8, 1, 1.25};

std::uint64_t scaled_limit(std::uint64_t limit, double factor) {
  return static_cast<std::uint64_t>(std::ceil(static_cast<double>(limit) * factor - 1e-9));
}

// Spill's room in memory is the user's choice, so only its disk is scaled.
bench::EngineSetup scaled(bench::EngineSetup setup, bench::Strategy strategy, double factor) {
  for (const Limit limit : kLimits) {
    const bool is_disk = limit == &bench::EngineSetup::disk_bytes;
    std::optional<std::uint64_t>& value = setup.*limit;
    if (value && is_disk == strategy.spills()) value = scaled_limit(*value, factor);
  }
  return setup;
}

// Raises each of the limits that `setup` has.
bench::EngineSetup at_least(bench::EngineSetup setup, const bench::EngineSetup& least) {
  for (const Limit limit : kLimits) {
    if (setup.*limit) setup.*limit = std::max(setup.*limit, least.*limit);
  }
  return setup;
}

struct Fitted {
  Attempt best{};
  std::vector<std::size_t> deciding{};  // The hardest to suit first.
  std::vector<std::size_t> suited{};
  std::size_t may_miss = 0;
};

// Leaves out a sample that no limits suit, as long as one may be missed.
absl::Status take_in_failing(Search search, Fitted& fitted) {
  const Goals& goals = search.goals;
  search.deciding = fitted.deciding;
  WEIR_ASSIGN_OR_RETURN(fitted.best, find_limits(search));
  for (const std::size_t index : std::vector(fitted.suited)) {
    if (!shortfall(fitted.best.worst, goals).empty()) break;
    WEIR_ASSIGN_OR_RETURN(const Outcome outcome,
                          search.samples.play(index, fitted.best.setup, search.strategy));
    const bool could_lose_less = !goals.loss && fitted.best.worst.loss == 0 && outcome.loss > 0;
    if (shortfall(outcome, goals).empty() && !could_lose_less) continue;
    search.deciding.insert(search.deciding.begin(), index);
    WEIR_ASSIGN_OR_RETURN(Attempt wider, find_limits(search));
    if (!shortfall(wider.worst, goals).empty() && fitted.may_miss > 0) {
      --fitted.may_miss;
      std::erase(fitted.suited, index);
      search.deciding.erase(search.deciding.begin());
    } else {
      fitted.best = std::move(wider);
    }
  }
  fitted.deciding = search.deciding;
  return absl::OkStatus();
}

// A byte limit beside a count only guards against larger messages. The peak that the search saw
// may rise with the drain rate, and these two bounds on it cannot.
absl::Status steady_byte_guard(const Search& search, const Basis& basis,
                               bench::EngineSetup& setup) {
  const bool is_guard = setup.max_count && setup.max_bytes && !search.strategy.spills();
  if (!is_guard || search.goals.age_p99 || search.goals.memory_bytes) return absl::OkStatus();
  bench::EngineSetup unlimited = setup;
  unlimited.max_count = unlimited.max_bytes = std::nullopt;
  Outcome worst;
  for (const std::size_t index : basis.samples) {
    WEIR_ASSIGN_OR_RETURN(const Outcome outcome,
                          search.samples.play(index, unlimited, search.strategy));
    worst.worsen(outcome);
  }
  const std::uint64_t count = setup.max_count.value_or(1);
  const bool count_binds = worst.shard_bytes / count >= worst.largest_bytes;
  setup.max_bytes =
      std::max(count_binds ? count * worst.largest_bytes : worst.shard_bytes, worst.largest_bytes);
  return absl::OkStatus();
}

// The samples that may be missed are those that need the most room.
absl::StatusOr<Fitted> fit(const Search& search, const Basis& basis) {
  Fitted fitted{.deciding = search.samples.given().samples,
                .suited = basis.samples,
                .may_miss = basis.may_miss};
  for (;; --fitted.may_miss) {
    WEIR_RETURN_IF_ERROR(take_in_failing(search, fitted));
    if (fitted.may_miss == 0 || fitted.deciding.size() == search.samples.given().samples.size() ||
        !shortfall(fitted.best.worst, search.goals).empty()) {
      break;
    }
    std::erase(fitted.suited, fitted.deciding.front());
    fitted.deciding.erase(fitted.deciding.begin());
  }
  WEIR_RETURN_IF_ERROR(steady_byte_guard(search, basis, fitted.best.setup));
  return fitted;
}

absl::StatusOr<bool> suits(const Search& search, const std::vector<std::size_t>& samples,
                           const bench::EngineSetup& setup, const Goals& goals) {
  for (const std::size_t index : samples) {
    WEIR_ASSIGN_OR_RETURN(const Outcome outcome,
                          search.samples.play(index, setup, search.strategy));
    if (!shortfall(outcome, goals).empty()) return false;
  }
  return true;
}

// Whether so much room still meets the goals for age and memory.
absl::StatusOr<bool> is_affordable(const Search& search, const std::vector<std::size_t>& samples,
                                   const bench::EngineSetup& setup) {
  const Goals costs{.age_p99 = search.goals.age_p99, .memory_bytes = search.goals.memory_bytes};
  if (!costs.age_p99 && !costs.memory_bytes) return true;
  return suits(search, samples, setup, costs);
}

// Swollen bursts are a margin already, so with them it counts from what the recordings needed.
// It is left out where it would itself miss a goal for age or memory.
absl::StatusOr<bench::EngineSetup> with_margin(const Search& search, const Fitted& fitted) {
  Samples& samples = search.samples;
  const bench::EngineSetup& least = fitted.best.setup;
  if (samples.unseen().empty() || !search.goals.loss) return least;
  WEIR_ASSIGN_OR_RETURN(const Fitted base,
                        samples.bursts() ? fit(search, samples.given()) : fitted);
  const bench::EngineSetup wider =
      at_least(least, scaled(base.best.setup, search.strategy, kMargin));
  WEIR_ASSIGN_OR_RETURN(const bool affordable, is_affordable(search, fitted.suited, wider));
  return affordable ? wider : least;
}

using BasisOf = const Basis& (Samples::*)() const;

// The goals may be out of reach, and these are then the limits that come nearest.
absl::StatusOr<bench::EngineSetup> limits_to_suit(const Search& search, BasisOf basis) {
  WEIR_ASSIGN_OR_RETURN(const Fitted fitted, fit(search, (search.samples.*basis)()));
  return with_margin(search, fitted);
}

// In place of `own`, which are those of the user's own rate, unless these miss a goal at that rate.
absl::StatusOr<bench::EngineSetup> largest_over_steps(const Search& search, BasisOf basis,
                                                      const bench::EngineSetup& own) {
  const auto advised = [](const Search& step) { return limits_to_suit(step, &Samples::advised); };
  WEIR_ASSIGN_OR_RETURN(const std::vector<Search> steps, drain_steps(search, advised));
  std::optional<bench::EngineSetup> largest;
  for (const Search& step : steps) {
    WEIR_ASSIGN_OR_RETURN(const bench::EngineSetup there, limits_to_suit(step, basis));
    largest = at_least(there, largest.value_or(there));
  }
  if (!largest) return own;
  WEIR_ASSIGN_OR_RETURN(const bool is_enough,
                        suits(search, search.samples.given().samples, *largest, search.goals));
  WEIR_ASSIGN_OR_RETURN(const bool affordable,
                        is_affordable(search, search.samples.advised().samples, *largest));
  return is_enough && affordable ? *largest : own;
}

absl::StatusOr<Confidence> check_unseen(const Search& search, const bench::EngineSetup& setup) {
  Confidence confidence{.samples = search.samples.unseen().size()};
  Outcome worst;
  for (const std::size_t index : search.samples.unseen()) {
    WEIR_ASSIGN_OR_RETURN(const Outcome outcome,
                          search.samples.play(index, setup, search.strategy));
    if (shortfall(outcome, search.goals).empty()) ++confidence.met;
    worst.worsen(outcome);
  }
  confidence.worst_loss = worst.loss;
  confidence.worst_age_p99 = worst.age_p99;
  confidence.worst_memory_bytes = worst.memory_bytes;
  return confidence;
}

absl::StatusOr<LimitChoice> weigh(const Search& search, std::string name,
                                  const bench::EngineSetup& setup) {
  WEIR_ASSIGN_OR_RETURN(const Confidence confidence, check_unseen(search, setup));
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t memory,
                        search.samples.memory_when_full(setup, search.strategy));
  return LimitChoice{.name = std::move(name),
                     .max_count = setup.max_count,
                     .max_bytes = setup.max_bytes,
                     .disk_bytes = search.strategy.spills() ? setup.disk_bytes : std::nullopt,
                     .memory_bytes = memory,
                     .samples = confidence.samples,
                     .met = confidence.met};
}

absl::StatusOr<std::vector<LimitChoice>> weigh_choices(const Search& search,
                                                       const bench::EngineSetup& advised) {
  std::vector<LimitChoice> choices;
  if (search.strategy.overflow == Overflow::kGrow) return choices;
  WEIR_ASSIGN_OR_RETURN(const Fitted needed, fit(search, search.samples.given()));
  // The cautious limit is about loss. Its count of samples shows what that costs in other goals.
  Search safer = search;
  if (search.goals.loss) safer.goals = {.loss = search.goals.loss};
  if (search.strategy.spills()) safer.given.max_count = advised.max_count;
  WEIR_ASSIGN_OR_RETURN(bench::EngineSetup cautious, limits_to_suit(safer, &Samples::cautious));
  WEIR_ASSIGN_OR_RETURN(cautious, largest_over_steps(safer, &Samples::cautious, cautious));
  if (search.goals.loss) cautious = at_least(cautious, scaled(advised, search.strategy, kMargin));
  WEIR_ASSIGN_OR_RETURN(choices.emplace_back(), weigh(search, "needed", needed.best.setup));
  WEIR_ASSIGN_OR_RETURN(choices.emplace_back(), weigh(search, "advised", advised));
  WEIR_ASSIGN_OR_RETURN(choices.emplace_back(), weigh(search, "cautious", cautious));
  return choices;
}

absl::StatusOr<std::optional<LossCurve>> trace_curve(const Search& search,
                                                     const bench::EngineSetup& advised) {
  const Overflow overflow = search.strategy.overflow;
  const Limit limit = main_limit(advised, search.strategy);
  const bool loses = overflow != Overflow::kBlock && overflow != Overflow::kGrow;
  if (!loses || (advised.*limit).value_or(0) == 0) return std::optional<LossCurve>();
  LossCurve curve{.limit = limit == &bench::EngineSetup::disk_bytes  ? "disk_bytes"
                           : limit == &bench::EngineSetup::max_count ? "max_count"
                                                                     : "max_bytes"};
  Samples& samples = search.samples;
  const std::vector<std::size_t>& played =
      samples.unseen().empty() ? samples.given().samples : samples.unseen();
  std::vector<double> losses(std::min(played.size(), kCurveSamples));
  for (const double factor : kCurveFactors) {
    const bench::EngineSetup setup = scaled(advised, search.strategy, factor);
    const std::uint64_t value = (setup.*limit).value_or(0);
    if (!curve.points.empty() && curve.points.back().limit == value) continue;
    for (std::size_t i = 0; i < losses.size(); ++i) {
      WEIR_ASSIGN_OR_RETURN(const Outcome outcome, samples.play(played[i], setup, search.strategy));
      losses[i] = outcome.loss;
    }
    std::sort(losses.begin(), losses.end());
    curve.points.push_back({value, losses.front(), losses[losses.size() / 2], losses.back()});
  }
  return std::optional(std::move(curve));
}

}  // namespace

absl::StatusOr<Sizing> advised_at_its_rate(const Search& search) {
  WEIR_ASSIGN_OR_RETURN(const Fitted fitted, fit(search, search.samples.advised()));
  const Attempt& best = fitted.best;
  Sizing sizing{.setup = best.setup, .shortfall = shortfall(best.worst, search.goals)};
  if (sizing.shortfall.empty()) {
    WEIR_ASSIGN_OR_RETURN(sizing.setup, with_margin(search, fitted));
    return sizing;
  }
  const bool meets_loss = search.goals.loss && best.worst.loss <= *search.goals.loss;
  if (fitted.deciding.size() > 1) sizing.shortfall += " on some samples,";
  if (best.setup.max_count || best.setup.max_bytes) {
    sizing.shortfall += meets_loss ? " with room enough for the loss goal" : " at best";
  }
  if (sizing.shortfall.ends_with(',')) sizing.shortfall.pop_back();
  return sizing;
}

absl::StatusOr<Sizing> advised_limits(const Search& search) {
  WEIR_ASSIGN_OR_RETURN(Sizing sizing, advised_at_its_rate(search));
  if (!sizing.shortfall.empty()) return sizing;
  WEIR_ASSIGN_OR_RETURN(sizing.setup, largest_over_steps(search, &Samples::advised, sizing.setup));
  return sizing;
}

absl::StatusOr<Sizing> size_queue(const Search& search) {
  WEIR_ASSIGN_OR_RETURN(Sizing sizing, advised_limits(search));
  if (!sizing.shortfall.empty()) return sizing;
  WEIR_ASSIGN_OR_RETURN(sizing.first, search.samples.play(0, sizing.setup, search.strategy));
  if (!search.samples.unseen().empty()) {
    WEIR_ASSIGN_OR_RETURN(const Confidence sure, check_unseen(search, sizing.setup));
    WEIR_ASSIGN_OR_RETURN(sizing.choices, weigh_choices(search, sizing.setup));
    sizing.confidence = sure;
    std::uint64_t most_met = sure.met;
    for (const LimitChoice& choice : sizing.choices) most_met = std::max(most_met, choice.met);
    // The few samples that a user may ask for prove too little to rule a strategy out.
    if (sure.samples >= 100 && !holds(most_met, sure.samples)) {
      WEIR_ASSIGN_OR_RETURN(const Confidence roomy,
                            check_unseen(search, scaled(sizing.setup, search.strategy, kAmple)));
      if (!holds(roomy.met, roomy.samples)) {
        return Sizing{.shortfall = io::cat("meets the goals on only ", most_met, " of ",
                                           sure.samples, " samples that the search had not seen")};
      }
    }
  }
  WEIR_ASSIGN_OR_RETURN(sizing.curve, trace_curve(search, sizing.setup));
  return sizing;
}

}  // namespace weir::tool::sweep
