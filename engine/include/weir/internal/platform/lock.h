// A mutex that a forked child finds free, whichever of its parent's threads held it.
#pragma once

#include <atomic>
#include <cstdint>

#include "weir/internal/platform/kernel.h"
#include "weir/internal/platform/thread_id.h"

namespace weir::internal {

class ProcessLock {
 public:
  // [locked] acquire; pairs with [unlocked].
  void lock() noexcept {
    const std::uint32_t held = ThreadIds::process() << 1;
    std::uint32_t free = 0;
    if (word_.compare_exchange_strong(free, held, std::memory_order_acquire)) return;
    while ((word_.exchange(held | kWanted, std::memory_order_acquire) & ~kWanted) == held) {
      sleep_on(word_, held | kWanted, TimePoint::max());
    }
  }

  // [unlocked] release; pairs with [locked].
  void unlock() noexcept {
    if ((word_.exchange(0, std::memory_order_release) & kWanted) != 0) wake_on(word_, 1);
  }

 private:
  static constexpr std::uint32_t kWanted = 1;

  std::atomic<std::uint32_t> word_{0};  // The holder's process, above kWanted.
};

}  // namespace weir::internal
