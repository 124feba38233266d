// Measures what a queue costs its one consumer, beside one working producer. The consumer waits off
// the clock until `backlog` messages are queued, so that no call's time is a wait for the producer.
#pragma once

#include "absl/status/statusor.h"
#include "bench/suites/queue/traffic.h"

namespace weir::bench {

// The time of an operation is what Port::wait() takes for `backlog` messages, less the timer's and
// the books' own cost. The percentiles are of single calls. A case that starts full needs
// kBlock, and its consumer waits before each call until the queue is full again.
absl::StatusOr<Sample> run_receiving(const Traffic& traffic, const Contender& contender,
                                     const Trial& trial);

}  // namespace weir::bench
