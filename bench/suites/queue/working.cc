#include "bench/suites/queue/working.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <memory>
#include <numeric>
#include <vector>

#include "bench/harness/team.h"
#include "bench/harness/work.h"
#include "bench/suites/queue/session.h"

namespace weir::bench {
namespace {

using std::chrono::nanoseconds;

// A smaller difference between two loops is noise, and a ratio to it would mean nothing.
constexpr double kLeastCostNs = 5;
constexpr std::chrono::microseconds kDrainInterval{50};
constexpr std::chrono::seconds kLongestRefusal{2};

// The parts of a run, in order. Each lasts for its share of the duration, and until every producer
// has done enough laps, so that none is ever measured after its rivals have left.
enum Stage : std::uint8_t { kWarmingUp, kWithQueue, kEachPushTimed, kWithoutQueue, kStageCount };
constexpr std::array<double, kStageCount> kStageShares{0.05, 0.4, 0.3, 0.25};
constexpr std::array<std::size_t, kStageCount> kLeastLaps{1, 5, 1, 5};

// Written a few times in a run, so reading it costs nothing. Sequentially consistent throughout.
struct alignas(kLineIsolation) Progress {
  std::array<std::atomic<std::size_t>, kStageCount> producers_done{};
  std::atomic<std::size_t> producers_gone = 0;
  std::atomic<bool> stuck = false;
};

// Enough to include what a queue does only now and then, and few enough to take a millisecond.
std::uint64_t calls_in_a_lap(const Traffic& traffic) {
  std::uint64_t spacing_ns = traffic.work_ns;
  const Overflow overflow = traffic.setup.overflow;
  const bool holds_back = overflow == Overflow::kReject || overflow == Overflow::kBlock;
  if (traffic.consumers > 0 && holds_back && !traffic.setup.spills) {
    spacing_ns =
        std::max(spacing_ns, traffic.consumer_work_ns * traffic.producers / traffic.consumers);
  }
  return std::clamp<std::uint64_t>(1'024'000 / spacing_ns, 8, 1024);
}

class alignas(kLineIsolation) WorkingProducer {
 public:
  WorkingProducer(const Traffic& traffic, Progress& progress, Random random)
      : traffic_(traffic),
        progress_(progress),
        work_(traffic.work_ns, random),
        lap_calls_(calls_in_a_lap(traffic)),
        pairs_(traffic.pattern == Pattern::kPair) {}

  void run(Port& port, Port& no_queue, nanoseconds duration) {
    run_stage(kWarmingUp, duration, [&] { run_lap(port); });
    run_stage(kWithQueue, duration, [&] { run_lap(port); });
    run_stage(kEachPushTimed, duration, [&] { run_timed_lap(port); });
    run_stage(kWithoutQueue, duration, [&] { run_lap(no_queue); });
  }

  // Notes when each message is sent.
  void hand_off(Port& port, std::vector<Ticks>& sent) {
    for (Ticks& time : sent) {
      work_.run();
      time = fenced_ticks();
      push(port);
    }
  }

  [[nodiscard]] double call_ns(Stage stage) const { return median_of(call_ns_[stage]); }
  [[nodiscard]] std::uint64_t pushes() const { return call_ns_[kWithQueue].size() * lap_calls_; }
  // Over all its laps, so that the time for which it had no CPU counts.
  [[nodiscard]] double pushes_per_second() const {
    const std::vector<double>& laps = call_ns_[kWithQueue];
    return 1e9 * static_cast<double>(laps.size()) / std::reduce(laps.begin(), laps.end());
  }
  [[nodiscard]] const Histogram& latency() const { return latency_; }

 private:
  template <class Lap>
  void run_stage(Stage stage, nanoseconds duration, Lap lap) {
    const Ticks end =
        ticks() + static_cast<Ticks>(static_cast<double>(to_ticks(duration)) * kStageShares[stage]);
    std::atomic<std::size_t>& done = progress_.producers_done[stage];
    for (bool counted = false; done < traffic_.producers && !progress_.stuck;) {
      work_.rewind();
      const Ticks start = fenced_ticks();
      lap();
      const Ticks now = fenced_ticks();
      call_ns_[stage].push_back(to_nanoseconds(now - start) / static_cast<double>(lap_calls_));
      if (!counted && now >= end && call_ns_[stage].size() >= kLeastLaps[stage]) {
        counted = true;
        ++done;
      }
    }
  }

