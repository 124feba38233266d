// Programs in which one thread stops inside a call, at each of its steps in turn.
#include <array>
#include <optional>
#include <utility>

#include "tests/engine/checks/program.h"
#include "weir/memory_pool.h"

namespace weir::test {
namespace {

class Stopping : public Audited {
 public:
  static constexpr bool kStops = true;
  using Audited::Audited;
};

// Meanwhile two others, one after the other, fill the queue and drain it. If they had to wait for
// the stopped thread, that would be a deadlock or a livelock.
class StoppedMove final : public Stopping {
 public:
  StoppedMove(Family family, Move move)
      : Stopping(family, sim::random(4) > 0 ? any_options() : Options{.max_count = 16}),
        move_(move) {
    queue.has_deadlines = move == Move::kExpire || sim::random(8) == 0;
    warm_up(12);
    queue.has_odd_fills = sim::random(4) == 0;
  }

  void thread(unsigned index) override {
    using enum Move;
    if (index == 0) return sim::stop_inside([this] { make(move_); });
    if (index > 2) return;
    sim::wait_until_stopped();
    while (finished_ + 1 < index) sim::yield();
    for (unsigned calls = 1 + sim::random(10); calls > 0; --calls)
      make(any_of(std::array{kPush, kPush, kPush, kPush, kPushBatch, kPop, kExpire, kPeek}));
    if (sim::random(8) == 0) queue.close();
    while (sim::random(4) > 0 ? queue.pop() : queue.pop_batch()) {
    }
    if (++finished_ == 2) sim::resume_stopped();
  }

 private:
  const Move move_;
  unsigned finished_ = 0;
};

// The stopped call goes on at some moment of another thread's change, or after it.
class ChangeUnderACall final : public Stopping {
 public:
  ChangeUnderACall(Family family, Move stopped, Move change)
      : Stopping(family, {.max_count = 1 + 7 * sim::random(2),
                          .overflow = any_of(std::array{
                              Overflow::kDropOldest, Overflow::kDropOldest, Overflow::kReject})}),
        stopped_(stopped),
        change_(change) {
    warm_up(8);
    for (unsigned calls = sim::random(5); calls > 0; --calls)
      make(stopped == Move::kPop && calls % 2 == 1 ? stopped : Move::kPush);
    if (stopped == Move::kPush && sim::random(3) == 0) {
      while (queue.pop()) {
      }
    }
  }

  void thread(unsigned index) override {
    if (index == 0) return sim::stop_inside([this] { make(stopped_); });
    if (index > 1) return;
    sim::wait_until_stopped();
    if (sim::random(4) == 0) sim::resume_stopped();
    if (change_ == Move::kSetLimits) {
      queue.set_limits(
          {.max_count = 1, .max_bytes = 1 + 2 * sim::random(2), .overflow = Overflow::kDropOldest});
    } else {
      make(change_);
    }
    for (unsigned calls = sim::random(6); calls > 0; --calls)
      make(sim::random(3) > 0 ? Move::kPush : Move::kPop);
    if (change_ == Move::kClose) {
      while (queue.pop()) {
      }
    }
    if (sim::random(2) == 0) queue.settle();
    sim::resume_stopped();
    if (change_ == Move::kClose) queue.pop(true);
    queue.settle();
  }

 private:
  const Move stopped_;
  const Move change_;
};

// A pop stops as it skips the cell of a late push. That push then goes on, and another pop comes.
class StoppedInASkip final : public Stopping {
 public:
  explicit StoppedInASkip(Family family) : Stopping(family, {.max_count = 8}) {
    sim::stand_in_for(1);
    for (unsigned pairs = sim::random(5); pairs > 0; --pairs) queue.push(), queue.pop();
  }

  void thread(unsigned index) override {
    if (index == 0) {
      while (!is_late_) sim::yield();
      sim::full_fence();
      sim::stop_inside([this] { queue.pop(); });
    } else if (index == 1) {
      queue.push(false, [this] {
        is_late_ = true;
        sim::wait_until_stopped();
        sim::stall_after(sim::random(8));
      });
    } else if (index == 2) {
      sim::wait_until_stopped();
      for (unsigned turns = sim::random(10); turns > 0; --turns) sim::yield();
      if (sim::random(2) == 0) sim::resume_stopped();
      queue.pop();
      sim::resume_stopped();
    }
  }

