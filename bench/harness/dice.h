// Random numbers that cost a nanosecond and are the same on every host.
#pragma once

#include <cstdint>

namespace weir::bench {

class Dice {
 public:
  Dice(std::uint64_t seed, std::uint64_t stream) noexcept
      : state_((seed * 0x9e3779b97f4a7c15 + stream) * 0xbf58476d1ce4e5b9) {}

  // `bound` is at most 2^32. A linear congruential generator's upper half is random enough.
  std::uint64_t below(std::uint64_t bound) noexcept {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return ((state_ >> 32) * bound) >> 32;
  }

 private:
  std::uint64_t state_;
};

}  // namespace weir::bench
