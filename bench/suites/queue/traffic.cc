#include "bench/suites/queue/traffic.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/suites/queue/crowded.h"
#include "bench/suites/queue/paced.h"
#include "bench/suites/queue/receiving.h"
#include "bench/suites/queue/session.h"
#include "bench/suites/queue/worker.h"
#include "bench/suites/queue/working.h"

namespace weir::bench {
namespace {

// On the producer's own thread, since a queue may keep order only for each thread.
void prefill(const Traffic& traffic, Port& port) {
  if (traffic.pattern == Pattern::kPair) {
    port.push(traffic.backlog, false);
    // Touches the spare capacity too: the cost of new pages belongs to kFillDrain.
    port.pairs(traffic.backlog / 2);
  }
  if (traffic.starts_full) port.push(traffic.share_of_filling(), false);
  // A bare queue's capacity can be well above what was asked for.
  if (traffic.pattern == Pattern::kRefuse) port.push(16 * traffic.setup.most_queued(), false);
}

Sample tally(const Traffic& traffic, const std::vector<Worker>& workers, const Window& window) {
  Histogram latency;
  std::uint64_t pushes = 0;
  std::vector<std::uint64_t> by_producer;
  for (std::size_t i = 0; i < traffic.producers; ++i) {
    latency += workers[i].latency();
    pushes += by_producer.emplace_back(workers[i].operations());
  }
  std::uint64_t pops = 0;
  for (std::size_t i = traffic.producers; i < workers.size(); ++i) pops += workers[i].operations();

  Sample sample{.operations = traffic.pattern == Pattern::kStream ? pops : pushes,
                .seconds = window.seconds()};
  add_latency(latency, sample);
  add_smallest_share(by_producer, sample);
  return sample;
}

absl::StatusOr<Sample> run_threads(const Traffic& traffic, const Contender& contender,
                                   const Trial& trial) {
  Session session(traffic, contender, trial.seed);
  std::vector<Worker> workers;
  for (std::size_t i = 0; i < traffic.producers + traffic.consumers; ++i) {
    workers.emplace_back(traffic, Random(trial.seed, i));
  }
  std::atomic<std::size_t> producing = traffic.producers;

  const auto prepare = [&](std::size_t thread) {
    const std::size_t seat = traffic.seat_of(thread);
    if (seat < traffic.producers) prefill(traffic, session.producer(seat));
  };
  const auto member = [&](std::size_t thread, const Window& window) {
    const std::size_t seat = traffic.seat_of(thread);
    Worker& worker = workers[seat];
    if (seat >= traffic.producers) {
      Port& port = session.consumer(seat - traffic.producers);
      worker.consume(port, window);
      // A blocked producer needs room to notice that the window has closed.
      while (producing > 0 && traffic.setup.overflow == Overflow::kBlock) {
        worker.consume(port, window);
      }
    } else {
      if (traffic.pattern == Pattern::kPair) {
        worker.push_and_pop(session.producer(seat), window);
      } else if (traffic.pattern == Pattern::kRefuse) {
        worker.be_refused(session.producer(seat), window);
      } else {
        worker.produce(session.producer(seat), window);
      }
      --producing;
    }
    session.collect_discards();
  };
  Sample sample =
      tally(traffic, workers, run_team(traffic.placement, trial.duration, member, prepare));
  if (absl::Status status = session.finish(sample); !status.ok()) return status;
  return sample;
}

absl::StatusOr<Sample> run_ping_pong(const Traffic& traffic, const Contender& contender,
                                     const Trial& trial) {
  Session there(traffic, contender, trial.seed);
  Session back(traffic, contender, trial.seed);
  Worker worker(traffic, Random(trial.seed, 0));
  const Window window =
      run_team(traffic.placement, trial.duration, [&](std::size_t thread, const Window& own) {
        if (thread == 0) {
          worker.ping(there.producer(0), back.consumer(0), own);
        } else {
          Worker::pong(there.consumer(0), back.producer(0), own);
        }
      });
  Sample sample{.operations = worker.operations(), .seconds = window.seconds()};
  add_latency(worker.latency(), sample);
  absl::Status status = there.finish(sample);
  status.Update(back.finish(sample));
  if (!status.ok()) return status;
  return sample;
}

// Off the clock, puts the queue back where a burst starts. Returns how many pushes then fit the
// case.
std::uint64_t reset_for_burst(const Traffic& traffic, Port& port) {
  constexpr std::uint64_t kVictims = 64;
  const std::uint64_t most = traffic.setup.most_queued();
  const std::uint64_t queued = port.ledger().accepted.count - port.ledger().delivered.count;
  switch (traffic.pattern) {
    case Pattern::kEvictMany:
      port.set_sizes({.mask = 0});
      port.push(most, false);
      port.set_sizes({.smallest = kVictims * Sizes().smallest, .mask = 0});
      return most / kVictims;
    case Pattern::kGrowPast:
      if (queued < most) port.push(most - queued, false);
      if (queued > most) port.pop(queued - most);
      return 4096;
    default:
      port.pop(queued);
      return most / 2;
  }
}

absl::StatusOr<Sample> run_bursts(const Traffic& traffic, const Contender& contender,
                                  const Trial& trial) {
  Session session(traffic, contender, trial.seed);
  Port& port = session.producer(0);
  Histogram latency;
  std::uint64_t burst = 0;
  const auto prepare = [&] {
    burst = reset_for_burst(traffic, port);
    // The first few of each burst are timed alone, for the percentiles only.
    for (std::uint64_t singles = burst / 32; singles > 0; --singles, --burst) {
      const Ticks start = fenced_ticks();
      port.push(1, false);
      latency.record(fenced_ticks() - start);
    }
  };
  Sample sample = time_bursts(trial.duration, prepare, [&] { return port.push(burst, false); });
  add_latency(latency, sample);
  if (absl::Status status = session.finish(sample); !status.ok()) return status;
  if (port.ledger().rejected > 0) {
    return absl::InternalError(
        absl::StrCat("refused ", port.ledger().rejected, " messages for which it had room"));
  }
  return sample;
}

// Several producers start each burst together, and the first then takes it out, off the clock.
absl::StatusOr<Sample> run_joint_bursts(const Traffic& traffic, const Contender& contender,
                                        const Trial& trial) {
  Session session(traffic, contender, trial.seed);
  const std::size_t threads = traffic.producers;
  const std::uint64_t most = traffic.setup.most_queued();
  const std::uint64_t share = most / 2 / threads;
  // All sequentially consistent, and touched only between bursts.
  std::atomic<std::uint64_t> arrivals = 0;
  std::atomic<std::uint64_t> pushes = 0;
  std::atomic<Ticks> spent = 0;
  std::atomic<bool> over = false;
  const auto meet = [&] {
    const std::uint64_t everyone = (arrivals++ / threads + 1) * threads;
    for (Idler idler; arrivals < everyone;) traffic.pause_for_others(idler);
  };
  run_team(traffic.placement, trial.duration, [&](std::size_t thread, const Window& window) {
    Port& port = session.producer(thread);
    if (thread == 0 && traffic.pattern == Pattern::kGrowPast) port.push(most, false);
    bool warm = false;
    for (meet(); !over; meet()) {
      const Ticks start = fenced_ticks();
      const std::uint64_t pushed = port.push(share, false);
      const Ticks end = fenced_ticks();
      if (std::exchange(warm, true)) {
        pushes += pushed;
        spent += end - start;
      }
      meet();
      if (thread != 0) continue;
      port.pop(share * threads);
      over = end >= window.end && spent > 0;
    }
    session.collect_discards();
  });
  Sample sample{.operations = pushes, .seconds = to_seconds(spent) / static_cast<double>(threads)};
  if (absl::Status status = session.finish(sample); !status.ok()) return status;
  return sample;
}

absl::StatusOr<Sample> run_backlog(const Traffic& traffic, const Contender& contender,
                                   const Trial& trial) {
  std::optional<Session> session;
  Sample totals;
  absl::Status status;
  const auto prepare = [&] {
    if (session) status.Update(session->finish(totals));
    session.emplace(traffic, contender, trial.seed);
  };
  Sample sample = time_bursts(trial.duration, prepare, [&] {
    const std::uint64_t accepted = session->producer(0).push(traffic.backlog, false);
    return session->producer(0).pop(accepted);
  });
  if (session) status.Update(session->finish(totals));
  if (!status.ok()) return status;
  sample.counters = totals.counters;
  return sample;
}

absl::StatusOr<Sample> run_pattern(const Traffic& traffic, const Contender& contender,
                                   const Trial& trial) {
  if (traffic.pattern == Pattern::kReceive) return run_receiving(traffic, contender, trial);
  if (traffic.pattern == Pattern::kCrowded) return run_crowded(traffic, contender, trial);
  if (traffic.work_ns > 0) return run_working(traffic, contender, trial);
  switch (traffic.pattern) {
    case Pattern::kPaced:
      return run_paced(traffic, contender, trial);
    case Pattern::kHighestRate:
      return find_highest_rate(traffic, contender, trial);
    case Pattern::kPingPong:
      return run_ping_pong(traffic, contender, trial);
    case Pattern::kEnqueue:
    case Pattern::kEvictMany:
    case Pattern::kGrowPast:
      return traffic.producers > 1 ? run_joint_bursts(traffic, contender, trial)
                                   : run_bursts(traffic, contender, trial);
    case Pattern::kFillDrain:
      return run_backlog(traffic, contender, trial);
    default:
      return run_threads(traffic, contender, trial);
  }
}

}  // namespace

std::uint64_t Traffic::share_of_filling() const {
  // Keys are not spread exactly, so it takes more than their sum to fill every shard.
  const std::uint64_t rooms = setup.shards > 1 && !setup.limits_in_total ? 2 * setup.shards : 1;
  if (setup.overflow != Overflow::kBlock) return rooms * setup.most_queued() / producers + 1;
  // No consumer has started yet, so only what is sure to fit.
  Setup largest = setup;
  largest.sizes.smallest =
      setup.own_payload.empty() ? setup.sizes.smallest + setup.sizes.mask : kLargestStatedBytes;
  return largest.most_queued() / producers;
}

bool Traffic::producers_pop() const {
  return consumers == 0 && pattern != Pattern::kEvict && pattern != Pattern::kRefuse;
}

std::size_t Traffic::seat_of(std::size_t thread) const {
  const std::size_t couples = std::min(producers, consumers);
  if (thread < 2 * couples) return thread / 2 + (thread % 2) * producers;
  return producers > consumers ? thread - couples : thread;
}

absl::StatusOr<Sample> run_traffic(const Traffic& traffic, const Contender& contender,
                                   const Trial& trial) {
  absl::StatusOr<Sample> sample = run_pattern(traffic, contender, trial);
  if (!sample.ok()) return sample;
  sample->label = describe(traffic.placement);
  auto& counters = sample->counters;
  counters["workers"] = static_cast<double>(traffic.placement.cpus.size());
  counters["producers"] = static_cast<double>(traffic.producers);
  counters["consumers"] = static_cast<double>(traffic.consumers);
  counters["oversubscribed"] = traffic.placement.oversubscribed ? 1 : 0;
  // A refusal is not throughput, and a working or paced row's time is no rate.
  if (traffic.pattern != Pattern::kRefuse && traffic.work_ns == 0 && traffic.rate == 0) {
    counters["messages_per_second"] = static_cast<double>(sample->operations) / sample->seconds;
  }
  return sample;
}

}  // namespace weir::bench
