#include "tests/engine/checks/family_scenarios.h"

#include <poll.h>

#include <array>
#include <vector>

#include "tests/engine/checks/audited_queue.h"
#include "tests/engine/checks/model_sync.h"

namespace weir::test {
namespace {

template <class Value, std::size_t kCount>
Value any_of(const std::array<Value, kCount>& values) {
  return values[sim::random(kCount)];
}

// Credit is lent only while there is room for four messages, so some limits are not tiny.
Limits limits_for(Overflow overflow) {
  Limits limits{.overflow = overflow};
  const unsigned which = sim::random(4);
  if (which != 0) limits.max_count = any_of(std::array{1U, 2U, 3U, 5U, 6U, 8U});
  if (which <= 1) limits.max_bytes = any_of(std::array{3U, 5U, 9U, 14U});
  return limits;
}

Limits any_limits() {
  return limits_for(any_of(std::array{Overflow::kDropOldest, Overflow::kDropOldest,
                                      Overflow::kDropOldest, Overflow::kReject, Overflow::kReject,
                                      Overflow::kDropIncoming, Overflow::kBlock, Overflow::kGrow}));
}

void make(AuditedQueue& queue, Move move) {
  switch (move) {
    case Move::kPush:
      return void(queue.push());
    case Move::kPop:
      return void(queue.pop());
    case Move::kOpenHandle:
      return queue.open_handle();
    case Move::kClose:
      return queue.close();
    case Move::kSetLimits:
      return queue.set_limits(any_limits());
    case Move::kShrink:
      return queue.shrink();
    case Move::kObserve:
      return queue.observe();
    case Move::kTake:
      return void(queue.take());
    case Move::kSettle:
      return queue.settle();
  }
}

// The threads of a scenario share one queue, whose ledger is audited at the end.
class Audited : public sim::Scenario {
 public:
  Audited(Family family, const Limits& limits) : queue(family, limits) {}
  void check() override { queue.check(); }

 protected:
  void warm_up(unsigned most) {
    for (unsigned calls = sim::random(most); calls > 0; --calls)
      make(queue, sim::random(4) > 0 ? Move::kPush : Move::kPop);
  }

  AuditedQueue queue;
};

class MixedCalls final : public Audited {
 public:
  MixedCalls(Family family, bool with_loans) : Audited(family, any_limits()) {
    queue.has_overdue = sim::random(6) == 0;
    warm_up(10);
    queue.sink_pushes = sim::random(3) == 0 ? 6 : 0;
    const bool with_upkeep = sim::random(2) == 0;
    for (unsigned thread = 2 + sim::random(3); thread-- > 0;) {
      for (unsigned calls = 1 + sim::random(6); calls > 0; --calls) {
        Move move = sim::random(5) < 3 ? Move::kPush : Move::kPop;
        if (with_loans && sim::random(2) == 0)
          move = any_of(std::array{Move::kTake, Move::kSettle});
        if (with_upkeep && sim::random(3) == 0) {
          move =
              any_of(std::array{Move::kOpenHandle, Move::kOpenHandle, Move::kClose,
                                Move::kSetLimits, Move::kSetLimits, Move::kShrink, Move::kObserve});
        }
        // One thread sets the limits, so that the last are known. The shards' total is fixed.
        if (move == Move::kSetLimits && (thread != 0 || family == Family::kShards))
          move = Move::kPush;
        programs_[thread].push_back(move);
      }
    }
  }

  void thread(unsigned index) override {
    for (const Move move : programs_[index]) {
      if (sim::random(4) == 0) sim::stall_after(sim::random(100));
      make(queue, move);
    }
    queue.settle();
  }

 private:
  std::array<std::vector<Move>, sim::kMaxThreads> programs_;
};

class StoppedMove final : public Audited {
 public:
  explicit StoppedMove(const Halt& halt)
      : Audited(halt.family, sim::random(4) > 0 ? any_limits() : Limits{.max_count = 16}),
        halt_(halt) {
    warm_up(10);
  }

  void thread(unsigned index) override {
    if (index == 0) {
      sim::stop_after(halt_.step);
      make(queue, halt_.move);
      if (sim::cancel_stop()) *halt_.reached = true;
    } else if (index <= 2) {
      sim::wait_until_stopped();
      while (finished_ + 1 < index) sim::yield();
      for (unsigned pushes = 1 + sim::random(16); pushes > 0; --pushes) queue.push();
      queue.observe();
      if (sim::random(8) == 0) queue.close();
      while (queue.pop()) {
      }
      if (++finished_ == 2) sim::resume_stopped();
    }
  }

