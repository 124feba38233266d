// What the queues need from the processor.
//
// x86-64 assembly is written as {AT&T|Intel}, since a user may compile with either syntax.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

// Stronger than [[likely]], so that GCC keeps what a rare path needs off the common one.
#define WEIR_LIKELY(condition) \
  __builtin_expect_with_probability(static_cast<bool>(condition), true, 0.999)
#define WEIR_UNLIKELY(condition) \
  __builtin_expect_with_probability(static_cast<bool>(condition), false, 0.999)

namespace weir::internal {

inline constexpr std::size_t kLineBytes = 64;
// Two cache lines: x86-64 fetches them in pairs, and some ARM64 cores have lines this long.
inline constexpr std::size_t kIsolationBytes = 128;

inline void spin_hint() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");  // `yield` takes no time on cores without SMT.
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

// A relaxed load, addition and store, not one step. GCC would take three instructions.
[[gnu::always_inline]] inline void add_alone(std::atomic<std::uint64_t>& word,
                                             std::uint64_t amount) noexcept {
#if defined(__x86_64__)
  asm("add{q %1, %0| qword ptr %0, %1}" : "+m"(word) : "er"(amount) : "cc");
#else
  word.store(word.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
#endif
}

[[gnu::always_inline]] inline void prefetch_for_write(const void* address) noexcept {
#if defined(__x86_64__)
  // The builtin needs -mprfchw to ask for ownership.
  asm volatile("prefetchw {(%0)|[%0]}" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace weir::internal
