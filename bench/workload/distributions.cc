#include "bench/workload/distributions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace weir::bench {

// log(m) = 2 (s + s^3/3 + s^5/5 + ...), where s = (m - 1) / (m + 1) is at most 0.172.
double portable_log(double x) {
  int exponent = 0;
  double mantissa = std::frexp(x, &exponent);
  if (mantissa < std::numbers::sqrt2 / 2) {
    mantissa *= 2;
    --exponent;
  }
  const double s = (mantissa - 1) / (mantissa + 1);
  double series = 0;
  for (const double weight : {1.0 / 19, 1.0 / 17, 1.0 / 15, 1.0 / 13, 1.0 / 11, 1.0 / 9, 1.0 / 7,
                              1.0 / 5, 1.0 / 3, 1.0}) {
    series = series * (s * s) + weight;
  }
  return 2 * s * series + exponent * std::numbers::ln2;
}

// exp(x) = 2^k exp(r), where r is at most ln(2) / 2.
double portable_exp(double x) {
  const double twos = std::round(x * std::numbers::log2e);
  const double rest = x - twos * std::numbers::ln2;
  double series = 1;
  for (const double weight : {1.0 / 13, 1.0 / 12, 1.0 / 11, 1.0 / 10, 1.0 / 9, 1.0 / 8, 1.0 / 7,
                              1.0 / 6, 1.0 / 5, 1.0 / 4, 1.0 / 3, 1.0 / 2, 1.0}) {
    series = 1 + series * (rest * weight);
  }
  return std::ldexp(series, static_cast<int>(twos));
}

double draw_exponential(Random& random) { return -portable_log(random.unit()); }

// Marsaglia's polar method, which needs no trigonometry.
double draw_normal(Random& random) {
  while (true) {
    const double x = 2 * random.unit() - 1;
    const double y = 2 * random.unit() - 1;
    const double square = x * x + y * y;
    if (square < 1) return x * std::sqrt(-2 * portable_log(square) / square);
  }
}

Zipf::Zipf(std::size_t ranks, double exponent) {
  cumulative_.reserve(ranks);
  double sum = 0;
  for (std::size_t rank = 1; rank <= ranks; ++rank) {
    sum += portable_exp(-exponent * portable_log(static_cast<double>(rank)));
    cumulative_.push_back(sum);
  }
}

std::size_t Zipf::draw(Random& random) const {
  const double target = random.unit() * cumulative_.back();
  const auto found = std::lower_bound(cumulative_.begin(), cumulative_.end() - 1, target);
  return static_cast<std::size_t>(found - cumulative_.begin());
}

}  // namespace weir::bench