 private:
  const Halt halt_;
  unsigned finished_ = 0;
};

// A push stops at a random step, while the lanes are closed and drained, or given lower limits.
class ChangeUnderAPush final : public Audited {
 public:
  ChangeUnderAPush()
      : Audited(Family::kLanes, {.max_count = 8, .overflow = Overflow::kDropOldest}) {
    warm_up(5);
  }

  void thread(unsigned index) override {
    if (index == 0) {
      queue.push();
      sim::stop_after(sim::random(sim::random(2) == 0 ? 20 : 120));
      queue.push();
      sim::cancel_stop();
      return;
    }
    sim::wait_until_stopped();
    if (index == 1 && closes_) {
      sim::stall_after(sim::random(12));
      queue.close();
    } else if (index == 1) {
      queue.set_limits({.max_count = 1, .overflow = Overflow::kDropOldest});
      sim::resume_stopped();
    } else if (index == 2 && closes_) {
      while (queue.pop(true)) {
      }
      sim::resume_stopped();
    }
  }

 private:
  const bool closes_ = sim::random(4) > 0;
};

// A push that was accepted under the old rules is charged late, while a noisy lane pays with its
// own.
class LateCharge final : public sim::Scenario {
 public:
  void thread(unsigned index) override {
    if (index == 0) {
      sim::stop_after(sim::random(120));
      queue_->push({.id = 1});
      sim::cancel_stop();
      is_charged_ = true;
    } else if (index == 1) {
      sim::wait_until_stopped();
      queue_->set_limits({.max_count = 2, .overflow = Overflow::kDropOldest});
      for (unsigned pushes = 3 + sim::random(4); pushes > 0; --pushes)
        queue_->push({.id = 2, .producer = 1});
      is_last_push_ = true;
      queue_->push({.id = 2, .producer = 1});
      sim::resume_stopped();
    }
  }
  void check() override {
    if (queue_->size() > 2) sim::fail("over the limit at rest");
  }

 private:
  // The last push waits here, with its victim's credit in hand.
  void lose() {
    if (!is_last_push_ || sim::thread_index() != 1) return;
    sim::resume_stopped();
    while (!is_charged_) sim::yield();
  }

  bool is_last_push_ = false;
  bool is_charged_ = false;
  const std::unique_ptr<Subject> queue_ =
      make_subject(Family::kLanes, {.max_count = 2, .overflow = Overflow::kGrow},
                   [this](std::uint64_t /*id*/, DropReason /*reason*/) { lose(); });
};

// Only the strategy changes, so nothing but the new rules can let the producer go.
class ChangeUnderAWait final : public Audited {
 public:
  ChangeUnderAWait() : Audited(Family::kLanes, {.max_count = 1, .overflow = Overflow::kBlock}) {
    queue.push();
  }

  void thread(unsigned index) override {
    if (index == 0) {
      sim::stall_after(sim::random(150));
      queue.push(true);
    } else if (index == 1) {
      for (unsigned steps = sim::random(150); steps > 0; --steps) sim::step();
      queue.set_limits({.max_count = 1});
    }
  }
};

// One thread acts, and then another, with nothing but seq_cst to order them.
class OneAfterAnother final : public Audited {
 public:
  explicit OneAfterAnother(Family family) : Audited(family, {.max_count = 1}), family_(family) {}

  void thread(unsigned index) override {
    if (index == 0) {
      queue.push();
      family_ == Family::kLanes ? queue.set_limits({.max_count = 1, .overflow = Overflow::kGrow})
                                : lend_and_return();
      is_done_ = true;
    } else if (index == 1) {
      if (family_ == Family::kLanes) queue.pop(), queue.push();
      while (!is_done_) sim::yield();
      if (family_ != Family::kLanes) return void(queue.queued() > 0 && queue.pop(true));
      if (queue.push() != PushStatus::kAccepted) sim::fail("a push missed the new rules");
    }
  }

 private:
  void lend_and_return() {
    queue.take();
    queue.settle();
  }

  const Family family_;
  bool is_done_ = false;
};

// shrink() stops at a random step, while a thread uses its lane, perhaps for the first time.
class PushUnderAShrink final : public Audited {
 public:
  PushUnderAShrink() : Audited(Family::kLanes, {.max_count = 8}) {}

  void thread(unsigned index) override {
    if (index == 0) {
      while (stage_ == 0) sim::yield();
      sim::stop_after(sim::random(80));
      queue.shrink();
      sim::cancel_stop();
      ++stage_;
    } else if (index == 1) {
      if (sim::random(4) > 0) queue.push();
      queue.pop();
      ++stage_;
      sim::wait_until_stopped();
      queue.push();
      if (sim::random(4) > 0) queue.pop();
      sim::resume_stopped();
      while (stage_ == 1) sim::yield();
      queue.push();
      queue.pop();
    }
  }

