// Stands for what a thread does between two calls to a queue: a chain of multiplications with a
// store every few cycles, as ordinary code has. It is calibrated, not timed, because some counters
// tick only every 40 ns. It takes its time on the core that runs it, wherever it was constructed.
#pragma once

#include <array>
#include <cstdint>

#include "bench/stats/random.h"

namespace weir::bench {

class Work {
 public:
  Work(std::uint64_t mean_ns, Random random) noexcept;

  // Takes from half to one and a half times the mean, so that threads do not fall into step. It is
  // fenced on both sides: a call cannot hide its instructions in the work's idle slots, though its
  // stores may drain there.
  void run() noexcept;

  // The lengths start again, so that every lap of calls holds exactly the same work.
  void rewind() noexcept { random_ = first_random_; }

 private:
  friend class ScopedWorkRate;

  void fit_to_thread() noexcept;
  void take_steps(std::uint64_t steps) noexcept;

  std::uint64_t mean_ns_;
  double fitted_rate_ = 0;
  std::uint64_t mean_steps_ = 0;
  Random first_random_;
  Random random_;
  std::uint64_t value_ = 1;
  std::array<std::uint64_t, 64> scratch_{};
};

// Until destroyed, says how fast the calling thread's core does Work. Every ScopedPin holds one.
class ScopedWorkRate {
 public:
  explicit ScopedWorkRate(double steps_per_nanosecond) noexcept;
  ScopedWorkRate(const ScopedWorkRate&) = delete;
  ScopedWorkRate& operator=(const ScopedWorkRate&) = delete;
  ~ScopedWorkRate();

  // Steps a nanosecond, where the calling thread is now. Takes a few milliseconds.
  static double measure() noexcept;

 private:
  double previous_;
};

}  // namespace weir::bench
