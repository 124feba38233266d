// The heavy half of an asymmetric fence (P1202): a full fence on every running thread of the
// process, so that those threads need only a compiler barrier. It takes about 10 microseconds.
#pragma once

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>

#include "weir/clock.h"

namespace weir::internal {

class [[gnu::visibility("default")]] HeavyFence {
 public:
  static void forbid() noexcept { is_forbidden_ = true; }

  // Registering can take milliseconds, so a queue's constructor asks, and never a push.
  static bool is_available() noexcept {
    if (is_forbidden_) return false;
    return is_registered_ || (is_registered_ = call(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED));
  }

  // False if a sandbox has begun to refuse it.
  [[nodiscard]] static bool run() noexcept {
    const TimePoint began = std::chrono::steady_clock::now();
    if (is_forbidden_ || !call(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return is_registered_ = false;
    last_began_ = began;
    return true;
  }

  // Sleepers are in no hurry, so those of all queues share their fences.
  static bool has_run_since(TimePoint time) noexcept { return last_began_.load() > time; }
  static bool is_sleepers_turn(TimePoint now) noexcept {
    TimePoint next = next_turn_;
    return now >= next &&
           next_turn_.compare_exchange_strong(next, now + std::chrono::milliseconds(10));
  }

 private:
  static bool call(int command) noexcept { return syscall(SYS_membarrier, command, 0, 0) == 0; }

  static constinit inline std::atomic<bool> is_forbidden_{false};
  static constinit inline std::atomic<bool> is_registered_{false};
  static constinit inline std::atomic<TimePoint> last_began_{};
  static constinit inline std::atomic<TimePoint> next_turn_{};
};

}  // namespace weir::internal
