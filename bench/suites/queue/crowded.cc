#include "bench/suites/queue/crowded.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "bench/harness/team.h"
#include "bench/harness/work.h"
#include "bench/suites/queue/session.h"

namespace weir::bench {
namespace {

// The run is cut into this many moments, which sets how finely a stall is known.
constexpr std::size_t kMoments = 1 << 15;

Ticks moment_of(Window window) { return (window.end - window.begin) / kMoments + 1; }

class alignas(kLineIsolation) CrowdedThread {
 public:
  void run(Port& port, Work work, Window window) {
    const Ticks moment = moment_of(window);
    for (Ticks now = 0; now < window.end;) {
      const auto timed = [&](auto call) {
        work.run();
        const Ticks start = fenced_ticks();
        const std::uint64_t messages = call();
        now = fenced_ticks();
        if (start >= window.begin) latency.record(now - start);
        return messages;
      };
      timed([&port] { return port.push(1, false); });
      if (timed([&port] { return port.pop(1); }) == 0 || !window.contains(now)) continue;
      ++deliveries;
      delivered_in[(now - window.begin) / moment] = true;
    }
  }

  Histogram latency;
  std::uint64_t deliveries = 0;
  std::vector<bool> delivered_in = std::vector<bool>(kMoments);
};

Ticks longest_stall(const std::deque<CrowdedThread>& threads, Window window) {
  const Ticks moment = moment_of(window);
  std::size_t longest = 0;
  for (std::size_t at = 0, idle = 0; at < (window.end - window.begin) / moment; ++at) {
    const bool any = std::any_of(threads.begin(), threads.end(),
                                 [at](const CrowdedThread& each) { return each.delivered_in[at]; });
    idle = any ? 0 : idle + 1;
    longest = std::max(longest, idle);
  }
  return (longest + 1) * moment;
}

}  // namespace

absl::StatusOr<Sample> run_crowded(const Traffic& traffic, const Contender& contender,
                                   const Trial& trial) {
  Session session(traffic, contender, trial.seed);
  std::deque<CrowdedThread> threads(traffic.producers);
  const Window window =
      run_team(traffic.placement, trial.duration, [&](std::size_t index, const Window& own) {
        threads[index].run(session.producer(index),
                           Work(traffic.work_ns, Random(trial.seed, index)), own);
        session.collect_discards();
      });
  Sample sample{.seconds = window.seconds()};
  Histogram latency;
  for (const CrowdedThread& each : threads) {
    latency += each.latency;
    sample.operations += each.deliveries;
  }
  add_latency(latency, sample);
  sample.counters["longest_stall_ns"] = to_nanoseconds(longest_stall(threads, window));
  sample.counters["messages_per_second"] = static_cast<double>(sample.operations) / sample.seconds;
  if (absl::Status status = session.finish(sample); !status.ok()) return status;
  return sample;
}

}  // namespace weir::bench
