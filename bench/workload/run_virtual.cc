#include <algorithm>
#include <compare>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "bench/workload/ledger.h"
#include "bench/workload/run.h"
#include "bench/workload/sender.h"

namespace weir::bench {
namespace {

class Simulation {
 public:
  Simulation(const MessageStream& traffic, QueueUnderTest& queue, ManualClock& clock)
      : traffic_(traffic),
        workload_(traffic.workload()),
        queue_(queue),
        clock_(clock),
        blocks_(queue.blocks()),
        sent_(queue.shard_count()),
        served_(workload_.flows),
        backlog_(queue) {
    producers_.reserve(workload_.producers);
    for (std::size_t producer = 0; producer < workload_.producers; ++producer) {
      producers_.push_back({MessageStream::Source(traffic, producer)});
      schedule_send(producer);
    }
    for (std::size_t consumer = 0; consumer < workload_.consumers; ++consumer) {
      consumers_.push_back({Sender(traffic, consumer)});
      schedule(Duration::zero(), Kind::kReady, consumer);
    }
    if (const std::optional<Outage>& offline = workload_.offline) {
      schedule(offline->at, Kind::kDisconnect);
      if (offline->length != kNever) schedule(offline->at + offline->length, Kind::kReconnect);
    }
  }

  absl::StatusOr<Measurement> run(const RunOptions& options) {
    for (std::uint64_t handled = 1; !events_.empty(); ++handled) {
      if (handled % 4096 == 0 && !options.keep_going()) return absl::CancelledError("interrupted");
      const Event event = events_.top();
      events_.pop();
      if (event.time > kLongestRun) {
        return absl::InvalidArgumentError("the run would last more than 100 years");
      }
      now_ = event.time;
      clock_.set(TimePoint(now_));
      handle(event);
    }
    give_up_waiting();
    return close_books(traffic_, queue_, {sent_, served_, backlog_, end_, caught_up()});
  }

 private:
  // At one instant, in this order: a consumer that becomes free makes room for an arrival.
  enum class Kind : std::uint8_t { kDisconnect, kReconnect, kReady, kSend };

  struct Event {
    Duration time;
    Kind kind;
    std::uint32_t who;

    // NOLINTNEXTLINE(modernize-use-nullptr): misreads the comparison's literal 0
    friend auto operator<=>(const Event&, const Event&) = default;
  };

  struct Producer {
    MessageStream::Source source;
    std::size_t shard = 0;
    Duration waiting_since{};
  };

  struct Consumer {
    Sender sender;
    Duration caught_up = kNever;
  };

  void schedule(Duration time, Kind kind, std::size_t who = 0) {
    if (time != kNever) events_.push({time, kind, static_cast<std::uint32_t>(who)});
  }

  void schedule_send(std::size_t producer) {
    MessageStream::Source& source = producers_[producer].source;
    if (source.advance())
      schedule(std::max(now_, source.ticket().scheduled), Kind::kSend, producer);
  }

  void handle(const Event& event) {
    if (event.kind == Kind::kSend) {
      send(event.who);
    } else if (event.kind == Kind::kReady) {
      become_ready(event.who);
    } else {
      for (std::size_t consumer = 0; consumer < consumers_.size(); ++consumer) {
        queue_.set_online(consumer, event.kind == Kind::kReconnect);
      }
    }
    // A message taken may admit a waiting one, which an idle consumer may take in turn.
    while (unclaimed_ > 0 || may_have_room_) {
      if (std::exchange(may_have_room_, false)) admit_waiting();
      for (; unclaimed_ > 0; --unclaimed_) wake_a_consumer();
    }
  }

  // Producers are admitted to a shard in the order in which they began to wait.
  void send(std::size_t index) {
    Producer& producer = producers_[index];
    producer.shard = queue_.shard_of(producer.source.key());
    producer.waiting_since = now_;
    if (is_behind_another(producer, waiting_.size()) || !try_send(index)) waiting_.push_back(index);
  }

  [[nodiscard]] bool is_behind_another(const Producer& producer, std::size_t place) const {
    return std::any_of(
        waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(place),
        [&](std::size_t other) { return producers_[other].shard == producer.shard; });
  }

