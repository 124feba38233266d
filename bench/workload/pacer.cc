#include "bench/workload/pacer.h"

#include <algorithm>
#include <thread>

#include "bench/harness/spin.h"
#include "bench/harness/timer.h"

namespace weir::bench {
namespace {

constexpr Duration kWakeEarly = std::chrono::microseconds(300);
constexpr Duration kLongestSleep = std::chrono::milliseconds(20);
constexpr Duration kLastStretch = std::chrono::microseconds(2);
constexpr Duration kPollWithoutSleep = std::chrono::milliseconds(5);
constexpr Duration kPollSleep = std::chrono::microseconds(50);

Duration cost_of_reading_cpu_time() {
  Duration least = Duration::max();
  for (int attempt = 0; attempt < 32; ++attempt) {
    const Duration before = thread_cpu_time();
    least = std::min(least, thread_cpu_time() - before);
  }
  return least;
}

}  // namespace

Pacer::Pacer(TimePoint start, const std::atomic<bool>& stop, bool shares_cpu)
    : start_(start),
      stop_(&stop),
      shares_cpu_(shares_cpu),
      reading_cost_(cost_of_reading_cpu_time()),
      not_work_(thread_cpu_time()) {}

// The last stretch is timed on the steady clock, so that no system call delays the send.
Duration Pacer::wait_until(Duration deadline) {
  Duration time = now();
  if (deadline - time > 2 * kLastStretch) {
    begin_idle();
    for (; deadline - time > kLastStretch && !stopped(); time = now()) {
      if (deadline - time > 2 * kWakeEarly) {
        std::this_thread::sleep_for(std::min(deadline - time - kWakeEarly, kLongestSleep));
      } else {
        relax();
      }
    }
    end_idle();
    time = now();
  }
  if (time >= deadline || stopped()) return time;
  not_work_ += deadline - time;
  while (time < deadline) time = now();
  return time;
}

void Pacer::begin_idle() { idle_began_ = thread_cpu_time(); }

void Pacer::pause(Duration idle_for) const {
  if (idle_for < kPollWithoutSleep) {
    relax();
  } else {
    std::this_thread::sleep_for(kPollSleep);
  }
}

void Pacer::end_idle(Duration useful) {
  not_work_ += std::max(thread_cpu_time() - idle_began_ - useful, Duration::zero()) + reading_cost_;
}

Duration Pacer::working_cpu_time() const {
  return std::max(thread_cpu_time() - not_work_, Duration::zero());
}

void Pacer::relax() const {
  if (shares_cpu_) {
    std::this_thread::yield();
  } else {
    spin_hint();
  }
}

}  // namespace weir::bench
