#include "tools/weir/regress/stats/change_points.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "bench/stats/summary.h"
#include "tools/weir/regress/stats/shift.h"

namespace weir::tool::stats {
namespace {

using bench::stats::mean;
using bench::stats::median;

constexpr std::size_t kShortestLevel = 3;
constexpr double kLevelAlpha = 0.01;
constexpr double kDriftAlpha = 0.001;  // Stricter, as no penalty stands before this test.
constexpr double kPenaltyPerCut = 4;   // Times the variance and the logarithm of the length.

// The first point of each level, and then the series' length.
using Cuts = std::vector<std::size_t>;

std::span<const double> level(std::span<const double> series, const Cuts& cuts, std::size_t index) {
  return series.subspan(cuts[index], cuts[index + 1] - cuts[index]);
}

// The standard deviation, from differences between neighbours, which steps hardly disturb.
double noise_of(std::span<const double> series) {
  constexpr double kMedianGapOfUnitNoise = 0.9539;
  std::vector<double> gaps;
  for (std::size_t i = 1; i < series.size(); ++i) {
    gaps.push_back(std::abs(series[i] - series[i - 1]));
  }
  return median(gaps) / kMedianGapOfUnitNoise;
}

// Pulls each point to within `reach` of the median of the five around it.
std::vector<double> without_outliers(std::span<const double> series, double reach) {
  constexpr std::size_t kWindow = 2 * kShortestLevel - 1;
  std::vector<double> tamed;
  for (std::size_t i = 0; i < series.size(); ++i) {
    const std::size_t first = std::min(i - std::min(i, kWindow / 2), series.size() - kWindow);
    const double local = median(series.subspan(first, kWindow));
    tamed.push_back(std::clamp(series[i], local - reach, local + reach));
  }
  return tamed;
}

// Optimal partitioning: the least sum of squared errors, plus `penalty` for each level.
Cuts best_cuts(std::span<const double> series, double penalty) {
  const std::size_t length = series.size();
  std::vector<double> sums(length + 1);
  for (std::size_t i = 0; i < length; ++i) sums[i + 1] = sums[i] + series[i] - series[0];
  std::vector<double> cost(length + 1, std::numeric_limits<double>::infinity());
  std::vector<std::size_t> start(length + 1);
  cost[0] = 0;
  for (std::size_t end = kShortestLevel; end <= length; ++end) {
    for (std::size_t first = 0; first + kShortestLevel <= end; ++first) {
      // The sum of squares is the same for every partition, and is left out.
      const double sum = sums[end] - sums[first];
      const double total = cost[first] + penalty - sum * sum / static_cast<double>(end - first);
      if (total < cost[end]) {
        cost[end] = total;
        start[end] = first;
      }
    }
  }
  Cuts cuts{length};
  while (cuts.back() > 0) cuts.push_back(start[cuts.back()]);
  std::reverse(cuts.begin(), cuts.end());
  return cuts;
}

// Whether enough points of `own` are nearer to its median than to that of `other`.
bool stands_apart(std::span<const double> own, std::span<const double> other) {
  const double here = median(own);
  const double there = median(other);
  const auto near = std::count_if(own.begin(), own.end(), [&](double value) {
    return std::abs(value - here) < std::abs(value - there);
  });
  return static_cast<std::size_t>(near) >= kShortestLevel;
}

bool differ(std::span<const double> before, std::span<const double> after) {
  return stands_apart(before, after) && stands_apart(after, before) &&
         mann_whitney(before, after) <= kLevelAlpha;
}

// Joins neighbouring levels, the closest first, until every step is large and significant.
void drop_weak_cuts(std::span<const double> series, double smallest, Cuts& cuts) {
  while (true) {
    std::size_t weakest = 0;
    double weakest_size = std::numeric_limits<double>::infinity();
    for (std::size_t i = 1; i + 1 < cuts.size(); ++i) {
      const auto before = level(series, cuts, i - 1);
      const auto after = level(series, cuts, i);
      const double size = std::abs(median(after) - median(before));
      if (size < weakest_size && (size < smallest || !differ(before, after))) {
        weakest = i;
        weakest_size = size;
      }
    }
    if (weakest == 0) return;
    cuts.erase(cuts.begin() + static_cast<std::ptrdiff_t>(weakest));
  }
}

double absolute_error(std::span<const double> values) {
  const double centre = median(values);
  double error = 0;
  for (const double value : values) error += std::abs(value - centre);
  return error;
}

// A line through the whole series, if it is significant and fits better than `error_of_steps`.
std::optional<LevelChange> find_drift(std::span<const double> series, double smallest,
                                      double error_of_steps) {
  const std::size_t half = series.size() / 2;
  if (mann_whitney(series.first(half), series.last(half)) > kDriftAlpha) return std::nullopt;
  std::vector<double> rises;
  for (std::size_t i = half; i < series.size(); ++i) rises.push_back(series[i] - series[i - half]);
  const double slope = median(rises) / static_cast<double>(half);
  std::vector<double> flattened;
  for (std::size_t i = 0; i < series.size(); ++i) {
    flattened.push_back(series[i] - slope * static_cast<double>(i));
  }
  const double rise = slope * static_cast<double>(series.size() - 1);
  if (std::abs(rise) < smallest || absolute_error(flattened) >= error_of_steps) return std::nullopt;
  const double start = median(flattened);
  return LevelChange{0, series.size() - 1, start, start + rise};
}

// The same drift, ended where the series levels off, if it clearly does.
LevelChange until_level(std::span<const double> series, const LevelChange& drift) {
  constexpr double kClearlyBetter = 0.7;
  const std::size_t length = series.size();
  const double centre = mean(series);
  LevelChange best = drift;
  double least_error = 0;
  for (std::size_t end = length - 1; end >= length / 2; --end) {
    // Least squares, against a ramp that rises by 1 for each point up to `end`.
    const auto top = static_cast<double>(end);
    const double middle = top - top * (top + 1) / 2 / static_cast<double>(length);
    double across = 0;
    double along = 0;
    double total = 0;
    for (std::size_t i = 0; i < length; ++i) {
      const double ramp = static_cast<double>(std::min(i, end)) - middle;
      across += ramp * (series[i] - centre);
      along += ramp * ramp;
      total += (series[i] - centre) * (series[i] - centre);
    }
    const double slope = across / along;
    const double error = total - slope * across;
    if (end == length - 1) {
      least_error = kClearlyBetter * error;
    } else if (end + kShortestLevel <= length && error < least_error) {
      least_error = error;
      best = {0, end, centre - slope * middle, centre + slope * (top - middle)};
    }
  }
  return best;
}

}  // namespace

std::vector<LevelChange> find_level_changes(std::span<const double> series, double smallest) {
  if (series.size() < 2 * kShortestLevel) return {};
  // Exact counts have no noise; the floor keeps rounding errors from becoming levels.
  const double noise = std::max({noise_of(series), smallest / 20, 1e-6});
  const double penalty =
      kPenaltyPerCut * noise * noise * std::log(static_cast<double>(series.size()));
  const std::vector<double> tamed = without_outliers(series, 2 * noise);
  Cuts cuts = best_cuts(tamed, penalty);
  drop_weak_cuts(series, smallest, cuts);

  std::vector<LevelChange> steps;
  double error = absolute_error(level(series, cuts, 0));
  for (std::size_t i = 1; i + 1 < cuts.size(); ++i) {
    error += absolute_error(level(series, cuts, i));
    steps.push_back(
        {cuts[i] - 1, cuts[i], median(level(series, cuts, i - 1)), median(level(series, cuts, i))});
  }
  if (const auto drift = find_drift(series, smallest, error)) return {until_level(tamed, *drift)};
  return steps;
}

}  // namespace weir::tool::stats
