#include "bench/suites/queue/paced.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <deque>
#include <vector>

#include "bench/harness/team.h"
#include "bench/harness/work.h"
#include "bench/suites/queue/session.h"
#include "bench/suites/queue/working.h"

namespace weir::bench {
namespace {

constexpr double kMostMessages = 2e6;  // The books take up to 32 bytes for each.
constexpr double kLeastMessages = 8;

// One producer's part of the schedule.
struct Schedule {
  Ticks start = 0;
  double ticks_apart = 0;
  std::size_t count = 0;
  Ticks given_up = ~Ticks{0};  // What has not been sent by then is lost.

  [[nodiscard]] Ticks due(std::size_t index) const {
    return start + static_cast<Ticks>(static_cast<double>(index) * ticks_apart);
  }
};

class alignas(kLineIsolation) PacedProducer {
 public:
  PacedProducer(const Traffic& traffic, std::size_t messages)
      : traffic_(traffic), due_(std::max(messages, kTrialMessages)) {}

  // The same loop with no queue, and with every message overdue.
  void find_top_speed(Port& no_queue) {
    for (int attempt = 0; attempt < 4; ++attempt) {
      const Ticks start = fenced_ticks();
      send(no_queue, {.count = kTrialMessages});
      top_speed_ = std::max(top_speed_, kTrialMessages / to_seconds(fenced_ticks() - start + 1));
    }
    push_times_ = {};
  }

  // Never inlined, so that the same instructions run with the queue and without it.
  [[gnu::noinline]] void send(Port& port, const Schedule& schedule) {
    Idler idler;
    std::size_t accepted = 0;
    Ticks now = 0;
    for (std::size_t index = 0; index < schedule.count && now < schedule.given_up; ++index) {
      const Ticks due = schedule.due(index);
      // A producer that is behind reads the clock only to know when to give up.
      if (now < due || index % 16 == 0) {
        while ((now = ticks()) < due) traffic_.pause_for_others(idler);
      }
      due_[accepted] = due;
      accepted += traffic_.setup.sleeps ? timed_push(port) : port.push(1, false);
    }
  }

  // Only an accepted message uses up a sequence number, and the first is 1.
  [[nodiscard]] Ticks due_time_of(MessageId id) const {
    return due_.at((id % (MessageId{1} << kLaneShift) >> kSequenceShift) - 1);
  }
  [[nodiscard]] double top_speed() const { return top_speed_; }
  [[nodiscard]] const Histogram& push_times() const { return push_times_; }

 private:
  static constexpr std::size_t kTrialMessages = 2048;

  std::uint64_t timed_push(Port& port) {
    const Ticks start = fenced_ticks();
    const std::uint64_t accepted = port.push(1, false);
    push_times_.record(fenced_ticks() - start);
    return accepted;
  }

  const Traffic& traffic_;
  std::vector<Ticks> due_;
  double top_speed_ = 0;
  Histogram push_times_;
};

// The messages of one pop or of a few, of which the last was `id`.
struct Arrival {
  MessageId id = 0;
  Ticks time = 0;
  std::uint64_t messages = 0;
};

struct alignas(kLineIsolation) PacedConsumer {
  void receive(const Traffic& traffic, Port& port, Work work,
               const std::atomic<std::size_t>& producing) {
    // To read the clock for every message would set a limit of its own at high rates.
    const std::uint64_t at_once = traffic.consumer_work_ns > 0 ? 1 : traffic.rate / 4'000'000 + 1;
    const auto cpu_before = thread_cpu_time();
    const Ticks start = ticks();
    Idler idler;
    for (bool is_last_look = false;;) {
      const bool sleeps = traffic.setup.sleeps && producing > 0;
      if (const std::uint64_t messages = sleeps ? (port.sleep() ? 1 : 0) : port.pop(at_once)) {
        arrivals.push_back({port.last_received(), fenced_ticks(), messages});
        idler.progressed();
        if (traffic.consumer_work_ns > 0) work.run();
      } else if (std::exchange(is_last_look, producing == 0)) {
        break;
      } else if (!sleeps) {
        traffic.pause_for_others(idler);
      }
    }
    cpu_share = static_cast<double>((thread_cpu_time() - cpu_before).count()) /
                to_nanoseconds(ticks() - start + 1);
  }

