// One measurement, and the two common ways to take it on one thread.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "bench/harness/histogram.h"
#include "bench/harness/timer.h"

namespace weir::bench {

// The time of a row is seconds / operations.
struct Sample {
  std::uint64_t operations = 0;  // Completed within `seconds`, by all threads together.
  double seconds = 0;
  std::map<std::string, double> counters{};
  std::string label{};  // Where the threads ran.
};

// Calls body(n) on the calling thread, pinned, for a warm-up and then for `duration`. The body
// attempts n operations and returns how many it completed; n grows until the clock costs nothing.
Sample time_loop(std::chrono::nanoseconds duration,
                 const std::function<std::uint64_t(std::uint64_t)>& body);

// Alternates prepare(), off the clock, with burst(), which returns the operations it completed,
// on the calling thread, pinned. At least one burst is counted, however long it takes.
Sample time_bursts(std::chrono::nanoseconds duration, const std::function<void()>& prepare,
                   const std::function<std::uint64_t()>& burst);

// Adds the counters p50_ns, p99_ns, p999_ns, p9999_ns, max_ns and latency_samples from a histogram
// of ticks. Each time is a whole number of the counter's steps.
void add_latency(const Histogram& latency, Sample& sample, double step_ticks = ticks_per_step());

// Adds the counter min_producer_share, if there are several producers.
void add_smallest_share(const std::vector<std::uint64_t>& pushes_by_producer, Sample& sample);

}  // namespace weir::bench
