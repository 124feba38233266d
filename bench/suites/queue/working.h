// Measures what a queue costs threads that work between calls. The cost of a call is the time that
// it adds to a loop of work, so a store that misses the cache in the shadow of the work is free.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "bench/suites/queue/traffic.h"

namespace weir::bench {

// The time of an operation is what a push adds to the loop (under kPair, a push and a pop), or
// under kHandOff the median time from a push to the consumer. The percentiles are of the same.
absl::StatusOr<Sample> run_working(const Traffic& traffic, const Contender& contender,
                                   const Trial& trial);

// For a suite that has its own ports, and audits them itself.
struct WorkingPorts {
  std::function<Port&(std::size_t seat)> at;  // The producers, and then the consumers.
  std::function<std::unique_ptr<Port>(std::size_t seat)> open_without_queue;
  // These two run on the thread that they concern, first and last.
  std::function<void(std::size_t seat)> prepare_producer = [](std::size_t) {};
  std::function<void()> leave = [] {};
};
absl::StatusOr<Sample> time_working(const Traffic& traffic, const WorkingPorts& ports,
                                    const Trial& trial);

// The median leaves out the laps that an interrupt fell into.
double median_of(std::vector<double> laps);

// Its time is the median of `latency`, which is in ticks.
Sample sample_of_latency(const Histogram& latency);

// A cost that is too small to tell from noise is raised to the least that is not.
Sample sample_of_cost(std::uint64_t operations, double cost_ns);

}  // namespace weir::bench
