// Lets threads that call flat out take turns, which is several times faster than trading cache
// lines call by call. A thread that works between calls never waits here.
//
// Now and then a thread that has met a rival times the gap before its own next call. While that gap
// stays short, it stands aside for longer each time.
#pragma once

#include "weir/internal/platform/sync.h"

namespace weir::internal {

template <class Sync>
class BackOff {
 public:
  WEIR_INLINE void begin_call() noexcept {
    if (WEIR_UNLIKELY(is_timing_)) judge_gap();
  }
  // The last thing in a call that has met a rival. True if the next must begin with begin_call().
  WEIR_INLINE bool end_contested_call() noexcept {
    return WEIR_UNLIKELY(--patience_ == 0) && start_timing();
  }
  // It has had the queue to itself, and so should be the one to give way when a rival comes back.
  void note_calm() noexcept { patience_ = beats_ != 0 ? 1 : patience_; }

 private:
  static constexpr std::uint32_t kShortGapNanoseconds = 70;
  static constexpr unsigned kLongestPauseBeats = 512;  // About 15 microseconds.
  static constexpr std::uint8_t kCallsPerTiming = 64;
  static constexpr std::uint8_t kCallsAfterAPause = 6;

  static std::uint32_t now() noexcept { return static_cast<std::uint32_t>(Sync::quick_time()); }

  // Two readings in a row show what a reading costs, which is not part of the gap.
  WEIR_COLD bool start_timing() noexcept {
    patience_ = kCallsPerTiming;
    Sync::full_fence();  // It orders nothing: the misses of this call must not fall into the gap.
    const std::uint32_t first = now();
    const std::uint32_t second = now();
    gap_ends_ = second + (second - first) * 5 / 4 + kShortGapNanoseconds;
    return is_timing_ = true;
  }

  WEIR_COLD void judge_gap() noexcept {
    const std::uint32_t time = now();
    is_timing_ = false;
    if (static_cast<std::int32_t>(gap_ends_ - time) <= 0) return void(beats_ = 0);
    beats_ = static_cast<std::uint16_t>(std::clamp(4U * beats_, 2U, kLongestPauseBeats));
    patience_ = beats_ == kLongestPauseBeats ? kCallsAfterAPause : 1;
    // Pauses differ, or else two threads could stand aside for each other for ever.
    Sync::spin(beats_ - time * 2654435761U / 65536 % (beats_ / 2));
  }

  std::uint32_t gap_ends_ = 0;
  std::uint16_t beats_ = 0;
  std::uint8_t patience_ = kCallsPerTiming;
  bool is_timing_ = false;
};

}  // namespace weir::internal
