#include "bench/harness/timer.h"

#include <limits>
#include <thread>

#include "bench/harness/spin.h"

namespace weir::bench {
namespace {

struct ClockReading {
  std::chrono::steady_clock::time_point time;
  Ticks counter = 0;
};

// Keeps the tightest of several attempts, so that a preemption cannot come between the two clocks.
ClockReading read_both_clocks() {
  ClockReading best;
  Ticks narrowest = std::numeric_limits<Ticks>::max();
  for (int attempt = 0; attempt < 16; ++attempt) {
    const Ticks before = fenced_ticks();
    const auto time = std::chrono::steady_clock::now();
    const Ticks width = fenced_ticks() - before;
    if (width < narrowest) {
      narrowest = width;
      best = {.time = time, .counter = before + width / 2};
    }
  }
  return best;
}

double calibrate_counter() {
  const ClockReading first = read_both_clocks();
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  const ClockReading last = read_both_clocks();
  return std::chrono::duration<double, std::nano>(last.time - first.time).count() /
         static_cast<double>(last.counter - first.counter);
}

}  // namespace

double nanoseconds_per_tick() noexcept {
  static const double kRate = calibrate_counter();
  return kRate;
}

double to_nanoseconds(Ticks span) noexcept {
  return static_cast<double>(span) * nanoseconds_per_tick();
}

double to_seconds(Ticks span) noexcept { return to_nanoseconds(span) / 1e9; }

Ticks to_ticks(std::chrono::nanoseconds span) noexcept {
  return static_cast<Ticks>(static_cast<double>(span.count()) / nanoseconds_per_tick());
}

void spin_until(Ticks deadline) noexcept {
  while (ticks() < deadline) spin_hint();
}

void Idler::idle() noexcept {
  constexpr unsigned kWaitsBeforeYielding = 50;
  static const Ticks kWait = to_ticks(std::chrono::microseconds(2));
  spin_until(ticks() + kWait);
  if (++streak_ >= kWaitsBeforeYielding) std::this_thread::yield();
}

}  // namespace weir::bench
