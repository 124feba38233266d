#include "bench/harness/histogram.h"

#include <cmath>

namespace weir::bench {

Histogram& Histogram::operator+=(const Histogram& other) noexcept {
  for (std::size_t i = 0; i < kBucketCount; ++i) buckets_[i] += other.buckets_[i];
  count_ += other.count_;
  max_ = std::max(max_, other.max_);
  return *this;
}

std::uint64_t Histogram::quantile(double fraction) const noexcept {
  // The allowance keeps a product such as 0.07 x 100 from rounding up to the next rank.
  const double rank = std::max(1.0, std::ceil(fraction * static_cast<double>(count_) - 1e-9));
  std::uint64_t seen = 0;
  for (std::size_t i = 0; i < kBucketCount; ++i) {
    seen += buckets_[i];
    if (static_cast<double>(seen) >= rank) return std::min(highest_in(i), max_);
  }
  return max_;
}

std::uint64_t Histogram::highest_in(std::size_t bucket) noexcept {
  const std::size_t shift = std::max<std::size_t>(bucket >> kPrecisionBits, 1) - 1;
  const std::uint64_t lowest = (bucket - (shift << kPrecisionBits)) << shift;
  return lowest + ((std::uint64_t{1} << shift) - 1);
}

double in_whole_steps(std::uint64_t value, double step) noexcept {
  const auto exact = static_cast<double>(value);
  if (step == 0) return exact;
  // One step of 41.67 reads as 42, and a bucket adds up to 1/64. Neither begins another step.
  const double allowance = std::min(2 + exact / 64, step / 2);
  return std::max(1.0, std::ceil((exact - allowance) / step)) * step;
}

}  // namespace weir::bench
