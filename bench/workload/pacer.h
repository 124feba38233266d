// Keeps one thread of a real run to its schedule, and tells its work from its waiting.
//
// A sleep wakes tens of microseconds late, so a wait sleeps for most of its length and spins for
// the rest. What waiting costs is measured and left out of the thread's CPU time.
#pragma once

#include <atomic>
#include <chrono>

#include "weir/clock.h"

namespace weir::bench {

class Pacer {
 public:
  // Make it on the thread that it paces. With `shares_cpu` it yields instead of spinning.
  Pacer(TimePoint start, const std::atomic<bool>& stop, bool shares_cpu);

  // From the start of the run; negative before it.
  [[nodiscard]] Duration now() const { return std::chrono::steady_clock::now() - start_; }

  // Any thread may ask the run to stop; then waits end early.
  [[nodiscard]] bool stopped() const { return stop_->load(); }

  // Returns the time at which it ended.
  Duration wait_until(Duration deadline);

  // For polling: what lies between begin_idle() and end_idle() is waiting, except for its last
  // `useful` part. pause() comes between polls.
  void begin_idle();
  void pause(Duration idle_for) const;
  void end_idle(Duration useful = {});

  [[nodiscard]] Duration working_cpu_time() const;

 private:
  void relax() const;

  TimePoint start_;
  const std::atomic<bool>* stop_;
  bool shares_cpu_;
  Duration reading_cost_;  // Of the thread's CPU clock, which is a system call.
  Duration not_work_;
  Duration idle_began_{};
};

}  // namespace weir::bench
