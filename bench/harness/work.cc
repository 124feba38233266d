#include "bench/harness/work.h"

#include <algorithm>
#include <limits>

#include "bench/harness/timer.h"

namespace weir::bench {

Work::Work(std::uint64_t mean_ns, Random random) noexcept
    : mean_steps_(mean_ns == 0 ? 0
                               : static_cast<std::uint64_t>(static_cast<double>(mean_ns) *
                                                            steps_per_nanosecond())),
      first_random_(random),
      random_(random) {}

void Work::run() noexcept {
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

double Work::steps_per_nanosecond() noexcept {
  static const double kRate = [] {
    constexpr std::uint64_t kSteps = 10'000;
    Work probe(0, Random(0, 0));
    Ticks fastest = std::numeric_limits<Ticks>::max();
    for (int attempt = 0; attempt < 64; ++attempt) {
      const Ticks start = fenced_ticks();
      probe.take_steps(kSteps);
      fastest = std::min(fastest, fenced_ticks() - start);
    }
    return kSteps / to_nanoseconds(std::max<Ticks>(fastest, 1));
  }();
  return kRate;
}

}  // namespace weir::bench
