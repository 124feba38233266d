// A store that is made only if a guard word still holds a value, without a locked instruction.
//
// The check and the store are a Linux restartable sequence. If the thread is preempted, signalled
// or reached by heavy_fence() between the two, the kernel makes it skip the store. So once another
// thread has changed the guard and run that fence, the store is either visible or will never come.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

// ThreadSanitizer cannot see into assembly, and would report races that are not there.
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define WEIR_NO_RESTARTS
#endif
#endif
#if defined(__linux__) && defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__)) && \
    __has_include(<sys/rseq.h>) && !defined(__SANITIZE_THREAD__) && !defined(WEIR_NO_RESTARTS)
#define WEIR_RESTARTS
#include <sys/rseq.h>
#endif

#include "weir/internal/platform.h"

namespace weir::internal {

// Where, from its thread pointer, each thread names its sequence to the kernel. 0 if it cannot.
using RestartSlot = std::ptrdiff_t;

#if defined(WEIR_RESTARTS)

inline RestartSlot restart_slot() noexcept {
  // glibc registers every thread, or none.
  if (__rseq_size == 0 || !heavy_fence_restarts()) return 0;
  return __rseq_offset + static_cast<std::ptrdiff_t>(offsetof(rseq, rseq_cs));
}

// The kernel's description of the sequence from label 1 to label 2, which it leaves by label 4.
// The `?` keeps it with its function when the linker drops duplicates.
#define WEIR_SEQUENCE_AT_LABEL_3              \
  ".pushsection .data.rel.ro.weir, \"aw?\"\n" \
  ".balign 32\n"                              \
  "3: .quad 0, 1f, 2f - 1f, 4f\n"             \
  ".popsection\n"

// The kernel reads that description until the slot is cleared, and a library may be gone by then.
#if defined(__PIC__) && !defined(__PIE__)
#define WEIR_IF_UNLOADABLE(instruction) instruction
#else
#define WEIR_IF_UNLOADABLE(instruction)
#endif

// The store is a release.
[[gnu::always_inline]] inline bool store_if(RestartSlot slot,
                                            const std::atomic<std::uint64_t>& guard,
                                            std::uint64_t expected,
                                            std::atomic<std::uint64_t>& word,
                                            std::uint64_t value) noexcept {
#if defined(__x86_64__)
#define WEIR_CLEAR_SLOT "mov{q $0, %%fs:(%[slot])| qword ptr fs:[%[slot]], 0}\n"
  asm goto(WEIR_SEQUENCE_AT_LABEL_3
           "lea {3b(%%rip), %%r11|r11, [rip + 3b]}\n"
           "mov {%%r11, %%fs:(%[slot])|fs:[%[slot]], r11}\n"
           "1: cmp {%[expected], %[guard]|%[guard], %[expected]}\n"
           "jne 4f\n"
           "mov {%[value], %[word]|%[word], %[value]}\n"
           "2:\n" WEIR_IF_UNLOADABLE(WEIR_CLEAR_SLOT)
           ".pushsection .text.unlikely.weir, \"ax?\"\n"
           ".byte 0x0f, 0xb9, 0x3d\n"  // With the signature, an undefined instruction.
           ".long %c[signature]\n"
           "4: " WEIR_CLEAR_SLOT
           "jmp %l[skipped]\n"
           ".popsection"
           :
           : [slot] "r"(slot), [guard] "m"(guard), [expected] "r"(expected), [word] "m"(word),
             [value] "r"(value), [signature] "i"(RSEQ_SIG)
           : "r11", "cc", "memory"
           : skipped);
#undef WEIR_CLEAR_SLOT
#else
  asm goto(WEIR_SEQUENCE_AT_LABEL_3
           "mrs x14, tpidr_el0\n"
           "adrp x15, 3b\n"
           "add x15, x15, :lo12:3b\n"
           "str x15, [x14, %[slot]]\n"
           "1: ldr x15, %[guard]\n"
           "cmp x15, %[expected]\n"
           "b.ne 4f\n"
           "stlr %[value], %[word]\n"
           "2:\n" WEIR_IF_UNLOADABLE("str xzr, [x14, %[slot]]\n")
           "b 5f\n"
           ".inst %c[signature]\n"
           "4: str xzr, [x14, %[slot]]\n"
           "b %l[skipped]\n"
           "5:"
           :
           : [slot] "r"(slot), [guard] "Q"(guard), [expected] "r"(expected), [word] "Q"(word),
             [value] "r"(value), [signature] "i"(std::uint64_t{RSEQ_SIG_CODE})
           : "x14", "x15", "cc", "memory"
           : skipped);
#endif
  return true;
skipped:
  return false;
}

#undef WEIR_SEQUENCE_AT_LABEL_3
#undef WEIR_IF_UNLOADABLE

#else

inline RestartSlot restart_slot() noexcept { return 0; }
inline bool store_if(RestartSlot /*slot*/, const std::atomic<std::uint64_t>& /*guard*/,
                     std::uint64_t /*expected*/, std::atomic<std::uint64_t>& /*word*/,
                     std::uint64_t /*value*/) noexcept {
  return false;
}

#endif

}  // namespace weir::internal
