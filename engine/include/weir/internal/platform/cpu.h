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

// In a large source file GCC stops inlining, and a first try then takes twice as long.
#define WEIR_INLINE [[gnu::always_inline]] inline

#if defined(__SANITIZE_THREAD__)
#define WEIR_TSAN 1
#elif defined(__has_feature)
#define WEIR_TSAN __has_feature(thread_sanitizer)
#else
#define WEIR_TSAN 0
#endif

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

// Roughly nanoseconds, from the processor's own counter. The system's clock can be far slower to
// read.
inline std::uint64_t quick_time() noexcept {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc() * 3 / 8;
#else
  std::uint64_t ticks = 0;
  std::uint64_t hertz = 0;
  asm volatile("mrs %0, cntvct_el0; mrs %1, cntfrq_el0" : "=r"(ticks), "=r"(hertz));
  return ticks * ((1'000'000'000 + hertz / 2) / hertz);
#endif
}

// Read afresh each time, since a fiber can change threads inside a callback.
WEIR_INLINE std::uint64_t thread_pointer() noexcept {
  std::uint64_t pointer = 0;
#if defined(__x86_64__)
  asm volatile("mov{q %%fs:0, %0| %0, qword ptr fs:[0]}" : "=r"(pointer));
#else
  asm volatile("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
  return pointer;
}

// These two are a load and a test, which GCC would not join. The second is relaxed.
WEIR_INLINE bool is_on_thread(std::uint64_t pointer) noexcept {
#if defined(__x86_64__)
  bool is_equal = false;
  asm volatile("cmp{q %%fs:0, %1| %1, qword ptr fs:[0]}" : "=@ccz"(is_equal) : "r"(pointer));
  return is_equal;
#else
  return thread_pointer() == pointer;
#endif
}
WEIR_INLINE bool has_any(const std::atomic<std::uint64_t>& word, std::uint64_t bits) noexcept {
#if defined(__x86_64__) && !WEIR_TSAN
  bool has = false;
  asm volatile("test{q %2, %1| %1, %2}"
               : "=@ccnz"(has)
               : "m"(reinterpret_cast<const std::uint64_t&>(word)), "er"(bits));
  return has;
#else
  return (word.load(std::memory_order_relaxed) & bits) != 0;
#endif
}

// Keeps a word in a general register. GCC would join two in a vector by way of the stack.
WEIR_INLINE std::uint64_t scalar(std::uint64_t word) noexcept {
  asm("" : "+r"(word));
  return word;
}

// An addition by a word's only writer. GCC would take three instructions.
WEIR_INLINE void add_alone(std::atomic<std::uint64_t>& word, std::uint64_t amount,
                           [[maybe_unused]] std::memory_order order) noexcept {
#if defined(__x86_64__) && !WEIR_TSAN
  asm volatile("add{q %1, %0| %0, %1}"
               : "+m"(reinterpret_cast<std::uint64_t&>(word))
               : "er"(amount)
               : "cc", "memory");
#else
  word.store(word.load(std::memory_order_relaxed) + amount, order);
#endif
}

// One seq_cst CAS of two adjacent words, which leaves what it found in `first` and `second`.
// A std::atomic of 16 bytes would go to libatomic.
WEIR_INLINE bool swap_two(std::atomic<std::uint64_t>* words, std::uint64_t& first,
                          std::uint64_t& second, std::uint64_t new_first,
                          std::uint64_t new_second) noexcept {
  __extension__ using Wide [[gnu::may_alias]] = unsigned __int128;
  // ThreadSanitizer keeps its clocks by the word, and learns nothing from the wide CAS.
  if (WEIR_TSAN) words[0].fetch_add(0), words[1].fetch_add(0);
  bool swapped = false;
#if defined(__x86_64__)
  asm volatile("lock cmpxchg16b %1"
               : "=@ccz"(swapped), "+m"(*reinterpret_cast<Wide*>(words)), "+a"(first), "+d"(second)
               : "b"(new_first), "c"(new_second)
               : "memory");
#else
  const Wide expected = Wide{second} << 64 | first;
  const Wide found = __sync_val_compare_and_swap(reinterpret_cast<Wide*>(words), expected,
                                                 Wide{new_second} << 64 | new_first);
  swapped = found == expected;
  first = static_cast<std::uint64_t>(found);
  second = static_cast<std::uint64_t>(found >> 64);
#endif
  if (WEIR_TSAN) words[0].fetch_add(0), words[1].fetch_add(0);
  return swapped;
}

// For a prefetch. It is worked out as a number, since it may lie beyond its object.
WEIR_INLINE const void* ahead_of(const void* address, std::size_t bytes) noexcept {
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + bytes);
}

WEIR_INLINE void prefetch_for_write(const void* address) noexcept {
#if defined(__x86_64__)
  // The builtin needs -mprfchw to ask for ownership.
  asm volatile("prefetchw {(%0)|[%0]}" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace weir::internal
