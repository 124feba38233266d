#include "bench/suites/queue/receiving.h"

#include <atomic>
#include <memory>
#include <utility>
#include <vector>

#include "bench/harness/team.h"
#include "bench/harness/work.h"
#include "bench/suites/queue/session.h"
#include "bench/suites/queue/working.h"

namespace weir::bench {
namespace {

// What the two threads tell each other beside the queue.
struct Supply {
  // Stored with release, so that a consumer which reads it finds those messages.
  alignas(kLineIsolation) std::atomic<std::uint64_t> sent = 0;
  alignas(kLineIsolation) std::atomic<bool> wanted = true;
  std::atomic<bool> ended = false;
};

void keep_supplying(Port& port, Work work, Supply& supply) {
  Idler idler;
  for (std::uint64_t sent = 0; supply.wanted; work.run()) {
    if (const std::uint64_t accepted = port.push(1, false); accepted > 0) {
      supply.sent.store(sent += accepted, std::memory_order_release);
      idler.progressed();
    } else {
      idler.idle();
    }
  }
  supply.ended = true;
}

// With shards, more than `sure_to_fit` go in before one is full.
void await_blocked_producer(const Supply& supply, std::uint64_t sure_to_fit) {
  constexpr std::chrono::microseconds kStill{200};
  Idler idler;
  while (supply.sent < sure_to_fit) idler.idle();
  for (std::uint64_t seen = 0; seen != supply.sent;) {
    seen = supply.sent;
    spin_until(ticks() + to_ticks(kStill));
  }
}

// The times of one port's calls, in laps.
class CallTimes {
 public:
  explicit CallTimes(Port& port) : port_(port) {}

  // Never inlined, so that the same instructions run with the queue and without it.
  [[gnu::noinline]] void time_call() {
    const Ticks start = fenced_ticks();
    port_.wait();
    const Ticks taken = fenced_ticks() - start;
    latency_.record(taken);
    lap_ticks_ += taken;
    if (latency_.count() % kLapCalls != 0) return;
    const std::uint64_t before = std::exchange(received_, port_.ledger().delivered.count);
    const double lap_ns = to_nanoseconds(std::exchange(lap_ticks_, 0));
    if (received_ > before) laps_.push_back(lap_ns / static_cast<double>(received_ - before));
  }

  [[nodiscard]] double message_ns() const { return median_of(laps_); }
  [[nodiscard]] std::uint64_t calls_in_laps() const { return laps_.size() * kLapCalls; }
  [[nodiscard]] const Histogram& latency() const { return latency_; }

 private:
  static constexpr std::uint64_t kLapCalls = 32;

  Port& port_;
  Ticks lap_ticks_ = 0;
  std::uint64_t received_ = 0;  // Before this lap.
  std::vector<double> laps_;
  Histogram latency_;
};

Sample time_receiving(const Traffic& traffic, Session& session, const Supply& supply,
                      const Trial& trial) {
  Port& port = session.consumer(0);
  const std::unique_ptr<Port> no_queue = session.open_without_queue();
  CallTimes with_queue(port);
  CallTimes without_queue(*no_queue);
  Work work(traffic.consumer_work_ns, Random(trial.seed, 1));
  Idler idler;
  const std::uint64_t awaited = traffic.starts_full ? traffic.share_of_filling() : traffic.backlog;
  if (traffic.starts_full) await_blocked_producer(supply, awaited);
  for (const Ticks end = ticks() + to_ticks(trial.duration); ticks() < end;) {
    if (supply.sent < port.ledger().delivered.count + awaited) {
      idler.idle();
      continue;
    }
    idler.progressed();
    work.run();
    with_queue.time_call();
    without_queue.time_call();
  }
  const double added_ns =
      (with_queue.message_ns() - without_queue.message_ns()) * static_cast<double>(traffic.backlog);
  Sample sample = sample_of_cost(with_queue.calls_in_laps(), added_ns);
  sample.counters = {{"added_ns", added_ns},
                     {"work_ns", static_cast<double>(traffic.consumer_work_ns)}};
  add_latency(with_queue.latency(), sample);
  return sample;
}

}  // namespace

absl::StatusOr<Sample> run_receiving(const Traffic& traffic, const Contender& contender,
                                     const Trial& trial) {
  Session session(traffic, contender, trial.seed);
  Supply supply;
  Sample sample;
  run_team(traffic.placement, trial.duration, [&](std::size_t thread, const Window& /*window*/) {
    if (thread == 0) {
      keep_supplying(session.producer(0), Work(traffic.work_ns, Random(trial.seed, 0)), supply);
    } else {
      sample = time_receiving(traffic, session, supply, trial);
      supply.wanted = false;
      // The producer may be blocked.
      for (Idler idler; !supply.ended; idler.idle()) session.consumer(0).pop(1);
    }
    session.collect_discards();
  });
  if (absl::Status status = session.finish(sample); !status.ok()) return status;
  return sample;
}

}  // namespace weir::bench
