#include <algorithm>
#include <atomic>
#include <exception>
#include <latch>
#include <new>
#include <thread>
#include <utility>
#include <vector>

#include <absl/strings/str_cat.h>
#include "bench/harness/spin.h"
#include "bench/harness/timer.h"
#include "bench/harness/topology.h"
#include "bench/workload/ledger.h"
#include "bench/workload/pacer.h"
#include "bench/workload/resident.h"
#include "bench/workload/run.h"
#include "bench/workload/sender.h"

namespace weir::bench {
namespace {

constexpr Duration kLeadIn = std::chrono::milliseconds(2);
constexpr Duration kShortestSampleGap = std::chrono::milliseconds(2);
constexpr Duration kLongestSampleGap = std::chrono::milliseconds(50);

struct alignas(kLineIsolation) ProducerThread {
  MessageStream::Source source;
  ProducerLedger ledger;
  LatencyLog lag{};
  Duration cpu{};
};

// When a producer's next message is due. Relaxed: it orders nothing, and a stale value only delays
// the moment at which a consumer counts as caught up.
struct alignas(kLineIsolation) NextDue {
  std::atomic<Duration> time{Duration::zero()};
};

struct alignas(kLineIsolation) ConsumerThread {
  Sender sender;
  ConsumerLedger ledger;
  Duration free_at{};
  Duration caught_up = kNever;
  Duration ended{};
  Duration cpu{};
  bool has_been_offline = false;
};

class RealRun {
 public:
  RealRun(const MessageStream& traffic, QueueUnderTest& queue)
      : traffic_(traffic),
        workload_(traffic.workload()),
        queue_(queue),
        placement_(Topology::host().place(workload_.producers + workload_.consumers)),
        next_due_(workload_.producers),
        backlog_(queue),
        producing_(workload_.producers),
        consuming_(workload_.consumers) {
    producers_.reserve(workload_.producers);
    for (std::size_t producer = 0; producer < workload_.producers; ++producer) {
      producers_.push_back(
          {MessageStream::Source(traffic, producer), ProducerLedger(queue.shard_count())});
    }
    for (std::size_t consumer = 0; consumer < workload_.consumers; ++consumer) {
      consumers_.push_back({Sender(traffic, consumer), ConsumerLedger(workload_.flows)});
    }
  }

  absl::StatusOr<Measurement> run(const RunOptions& options) {
    ScopedPin::prepare();
    std::vector<std::thread> threads;
    absl::Status status = start_threads(threads);
    release_free_memory();
    resident_before_ = resident_peak_ = resident_bytes();
    start_ = std::chrono::steady_clock::now() + kLeadIn;
    started_.count_down();
    if (status.ok()) status = watch(options);
    if (!status.ok()) {
      stop_ = true;
      queue_.close();
    }
    for (std::thread& thread : threads) thread.join();
    if (out_of_memory_) return absl::UnavailableError("out of memory; set a pool or a limit");
    if (!status.ok()) return status;
    return measure();
  }

 private:
  absl::Status start_threads(std::vector<std::thread>& threads) {
    try {
      for (std::size_t index = 0; index < placement_.cpus.size(); ++index) {
        threads.emplace_back([this, index] { work(index); });
      }
    } catch (const std::exception& error) {
      stop_ = true;
      return absl::UnavailableError(absl::StrCat("cannot start a thread: ", error.what()));
    }
    while (pinned_ < threads.size()) std::this_thread::sleep_for(kLeadIn / 10);
    return absl::OkStatus();
  }

  void work(std::size_t index) {
    const ScopedPin pin(placement_.cpus[index]);
    ++pinned_;
    started_.wait();
    Pacer pacer(start_, stop_, placement_.oversubscribed);
    const bool is_producer = index < producers_.size();
    try {
      if (is_producer) {
        produce(index, pacer);
      } else {
        consume(index - producers_.size(), pacer);
      }
    } catch (const std::bad_alloc&) {
      out_of_memory_ = stop_ = true;
    }
    --(is_producer ? producing_ : consuming_);
  }