 private:
  bool is_late_ = false;
};

// A push stops. Others pass it and leave its block, and it goes on in the middle of a later pop.
class PushUnderAReuse final : public Stopping {
 public:
  explicit PushUnderAReuse(Family family) : Stopping(family, {.max_count = 8}) {
    sim::stand_in_for(1);
    for (unsigned pairs = 1 + sim::random(2); pairs > 0; --pairs) queue.push(), queue.pop();
  }

  void thread(unsigned index) override {
    if (index == 0) {
      sim::stop_inside([this] { queue.push(); });
    } else if (index == 1) {
      sim::wait_until_stopped();
      for (unsigned pairs = sim::random(2); pairs > 0; --pairs) queue.push(), queue.pop();
      queue.push();
      sim::resume_stopped_after(sim::random(kMostStepsOfAPop));
      queue.pop();
      sim::resume_stopped();
    }
  }

 private:
  static constexpr unsigned kMostStepsOfAPop = 80;
};

// shrink() stops, and goes on while another thread uses its lane, perhaps for the first time.
class CallsUnderAShrink final : public Stopping {
 public:
  explicit CallsUnderAShrink(Family family) : Stopping(family, {.max_count = 8}) {}

  void thread(unsigned index) override {
    if (index == 0) {
      while (!is_warm_) sim::yield();
      sim::stop_inside([this] { queue.shrink(); });
    } else if (index == 1) {
      for (unsigned pairs = sim::random(6); pairs > 0; --pairs) queue.push(), queue.pop();
      is_warm_ = true;
      sim::wait_until_stopped();
      sim::resume_stopped();
      for (unsigned pairs = 0; pairs < 3; ++pairs) queue.push(), queue.pop();
    }
  }

 private:
  bool is_warm_ = false;
};

// A push into a full queue stops, or a set_limits() that has to evict. Meanwhile the queue is
// drained, and perhaps flooded by another producer. A quiet producer must lose nothing.
class StoppedEviction final : public sim::Scenario {
 public:
  static constexpr bool kStops = true;

  StoppedEviction(Family family, Move move) : move_(move) {
    Options options{.overflow = Overflow::kDropOldest};
    // A pool takes its victim from the pushing shard, and set_limits() does not change a pool.
    const unsigned bound = sim::random(family != Family::kShards && move == Move::kPush ? 4 : 2);
    if (bound == 0 || bound == 3) options.max_count = kRoom;
    if (bound == 1) options.max_bytes = kRoom;
    if (bound >= 2) {
      options.pool = &pool_.emplace(
          PoolOptions{.capacity_bytes = (bound - 1) * kRoom, .back_pressure_level = 1});
    }
    const auto lose = [](std::uint64_t id, DropReason /*reason*/) {
      if (id == kQuietMessage) sim::fail("the quiet producer lost its message");
    };
    queue_ = make_subject(family, options, lose, kProducers);
    for (unsigned producer = 0; producer < kProducers; ++producer) queue_->open_handle(producer);
  }

  void thread(unsigned index) override {
    if (index == 0) {
      flood(first_noisy_);
      sim::stop_inside([this] {
        move_ == Move::kPush
            ? push(stopped_producer_)
            : queue_->set_limits({.max_count = kRoom - 2, .overflow = Overflow::kDropOldest});
      });
    } else if (index == 1) {
      sim::wait_until_stopped();
      sim::full_fence();
      while (queue_->pop(false)) {
      }
      if (move_ == Move::kPush && sim::random(4) == 0) lend_one();
      if (sim::random(4) > 0) push(quiet_, kQuietMessage);
      if (sim::random(2) == 0) flood(2 - first_noisy_);
      if (sim::random(4) == 0) push(quiet_, kQuietMessage);
      sim::resume_stopped();
    }
  }
  void check() override { batch_.reset(); }

 private:
  static constexpr std::uint64_t kRoom = 16;
  // The noisy ones are 0 and 2, so that a search can meet either of them first.
  static constexpr unsigned kProducers = 4;
  static constexpr unsigned kNewcomer = 3;
  static constexpr std::uint64_t kQuietMessage = 2;

