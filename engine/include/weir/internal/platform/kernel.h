// The part of the seam in sync.h that is made of system calls. A sandbox may refuse any of them,
// and nothing then aborts.
#pragma once

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <ctime>

#include "weir/clock.h"
#include "weir/internal/library.h"
#include "weir/internal/platform/cpu.h"

namespace weir::internal {

// Never zero, which would mean "no time" to a timer.
inline timespec timespec_of(TimePoint time) noexcept {
  constexpr std::int64_t kBillion = 1'000'000'000;
  const std::int64_t ticks = std::max<std::int64_t>(time.time_since_epoch().count(), 1);
  return {ticks / kBillion, ticks % kBillion};
}

class [[gnu::visibility("default")]] Kernel {
 public:
  static TimePoint steady_now() noexcept { return std::chrono::steady_clock::now(); }
  static void yield() noexcept { sched_yield(); }
  WEIR_COLD static void nap(long microseconds = 50) noexcept {
    for (timespec left{0, 1000 * microseconds}; nanosleep(&left, &left) != 0 && errno == EINTR;) {
    }
  }

  // Sleeps while `word` is `seen`, until the steady clock reaches `deadline`. May return early.
  WEIR_COLD static void sleep_on(NativeAtomic<std::uint32_t> & word, std::uint32_t seen,
                                 TimePoint deadline) noexcept {
    const timespec until = timespec_of(deadline);
    if (syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, seen,
                deadline == kNever ? nullptr : &until, nullptr, FUTEX_BITSET_MATCH_ANY) != 0 &&
        errno != EAGAIN && errno != EINTR && errno != ETIMEDOUT)
      nap(500);  // Without a futex, sleepers poll.
  }
  WEIR_COLD static void wake_on(NativeAtomic<std::uint32_t> & word, int sleepers) noexcept {
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, sleepers);
  }

  // The heavy half of an asymmetric fence (P1202): a full fence on every running thread of the
  // process, so that those need only a compiler barrier. It takes about 10 microseconds. False if
  // a sandbox has begun to refuse it.
  [[nodiscard]] static bool heavy_fence() noexcept {
    const TimePoint began = steady_now();
    if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return note_registered(false);
    last_began_.store(began.time_since_epoch().count(), kSeqCst);
    return true;
  }
  // Registering can take milliseconds, so a queue's constructor asks, and never a push.
  static bool has_heavy_fence() noexcept {
    return (is_registered_.load(kSeqCst) && !is_forbidden_.load(kSeqCst)) ||
           note_registered(membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED));
  }
  static void forbid_heavy_fence() noexcept { is_forbidden_.store(true, kSeqCst); }
  // In place of a heavy fence that was refused. A store is visible within microseconds, and a
  // thread that is switched out has had a fence.
  static void outwait_stores() noexcept { nap(20'000); }

  // Sleepers are in no hurry, so those of all queues share their fences.
  static bool has_fenced_since(TimePoint time) noexcept {
    return last_began_.load(kSeqCst) > time.time_since_epoch().count();
  }
  static bool is_turn_to_fence(TimePoint now) noexcept {
    constexpr Duration::rep kTenMilliseconds = 10'000'000;
    const Duration::rep ticks = now.time_since_epoch().count();
    Duration::rep next = next_turn_.load(kSeqCst);
    return ticks >= next &&
           next_turn_.compare_exchange_strong(next, ticks + kTenMilliseconds, kSeqCst, kSeqCst);
  }

 private:
  static bool note_registered(bool is) noexcept { return is_registered_.store(is, kSeqCst), is; }
  static bool membarrier(int command) noexcept {
    return !is_forbidden_.load(kSeqCst) && syscall(SYS_membarrier, command, 0, 0) == 0;
  }

  static constinit inline NativeAtomic<bool> is_forbidden_{false};
  static constinit inline NativeAtomic<bool> is_registered_{false};
  static constinit inline NativeAtomic<Duration::rep> last_began_{};
  static constinit inline NativeAtomic<Duration::rep> next_turn_{};
};

}  // namespace weir::internal
