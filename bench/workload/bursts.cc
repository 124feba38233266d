#include "bench/workload/bursts.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <utility>

#include "bench/workload/playback.h"
#include "bench/workload/trace.h"

namespace weir::bench {
namespace {

constexpr std::size_t kMostBursts = 500;  // Of one trace.
constexpr double kMostSwelling = 16;

// A rung's rate exceeds the mean arrival rate by a share of it, which grows from rung to rung.
constexpr double kLeastSpare = 1.0 / 64;
constexpr double kSpareStep = std::numbers::sqrt2;
// The ladder ends where hardly anything queues, or where a message is served in a nanosecond.
constexpr double kLowHeight = 4;
constexpr double kFastestRung = 1e9;

// Rungs on which this differs little see the same bursts.
double sum_of_highest(const Bursts& bursts) {
  const std::span<const double> heights = bursts.heights();
  const auto highest = heights.first(std::min<std::size_t>(heights.size(), 10));
  return std::accumulate(highest.begin(), highest.end(), 0.0);
}

}  // namespace

// A cut waits until even a slower consumer has caught up, so that a lull does not split a burst.
absl::StatusOr<std::vector<Bursts::Burst>> Bursts::cut(const Trace& trace, const Workload& workload,
                                                       double drain,
                                                       const std::function<bool()>& keep_going) {
  std::vector<Burst> bursts(1);
  const auto keep_highest = [&] {
    std::stable_sort(bursts.begin(), bursts.end(),
                     [](const Burst& a, const Burst& b) { return a.height > b.height; });
    bursts.resize(std::min(bursts.size(), kMostBursts));
  };
  const double slower = std::min(drain, (drain + trace.mean_rate()) / 2);
  double slower_backlog = 0;
  Burst rise;  // Its height is the backlog.
  Playback playback(trace, workload);
  TraceRow row;
  const std::uint64_t rows = Playback::rows_of(trace, workload.replay);
  for (std::uint64_t read = 0; read < rows; ++read) {
    if (read % 65536 == 0 && !keep_going()) return absl::CancelledError("interrupted");
    const Duration before = row.time;
    if (!playback.next(row)) return unreadable_trace();
    const double gap = to_seconds(row.time - before);
    rise.height -= gap * drain;
    if (rise.height <= 0) rise = {.first_row = read, .cut_off = read == 0};
    slower_backlog = std::max(0.0, slower_backlog - gap * slower);
    if (slower_backlog == 0 && read > 0) {
      if (bursts.size() == 4 * kMostBursts) keep_highest();
      bursts.emplace_back();
    }
    const double work = work_of(workload, row.bytes);
    slower_backlog += work;
    rise.height += work;
    rise.work += work;
    ++rise.rows;
    if (rise.height > bursts.back().height) bursts.back() = rise;
  }
  if (rise.height > bursts.back().height / 2) bursts.back().cut_off = true;
  keep_highest();
  return bursts;
}

absl::StatusOr<Bursts> Bursts::find(const Workload& workload, double drain,
                                    const std::function<bool()>& keep_going) {
  Bursts all;
  all.drain_ = drain;
  double highest_whole = 1;  // A lone message is no burst.
  double highest_cut_off = 0;
  for (const auto& trace : workload.traces) {
    absl::StatusOr<std::vector<Burst>> bursts = cut(*trace, workload, drain, keep_going);
    if (!bursts.ok()) return bursts.status();
    for (const Burst& burst : *bursts) {
      all.heights_.push_back(burst.height);
      double& highest = burst.cut_off ? highest_cut_off : highest_whole;
      highest = std::max(highest, burst.height);
    }
    if (all.of_first_trace_.empty()) all.of_first_trace_ = *std::move(bursts);
  }
  std::sort(all.heights_.begin(), all.heights_.end(), std::greater<>());
  all.highest_is_cut_off_ = highest_cut_off > highest_whole + 0.5;
  return all;
}

absl::StatusOr<std::vector<Bursts>> Bursts::find_ladder(const Workload& workload,
                                                        const std::function<bool()>& keep_going) {
  const double mean = workload.traces.front()->mean_rate();
  std::vector<Bursts> rungs;
  double rate = 0;
  for (double spare = kLeastSpare; rate < kFastestRung;) {
    rate = mean * (1 + spare);
    spare *= kSpareStep;
    absl::StatusOr<Bursts> rung = find(workload, rate, keep_going);
    if (!rung.ok()) return rung.status();
    if (!rungs.empty()) rungs.back().next_drain_ = rate;
    if (rungs.emplace_back(*std::move(rung)).heights_.front() < kLowHeight) break;
  }
  std::vector<Bursts> distinct;
  for (std::size_t index = rungs.size(); index-- > 0;) {
    if (distinct.empty() || sum_of_highest(rungs[index]) > 1.02 * sum_of_highest(distinct.back())) {
      distinct.push_back(std::move(rungs[index]));
    }
  }
  std::reverse(distinct.begin(), distinct.end());
  return distinct;
}

std::vector<Swell> Bursts::swells_to(std::span<const double> heights) const {
  std::vector<Swell> swells;
  for (std::size_t rank = 0; rank < std::min(heights.size(), of_first_trace_.size()); ++rank) {
    const Burst& burst = of_first_trace_[rank];
    if (burst.height == 0) break;
    const double factor = 1 + (heights[rank] - burst.height) / burst.work;
    swells.push_back({burst.first_row, burst.rows,
                      std::clamp(factor, 1 / static_cast<double>(burst.rows), kMostSwelling)});
  }
  std::sort(swells.begin(), swells.end(),
            [](const Swell& a, const Swell& b) { return a.first_row < b.first_row; });
  return swells;
}

}  // namespace weir::bench
