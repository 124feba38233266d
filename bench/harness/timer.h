// The processor's own counter (the TSC on x86-64, the generic timer on ARM64, elsewhere the steady
// clock), and the waits built on it. Readings on different cores are comparable.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace weir::bench {

using Ticks = std::uint64_t;

// The cheapest reading. The processor may take it a little before or after its neighbours.
inline Ticks ticks() noexcept {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  Ticks now = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(now));
  return now;
#else
  return static_cast<Ticks>(std::chrono::steady_clock::now().time_since_epoch().count());
#endif
}

// Earlier instructions finish before later ones start. Stores may still be on their way.
inline void instruction_fence() noexcept {
#if defined(__x86_64__)
  asm volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
  asm volatile("isb" ::: "memory");
#else
  asm volatile("" ::: "memory");
#endif
}

// A reading taken after earlier instructions have finished and before later ones start.
inline Ticks fenced_ticks() noexcept {
  instruction_fence();
  const Ticks now = ticks();
  instruction_fence();
  return now;
}

// The first call takes a few milliseconds, to compare the counter with the steady clock.
double nanoseconds_per_tick() noexcept;

// The ticks by which the counter advances at once, which its rate does not tell: one that claims
// 1 GHz may add 41 or 42 at 24 MHz. The first call takes about a millisecond.
double ticks_per_step();
double nanoseconds_per_step();

// The step of a counter that gave these spans for waits of every length up to many steps.
double step_of(std::vector<Ticks> spans);

double to_nanoseconds(Ticks span) noexcept;
double to_seconds(Ticks span) noexcept;
Ticks to_ticks(std::chrono::nanoseconds span) noexcept;

// How long the calling thread has run.
std::chrono::nanoseconds thread_cpu_time() noexcept;

// Spins with the spin hint; never sleeps.
void spin_until(Ticks deadline) noexcept;

// What every thread does when it can make no progress, whatever the contender: it spins for about
// 2 microseconds. After 50 such waits in a row it also yields, since the thread that it is waiting
// for may need its CPU.
class Idler {
 public:
  void idle() noexcept;
  void progressed() noexcept { streak_ = 0; }

 private:
  unsigned streak_ = 0;
};

}  // namespace weir::bench