  void produce(std::size_t index, Pacer& pacer) {
    ProducerThread& self = producers_[index];
    Duration unblocked{};
    while (self.source.advance()) {
      const Ticket& ticket = self.source.ticket();
      next_due_[index].time.store(ticket.scheduled, std::memory_order_relaxed);
      const Duration began = pacer.wait_until(ticket.scheduled);
      if (pacer.stopped()) return;
      PushStatus status = queue_.offer(index, ticket, self.source.key());
      Duration answered = pacer.now();
      // Until it is back on schedule, a producer that had to wait is late through the queue's
      // doing.
      const bool was_held_up = ticket.scheduled < unblocked;
      if (!was_held_up) self.lag.record(began - ticket.scheduled);
      if (lacks_room(status) && queue_.blocks()) {
        status = queue_.wait_and_offer(index, ticket, self.source.key());
        unblocked = pacer.now();
        self.ledger.blocked_seconds += to_seconds(unblocked - answered);
        answered = unblocked;
      } else if (was_held_up) {
        unblocked = answered;
      }
      self.ledger.record(ticket, queue_.shard_of(self.source.key()), status, answered);
    }
    next_due_[index].time.store(kNever, std::memory_order_relaxed);
    self.cpu = pacer.working_cpu_time();
  }

  // While there is a backlog, each service starts where the last one was due to end. So a thread
  // that was descheduled catches up, and the drain rate holds.
  void consume(std::size_t index, Pacer& pacer) {
    ConsumerThread& self = consumers_[index];
    while (await_turn(index, pacer)) {
      const bool was_last_chance = producing_ == 0;
      std::optional<Ticket> ticket = self.sender.take(queue_);
      if (!ticket) {
        note_caught_up(self, pacer);
        if (was_last_chance) break;
        ticket = poll(index, pacer);
      }
      if (!ticket) continue;
      self.free_at =
          std::max(self.free_at, ticket->scheduled) + self.sender.send(pacer.now(), self.ledger);
      if (!self.sender.in_flight()) continue;
      pacer.wait_until(self.free_at);
      self.sender.commit(queue_);
    }
    self.ended = pacer.now();
    self.cpu = pacer.working_cpu_time();
  }

  // Waits out the service time and any outage. False if there will be no more turns.
  bool await_turn(std::size_t index, Pacer& pacer) {
    ConsumerThread& self = consumers_[index];
    const Duration turn = available_from(workload_, self.free_at);
    const std::optional<Outage>& offline = workload_.offline;
    if (offline && turn >= offline->at && !std::exchange(self.has_been_offline, true)) {
      pacer.wait_until(offline->at);
      queue_.set_online(index, false);
      if (offline->length == kNever) return false;
      pacer.wait_until(offline->at + offline->length);
      queue_.set_online(index, true);
    }
    self.free_at = turn;
    pacer.wait_until(turn);
    return !pacer.stopped();
  }

  // Until a message comes, the producers finish or an outage begins.
  std::optional<Ticket> poll(std::size_t index, Pacer& pacer) {
    ConsumerThread& self = consumers_[index];
    std::optional<Ticket> ticket;
    const Duration began = pacer.now();
    Duration asked = began;
    pacer.begin_idle();
    while (!ticket && producing_ > 0 && !pacer.stopped()) {
      note_caught_up(self, pacer);
      pacer.pause(asked - began);
      asked = pacer.now();
      if (available_from(workload_, asked) > asked) break;
      ticket = self.sender.take(queue_);
    }
    pacer.end_idle(pacer.now() - asked);
    self.free_at = asked;
    return ticket;
  }

