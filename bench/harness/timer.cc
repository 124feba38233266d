#include "bench/harness/timer.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <limits>
#include <numeric>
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

// A reading can take longer than a step, so the least span would overstate it. Waits that differ by
// a cycle or so show which spans the counter can give at all.
std::vector<Ticks> time_growing_waits() {
  std::vector<Ticks> spans(2048);
  for (std::size_t wait = 0; wait < spans.size(); ++wait) {
    const Ticks start = fenced_ticks();
    for (std::size_t turn = 0; turn < wait; ++turn) asm volatile("");
    spans[wait] = fenced_ticks() - start;
  }
  return spans;
}

}  // namespace

double step_of(std::vector<Ticks> spans) {
  // A step that is no whole number of ticks blurs each of its multiples over neighbouring values.
  constexpr Ticks kWidestBlur = 3;
  std::ranges::sort(spans);
  spans.resize(spans.size() - spans.size() / 8);  // The longest may have been interrupted.
  std::vector<double> multiples;
  for (auto first = spans.begin(); first != spans.end();) {
    auto end = std::adjacent_find(first, spans.end(), [](Ticks a, Ticks b) { return b > a + 1; });
    if (end != spans.end()) ++end;
    if (*(end - 1) - *first > kWidestBlur) return 1;
    multiples.push_back(static_cast<double>(std::reduce(first, end)) /
                        static_cast<double>(end - first));
    first = end;
  }
  if (multiples.size() < 2) return 1;

  std::vector<double> gaps;
  for (std::size_t i = 1; i < multiples.size(); ++i)
    gaps.push_back(multiples[i] - multiples[i - 1]);
  std::ranges::sort(gaps);
  // A gap is several steps where no wait happened to end between.
  const double usual_gap = gaps[(gaps.size() - 1) / 2];
  std::erase_if(gaps, [&](double gap) { return std::round(gap / usual_gap) != 1; });
  return std::reduce(gaps.begin(), gaps.end()) / static_cast<double>(gaps.size());
}

double ticks_per_step() {
  static const double kStep = step_of(time_growing_waits());
  return kStep;
}

double nanoseconds_per_step() { return ticks_per_step() * nanoseconds_per_tick(); }

double nanoseconds_per_tick() noexcept {
  static const double kRate = calibrate_counter();
  return kRate;
}

double to_nanoseconds(Ticks span) noexcept {
  return static_cast<double>(span) * nanoseconds_per_tick();
}

double to_seconds(Ticks span) noexcept { return to_nanoseconds(span) / 1e9; }

std::chrono::nanoseconds thread_cpu_time() noexcept {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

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
