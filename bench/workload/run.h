// Runs traffic through a fresh queue, on either clock.
//
// A consumer takes messages and is then busy for their service time; sender.h says when they leave
// the queue. A run ends when the queue has drained, or its consumers have left for good.
// It fails with kInternal if the counts do not add up, and with kCancelled when told to stop.
#pragma once

#include <functional>
#include <string>

#include <absl/status/statusor.h>
#include "bench/workload/measurement.h"
#include "bench/workload/message_stream.h"
#include "bench/workload/queue_under_test.h"

namespace weir::bench {

struct RunOptions {
  std::string spill_dir{};
  // Asked now and then, on the calling thread.
  std::function<bool()> keep_going = [] { return true; };
};

// An event loop on one thread, in which the queue's calls take no time. Repeatable to the digit.
absl::StatusOr<Measurement> run_virtual(const MessageStream& traffic, const QueueModel& model,
                                        const RunOptions& options = {});

// A pinned thread for each producer and consumer. The generator is open-loop: a late send does
// not move the schedule, and its lateness counts as latency.
absl::StatusOr<Measurement> run_real(const MessageStream& traffic, const QueueModel& model,
                                     const RunOptions& options = {});

}  // namespace weir::bench
