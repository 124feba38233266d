// What the hardware charges for the two things that no concurrent queue can avoid.
#pragma once

#include <chrono>

#include "bench/harness/sample.h"
#include "bench/harness/topology.h"

namespace weir::bench {

// An operation is one successful compare-and-swap on a word that no other thread touches.
Sample time_uncontended_cas(std::chrono::nanoseconds duration);

// An operation is one write on one CPU of `pair` becoming visible on the other.
Sample time_cache_line_crossing(const Placement& pair, std::chrono::nanoseconds duration);

}  // namespace weir::bench
