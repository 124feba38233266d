#include "bench/stats/summary.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>

namespace weir::bench::stats {

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median(std::span<const double> values) { return quantile(values, 0.5); }

double quantile(std::span<const double> values, double fraction) {
  std::vector<double> copy(values.begin(), values.end());
  const double position = fraction * static_cast<double>(copy.size() - 1);
  const auto below = copy.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(copy.begin(), below, copy.end());
  if (below + 1 == copy.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, copy.end()),
                   position - std::floor(position));
}

double geometric_mean(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

std::optional<Interval> median_interval(std::span<const double> values, double confidence) {
  // The number of values below the median is binomial. Logarithms keep 2^-n from underflowing.
  const std::size_t count = values.size();
  double log_term = -static_cast<double>(count) * std::log(2.0);
  double tail = std::exp(log_term);
  std::size_t rank = 0;
  while (rank < count / 2 && 2 * tail <= 1 - confidence) {
    log_term += std::log(static_cast<double>(count - rank) / static_cast<double>(rank + 1));
    tail += std::exp(log_term);
    ++rank;
  }
  if (rank == 0) return std::nullopt;
  std::vector<double> sorted(values.begin(), values.end());
  std::sort(sorted.begin(), sorted.end());
  return Interval{sorted[rank - 1], sorted[count - rank]};
}

}  // namespace weir::bench::stats
