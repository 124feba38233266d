// Threads that take turns on the CPUs, so that the scheduler stops some in the middle of a call.
//
// Any thread's own call is long if that thread is stopped in it. What differs between queues is
// whether the others go on meanwhile, so a stall is a time in which nobody receives a message.
#pragma once

#include "absl/status/statusor.h"
#include "bench/suites/queue/traffic.h"

namespace weir::bench {

// Each thread works, pushes, works and pops. An operation is a delivery, and the percentiles are of
// every push and pop.
absl::StatusOr<Sample> run_crowded(const Traffic& traffic, const Contender& contender,
                                   const Trial& trial);

}  // namespace weir::bench