 private:
  unsigned stage_ = 0;
};

class TakeUnderPushes final : public Audited {
 public:
  explicit TakeUnderPushes(const Limits& limits) : Audited(Family::kQueue, limits) {
    queue.has_overdue = sim::random(2) == 0;
  }

  void thread(unsigned index) override {
    if (index == 0) {
      queue.push();
      sim::stop_after(sim::random(40));
      queue.push();
      sim::cancel_stop();
    } else if (index == 1) {
      sim::wait_until_stopped();
      is_taking_ = true;
      queue.take();
      queue.settle();
    } else if (index == 2) {
      while (!is_taking_) sim::yield();
      for (unsigned steps = sim::random(150); steps > 0; --steps) sim::step();
      sim::resume_stopped();
    }
  }

 private:
  bool is_taking_ = false;
};

// A push stops, while the head passes its message and lends others.
class LoanUnderAPush final : public Audited {
 public:
  LoanUnderAPush() : Audited(Family::kQueue, any_limits()) { warm_up(3); }

  void thread(unsigned index) override {
    if (index == 0) {
      sim::stop_after(sim::random(100));
      queue.push();
      sim::cancel_stop();
      is_done_ = true;
    } else if (index == 1) {
      sim::wait_until_stopped();
      queue.take();
      for (unsigned pairs = 1 + sim::random(2); pairs > 0; --pairs) queue.push(), queue.pop();
      if (sim::random(2) == 0) queue.settle();
      sim::resume_stopped();
      while (!is_done_) sim::yield();
      queue.settle();
    }
  }

 private:
  bool is_done_ = false;
};

// Two pushes need room, and one given-back message has enough for both.
class EvictionsAfterAReturn final : public Audited {
 public:
  EvictionsAfterAReturn()
      : Audited(Family::kQueue, {.max_bytes = 3, .overflow = Overflow::kDropOldest}) {
    for (unsigned pushes = 0; pushes < 2; ++pushes) queue.push();
    queue.take();
    queue.settle();
  }

  void thread(unsigned index) override {
    if (index > 2) return;
    sim::stall_after(sim::random(100));
    queue.push();
  }
};

// Threads that have given up their ids share one lane.
class ExitingThreads final : public Audited {
 public:
  ExitingThreads() : Audited(Family::kLanes, any_limits()) {
    ModelSync::threads_are_exiting = true;
  }
  ~ExitingThreads() override { ModelSync::threads_are_exiting = false; }

  void thread(unsigned /*index*/) override {
    for (unsigned calls = sim::random(4); calls > 0; --calls) {
      sim::stall_after(sim::random(100));
      make(queue, sim::random(3) > 0 ? Move::kPush : Move::kPop);
    }
  }
};

class Sleepers final : public Audited {
 public:
  explicit Sleepers(Family family)
      : Audited(family, limits_for(Overflow::kBlock)),
        lifts_limits_(family != Family::kShards && sim::random(8) == 0) {}

  void thread(unsigned index) override {
    if (index < producers_) {
      if (sim::random(4) == 0) queue.open_handle();
      for (unsigned i = 0; i < messages_each_; ++i) {
        const PushStatus status = queue.push(true);
        if (status != PushStatus::kAccepted && status != PushStatus::kClosed)
          sim::fail("a waiting push was refused");
      }
    } else if (lifts_limits_) {
      if (index == producers_) queue.set_limits({.overflow = Overflow::kBlock});
    } else if (closes_early_ && index == sim::kMaxThreads - 1) {
      sim::stall_after(0);
      queue.close();
    } else if (index < producers_ + consumers_) {
      consume(with_loans_ && index == producers_);
    }
  }

 private:
  // Closing early would hide a lost wake-up, and so would a borrower that always came back.
  void consume(bool borrows) {
    while (borrows ? queue.take(true) : queue.pop(true)) {
      queue.settle();
      if (queue.ended() == producers_ * messages_each_) queue.close();
      if (borrows && consumers_ > 1) break;
    }
    queue.settle();
  }

  const bool lifts_limits_;
  const bool closes_early_ = sim::random(4) == 0;
  const bool with_loans_ = sim::random(2) == 0;
  const unsigned producers_ = 1 + sim::random(2);
  const unsigned consumers_ = 1 + sim::random(2);
  const unsigned messages_each_ = 1 + sim::random(sim::random(2) == 0 ? 2 : 6);
};

// The descriptor is a real one. The loops stop when they please, and so what they leave must show.
class EventLoops final : public Audited {
 public:
  explicit EventLoops(Family family) : Audited(family, {.max_count = 8}) {
    if (sim::random(2) == 0) queue.ready_fd();
  }

