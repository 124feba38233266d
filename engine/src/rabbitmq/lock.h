// A lock for short sections that costs one locked instruction, where std::mutex costs two.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "weir/internal/platform/cpu.h"
#include "weir/internal/platform/kernel.h"

namespace weir::rabbitmq::internal {

class Lock {
 public:
  void lock() noexcept {
    if (!try_lock()) [[unlikely]] {
      wait();
    }
  }

  void unlock() noexcept {
    // Relaxed, and no fence: a sleeper that this misses wakes by itself after kLongestNap.
    const bool wanted = wanted_.load(std::memory_order_relaxed);
    if (wanted) wanted_.store(false, std::memory_order_relaxed);
    // The next holder may destroy the lock, so only its address is used after this.
    taken_.store(0, std::memory_order_release);  // [unlocked] pairs with [locked].
    if (wanted) [[unlikely]] {
      weir::internal::wake_on(taken_, weir::internal::kEverySleeper);
    }
  }

 private:
  static constexpr int kSpins = 100;
  static constexpr std::chrono::milliseconds kLongestNap{1};

  bool try_lock() noexcept {
    return taken_.exchange(1, std::memory_order_acquire) == 0;  // [locked] pairs with [unlocked].
  }

  [[gnu::noinline]] void wait() noexcept {
    for (;;) {
      for (int spin = 0; spin < kSpins; ++spin) {
        // Relaxed: only a hint that try_lock() is worth its cache miss.
        if (taken_.load(std::memory_order_relaxed) == 0 && try_lock()) return;
        weir::internal::spin_hint();
      }
      wanted_.store(true);
      weir::internal::sleep_on(taken_, 1, std::chrono::steady_clock::now() + kLongestNap);
    }
  }

  std::atomic<std::uint32_t> taken_{0};
  std::atomic<bool> wanted_{false};
};

}  // namespace weir::rabbitmq::internal