  // Never inlined, so that the same instructions run with the queue and without it.
  [[gnu::noinline]] void run_lap(Port& port) {
    for (std::uint64_t calls = lap_calls_; calls > 0; --calls) {
      work_.run();
      push(port);
      finish_pair(port);
    }
  }

  void run_timed_lap(Port& port) {
    for (std::uint64_t calls = lap_calls_; calls > 0; --calls) {
      work_.run();
      const Ticks start = fenced_ticks();
      push(port);
      latency_.record(fenced_ticks() - start);
      finish_pair(port);
    }
  }

  void finish_pair(Port& port) {
    if (!pairs_) return;
    work_.run();
    port.pop(1);
  }

  void push(Port& port) {
    if (port.push(1, false) == 0) [[unlikely]] {
      if (traffic_.setup.overflow != Overflow::kDropIncoming) push_until_accepted(port);
    }
  }

  // A refusal is not progress, so the wait for room is part of the push.
  [[gnu::noinline]] void push_until_accepted(Port& port) {
    const Ticks deadline = ticks() + to_ticks(kLongestRefusal);
    for (Idler idler; !progress_.stuck; traffic_.pause_for_others(idler)) {
      if (pairs_) port.pop(1);  // Nobody else makes room.
      if (port.push(1, false) > 0) return;
      if (ticks() > deadline) progress_.stuck = true;
    }
  }

