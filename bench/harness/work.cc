#include "bench/harness/work.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "bench/harness/timer.h"

namespace weir::bench {
namespace {

constinit thread_local double thread_rate = 0;  // 0 outside any ScopedWorkRate.

double unpinned_rate() noexcept {
  static const double kRate = ScopedWorkRate::measure();
  return kRate;
}

}  // namespace

Work::Work(std::uint64_t mean_ns, Random random) noexcept
    : mean_ns_(mean_ns), first_random_(random), random_(random) {
  fit_to_thread();
}

void Work::fit_to_thread() noexcept {
  fitted_rate_ = thread_rate;
  if (mean_ns_ == 0) return;
  const double rate = thread_rate > 0 ? thread_rate : unpinned_rate();
  mean_steps_ = static_cast<std::uint64_t>(static_cast<double>(mean_ns_) * rate);
}

void Work::run() noexcept {
  if (fitted_rate_ != thread_rate) [[unlikely]] {
    fit_to_thread();
  }
  instruction_fence();
  take_steps(mean_steps_ / 2 + random_.below(mean_steps_ + 1));
  instruction_fence();
}

// Never inlined, so that the loop that was calibrated is the loop that runs.
[[gnu::noinline]] void Work::take_steps(std::uint64_t steps) noexcept {
  std::uint64_t value = value_;
  for (; steps > 0; --steps) {
    value = value * value + 1;
    value = value * value + 1;
    scratch_[steps % scratch_.size()] = value;
    asm volatile("" ::: "memory");
  }
  value_ = value;
}

ScopedWorkRate::ScopedWorkRate(double steps_per_nanosecond) noexcept
    : previous_(std::exchange(thread_rate, steps_per_nanosecond)) {}

ScopedWorkRate::~ScopedWorkRate() { thread_rate = previous_; }

double ScopedWorkRate::measure() noexcept {
  constexpr std::uint64_t kSteps = 10'000;
  Work probe(0, Random(0, 0));
  Ticks fastest = std::numeric_limits<Ticks>::max();
  for (int attempt = 0; attempt < 64; ++attempt) {
    const Ticks start = fenced_ticks();
    probe.take_steps(kSteps);
    fastest = std::min(fastest, fenced_ticks() - start);
  }
  return kSteps / to_nanoseconds(std::max<Ticks>(fastest, 1));
}

}  // namespace weir::bench