  // An empty queue is no recovery while a producer still owes messages.
  void note_caught_up(ConsumerThread& self, const Pacer& pacer) const {
    if (self.caught_up != kNever) return;
    const Duration now = pacer.now();
    if (now < traffic_.survey().burst_end) return;
    const auto on_schedule = [now](const NextDue& next) {
      return next.time.load(std::memory_order_relaxed) > now;
    };
    if (std::all_of(next_due_.begin(), next_due_.end(), on_schedule)) self.caught_up = pacer.now();
  }

  absl::Status watch(const RunOptions& options) {
    const Duration last_arrival = traffic_.survey().last_arrival;
    const Duration gap = std::clamp(last_arrival / 256, kShortestSampleGap, kLongestSampleGap);
    while (producing_ > 0 || consuming_ > 0) {
      std::this_thread::sleep_for(gap);
      const Duration now = std::chrono::steady_clock::now() - start_;
      backlog_.observe(now);
      backlog_.observe_footprint();
      resident_peak_ = std::max(resident_peak_, resident_bytes());
      if (stop_ || !options.keep_going()) return absl::CancelledError("interrupted");
      // Nothing will ever make room for a producer that still waits.
      if (consuming_ == 0 && now > last_arrival + kLongestSampleGap && queue_.blocks())
        queue_.close();
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Measurement> measure() {
    ProducerLedger sent(queue_.shard_count());
    ConsumerLedger served(workload_.flows);
    LatencyLog lag;
    Duration cpu{};
    Duration end = traffic_.survey().last_arrival;
    Duration caught_up{};
    for (const ProducerThread& producer : producers_) {
      sent += producer.ledger;
      lag += producer.lag;
      cpu += producer.cpu;
    }
    for (const ConsumerThread& consumer : consumers_) {
      served += consumer.ledger;
      cpu += consumer.cpu;
      end = std::max(end, consumer.ended);
      caught_up = std::max(caught_up, consumer.caught_up);
    }
    const double step_ns = nanoseconds_per_step();  // The steady clock reads the same counter.
    auto run = close_books(traffic_, queue_, {sent, served, backlog_, end, caught_up, step_ns});
    if (!run.ok()) return run;
    run->cost = {to_seconds(cpu), resident_peak_ - resident_before_, lag.summary(step_ns).p99()};
    raise_to_exact_peaks(*run);
    return run;
  }

  // Sampling can miss a peak that a shard itself saw.
  static void raise_to_exact_peaks(Measurement& run) {
    const std::uint64_t sampled_bytes = run.peak_bytes;
    for (const ShardLoad& shard : run.shards) {
      run.peak_count = std::max(run.peak_count, shard.peak_count);
      run.peak_bytes = std::max(run.peak_bytes, shard.peak_bytes);
    }
    if (run.peak_disk_bytes == 0) run.peak_memory_bytes += run.peak_bytes - sampled_bytes;
  }

  const MessageStream& traffic_;
  const Workload& workload_;
  QueueUnderTest& queue_;
  Placement placement_;
  std::vector<ProducerThread> producers_;
  std::vector<ConsumerThread> consumers_;
  std::vector<NextDue> next_due_;

  BacklogLog backlog_;
  std::uint64_t resident_before_ = 0;
  std::uint64_t resident_peak_ = 0;

  alignas(kLineIsolation) TimePoint start_{};  // Written before `started_` opens.
  std::latch started_{1};
  std::atomic<std::size_t> pinned_{0};
  std::atomic<std::size_t> producing_;
  std::atomic<std::size_t> consuming_;
  std::atomic<bool> stop_{false};
  std::atomic<bool> out_of_memory_{false};
};

}  // namespace

absl::StatusOr<Measurement> run_real(const MessageStream& traffic, const QueueModel& model,
                                     const RunOptions& options) {
  const Workload& workload = traffic.workload();
  const auto queue = model.make(
      {workload.producers, workload.consumers, nullptr, options.spill_dir, workload.flows});
  if (!queue.ok()) return queue.status();
  return RealRun(traffic, **queue).run(options);
}

}  // namespace weir::bench
