// A mutex for short sections. It spins before it sleeps, and unlocks with a plain store, so that
// its holder does not wait for its own writes to drain.
#pragma once

#include "weir/internal/platform/kernel.h"

namespace weir::internal {

class Lock {
 public:
  WEIR_INLINE void lock() noexcept {
    if (WEIR_UNLIKELY(!try_lock())) wait();
  }

  WEIR_INLINE void unlock() noexcept {
    // Relaxed, and no fence: a sleeper that this misses wakes by itself after kLongestSleep.
    if (WEIR_UNLIKELY(is_wanted_.load(kRelaxed))) return unlock_and_wake();
    is_held_.store(0, kRelease);  // [unlocked]; pairs with [locked].
  }

 private:
  static constexpr int kShortPauses = 5;
  static constexpr int kLongPauses = 12;
  static constexpr unsigned kLongPauseBeats = 44;
  static constexpr std::chrono::milliseconds kLongestSleep{1};

  // [locked] acquire; pairs with [unlocked].
  WEIR_INLINE bool try_lock() noexcept { return is_held_.exchange(1, kAcquire) == 0; }

  WEIR_COLD void wait() noexcept {
    // A section that outlasts the short pauses is fetching its cache lines from afar. Then a long
    // pause lets a holder that comes back soon find them still there.
    for (int pause = 0; pause < kShortPauses + kLongPauses; ++pause) {
      Cpu::spin(pause < kShortPauses ? 1 : kLongPauseBeats);
      if (is_held_.load(kRelaxed) == 0 && try_lock()) return;
    }
    // Whoever has slept leaves it wanted, and so wakes the next in turn.
    while (is_wanted_.store(true, kRelaxed), !try_lock())
      Kernel::sleep_on(is_held_, 1, Kernel::steady_now() + kLongestSleep);
  }
  // The next holder may destroy the lock, so only its address is used after the store.
  WEIR_COLD void unlock_and_wake() noexcept {
    is_wanted_.store(false, kRelaxed);
    is_held_.store(0, kRelease);  // [unlocked]
    Kernel::wake_on(is_held_, 1);
  }

  NativeAtomic<std::uint32_t> is_held_{0};
  NativeAtomic<bool> is_wanted_{false};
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
