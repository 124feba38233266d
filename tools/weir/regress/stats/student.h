// Welch's t-test. It assumes bell-shaped noise, and in return can tell a large shift from chance
// with samples that are too small for ranks, or of which only the mean and the spread are known.
#pragma once

#include <span>

#include "tools/weir/regress/stats/shift.h"

namespace weir::tool::stats {

using bench::stats::Moments;

Moments moments_of(std::span<const double> values);

// Without the lowest and the highest fifth. With these, welch_shift is Yuen's test.
Moments trimmed_moments_of(std::span<const double> values);

// The shift is `after` minus `before`. At least one variance must be positive.
Shift welch_shift(const Moments& before, const Moments& after, double confidence);

}  // namespace weir::tool::stats
