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
  // This thread has caught up again, `messages` after the last time.
  void catch_up(std::uint64_t messages, std::uint32_t nanoseconds_each) noexcept {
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
  bool is_too_close_ = false;
};

}  // namespace weir::internal
