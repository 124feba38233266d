// The kit's one generator of random numbers. It gives the same numbers on every host, compiler and
// standard library, and is cheap enough to call inside a measured loop.
#pragma once

#include <algorithm>
#include <cstdint>

namespace weir::bench {

// SplitMix64. Each `stream` of a seed is a sequence of its own.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream) noexcept
      : state_(scramble(scramble(seed) + stream * kGoldenGamma)) {}

  std::uint64_t next() noexcept { return scramble(state_ += kGoldenGamma); }

  // In (0, 1).
  double unit() noexcept { return (static_cast<double>(next() >> 12) + 0.5) * 0x1p-52; }

  // In [0, bound), where `bound` is from 1 to 2^52.
  std::uint64_t below(std::uint64_t bound) noexcept {
    return std::min(bound - 1, static_cast<std::uint64_t>(unit() * static_cast<double>(bound)));
  }

 private:
  static constexpr std::uint64_t kGoldenGamma = 0x9e3779b97f4a7c15;

  static constexpr std::uint64_t scramble(std::uint64_t value) noexcept {
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
  }

  std::uint64_t state_;
};

}  // namespace weir::bench
