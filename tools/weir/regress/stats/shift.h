// Rank methods for "how far did it move, and could that be chance?". They assume no distribution.
// Values must be finite, and no sample empty. For a ratio, pass logarithms and take exp() of the
// answer.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "bench/stats/summary.h"

namespace weir::tool::stats {

using bench::stats::Interval;

struct Shift {
  double estimate = 0;                 // Hodges-Lehmann.
  std::optional<Interval> interval{};  // Unset if the sample is too small for the confidence.
  double p_value = 1;                  // Two-sided, against no shift.
};

// Wilcoxon's signed-rank test on the differences within pairs; zeros are dropped from the test.
// Exact up to 50 pairs, ties included; beyond that, the normal approximation. Quadratic in size.
Shift paired_shift(std::span<const double> differences, double confidence);

// The Mann-Whitney test; the shift is `after` minus `before`. Exact up to 50 values in all, or 20
// with ties; beyond that, the normal approximation. A sample of over 200 values is represented by
// that many of its quantiles in the estimate and the interval, which widens the interval.
Shift unpaired_shift(std::span<const double> before, std::span<const double> after,
                     double confidence);

// The p-value of unpaired_shift alone.
double mann_whitney(std::span<const double> before, std::span<const double> after);

// The smallest p-value that samples of these sizes can give.
double smallest_unpaired_p(std::size_t before, std::size_t after);

}  // namespace weir::tool::stats