  std::vector<Arrival> arrivals;
  double cpu_share = 0;
};

struct Measured {
  Sample sample;
  double share_in_time = 0;  // Of the messages, those that had arrived as the schedule ended.
};

// The schedule starts with the warm-up, whose messages count toward the loss but not the latency.
Measured tally_arrivals(const std::deque<PacedProducer>& producers,
                        const std::deque<PacedConsumer>& consumers, Window window,
                        double scheduled) {
  const Ticks late = window.end + (window.end - window.begin) / 100;
  Histogram latency;
  double arrived = 0;
  double in_time = 0;
  for (const PacedConsumer& consumer : consumers) {
    for (const Arrival& each : consumer.arrivals) {
      const Ticks due = producers.at(each.id >> kLaneShift).due_time_of(each.id);
      arrived += static_cast<double>(each.messages);
      in_time += each.time <= late ? static_cast<double>(each.messages) : 0;
      for (std::uint64_t i = 0; i < each.messages && due >= window.begin; ++i) {
        latency.record(std::max(each.time, due) - due);
      }
    }
  }
  // A queue that is far behind may deliver nothing that was due after the warm-up.
  if (latency.count() == 0) latency.record(window.end - window.begin);
  Sample sample = sample_of_latency(latency);
  sample.counters["lost_share"] = 1 - arrived / scheduled;
  return {sample, in_time / scheduled};
}

void add_thread_costs(const Traffic& traffic, const std::deque<PacedProducer>& producers,
                      const std::deque<PacedConsumer>& consumers, Sample& sample) {
  Histogram push_times;
  double slowest = HUGE_VAL;
  for (const PacedProducer& each : producers) {
    push_times += each.push_times();
    slowest = std::min(slowest, each.top_speed());
  }
  sample.counters["offered_per_second"] = static_cast<double>(traffic.rate);
  sample.counters["generator_per_second"] = slowest * static_cast<double>(producers.size());
  if (!traffic.setup.sleeps) return;
  sample.counters["push_ns"] = sample_of_latency(push_times).counters["p50_ns"];
  for (const PacedConsumer& each : consumers)
    sample.counters["consumer_cpu_share"] += each.cpu_share;
}

absl::StatusOr<Measured> follow_schedule(const Traffic& traffic, const Contender& contender,
                                         const Trial& trial) {
  const auto rate = static_cast<double>(traffic.rate);
  const auto sides = static_cast<double>(traffic.producers);
  const double seconds = std::clamp(std::chrono::duration<double>(trial.duration).count(),
                                    kLeastMessages * sides / rate, kMostMessages / rate);
  const auto duration =
      std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
  const auto each =
      static_cast<std::size_t>(rate * (seconds + seconds / Window::kWarmUpParts) / sides);

  Session session(traffic, contender, trial.seed);
  std::deque<PacedProducer> producers;
  for (std::size_t i = 0; i < traffic.producers; ++i) producers.emplace_back(traffic, each);
  std::deque<PacedConsumer> consumers(traffic.consumers);
  std::atomic<std::size_t> producing = traffic.producers;

  const auto prepare = [&](std::size_t thread) {
    const std::size_t seat = traffic.seat_of(thread);
    if (seat < traffic.producers)
      return producers[seat].find_top_speed(*session.open_without_queue());
    // Its pages are touched now, and not as the messages come.
    std::vector<Arrival>& arrivals = consumers[seat - traffic.producers].arrivals;
    arrivals.resize(each * traffic.producers / traffic.consumers);
    arrivals.clear();
  };
  const auto member = [&](std::size_t thread, const Window& window) {
    const std::size_t seat = traffic.seat_of(thread);
    const Ticks length = window.end - window.begin;
    if (seat < traffic.producers) {
      const double ticks_apart = 1e9 / rate / nanoseconds_per_tick();
      const Ticks turn = static_cast<Ticks>(static_cast<double>(seat) * ticks_apart);
      producers[seat].send(session.producer(seat),
                           {window.begin - length / Window::kWarmUpParts + turn,
                            ticks_apart * sides, each, window.end + length});
      --producing;
    } else {
      const std::size_t index = seat - traffic.producers;
      consumers[index].receive(traffic, session.consumer(index),
                               Work(traffic.consumer_work_ns, Random(trial.seed, seat)), producing);
    }
    session.collect_discards();
  };
  const Window window = run_team(traffic.placement, duration, member, prepare);

  Sample audit;
  if (absl::Status status = session.finish(audit); !status.ok()) return status;
  Measured measured =
      tally_arrivals(producers, consumers, window, static_cast<double>(each) * sides);
  measured.sample.counters.merge(audit.counters);
  add_thread_costs(traffic, producers, consumers, measured.sample);
  return measured;
}

}  // namespace

absl::StatusOr<Sample> run_paced(const Traffic& traffic, const Contender& contender,
                                 const Trial& trial) {
  absl::StatusOr<Measured> measured = follow_schedule(traffic, contender, trial);
  if (!measured.ok()) return measured.status();
  return std::move(measured->sample);
}

absl::StatusOr<Sample> find_highest_rate(const Traffic& traffic, const Contender& contender,
                                         const Trial& trial) {
  constexpr double kLowest = 1e3;
  constexpr double kHighest = 4e9;
  double held = kLowest;
  double failed = kHighest;
  double generator = 0;
  for (double rate = 2e6; failed > 1.1 * held;) {
    Traffic paced = traffic;
    paced.rate = static_cast<std::uint64_t>(rate);
    bool holds = false;
    // One interrupt can spoil an attempt.
    for (int attempt = 0; attempt < 2 && !holds; ++attempt) {
      absl::StatusOr<Measured> measured = follow_schedule(paced, contender, trial);
      if (!measured.ok()) return measured.status();
      holds = measured->share_in_time >= 0.99;
      generator = std::max(generator, measured->sample.counters["generator_per_second"]);
    }
    (holds ? held : failed) = rate;
    rate = std::clamp(std::sqrt(held * failed), rate / 4, rate * 4);
  }
  return Sample{.operations = static_cast<std::uint64_t>(held),
                .seconds = 1,
                .counters = {{"offered_per_second", failed}, {"generator_per_second", generator}}};
}

}  // namespace weir::bench
