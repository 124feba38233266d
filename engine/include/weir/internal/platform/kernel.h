// What the queues need from the kernel. A sandbox may refuse any of it, and nothing then aborts.
#pragma once

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <limits>
#include <thread>

#if defined(__linux__)
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <ctime>
#endif

#include "weir/clock.h"

namespace weir::internal {

inline constexpr int kEverySleeper = std::numeric_limits<int>::max();

// Whether heavy_fence() can be expected to work.
inline bool has_heavy_fence() noexcept {
#if defined(__linux__)
  const long commands = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
  return commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0;
#else
  return false;
#endif
}

// Runs a full fence on every thread of the process, so that they need only a compiler barrier.
[[nodiscard]] inline bool heavy_fence() noexcept {
#if defined(__linux__)
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
         syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
#else
  return false;
#endif
}

// Sleeps while `word` is `seen`, until the steady clock reaches `deadline`. May return early.
inline void sleep_on([[maybe_unused]] std::atomic<std::uint32_t>& word,
                     [[maybe_unused]] std::uint32_t seen, TimePoint deadline) noexcept {
#if defined(__linux__)
  constexpr std::int64_t kBillion = 1'000'000'000;
  const std::int64_t ticks = std::max<std::int64_t>(deadline.time_since_epoch().count(), 0);
  const timespec until{ticks / kBillion, ticks % kBillion};
  if (syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, seen,
              deadline == TimePoint::max() ? nullptr : &until, nullptr,
              FUTEX_BITSET_MATCH_ANY) == 0 ||
      errno == EAGAIN || errno == EINTR || errno == ETIMEDOUT) {
    return;
  }
#endif
  // Without a futex, sleepers poll.
  const TimePoint soon = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
  std::this_thread::sleep_until(std::min(deadline, soon));
}

inline void wake_on([[maybe_unused]] std::atomic<std::uint32_t>& word,
                    [[maybe_unused]] int sleepers) noexcept {
#if defined(__linux__)
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, sleepers);
#endif
}

}  // namespace weir::internal
