// Runs pinned threads against one clock. No thread coordinates: each compares the counter with the
// window's ends, so nothing but the code under test is shared while they run.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>

#include "bench/harness/timer.h"
#include "bench/harness/topology.h"

namespace weir::bench {

// The part of a run that counts. What comes before `begin` is warm-up.
struct Window {
  Ticks begin = 0;
  Ticks end = 0;

  static constexpr unsigned kWarmUpParts = 8;

  // Opens after a warm-up of one such part of `duration`, which starts now.
  static Window after_warm_up(std::chrono::nanoseconds duration) noexcept;

  [[nodiscard]] bool contains(Ticks time) const noexcept { return begin <= time && time < end; }
  [[nodiscard]] double seconds() const noexcept { return to_seconds(end - begin); }
};

// Calls member(i, window) on placement.cpus[i] for every i at once, and returns the window when all
// have returned. The warm-up starts once every thread is pinned. Member 0 is the calling thread.
// Before the warm-up, each calls prepare(i) if it is given.
Window run_team(const Placement& placement, std::chrono::nanoseconds duration,
                const std::function<void(std::size_t, const Window&)>& member,
                const std::function<void(std::size_t)>& prepare = nullptr);

}  // namespace weir::bench