  const Traffic& traffic_;
  Progress& progress_;
  Work work_;
  std::uint64_t lap_calls_;
  bool pairs_;
  std::array<std::vector<double>, kStageCount> call_ns_;  // The mean of each lap.
  Histogram latency_;
};

// Notes in `arrived`, while it has room, when each message comes.
void consume_while_working(const Traffic& traffic, const Progress& progress, Port& port,
                           Random random, std::span<Ticks> arrived) {
  Work work(traffic.consumer_work_ns, random);
  Idler idler;
  const Ticks drain_interval = to_ticks(kDrainInterval);
  for (std::size_t count = 0; progress.producers_gone < traffic.producers;) {
    if (traffic.pattern == Pattern::kFeed ? port.wait() : port.pop(1) == 1) {
      if (count < arrived.size()) arrived[count++] = fenced_ticks();
      idler.progressed();
      work.run();
    } else if (traffic.pattern == Pattern::kDrain) {
      spin_until(ticks() + drain_interval);
    } else {
      traffic.pause_for_others(idler);
    }
  }
}

// Lets the queue allocate what it needs, and fills it if it is to evict.
void prepare_producer(const Traffic& traffic, Session& session, std::size_t index) {
  constexpr std::uint64_t kWarmingCalls = 8192;
  Port& port = session.producer(index);
  if (traffic.starts_full) {
    port.push(traffic.share_of_filling(), false);
  } else if (index == 0) {
    Port& out = traffic.consumers > 0 ? session.consumer(0) : port;
    for (std::uint64_t i = 0; i < kWarmingCalls; ++i) out.pop(port.push(1, false));
  }
}

Sample tally_costs(const std::deque<WorkingProducer>& producers) {
  Histogram latency;
  std::vector<std::uint64_t> pushes;
  std::uint64_t total = 0;
  double added_ns = 0;
  double alone_ns = 0;
  double per_second = 0;
  const auto count = static_cast<double>(producers.size());
  for (const WorkingProducer& each : producers) {
    latency += each.latency();
    total += pushes.emplace_back(each.pushes());
    added_ns += (each.call_ns(kWithQueue) - each.call_ns(kWithoutQueue)) / count;
    alone_ns += each.call_ns(kWithoutQueue) / count;
    per_second += each.pushes_per_second();
  }
  Sample sample = sample_of_cost(total, added_ns);
  sample.counters = {
      {"added_ns", added_ns}, {"alone_ns", alone_ns}, {"messages_per_second", per_second}};
  add_latency(latency, sample);
  add_smallest_share(pushes, sample);
  return sample;
}

// One producer's messages arrive in order, so the two lists line up.
Sample tally_hand_offs(const std::vector<Ticks>& sent, const std::vector<Ticks>& arrived) {
  Histogram latency;
  for (std::size_t i = 0; i < sent.size() && arrived[i] != 0; ++i) {
    latency.record(std::max(arrived[i], sent[i]) - sent[i]);
  }
  Sample sample = sample_of_latency(latency);
  sample.counters["messages_per_second"] =
      static_cast<double>(sent.size() - 1) / to_seconds(sent.back() - sent.front());
  return sample;
}

}  // namespace

double median_of(std::vector<double> laps) {
  if (laps.empty()) return 0;
  std::sort(laps.begin(), laps.end());
  return (laps[(laps.size() - 1) / 2] + laps[laps.size() / 2]) / 2;
}

Sample sample_of_latency(const Histogram& latency) {
  Sample sample{.operations = latency.count()};
  add_latency(latency, sample);
  sample.seconds = static_cast<double>(sample.operations) * sample.counters["p50_ns"] / 1e9;
  return sample;
}

Sample sample_of_cost(std::uint64_t operations, double cost_ns) {
  return {.operations = operations,
          .seconds = static_cast<double>(operations) * std::max(cost_ns, kLeastCostNs) / 1e9};
}

absl::StatusOr<Sample> time_working(const Traffic& traffic, const WorkingPorts& ports,
                                    const Trial& trial) {
  constexpr std::uint64_t kMostHandOffs = 1'000'000;
  const bool hands_off = traffic.pattern == Pattern::kHandOff;
  const std::uint64_t calls = static_cast<std::uint64_t>(trial.duration.count()) / traffic.work_ns;
  std::vector<Ticks> sent(hands_off ? std::clamp<std::uint64_t>(calls, 2, kMostHandOffs) : 0);
  std::vector<Ticks> arrived(sent.size());

  Progress progress;
  std::deque<WorkingProducer> producers;
  for (std::size_t i = 0; i < traffic.producers; ++i) {
    producers.emplace_back(traffic, progress, Random(trial.seed, i));
  }
  const auto prepare = [&](std::size_t thread) {
    const std::size_t seat = traffic.seat_of(thread);
    if (seat < traffic.producers) ports.prepare_producer(seat);
  };
  const auto member = [&](std::size_t thread, const Window& /*window*/) {
    const std::size_t seat = traffic.seat_of(thread);
    if (seat >= traffic.producers) {
      consume_while_working(traffic, progress, ports.at(seat), Random(trial.seed, seat), arrived);
    } else {
      if (hands_off) {
        producers[seat].hand_off(ports.at(seat), sent);
      } else {
        producers[seat].run(ports.at(seat), *ports.open_without_queue(seat), trial.duration);
      }
      ++progress.producers_gone;
    }
    ports.leave();
  };
  run_team(traffic.placement, trial.duration, member, prepare);

  Sample sample = hands_off ? tally_hand_offs(sent, arrived) : tally_costs(producers);
  sample.counters["work_ns"] = static_cast<double>(traffic.work_ns);
  if (progress.stuck) return absl::InternalError("stayed full for 2 s while it was being popped");
  return sample;
}

absl::StatusOr<Sample> run_working(const Traffic& traffic, const Contender& contender,
                                   const Trial& trial) {
  Session session(traffic, contender, trial.seed);
  const WorkingPorts ports{
      .at = [&](std::size_t seat) -> Port& { return session.port(seat); },
      .open_without_queue = [&](std::size_t /*seat*/) { return session.open_without_queue(); },
      .prepare_producer = [&](std::size_t seat) { prepare_producer(traffic, session, seat); },
      .leave = [&] { session.collect_discards(); }};
  absl::StatusOr<Sample> sample = time_working(traffic, ports, trial);
  if (!sample.ok()) return sample;
  if (absl::Status status = session.finish(*sample); !status.ok()) return status;
  return sample;
}

}  // namespace weir::bench
