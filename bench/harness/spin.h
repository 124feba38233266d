// The processor's hint that a thread is spinning.
#pragma once

namespace weir::bench {

// Keeps data that different threads write apart, adjacent-line prefetch included.
inline constexpr unsigned kLineIsolation = 128;

inline void spin_hint() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  // Most cores treat `yield` as a no-op; `isb` does pause.
  asm volatile("isb" ::: "memory");
#else
  asm volatile("" ::: "memory");
#endif
}

}  // namespace weir::bench