  void thread(unsigned index) override {
    if (index < loops_) {
      for (unsigned turns = 1 + sim::random(4); turns > 0; --turns) {
        if (is_readable()) drain();
        sim::step();
      }
    } else if (index == 2) {
      for (unsigned pushes = sim::random(3); pushes > 0; --pushes) queue.push();
      if (closes_) queue.close();
    } else if (index == 3 && sim::random(2) == 0) {
      queue.push();
      if (sim::random(2) == 0) queue.take();
      queue.settle();
    }
  }

  void check() override {
    if ((closes_ || queue.queued() > 0) && !is_readable()) sim::fail("an event loop was not woken");
    drain();
    if (is_readable() != closes_) sim::fail("a pop that found nothing left the descriptor wrong");
    queue.check();
  }

 private:
  bool is_readable() {
    pollfd watched{queue.ready_fd(), POLLIN, 0};
    return poll(&watched, 1, 0) == 1;
  }
  void drain() {
    while (queue.pop()) {
    }
  }

  const unsigned loops_ = 1 + sim::random(2);
  const bool closes_ = sim::random(3) == 0;
};

class EarlyDestruction final : public sim::Scenario {
 public:
  explicit EarlyDestruction(Family family)
      : subject_(make_subject(family, {.max_count = 1, .overflow = Overflow::kBlock})) {
    if (sign_ == Sign::kRoom) subject_->push({.id = 1});
  }

  void thread(unsigned index) override {
    Subject* const subject = shared_;
    if (index == 0) {
      await_sign();
      subject_.reset();
    } else if (sign_ == Sign::kLastMessage) {
      if (index <= senders_) subject->push({.id = index, .producer = index, .waits = true});
    } else if (index == 1 && sign_ == Sign::kClosed) {
      subject->close();
    } else if (index == 1) {
      sim::random(2) == 0 ? void(subject->pop(true)) : subject->take(1, true)->commit(1);
    }
  }
  void check() override {}

 private:
  // What tells the owner that the others have made their last calls.
  enum class Sign { kLastMessage, kClosed, kRoom };

  void await_sign() {
    const bool waits = sim::random(2) == 0;
    if (sign_ == Sign::kLastMessage) {
      for (unsigned left = senders_; left > 0;) subject_->pop(waits) ? void(--left) : sim::yield();
    } else if (sign_ == Sign::kRoom) {
      while (subject_->push({.id = 2, .waits = waits}) != PushStatus::kAccepted) sim::yield();
    } else if (waits) {
      subject_->pop(true);
    } else {
      while (!subject_->closed()) sim::yield();
    }
  }

  const Sign sign_ = static_cast<Sign>(sim::random(3));
  const unsigned senders_ = 1 + sim::random(2);
  std::unique_ptr<Subject> subject_;
  Subject* const shared_ = subject_.get();
};

Family any_family() { return static_cast<Family>(sim::random(3)); }

}  // namespace

std::unique_ptr<sim::Scenario> lane_traffic() {
  return std::make_unique<MixedCalls>(Family::kLanes, false);
}
std::unique_ptr<sim::Scenario> shard_traffic() {
  return std::make_unique<MixedCalls>(Family::kShards, false);
}
std::unique_ptr<sim::Scenario> loan_traffic() {
  return std::make_unique<MixedCalls>(any_family(), true);
}
std::unique_ptr<sim::Scenario> stopped_move(const Halt& halt) {
  return std::make_unique<StoppedMove>(halt);
}
std::unique_ptr<sim::Scenario> change_under_a_push() {
  const unsigned which = sim::random(4);
  if (which == 3) return std::make_unique<LateCharge>();
  if (which == 0) return std::make_unique<ChangeUnderAWait>();
  if (which == 1) return std::make_unique<PushUnderAShrink>();
  return std::make_unique<ChangeUnderAPush>();
}
std::unique_ptr<sim::Scenario> take_under_pushes() {
  const unsigned which = sim::random(4);
  if (which == 0) return std::make_unique<LoanUnderAPush>();
  if (which == 1) return std::make_unique<EvictionsAfterAReturn>();
  Limits limits{.overflow = Overflow::kDropOldest};
  sim::random(2) == 0 ? limits.max_count = 1 : limits.max_bytes = 3;
  return std::make_unique<TakeUnderPushes>(limits);
}
std::unique_ptr<sim::Scenario> exiting_threads() { return std::make_unique<ExitingThreads>(); }
std::unique_ptr<sim::Scenario> one_after_another() {
  return std::make_unique<OneAfterAnother>(any_family());
}
std::unique_ptr<sim::Scenario> sleepers() { return std::make_unique<Sleepers>(any_family()); }
std::unique_ptr<sim::Scenario> event_loops() { return std::make_unique<EventLoops>(any_family()); }
std::unique_ptr<sim::Scenario> early_destruction() {
  return std::make_unique<EarlyDestruction>(any_family());
}

}  // namespace weir::test
