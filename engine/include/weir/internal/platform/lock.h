// A mutex of one word that spins before it sleeps, since a queue holds it only briefly.
#pragma once

#include <atomic>
#include <cstdint>

#include "weir/internal/platform/cpu.h"
#include "weir/internal/platform/kernel.h"

namespace weir::internal {

class Lock {
 public:
  WEIR_INLINE void lock() noexcept {
    if (WEIR_UNLIKELY(!try_lock())) wait();
  }

  // [unlocked] release; pairs with [locked].
  WEIR_INLINE void unlock() noexcept {
    if (WEIR_UNLIKELY(word_.exchange(kFree, std::memory_order_release) == kWanted))
      wake_on(word_, 1);
  }

 private:
  static constexpr std::uint32_t kFree = 0;
  static constexpr std::uint32_t kHeld = 1;
  static constexpr std::uint32_t kWanted = 2;
  static constexpr unsigned kLongestPauseBeats = 128;

  // [locked] acquire; pairs with [unlocked].
  WEIR_INLINE bool try_lock() noexcept {
    std::uint32_t seen = kFree;
    return word_.compare_exchange_strong(seen, kHeld, std::memory_order_acquire);
  }

  [[gnu::noinline]] void wait() noexcept {
    for (unsigned beats = 1; beats <= kLongestPauseBeats; beats += 1 + beats / 4) {
      spin_for(beats);
      if (word_.load(std::memory_order_relaxed) == kFree && try_lock()) return;
    }
    while (word_.exchange(kWanted, std::memory_order_acquire) != kFree)  // [locked]
      sleep_on(word_, kWanted, TimePoint::max());
  }

  std::atomic<std::uint32_t> word_{kFree};
};

// As std::lock_guard, whose header is slow to compile. Given null, it locks nothing.
template <class Mutex>
class Locked {
 public:
  WEIR_INLINE explicit Locked(Mutex* mutex) noexcept : mutex_(mutex) {
    if (mutex_ != nullptr) mutex_->lock();
  }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  WEIR_INLINE ~Locked() {
    if (mutex_ != nullptr) mutex_->unlock();
  }

 private:
  Mutex* const mutex_;
};

}  // namespace weir::internal
