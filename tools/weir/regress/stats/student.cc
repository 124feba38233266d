#include "tools/weir/regress/stats/student.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace weir::tool::stats {
namespace {

// The regularised incomplete beta function, by its hypergeometric series. Every term is positive,
// so the far tail keeps its precision.
double incomplete_beta(double x, double a, double b) {
  if (x <= 0) return 0;
  if (x > (a + 1) / (a + b + 2)) return 1 - incomplete_beta(1 - x, b, a);
  double sum = 1;
  for (double n = 0, term = 1; term > sum * 1e-14; ++n) {
    term *= x * (a + b + n) / (a + 1 + n);
    sum += term;
  }
  return sum / a *
         std::exp(a * std::log(x) + b * std::log1p(-x) + std::lgamma(a + b) - std::lgamma(a) -
                  std::lgamma(b));
}

double student_p(double t, double freedom) {
  return incomplete_beta(freedom / (freedom + t * t), freedom / 2, 0.5);
}

double student_quantile(double p, double freedom) {
  double low = 1e-3;
  double high = 1e12;
  while (high > low * (1 + 1e-7)) {
    const double middle = std::sqrt(low * high);
    (student_p(middle, freedom) > p ? low : high) = middle;
  }
  return high;
}

}  // namespace

Moments moments_of(std::span<const double> values) {
  Moments moments{static_cast<double>(values.size()), bench::stats::mean(values)};
  for (const double value : values) {
    moments.variance += std::pow(value - moments.mean, 2) / (moments.count - 1);
  }
  return moments;
}

Moments trimmed_moments_of(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const std::size_t cut = sorted.size() / 5;
  const auto kept = std::span<const double>(sorted).subspan(cut, sorted.size() - 2 * cut);
  // The spread still counts those left out, as if they stood at the edges.
  for (double& value : sorted) value = std::clamp(value, kept.front(), kept.back());
  const Moments all = moments_of(sorted);
  const auto count = static_cast<double>(kept.size());
  return {count, bench::stats::mean(kept), all.variance * (all.count - 1) / (count - 1)};
}

Shift welch_shift(const Moments& before, const Moments& after, double confidence) {
  const double first = before.variance / before.count;
  const double second = after.variance / after.count;
  const double freedom = std::pow(first + second, 2) /
                         (first * first / (before.count - 1) + second * second / (after.count - 1));
  const double error = std::sqrt(first + second);
  const double estimate = after.mean - before.mean;
  const double reach = error * student_quantile(1 - confidence, freedom);
  return {estimate, Interval{estimate - reach, estimate + reach},
          student_p(estimate / error, freedom)};
}

}  // namespace weir::tool::stats
