// What the queue needs from the processor and the kernel.
//
// x86-64 assembly is written as {AT&T|Intel}, since a user may compile with either syntax.
#pragma once

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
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

// Stronger than [[likely]], so that GCC keeps what a rare path needs off the common one.
#define WEIR_LIKELY(condition) \
  __builtin_expect_with_probability(static_cast<bool>(condition), true, 0.999)
#define WEIR_UNLIKELY(condition) \
  __builtin_expect_with_probability(static_cast<bool>(condition), false, 0.999)

namespace weir::internal {

// Two cache lines: x86-64 fetches them in pairs, and some ARM64 cores have lines this long.
inline constexpr std::size_t kIsolationBytes = 128;

inline void spin_hint() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");  // `yield` takes no time on cores without SMT.
#endif
}

// The same value, of which the compiler then knows nothing.
inline std::uint64_t opaque(std::uint64_t value) noexcept {
  asm("" : "+r"(value));
  return value;
}

// A relaxed load, addition and store, not one step. GCC would take three instructions.
[[gnu::always_inline]] inline void add_alone(std::atomic<std::uint64_t>& word,
                                             std::uint64_t amount) noexcept {
#if defined(__x86_64__)
  asm("add{q %1, %0| qword ptr %0, %1}" : "+m"(word) : "er"(amount) : "cc");
#else
  word.store(word.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
#endif
}

// A beat is about 30 ns.
inline void spin_for(unsigned beats) noexcept {
#if defined(__x86_64__)
  // A pause takes from 3 to 50 ns, by model; the time-stamp counter runs at 2 to 4 GHz on all.
  const std::uint64_t start = __builtin_ia32_rdtsc();
  while (__builtin_ia32_rdtsc() - start < 80 * std::uint64_t{beats}) spin_hint();
#else
  for (unsigned hints = 2 * beats; hints > 0; --hints) spin_hint();
#endif
}

// The address is a number because it may lie outside any object.
inline void prefetch_for_write(std::uintptr_t address) noexcept {
#if defined(__x86_64__)
  // The builtin needs -mprfchw to ask for ownership.
  asm("prefetchw {(%0)|[%0]}" : : "r"(address));
#else
  __builtin_prefetch(reinterpret_cast<const void*>(address), 1);
#endif
}

#if defined(__linux__)

// Commands of membarrier(2). The next bit up registers for each. Old headers lack the second.
inline constexpr int kPlainFence = MEMBARRIER_CMD_PRIVATE_EXPEDITED;
inline constexpr int kRestartingFence = 1 << 7;

// The best command for heavy_fence() on this kernel, or -1 if it has none.
inline int heavy_fence_command() noexcept {
  static std::atomic<int> known{0};
  // Either thread that races here registers for itself, so nothing needs ordering.
  int command = known.load(std::memory_order_relaxed);
  if (command == 0) {
    const auto registers = [](int wanted) {
      return syscall(SYS_membarrier, 2 * wanted, 0, 0) == 0;
    };
    command = registers(kRestartingFence) ? kRestartingFence
              : registers(kPlainFence)    ? kPlainFence
                                          : -1;
    known.store(command, std::memory_order_relaxed);
  }
  return command;
}

inline bool has_heavy_fence() noexcept { return heavy_fence_command() > 0; }
// Whether it also cuts short the sequences of restart.h.
inline bool heavy_fence_restarts() noexcept { return heavy_fence_command() == kRestartingFence; }

// Runs a full fence on every thread of the process, so that they need only a compiler barrier.
inline void heavy_fence() noexcept {
  while (syscall(SYS_membarrier, heavy_fence_command(), 0, 0) != 0) {
    // Any other failure is a filter that came after the first queue, and nothing is safe past it.
    if (errno != ENOMEM) std::abort();
    std::this_thread::yield();
  }
}

// Sleeps while `word` is `seen`, until the steady clock reaches `deadline`. May return early.
inline void sleep_on(std::atomic<std::uint32_t>& word, std::uint32_t seen,
                     TimePoint deadline) noexcept {
  constexpr std::int64_t kBillion = 1'000'000'000;
  const std::int64_t ticks = std::max<std::int64_t>(deadline.time_since_epoch().count(), 0);
  const timespec until{ticks / kBillion, ticks % kBillion};
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, seen,
          deadline == TimePoint::max() ? nullptr : &until, nullptr, FUTEX_BITSET_MATCH_ANY);
}

inline void wake_all_on(std::atomic<std::uint32_t>& word) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, std::numeric_limits<int>::max());
}

#else

inline bool has_heavy_fence() noexcept { return false; }
inline void heavy_fence() noexcept {}

// std::atomic::wait has no deadline, so other systems poll.
inline void sleep_on(std::atomic<std::uint32_t>&, std::uint32_t, TimePoint deadline) noexcept {
  const TimePoint soon = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
  std::this_thread::sleep_until(std::min(deadline, soon));
}

inline void wake_all_on(std::atomic<std::uint32_t>&) noexcept {}

#endif

}  // namespace weir::internal
