// The cases whose figures make curves: latency against load, more threads than CPUs, and a consumer
// that sleeps.
#pragma once

#include <cstdint>
#include <vector>

#include "bench/suites/queue/cases.h"

namespace weir::bench {

// `traffic` at that many messages a second, or with 0 the search for its highest rate.
Case paced_case(Traffic traffic, std::uint64_t rate);

// The rates that are measured where the user names none. The last is 0.
std::vector<std::uint64_t> usual_rates();

std::vector<Case> curve_cases(const Topology& topology);

}  // namespace weir::bench