  void push(unsigned producer, std::uint64_t id = 1) {
    if (queue_->push({.id = id, .bytes = 1, .producer = producer}) != PushStatus::kAccepted)
      sim::fail("a push was refused, though there was room or a victim");
  }
  void flood(unsigned producer) {
    for (std::uint64_t i = 0; i < kRoom + 2; ++i) push(producer);
  }
  void lend_one() {
    push(2 - first_noisy_);
    batch_ = queue_->take(1, false);
  }

  const Move move_;
  const unsigned first_noisy_ = 2 * sim::random(2);
  const unsigned stopped_producer_ = sim::random(2) == 0 ? first_noisy_ : kNewcomer;
  // The one that was noisy may be the quiet one now.
  const unsigned quiet_ = stopped_producer_ == kNewcomer && sim::random(2) == 0 ? first_noisy_ : 1;
  std::optional<MemoryPool> pool_;
  std::unique_ptr<Subject> queue_;
  std::unique_ptr<Borrowed> batch_;
};

class StoppedInARing final : public sim::Scenario {
 public:
  explicit StoppedInARing(bool pushes) : pushes_(pushes) { queue_.push(); }

  void thread(unsigned index) override {
    if (index == 0)
      return sim::stop_inside([this] { pushes_ ? void(queue_.push()) : void(queue_.pop()); });
    if (index > 1) return;
    sim::wait_until_stopped();
    for (std::size_t lap = 0; lap < 2 * kCells; ++lap) queue_.push(), queue_.pop();
    sim::resume_stopped();
  }
  void check() override { queue_.check(); }

 private:
  static constexpr std::size_t kCells = 4;
  const bool pushes_;
  AuditedQueue queue_{make_claim_then_fill_ring(kCells), {.max_count = kCells}};
};

}  // namespace

Program stopped_in_a_ring(bool pushes) {
  return {"Ring", [pushes] { return std::make_unique<StoppedInARing>(pushes); }, 1, true};
}

void add_stopping_programs(std::vector<Program>& programs) {
  using enum Move;
  using Named = std::pair<std::string, Move>;
  // A FlowQueue takes a lock, so no thread is stopped inside one.
  for (const Family family : {Family::kQueue, Family::kLanes, Family::kRecords, Family::kShards}) {
    const bool is_main = family == Family::kQueue || family == Family::kLanes;
    const std::uint64_t many = is_main ? 6 : 2;
    for (const auto& [name, move] : {Named{"Push", kPush}, {"Pop", kPop}, {"PopBatch", kPopBatch}})
      programs.push_back(program_of<StoppedMove>("StoppedIn" + name, family, 2 * many, move));
    for (const auto& [name, move] : {Named{"PushBatch", kPushBatch},
                                     {"Close", kClose},
                                     {"SetLimits", kSetLimits},
                                     {"Expire", kExpire},
                                     {"Stats", kObserve},
                                     {"Front", kPeek}}) {
      if (is_main) programs.push_back(program_of<StoppedMove>("StoppedIn" + name, family, 3, move));
    }
    for (const auto& [name, change] : {Named{"Close", kClose},
                                       {"SetLimits", kSetLimits},
                                       {"Shrink", kShrink},
                                       {"Take", kTake}}) {
      if (change == kSetLimits && family == Family::kShards) continue;
      programs.push_back(
          program_of<ChangeUnderACall>(name + "UnderAPush", family, many, kPush, change));
    }
    programs.push_back(
        program_of<ChangeUnderACall>("ShrinkUnderAPop", family, many, kPop, kShrink));
    programs.push_back(program_of<CallsUnderAShrink>("CallsUnderAShrink", family, 2));
    if (family == Family::kQueue) continue;
    programs.push_back(program_of<StoppedEviction>("QuietBesideAPush", family, many, kPush));
  }
  programs.push_back(program_of<StoppedInASkip>("StoppedInASkip", Family::kQueue, 30));
  programs.push_back(program_of<PushUnderAReuse>("PushUnderAReuse", Family::kQueue, 30));
  programs.push_back(program_of<StoppedMove>("StoppedInProducer", Family::kLanes, 6, kOpenHandle));
  programs.push_back(
      program_of<StoppedEviction>("QuietBesideSetLimits", Family::kLanes, 3, kSetLimits));
}

}  // namespace weir::test