  bool try_send(std::size_t index) {
    Producer& producer = producers_[index];
    const PushStatus status = queue_.offer(index, producer.source.ticket(), producer.source.key());
    backlog_.observe(now_);
    if (blocks_ && lacks_room(status)) return false;
    sent_.record(producer.source.ticket(), producer.shard, status, now_);
    sent_.blocked_seconds += to_seconds(now_ - producer.waiting_since);
    if (status == PushStatus::kAccepted) ++unclaimed_;
    end_ = std::max(end_, now_);
    schedule_send(index);
    return true;
  }

  void admit_waiting() {
    for (std::size_t place = 0; place < waiting_.size();) {
      if (!is_behind_another(producers_[waiting_[place]], place) && try_send(waiting_[place])) {
        waiting_.erase(waiting_.begin() + static_cast<std::ptrdiff_t>(place));
      } else {
        ++place;
      }
    }
  }

  void become_ready(std::size_t index) {
    if (Sender& sender = consumers_[index].sender; sender.in_flight()) {
      sender.commit(queue_);
      backlog_.observe(now_);
      end_ = std::max(end_, now_);
      admit_waiting();
    }
    if (const Duration from = available_from(workload_, now_); from > now_) {
      schedule(from, Kind::kReady, index);
    } else if (!try_serve(index)) {
      Consumer& consumer = consumers_[index];
      if (now_ >= burst_end()) consumer.caught_up = std::min(consumer.caught_up, now_);
      idle_.push_back(index);
    }
  }

  // The one that has been idle for longest is asked first.
  void wake_a_consumer() {
    if (idle_.empty()) return;
    if (const Duration from = available_from(workload_, now_); from > now_) {
      for (const std::size_t index : idle_) schedule(from, Kind::kReady, index);
      idle_.clear();
      return;
    }
    const auto woken = std::find_if(idle_.begin(), idle_.end(),
                                    [&](std::size_t index) { return try_serve(index); });
    if (woken == idle_.end()) return;
    if (now_ >= burst_end()) was_idle_at_burst_end(consumers_[*woken]);
    idle_.erase(woken);
  }

  bool try_serve(std::size_t index) {
    Sender& sender = consumers_[index].sender;
    const std::optional<Ticket> ticket = sender.take(queue_);
    if (ticket) schedule(now_ + sender.send(now_, served_), Kind::kReady, index);
    backlog_.observe(now_);
    may_have_room_ = !waiting_.empty();
    end_ = std::max(end_, now_);
    return ticket.has_value();
  }

  // With the consumers gone for good, a waiting producer never sends the rest of its messages.
  void give_up_waiting() {
    end_ = std::max(end_, traffic_.survey().last_arrival);
    for (const std::size_t index : waiting_) {
      MessageStream::Source& source = producers_[index].source;
      sent_.blocked_seconds += to_seconds(end_ - producers_[index].waiting_since);
      do {
        sent_.record(source.ticket(), queue_.shard_of(source.key()), PushStatus::kClosed, end_);
      } while (source.advance());
    }
  }

  [[nodiscard]] Duration burst_end() const { return traffic_.survey().burst_end; }

  void was_idle_at_burst_end(Consumer& consumer) const {
    if (consumer.caught_up == kNever) consumer.caught_up = burst_end();
  }

  Duration caught_up() {
    for (const std::size_t index : idle_) was_idle_at_burst_end(consumers_[index]);
    Duration last{};
    for (const Consumer& consumer : consumers_) last = std::max(last, consumer.caught_up);
    return last;
  }

  const MessageStream& traffic_;
  const Workload& workload_;
  QueueUnderTest& queue_;
  ManualClock& clock_;
  bool blocks_;

  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  Duration now_{};
  Duration end_{};
  std::vector<Producer> producers_;
  std::vector<Consumer> consumers_;
  std::vector<std::size_t> waiting_;  // Producers, the first to wait first.
  std::vector<std::size_t> idle_;     // Consumers, likewise.
  std::size_t unclaimed_ = 0;         // Messages accepted since idle consumers last looked.
  bool may_have_room_ = false;

  ProducerLedger sent_;
  ConsumerLedger served_;
  BacklogLog backlog_;
};

}  // namespace

absl::StatusOr<Measurement> run_virtual(const MessageStream& traffic, const QueueModel& model,
                                        const RunOptions& options) {
  ManualClock clock;
  const Workload& workload = traffic.workload();
  const auto queue = model.make(
      {workload.producers, workload.consumers, &clock, options.spill_dir, workload.flows});
  if (!queue.ok()) return queue.status();
  return Simulation(traffic, **queue, clock).run(options);
}

}  // namespace weir::bench
