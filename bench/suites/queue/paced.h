// Producers that send by a schedule, whatever the queue does. A message's latency runs from the
// time at which it was due to be sent, so a stall counts against every message that it delays.
#pragma once

#include "absl/status/statusor.h"
#include "bench/suites/queue/traffic.h"

namespace weir::bench {

// The time is the median latency. A refused message is lost, and is not offered again.
absl::StatusOr<Sample> run_paced(const Traffic& traffic, const Contender& contender,
                                 const Trial& trial);

// Searches for the highest rate at which 99 of 100 messages arrive by the end of the schedule.
// The time is that between two messages at this rate.
absl::StatusOr<Sample> find_highest_rate(const Traffic& traffic, const Contender& contender,
                                         const Trial& trial);

}  // namespace weir::bench
