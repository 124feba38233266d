// What the loser of a race does before it tries again.
//
// A thread that works between calls tries again at once. For threads that call flat out, standing
// aside is several times faster than trading cache lines call by call. So now and then a loser
// times the gap before its own next call, and pauses only while that gap stays short.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "weir/clock.h"
#include "weir/internal/platform/sync.h"

namespace weir::internal {

inline constexpr unsigned kLongestPauseBeats = 512;  // About 15 microseconds.

template <class Sync>
class BackOff {
 public:
  [[gnu::always_inline]] void begin_call() noexcept {
    if (WEIR_UNLIKELY(timing_)) judge_gap();
  }

  [[nodiscard, gnu::always_inline]] bool is_timing() const noexcept { return timing_; }
  [[nodiscard]] bool may_pause() const noexcept { return beats_ > 0; }

  // At most once in a call. A thread that comes back has cold caches, and would be the one to lose
  // again, so a pause earns it some losses in which its rival is likely to stand aside in turn.
  [[gnu::noinline]] void pause() noexcept {
    if (beats_ == 0 || (free_losses_ > 0 && free_losses_-- > 0)) return;
    Sync::spin(beats_);
    free_losses_ = beats_ == kLongestPauseBeats ? kLossesPerPause : 0;
  }

  // The last thing in a call that has lost a race.
  [[gnu::noinline]] void end_lost_call() noexcept {
    timing_ = beats_ > 0 || ++losses_ % kLossesPerTiming == 0;
    if (timing_) ended_ = now();
  }

 private:
  static constexpr std::uint32_t kShortGapNanoseconds = 90;  // With one reading of the clock.
  static constexpr unsigned kFirstPauseBeats = 2;
  static constexpr unsigned kLossesPerTiming = 8;
  static constexpr std::uint8_t kLossesPerPause = 3;

  static std::uint32_t now() noexcept {
    return static_cast<std::uint32_t>(Sync::steady_now().time_since_epoch().count());
  }

  [[gnu::noinline]] void judge_gap() noexcept {
    timing_ = false;
    const bool flat_out = now() - ended_ < kShortGapNanoseconds;
    beats_ = static_cast<std::uint16_t>(
        flat_out ? std::clamp(4U * beats_, kFirstPauseBeats, kLongestPauseBeats) : 0);
  }

  std::uint32_t ended_ = 0;
  std::uint16_t beats_ = 0;
  std::uint8_t losses_ = 0;
  std::uint8_t free_losses_ = 0;
  bool timing_ = false;
};

}  // namespace weir::internal
