// Sleeping and waking. A sandbox may refuse a futex, and nothing then aborts.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <limits>

#include "weir/clock.h"

namespace weir::internal {

inline constexpr int kEverySleeper = std::numeric_limits<int>::max();

inline void nap(long microseconds) noexcept {
  timespec left{0, 1000 * microseconds};
  while (nanosleep(&left, &left) != 0 && errno == EINTR) {
  }
}

// Sleeps while `word` is `seen`, until the steady clock reaches `deadline`. May return early.
inline void sleep_on(std::atomic<std::uint32_t>& word, std::uint32_t seen,
                     TimePoint deadline) noexcept {
  constexpr std::int64_t kBillion = 1'000'000'000;
  const std::int64_t ticks = std::max<std::int64_t>(deadline.time_since_epoch().count(), 0);
  const timespec until{ticks / kBillion, ticks % kBillion};
  if (syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, seen,
              deadline == TimePoint::max() ? nullptr : &until, nullptr,
              FUTEX_BITSET_MATCH_ANY) == 0 ||
      errno == EAGAIN || errno == EINTR || errno == ETIMEDOUT) {
    return;
  }
  // Without a futex, sleepers poll.
  nap(500);
}

inline void wake_on(std::atomic<std::uint32_t>& word, int sleepers) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, sleepers);
}

}  // namespace weir::internal
