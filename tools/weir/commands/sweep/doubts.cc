#include "tools/weir/commands/sweep/doubts.h"

#include <cmath>
#include <utility>

#include "bench/workload/tail.h"
#include "bench/workload/trace.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/commands/sweep/sizing.h"
#include "tools/weir/report/sweeps/limits.h"

namespace weir::tool::sweep {
namespace {

using Part = bench::Replay::Part;

constexpr std::size_t kEnoughBursts = 20;  // With fewer, the fit is too loose to rely on.
constexpr double kDecidingRatio = 2;       // Of the highest burst to the next.

// How limits that were advised on one half miss the goals on the other, or empty.
absl::StatusOr<std::string> miss_across(const Experiment& experiment, const Search& whole,
                                        const bench::RunOptions& options, Part from) {
  bench::Workload workload = whole.samples.first().workload();
  workload.replay.part = from;
  WEIR_ASSIGN_OR_RETURN(const bench::MessageStream traffic,
                        whole.samples.first().resampled(workload, options.keep_going));
  WEIR_ASSIGN_OR_RETURN(Samples half, Samples::create(experiment, traffic, options));
  WEIR_ASSIGN_OR_RETURN(const Sizing sizing,
                        advised_at_its_rate({half, whole.given, whole.strategy, whole.goals,
                                             whole.least_lasting_loss}));
  const std::size_t other =
      half.add({.part = from == Part::kFirstHalf ? Part::kSecondHalf : Part::kFirstHalf});
  WEIR_ASSIGN_OR_RETURN(const Outcome outcome, half.play(other, sizing.setup, whole.strategy));
  return shortfall(outcome, whole.goals);
}

absl::Status doubt_ticks(Search search, Advice& advice) {
  const Duration tick = search.samples.first().workload().traces.front()->tick();
  if (tick == Duration::zero()) return absl::OkStatus();
  WEIR_ASSIGN_OR_RETURN(const Sizing advised, advised_limits(search));
  search.deciding = {search.samples.add({.ticks = bench::Replay::Ticks::kAtOnce})};
  WEIR_ASSIGN_OR_RETURN(const Outcome outcome,
                        search.samples.play(search.deciding[0], advised.setup, search.strategy));
  if (shortfall(outcome, search.goals).empty()) return absl::OkStatus();
  WEIR_ASSIGN_OR_RETURN(const Attempt needed, find_limits(search));
  const bench::EngineSetup& setup = needed.setup;
  advice.doubts.push_back(
      {"coarse-clock",
       io::cat(
           "The log's clock is too coarse to tell: if the rows in each tick of ",
           io::format_duration(tick), " came at once, ", search.strategy.name(),
           shortfall(needed.worst, search.goals).empty()
               ? " would need " +
                     report::limits_text(setup.max_count, setup.max_bytes,
                                         search.strategy.spills() ? setup.disk_bytes : std::nullopt)
               : " could not meet the goals",
           '.')});
  return absl::OkStatus();
}

}  // namespace

void doubt_bursts(const bench::Bursts& bursts, const bench::Workload& workload, Advice& advice) {
  const std::span<const double> heights = bursts.heights();
  if (bursts.highest_is_cut_off()) {
    advice.doubts.push_back({"burst-cut-off",
                             "The recording begins or ends inside its largest burst, which may "
                             "have been larger still."});
  }
  if (heights.size() > 1 && heights[0] > kDecidingRatio * std::max(heights[1], 1.0)) {
    advice.doubts.push_back(
        {"one-burst", io::cat("One burst decides the limit: its backlog is ",
                              io::format_number(heights[0] / std::max(heights[1], 1.0), 2),
                              " times that of the next largest.")});
  }
  const std::size_t count = bench::count_reaching(heights, 0.1);
  advice.bursts = count;
  if (count >= kEnoughBursts) return;
  double recorded = 0;
  for (const auto& trace : workload.traces) recorded += bench::to_seconds(trace->span());
  const double times = std::ceil(static_cast<double>(kEnoughBursts) / static_cast<double>(count));
  const double more = recorded * (times - 1);
  advice.more_seconds_needed = more;
  advice.doubts.push_back(
      {"few-bursts",
       io::cat(
           "There are too few bursts to tell how large they get. ", kEnoughBursts,
           " are needed: record about ", times, " times as much",
           more > 0 ? io::cat(", which is ", io::format_nanoseconds(more * 1e9), " more.") : ".")});
}

absl::Status doubt_limits(const Experiment& experiment, const Search& search,
                          const bench::RunOptions& options, Advice& advice) {
  if (const LimitChoice& cautious = advice.strategies.back().choices.back();
      cautious.samples >= 100 && !holds(cautious.met, cautious.samples)) {
    advice.doubts.push_back(
        {"samples-miss", "Even the cautious limit fails on more than one sample in 20."});
  }
  for (const auto& [part, name] :
       {std::pair{Part::kFirstHalf, "first"}, {Part::kSecondHalf, "second"}}) {
    WEIR_ASSIGN_OR_RETURN(const std::string miss, miss_across(experiment, search, options, part));
    if (miss.empty()) continue;
    advice.doubts.push_back(
        {"halves-differ", io::cat("With limits advised from the ", name, " half of the recording, ",
                                  search.strategy.name(), ' ', miss, " on the other half.")});
    break;
  }
  return doubt_ticks(search, advice);
}

}  // namespace weir::tool::sweep
