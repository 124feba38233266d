// What the loser of a race does before it tries again.
//
// A thread that works between calls tries again at once. For threads that call flat out, standing
// aside is several times faster than trading cache lines call by call. So now and then a loser
// times the gap before its own next call, and pauses only while that gap stays short.
#pragma once

#include <algorithm>
#include <cstdint>

#include "weir/internal/platform/sync.h"

namespace weir::internal {

inline constexpr unsigned kLongestPauseBeats = 512;  // About 15 microseconds.

template <class Sync>
class BackOff {
 public:
  WEIR_INLINE bool has_lost() const noexcept { return has_lost_; }

  WEIR_INLINE void begin_call() noexcept {
    if (WEIR_UNLIKELY(is_timing_)) judge_gap();
  }

  // A thread that comes back has cold caches, and would be the one to lose again. So a pause earns
  // it some losses, in which its rival is likely to stand aside in turn.
  [[gnu::noinline]] void lose_race() noexcept {
    if (std::exchange(has_lost_, true) || beats_ == 0 || (free_losses_ > 0 && free_losses_-- > 0))
      return;
    Sync::spin(beats_);
    free_losses_ = beats_ == kLongestPauseBeats ? kLossesPerPause : 0;
  }

  // The last thing in a call that has lost. True if the next must begin with begin_call().
  bool start_timing() noexcept {
    has_lost_ = false;
    is_timing_ = beats_ > 0 || ++losses_ % kLossesPerTiming == 0;
    if (!is_timing_) return false;
    // Two readings in a row show what a reading costs, which is not part of the gap.
    const std::uint32_t first = now();
    const std::uint32_t second = now();
    gap_ends_ = second + (second - first) * 5 / 4 + kShortGapNanoseconds;
    return true;
  }

 private:
  static constexpr std::uint32_t kShortGapNanoseconds = 70;
  static constexpr unsigned kFirstPauseBeats = 2;
  static constexpr unsigned kLossesPerTiming = 8;
  static constexpr std::uint8_t kLossesPerPause = 3;

  static std::uint32_t now() noexcept { return static_cast<std::uint32_t>(Sync::quick_time()); }

  [[gnu::noinline]] void judge_gap() noexcept {
    is_timing_ = false;
    const bool flat_out = static_cast<std::int32_t>(gap_ends_ - now()) > 0;
    beats_ = static_cast<std::uint16_t>(
        flat_out ? std::clamp(4U * beats_, kFirstPauseBeats, kLongestPauseBeats) : 0);
  }

  std::uint32_t gap_ends_ = 0;
  std::uint16_t beats_ = 0;
  std::uint8_t losses_ = 0;
  std::uint8_t free_losses_ = 0;
  bool has_lost_ = false;
  bool is_timing_ = false;
};

}  // namespace weir::internal
