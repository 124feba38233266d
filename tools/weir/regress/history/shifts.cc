#include "tools/weir/regress/history/shifts.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "bench/stats/summary.h"
#include "tools/weir/formats/results/results.h"
#include "tools/weir/regress/stats/change_points.h"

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
  for (const auto& found : stats::find_level_changes(logs_of(trend), std::log1p(threshold))) {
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
  // The CPU time says little about a benchmark that mostly waits even at its best. One that asks to
  // be timed by the wall clock may wait for threads of its own, and must show that it does not.
  const double most = results::is_timed_by_cpu(real.name) ? 4 : 1.1;
  const bool computes = !std::equal(
      real.points.begin(), real.points.end(), cpu.points.begin(),
      [&](const Point& wall, const Point& work) { return wall.value > most * work.value; });
  if (!computes || jitter(logs_of(cpu)) >= jitter(logs_of(real))) return;
  find_shifts(cpu, threshold);
  const Trend unweighed = real;
  std::erase_if(real.shifts, [&](const Shift& shift) {
    return !shows(cpu, shift) && !is_own_waiting(unweighed, shift, threshold);
  });
  std::erase_if(cpu.shifts, [&](const Shift& shift) { return shows(real, shift); });
}

bool worsened_within(const Trends& now, const Trends& before_last, std::size_t commits) {
  // The shortest level takes this many further points to stand out. An older shift is no news.
  constexpr std::size_t kSlowestToShow = 10;
  const auto key_of = [](const Trend& trend) {
    return std::tuple(trend.host, trend.name, trend.metric, trend.basis);
  };
  std::map<decltype(key_of({})), std::vector<std::size_t>> known;  // The ages of worse shifts.
  for (const Trend& trend : before_last.trends) {
    for (const Shift& shift : trend.shifts) {
      if (shift.worse) known[key_of(trend)].push_back(trend.points[shift.to].age + 1);
    }
  }
  for (const Trend& trend : now.trends) {
    for (const Shift& shift : trend.shifts) {
      const std::size_t age = trend.points[shift.to].age;
      if (shift.worse && age < commits) return true;
      const bool recent = shift.to + kSlowestToShow >= trend.points.size();
      if (!shift.worse || !recent || trend.points.back().age > 0) continue;
      // A further point may move the end of a shift a little, or make a step of a drift.
      const bool was_known = std::ranges::any_of(known[key_of(trend)], [&](std::size_t other) {
        return other <= trend.points[shift.from].age + 1 && age <= other + 2;
      });
      if (!was_known) return true;
    }
  }
  return false;
}

std::string_view ShiftInTrend::verdict() const {
  if (shift->doubtful) return "inconclusive";
  return shift->worse ? "regressed" : "improved";
}

std::vector<ShiftInTrend> worst_first(const Trends& trends) {
  std::vector<ShiftInTrend> shifts;
  for (const Trend& trend : trends.trends) {
    for (const Shift& shift : trend.shifts) shifts.push_back({&trend, &shift});
  }
  std::ranges::stable_sort(shifts, std::greater(), [](const ShiftInTrend& each) {
    const double size = std::abs(std::log1p(each.shift->change));
    return std::pair(each.shift->worse, std::isnan(size) ? HUGE_VAL : size);
  });
  return shifts;
}

}  // namespace weir::tool::history
