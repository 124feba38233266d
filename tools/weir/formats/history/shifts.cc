#include "tools/weir/formats/history/shifts.h"

#include <algorithm>
#include <cmath>

#include "bench/stats/change_points.h"
#include "bench/stats/summary.h"

namespace weir::tool::history {
namespace {

// A counter may be 0, which has no logarithm. It then stands far below all the other values.
constexpr double kZero = 1e-12;

std::vector<double> logs_of(const Trend& trend) {
  std::vector<double> logs;
  for (const Point& point : trend.points) logs.push_back(std::log(std::max(point.value, kZero)));
  return logs;
}

// The mean distance between neighbours.
double jitter(std::span<const double> logs) {
  double sum = 0;
  for (std::size_t i = 1; i < logs.size(); ++i) sum += std::abs(logs[i] - logs[i - 1]);
  return sum / static_cast<double>(std::max<std::size_t>(logs.size(), 2) - 1);
}

// Other processes take an erratic share of the time. A benchmark that has begun to wait loses the
// same share at every commit, or more than a neighbour would take.
bool is_own_waiting(const Trend& real, const Shift& shift, double threshold) {
  constexpr double kMoreThanNeighboursTake = 3;
  if (std::abs(std::log1p(shift.change)) >= std::log(kMoreThanNeighboursTake)) return true;
  std::size_t first = 0;
  std::size_t end = real.points.size();
  for (const Shift& other : real.shifts) {
    if (other.to < shift.to) first = other.to;
    if (other.to > shift.to) end = std::min(end, other.to);
  }
  const std::vector<double> logs = logs_of(real);
  const std::span<const double> all(logs);
  const double calm = std::log1p(threshold) / 4;
  return jitter(all.subspan(first, shift.to - first)) < calm &&
         jitter(all.subspan(shift.to, end - shift.to)) < calm;
}

bool shows(const Trend& trend, const Shift& shift) {
  return std::any_of(trend.shifts.begin(), trend.shifts.end(), [&](const Shift& own) {
    return own.from == shift.from && own.to == shift.to && own.worse == shift.worse;
  });
}

}  // namespace

void find_shifts(Trend& trend, double threshold) {
  const auto level = [](double log) { return log > std::log(2 * kZero) ? std::exp(log) : 0; };
  for (const auto& found :
       bench::stats::find_level_changes(logs_of(trend), std::log1p(threshold))) {
    const double before = level(found.before);
    const double after = level(found.after);
    trend.shifts.push_back(
        {.kind = found.to == found.from + 1 ? ShiftKind::kStep : ShiftKind::kDrift,
         .from = found.from,
         .to = found.to,
         .before = before,
         .after = after,
         .change = before > 0 ? after / before - 1 : INFINITY,
         .worse = (after > before) != trend.higher_is_better});
  }
}

void weigh_cpu_time(Trend& real, Trend& cpu, double threshold) {
  // The CPU time says little about a benchmark that mostly waits even at its best.
  const bool computes =
      !std::equal(real.points.begin(), real.points.end(), cpu.points.begin(),
                  [](const Point& wall, const Point& work) { return wall.value > 4 * work.value; });
  if (!computes || jitter(logs_of(cpu)) >= jitter(logs_of(real))) return;
  find_shifts(cpu, threshold);
  const Trend unweighed = real;
  std::erase_if(real.shifts, [&](const Shift& shift) {
    return !shows(cpu, shift) && !is_own_waiting(unweighed, shift, threshold);
  });
  std::erase_if(cpu.shifts, [&](const Shift& shift) { return shows(real, shift); });
}

bool worsened_within(const Trend& trend, std::size_t commits) {
  constexpr std::size_t kPointsToConfirm = 2;  // After the first of a new level.
  return commits > 0 && std::any_of(trend.shifts.begin(), trend.shifts.end(), [&](const Shift& s) {
           if (!s.worse) return false;
           if (trend.points[s.to].age < commits) return true;
           if (trend.paired || s.kind == ShiftKind::kDrift) return false;
           const std::size_t seen = std::min(s.to + kPointsToConfirm, trend.points.size() - 1);
           return trend.points[seen].age + kPointsToConfirm <
                  std::max(commits, kPointsToConfirm + 1);
         });
}

}  // namespace weir::tool::history
