#include "tests/engine/checks/recorded_queue.h"

#include <map>

#include "tests/engine/checks/model_sync.h"
#include "tests/engine/checks/recorder.h"
#include "weir/queue.h"

namespace weir::test {
namespace {

using Events = std::vector<Event>;

Limits random_limits() {
  // Eviction has the most steps, so it gets the most executions.
  constexpr std::array kStrategies{
      Overflow::kDropOldest, Overflow::kDropOldest,   Overflow::kDropOldest, Overflow::kReject,
      Overflow::kReject,     Overflow::kDropIncoming, Overflow::kBlock,      Overflow::kGrow};
  Limits limits{.overflow = kStrategies[sim::random(kStrategies.size())]};
  if (sim::random(4) > 0) limits.max_count = sim::random(16) == 0 ? 0 : 1 + sim::random(3);
  if (sim::random(2) > 0) limits.max_bytes = 3 + sim::random(4);
  return limits;
}

class Weir final : public RecordedQueue {
 public:
  explicit Weir(const QueueSetup& setup)
      : setup_(setup),
        recorder_{{setup.limits, ModelSync::steady_now()}},
        queue_({.max_count = setup.limits.max_count,
                .max_bytes = setup.limits.max_bytes,
                .overflow = setup.limits.overflow,
                .single_producer = setup.single_producer,
                .single_consumer = setup.single_consumer},
               [this](Parcel&& lost, DropReason reason) {
                 sim::step();
                 recorder_.history.losses.push_back({lost.id(), reason});
               }) {
    note_limits(setup.limits);
  }

  void call(Call call) override {
    recorder_.record([this, call]() -> Events {
      switch (call) {
        case Call::kPush:
          return push();
        case Call::kPushBatch:
          return push_batch();
        case Call::kPop:
          return pop();
        case Call::kPopBatch:
          return pop_batch();
        case Call::kSetLimits:
          return set_limits();
        case Call::kClose:
          queue_.close();
          return {{.kind = Event::Kind::kClose}};
        case Call::kExpire:
          queue_.expire();
          return {{.kind = Event::Kind::kExpire}};
        case Call::kShrink:
          queue_.shrink();
          break;
        case Call::kObserve:
          observe();
          break;
      }
      return {};
    });
  }

  void check() override {
    do {
      call(Call::kPop);
    } while (!recorder_.history.events.back().taken.empty());
    recorder_.check();
    check_statistics();
  }

 private:
  void note_limits(const Limits& limits) {
    ever_had_.push_back(limits);
    if (setup_.deadlines && limits.overflow == Overflow::kDropOldest) {
      recorder_.history.compare_reasons = false;
    }
  }

  Event new_push(std::optional<TimePoint> deadline) {
    const std::uint64_t id = sizes_.size() + 1;
    sizes_[id] = sim::random(12) == 0 ? 7 : sim::random(4);
    return {.kind = Event::Kind::kPush, .message = {id, sizes_[id], deadline}};
  }

  [[nodiscard]] std::optional<TimePoint> random_deadline() const {
    // The first deadline changes how pushes decide, so it may come late.
    if (!setup_.deadlines || sizes_.size() < first_with_deadline_ || sim::random(3) == 0)
      return std::nullopt;
    return ModelSync::steady_now() + Duration(sim::random(2));
  }

  void require_intact(const Parcel& refused, const Event& event) const {
    const auto& losses = recorder_.history.losses;
    const SequentialQueue::Loss handed_over{event.message.id, DropReason::kRefused};
    if (refused.id() != event.message.id &&
        std::find(losses.begin(), losses.end(), handed_over) == losses.end()) {
      sim::fail("a refused message lost its value");
    }
  }

  Events push() {
    Event event = new_push(random_deadline());
    Parcel parcel(event.message.id);
    event.status =
        queue_
            .try_push(std::move(parcel), event.message.bytes, {.deadline = event.message.deadline})
            .status;
    // NOLINTNEXTLINE(bugprone-use-after-move)
    if (event.status != PushStatus::kAccepted) require_intact(parcel, event);
    return {event};
  }

  Events push_batch() {
    const std::optional<TimePoint> deadline = random_deadline();
    Events events{new_push(deadline), new_push(deadline), new_push(deadline)};
    std::array parcels{Parcel(events[0].message.id), Parcel(events[1].message.id),
                       Parcel(events[2].message.id)};
    const BatchResult result = queue_.try_push_batch(
        parcels, [this](const Parcel& parcel) { return sizes_.at(parcel.id()); },
        {.deadline = deadline});
    for (std::size_t i = result.count; i < events.size(); ++i)
      require_intact(parcels[i], events[i]);
    if (!result.accepted()) {
      events.resize(result.count + 1);
      events.back().status = result.status;
    }
    return events;
  }

