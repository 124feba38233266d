#include "bench/harness/sample.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "bench/harness/team.h"

namespace weir::bench {

Sample time_loop(std::chrono::nanoseconds duration,
                 const std::function<std::uint64_t(std::uint64_t)>& body) {
  constexpr std::uint64_t kLargestBlock = std::uint64_t{1} << 20;
  const Ticks long_enough = to_ticks(std::chrono::microseconds(50));
  const Placement placement = Topology::host().place(1);
  Sample sample{.label = describe(placement)};
  run_team(placement, duration, [&](std::size_t, const Window& window) {
    std::uint64_t block = 1;
    Ticks now = fenced_ticks();
    const auto run_block = [&] {
      const std::uint64_t completed = body(block);
      const Ticks before = std::exchange(now, fenced_ticks());
      if (now - before < long_enough && block < kLargestBlock) block *= 2;
      return completed;
    };
    while (now < window.begin) run_block();
    const Ticks start = now;
    do {
      sample.operations += run_block();
    } while (now < window.end);
    sample.seconds = to_seconds(now - start);
  });
  return sample;
}

Sample time_bursts(std::chrono::nanoseconds duration, const std::function<void()>& prepare,
                   const std::function<std::uint64_t()>& burst) {
  const Placement placement = Topology::host().place(1);
  Sample sample{.label = describe(placement)};
  run_team(placement, duration, [&](std::size_t, const Window& window) {
    for (Ticks end = 0; end < window.end;) {
      prepare();
      const Ticks start = fenced_ticks();
      const std::uint64_t completed = burst();
      end = fenced_ticks();
      if (end < window.begin) continue;
      sample.operations += completed;
      sample.seconds += to_seconds(end - start);
    }
  });
  return sample;
}

void add_latency(const Histogram& latency, Sample& sample, double step_ticks) {
  const auto quantile_ns = [&](double fraction) {
    if (latency.count() == 0) return 0.0;
    return in_whole_steps(latency.quantile(fraction), step_ticks) * nanoseconds_per_tick();
  };
  sample.counters["p50_ns"] = quantile_ns(0.5);
  sample.counters["p99_ns"] = quantile_ns(0.99);
  sample.counters["p999_ns"] = quantile_ns(0.999);
  sample.counters["p9999_ns"] = quantile_ns(0.9999);
  sample.counters["max_ns"] = quantile_ns(1);
  sample.counters["latency_samples"] = static_cast<double>(latency.count());
}

void add_smallest_share(const std::vector<std::uint64_t>& pushes_by_producer, Sample& sample) {
  if (pushes_by_producer.size() < 2) return;
  const auto first = pushes_by_producer.begin();
  const auto last = pushes_by_producer.end();
  sample.counters["min_producer_share"] =
      static_cast<double>(*std::min_element(first, last)) /
      static_cast<double>(std::max<std::uint64_t>(std::reduce(first, last), 1));
}

}  // namespace weir::bench
