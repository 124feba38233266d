// Counts values of any size in a fixed 30 KiB. Values below 128 are exact, and a quantile of larger
// ones is at most 1/64 too high. The unit is the caller's. Not thread-safe: keep one for each
// thread and add them up.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace weir::bench {

class Histogram {
 public:
  void record(std::uint64_t value) noexcept {
    ++buckets_[bucket_of(value)];
    ++count_;
    max_ = std::max(max_, value);
  }

  Histogram& operator+=(const Histogram& other) noexcept;

  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }
  [[nodiscard]] std::uint64_t max() const noexcept { return max_; }

  // The least value that `fraction` (0 to 1) of the records do not exceed; 0 without records.
  [[nodiscard]] std::uint64_t quantile(double fraction) const noexcept;

 private:
  static constexpr unsigned kPrecisionBits = 6;
  static constexpr std::size_t kBucketCount = (65 - kPrecisionBits) << kPrecisionBits;

  static constexpr std::size_t bucket_of(std::uint64_t value) noexcept {
    const auto shift = static_cast<unsigned>(std::bit_width(value >> (kPrecisionBits + 1)));
    return (std::size_t{shift} << kPrecisionBits) + (value >> shift);
  }
  static std::uint64_t highest_in(std::size_t bucket) noexcept;

  std::vector<std::uint64_t> buckets_ = std::vector<std::uint64_t>(kBucketCount);
  std::uint64_t count_ = 0;
  std::uint64_t max_ = 0;
};

// A histogram's value as a clock with this step can tell it: rounded up to whole steps, and at
// least one. A step of 0 is that of an exact clock.
double in_whole_steps(std::uint64_t value, double step) noexcept;

}  // namespace weir::bench