  Events pop() {
    Event event{.kind = Event::Kind::kPop};
    if (const std::optional<Parcel> parcel = queue_.try_pop()) event.taken = {parcel->id()};
    return {event};
  }

  // Each message of a batch is a pop of its own.
  Events pop_batch() {
    const Budget budget{2 + sim::random(3), 2 + sim::random(8)};
    Events events;
    std::uint64_t sum = 0;
    queue_.try_pop_batch(budget, [&](Parcel&& parcel, std::uint64_t bytes) {
      sim::step();
      if (sizes_.at(parcel.id()) != bytes) sim::fail("a message came out with another size");
      events.push_back({.kind = Event::Kind::kPop, .taken = {parcel.id()}});
      sum += bytes;
    });
    if (events.size() > budget.max_count || (events.size() > 1 && sum > budget.max_bytes))
      sim::fail("a batch passed its budget");
    // One that has ended early has looked at the next message, and may have expired some.
    if (events.empty() || setup_.deadlines) {
      events.push_back({.kind = events.empty() ? Event::Kind::kPop : Event::Kind::kMayExpire});
    }
    return events;
  }

  Events set_limits() {
    const Limits limits = random_limits();
    note_limits(limits);
    queue_.set_limits(limits);
    return {{.kind = Event::Kind::kSetLimits, .limits = limits}};
  }

  void observe() {
    std::ignore = queue_.closed();
    const Stats stats = queue_.stats();
    const Limits limits = queue_.limits();
    const std::optional<MessageInfo> front = queue_.front();
    const bool fixed = ever_had_.size() == 1 && limits.overflow != Overflow::kGrow;
    if (std::find(ever_had_.begin(), ever_had_.end(), limits) == ever_had_.end()) {
      sim::fail("limits() gave limits that were never set");
    }
    if (stats.count > stats.accepted || stats.accepted > sizes_.size() ||
        stats.bytes > 7 * stats.count || (front && front->bytes > 7) ||
        (fixed && stats.excess_count + stats.excess_bytes > 0)) {
      sim::fail("an observer saw a state that the queue was never in");
    }
  }

  void check_statistics() {
    Stats expected;
    for (const Event& event : recorder_.history.events) {
      const bool pushed = event.kind == Event::Kind::kPush;
      if (pushed) ++(event.status == PushStatus::kAccepted ? expected.accepted : expected.rejected);
      expected.delivered += event.taken.size();
      for (const std::uint64_t id : event.taken) expected.delivered_bytes += sizes_.at(id);
    }
    for (const auto& loss : recorder_.history.losses) {
      expected.evicted += loss.reason == DropReason::kEvicted ? 1 : 0;
      expected.expired += loss.reason == DropReason::kExpired ? 1 : 0;
    }
    const auto counts = [](const Stats& s) {
      return std::array{s.count,           s.accepted, s.rejected, s.delivered,
                        s.delivered_bytes, s.evicted,  s.expired};
    };
    const Stats stats = queue_.stats();
    if (counts(stats) != counts(expected) ||
        stats.accepted_bytes != stats.delivered_bytes + stats.evicted_bytes + stats.expired_bytes) {
      sim::fail("the statistics do not add up:\n" + describe(recorder_.history));
    }
  }

  const QueueSetup setup_;
  const unsigned first_with_deadline_ = sim::random(2) * sim::random(10);
  Recorder recorder_;
  std::vector<Limits> ever_had_;
  std::map<std::uint64_t, std::uint64_t> sizes_;
  Queue<Parcel, ModelSync> queue_;
};

}  // namespace

QueueSetup QueueSetup::random() {
  return {.limits = random_limits(),
          .single_producer = sim::random(6) == 0,
          .single_consumer = sim::random(6) == 0,
          .deadlines = sim::random(5) == 0};
}

std::unique_ptr<RecordedQueue> make_weir(const QueueSetup& setup) {
  ModelSync::choose_machine();
  if (setup.guests) ModelSync::claims_heavy_fence = ModelSync::heavy_fence_works = false;
  return std::make_unique<Weir>(setup);
}

}  // namespace weir::test
