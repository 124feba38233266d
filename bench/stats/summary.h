// Summaries of a sample. Every function needs finite values, and at least one.
#pragma once

#include <optional>
#include <span>
#include <vector>

namespace weir::bench::stats {

struct Interval {
  double low = 0;
  double high = 0;
};

struct Moments {
  double count = 0;  // At least 2.
  double mean = 0;
  double variance = 0;  // Of one value.
};

double mean(std::span<const double> values);
double median(std::span<const double> values);

// Interpolates linearly between neighbouring values. `fraction` is from 0 to 1.
double quantile(std::span<const double> values, double fraction);

// The values must be positive.
double geometric_mean(std::span<const double> values);

// Holds the population's median with at least that confidence, whatever the distribution. Unset if
// there are too few values: 95% takes six.
std::optional<Interval> median_interval(std::span<const double> values, double confidence);

}  // namespace weir::bench::stats
