// What the queues need from the processor.
//
// x86-64 assembly is written as {AT&T|Intel}, since a user may compile with either syntax.
#pragma once

#include <cstddef>
#include <cstdint>

#include "weir/internal/platform/atomic.h"

// Stronger than [[likely]], so that GCC keeps what a rare path needs off the common one.
#define WEIR_LIKELY(condition) \
  __builtin_expect_with_probability(static_cast<bool>(condition), true, 0.999)
#define WEIR_UNLIKELY(condition) \
  __builtin_expect_with_probability(static_cast<bool>(condition), false, 0.999)

// In a large source file GCC stops inlining, and a first try then takes twice as long.
#if defined(__OPTIMIZE__)
#define WEIR_INLINE_LAMBDA __attribute__((always_inline))
#else
#define WEIR_INLINE_LAMBDA
#endif
#define WEIR_INLINE WEIR_INLINE_LAMBDA inline
// For what steady traffic never runs. It is compiled for size.
#define WEIR_COLD [[gnu::cold, gnu::noinline]]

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

constexpr std::size_t round_up(std::size_t bytes, std::size_t alignment) noexcept {
  return (bytes + alignment - 1) / alignment * alignment;
}

// Keeps a word in a general register. GCC would join two in a vector by way of the stack.
template <class Word>
WEIR_INLINE Word scalar(Word word) noexcept {
  asm("" : "+r"(word));
  return word;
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

// The part of the seam in sync.h that is made of instructions.
struct Cpu {
  using Word = NativeAtomic<std::uint64_t>;

  // A light fence orders a store before a load only against a heavy fence on another thread.
  WEIR_INLINE static void light_fence() noexcept { std::atomic_signal_fence(kSeqCst); }
  WEIR_INLINE static void full_fence() noexcept { __sync_synchronize(); }

  // A beat is about 30 ns.
  static void spin(unsigned beats) noexcept {
#if defined(__x86_64__)
    // A pause takes from 3 to 50 ns, by model; the time-stamp counter runs at 2 to 4 GHz on all.
    const std::uint64_t start = __builtin_ia32_rdtsc();
    while (__builtin_ia32_rdtsc() - start < 80 * std::uint64_t{beats}) __builtin_ia32_pause();
#else
    // `yield` takes no time on cores without SMT.
    for (unsigned hints = 2 * beats; hints > 0; --hints) asm volatile("isb");
#endif
  }

  // Roughly nanoseconds, from the processor's own counter. The system's clock can be far slower.
  static std::uint64_t quick_time() noexcept {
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
  WEIR_INLINE static std::uint64_t thread_pointer() noexcept {
    std::uint64_t pointer = 0;
#if defined(__x86_64__)
    asm volatile("mov{q %%fs:0, %0| %0, qword ptr fs:[0]}" : "=r"(pointer));
#else
    asm volatile("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
    return pointer;
  }

  // Each of these three is one instruction, where GCC would take two or three. has_any() is a
  // relaxed load, and add_alone() is for a word's only writer.
#if defined(__x86_64__) && !WEIR_TSAN
  WEIR_INLINE static bool is_on_thread(std::uint64_t pointer) noexcept {
    bool is_equal = false;
    asm volatile("cmp{q %%fs:0, %1| %1, qword ptr fs:[0]}" : "=@ccz"(is_equal) : "r"(pointer));
    return is_equal;
  }
  WEIR_INLINE static bool has_any(const Word& word, std::uint64_t bits) noexcept {
    bool has = false;
    asm volatile("test{q %2, %1| %1, %2}" : "=@ccnz"(has) : "m"(word.value_), "er"(bits));
    return has;
  }
  WEIR_INLINE static void add_alone(Word& word, std::uint64_t amount, std::memory_order) noexcept {
    asm volatile("add{q %1, %0| %0, %1}" : "+m"(word.value_) : "er"(amount) : "cc", "memory");
  }
#else
  static bool is_on_thread(std::uint64_t pointer) noexcept { return thread_pointer() == pointer; }
  WEIR_INLINE static bool has_any(const Word& word, std::uint64_t bits) noexcept {
    return (word.load(kRelaxed) & bits) != 0;
  }
  WEIR_INLINE static void add_alone(Word& word, std::uint64_t amount,
                                    std::memory_order order) noexcept {
    word.store(word.load(kRelaxed) + amount, order);
  }
#endif

  // One seq_cst CAS of two adjacent words, which leaves what it found in `first` and `second`.
  // A std::atomic of 16 bytes would go to libatomic.
  WEIR_INLINE static bool swap_two(Word* words, std::uint64_t& first, std::uint64_t& second,
                                   std::uint64_t new_first, std::uint64_t new_second) noexcept {
    __extension__ using Wide [[gnu::may_alias]] = unsigned __int128;
    auto* const both = reinterpret_cast<Wide*>(words);
    // ThreadSanitizer keeps its clocks by the word, and learns nothing from the wide CAS.
    if (WEIR_TSAN) words[0].fetch_add(0, kSeqCst), words[1].fetch_add(0, kSeqCst);
    bool swapped = false;
#if defined(__x86_64__)
    asm volatile("lock cmpxchg16b %1"
                 : "=@ccz"(swapped), "+m"(*both), "+a"(first), "+d"(second)
                 : "b"(new_first), "c"(new_second)
                 : "memory");
#else
    const Wide wanted = Wide{second} << 64 | first;
    const Wide found =
        __sync_val_compare_and_swap(both, wanted, Wide{new_second} << 64 | new_first);
    swapped = found == wanted;
    first = static_cast<std::uint64_t>(found);
    second = static_cast<std::uint64_t>(found >> 64);
#endif
    if (WEIR_TSAN) words[0].fetch_add(0, kSeqCst), words[1].fetch_add(0, kSeqCst);
    return swapped;
  }

  // Acquire loads of `count` marks, eight at a time where the sanitizer need not see each.
  static bool are_all(const NativeAtomic<std::uint8_t>* marks, std::size_t count,
                      std::uint8_t value) noexcept {
    using Eight [[gnu::may_alias]] = std::uint64_t;
    std::uint64_t differ = 0;
    for (; count > 0 && (WEIR_TSAN || reinterpret_cast<std::uintptr_t>(marks) % 8 != 0); --count)
      differ |= marks++->load(kAcquire) ^ value;
    for (; count >= 8; count -= 8, marks += 8) {
      differ |= __atomic_load_n(reinterpret_cast<const Eight*>(marks), __ATOMIC_ACQUIRE) ^
                (value * std::uint64_t{0x0101010101010101});
    }
    for (; count > 0; --count) differ |= marks++->load(kAcquire) ^ value;
    return differ == 0;
  }
};

}  // namespace weir::internal
