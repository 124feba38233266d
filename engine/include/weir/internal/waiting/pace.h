// Keeps a thread that calls flat out from treading on the heels of the other side.
//
// A producer that takes each place as it comes free, or a consumer that takes each message as it
// arrives, pulls the other's cache line away at every call. Both are much faster if it lets a
// microsecond's worth gather. Traffic that is not flat out never waits here.
#pragma once

#include <cstdint>

#include "weir/internal/platform/sync.h"

namespace weir::internal {

template <class Sync>
class Pace {
 public:
  WEIR_INLINE void count(std::uint64_t messages) noexcept {
    messages_ = static_cast<std::uint16_t>(std::min<std::uint64_t>(messages_ + messages, 10'000));
  }
  // This thread has caught up again, after the messages that it has counted since the last time.
  void catch_up(std::uint32_t nanoseconds_each) noexcept {
    const std::uint32_t messages = std::exchange(messages_, 0);
    const auto now = static_cast<std::uint32_t>(Sync::quick_time());
    is_too_close_ = now - std::exchange(caught_up_, now) < 100 + nanoseconds_each * messages;
  }

  // True if it has been too close.
  WEIR_INLINE bool fall_back() noexcept {
    if (WEIR_LIKELY(!is_too_close_)) return false;
    is_too_close_ = false;
    const std::uint32_t waited = static_cast<std::uint32_t>(Sync::quick_time()) - caught_up_;
    if (waited < kWaitNanoseconds) Sync::spin((kWaitNanoseconds - waited) / 32);
    return true;
  }

 private:
  static constexpr std::uint32_t kWaitNanoseconds = 1024;

  std::uint32_t caught_up_ = 0;
  std::uint16_t messages_ = 0;
  bool is_too_close_ = false;
};

}  // namespace weir::internal
