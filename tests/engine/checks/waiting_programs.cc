// Programs in which threads wait. A lost wake-up is a deadlock.
#include <poll.h>

#include "tests/engine/checks/program.h"

namespace weir::test {
namespace {

bool is_readable(int descriptor) {
  pollfd watched{descriptor, POLLIN, 0};
  return poll(&watched, 1, 0) == 1;
}

// A call stops, and the one that it should wake goes to sleep. The producer's lane is warm, so its
// first try is among these calls.
class SleepUnderACall final : public Audited {
 public:
  static constexpr bool kStops = true;

  SleepUnderACall(Family family, Move move)
      : Audited(family, {.max_count = move == Move::kPush ? 8 : 1, .overflow = Overflow::kBlock}),
        move_(move) {
    for (unsigned pairs = sim::random(6); pairs > 0; --pairs) queue.push(), queue.pop();
    if (move != Move::kPush) queue.push();
  }

  void thread(unsigned index) override {
    if (index == 0) {
      // Only the strategy changes, so nothing but the new rules can let the producer go.
      sim::stop_inside(
          [this] { move_ == Move::kSetLimits ? queue.set_limits({.max_count = 1}) : make(move_); });
      return;
    }
    sim::wait_until_stopped();
    if (index == 1) move_ == Move::kPush ? void(queue.pop(true)) : void(queue.push(true));
    if (index != 2) return;
    for (unsigned turns = sim::random(100); turns > 0; --turns) sim::yield();
    sim::resume_stopped();
  }

 private:
  const Move move_;
};

// Producers block, and consumers wait for messages or batches.
class Sleepers final : public Audited {
 public:
  explicit Sleepers(Family family)
      : Audited(family, options_for(Overflow::kBlock)),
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
    warm_up(6);
    while (queue.pop()) {
    }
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
  bool is_readable() { return test::is_readable(queue.ready_fd()); }
  void drain() {
    while (queue.pop()) {
    }
  }

  const unsigned loops_ = 1 + sim::random(2);
  const bool closes_ = sim::random(3) == 0;
};

// Producers that are refused push again only once a real room_fd() is readable.
class RoomLoops final : public sim::Scenario {
 public:
  static constexpr bool kStops = false;

  explicit RoomLoops(Family family)
      : subject_(make_subject(family, {.max_count = 1 + sim::random(2)})) {
    for (unsigned pairs = sim::random(4); pairs > 0; --pairs)
      subject_->push({.id = 1, .bytes = 1}), subject_->pop(false);
    if (sim::random(2) == 0) subject_->room_fd();
  }

  void thread(unsigned index) override {
    for (unsigned left = messages_each_; index < producers_ && left > 0;) {
      if (subject_->push({.id = 1, .bytes = 1, .producer = index}) == PushStatus::kAccepted) {
        --left;
      } else {
        while (!is_readable(subject_->room_fd())) sim::yield();
      }
    }
    for (unsigned left = producers_ * messages_each_; index == 2 && left > 0;)
      subject_->pop(false) ? void(--left) : sim::yield();
  }
  void check() override {}

 private:
  const unsigned producers_ = 1 + sim::random(2);
  const unsigned messages_each_ = 2 + sim::random(2);
  const std::unique_ptr<Subject> subject_;
};

// A flush must see what consumers did with each earlier message, while their blocks are reused.
class Flushes final : public sim::Scenario {
 public:
  static constexpr bool kStops = false;

  explicit Flushes(Family family) : subject_(make_subject(family, {})) {
    for (unsigned pairs = sim::random(4); pairs > 0; --pairs) push(kLater, 0), subject_->pop(false);
    for (unsigned id = 1; id < earlier_; ++id) push(id, sim::random(2));
  }
  ~Flushes() override {
    for (const bool& each : is_done_) sim::note_end(&each);
  }

  void thread(unsigned index) override {
    if (index == 0) {
      push(earlier_, 0);
      subject_->flush();
      for (unsigned id = 1; id <= earlier_; ++id) {
        sim::note_write(&is_done_[id], sim::Site::here());
        if (!is_done_[id]) sim::fail("a flush returned too early");
      }
      has_flushed_ = true;
    } else if (index == 3) {
      for (unsigned pushes = sim::random(6); pushes > 0; --pushes) push(kLater, 3);
      if (sim::random(4) == 0) subject_->shrink();
    }
    for (; (index == 1 || index == 2) && !has_flushed_; sim::yield()) {
      if (!borrows_ || sim::random(2) == 0) {
        subject_->consume([this](std::uint64_t id) { finish(id); });
      } else if (const auto batch = subject_->take(2, false); !batch->ids().empty()) {
        finish(batch->ids()[0]);
        batch->commit(1);
      }
    }
  }
  void check() override {}

 private:
  static constexpr unsigned kLater = 9;

  void push(std::uint64_t id, unsigned producer) {
    subject_->push({.id = id, .bytes = 1, .producer = producer});
  }
  void finish(std::uint64_t id) {
    sim::step();
    if (id != kLater) sim::note_write(&is_done_[id], sim::Site::here()), is_done_[id] = true;
  }

  const unsigned earlier_ = 1 + sim::random(4);
  const bool borrows_ = sim::random(3) == 0;
  std::array<bool, kLater> is_done_{};
  bool has_flushed_ = false;
  const std::unique_ptr<Subject> subject_;
};

// One thread destroys the queue as soon as it sees the effect of the others' last calls.
class EarlyDestruction final : public sim::Scenario {
 public:
  static constexpr bool kStops = false;

  explicit EarlyDestruction(Family family)
      : subject_(
            make_subject(family, {.max_count = sign_ == Sign::kRoom || sim::random(2) == 0 ? 1 : 16,
                                  .overflow = Overflow::kBlock})) {
    for (unsigned pairs = sim::random(4); pairs > 0; --pairs)
      subject_->push({.id = 1, .producer = 1}), subject_->pop(false);
    if (sign_ == Sign::kRoom) subject_->push({.id = 1});
  }

  void thread(unsigned index) override {
    Subject* const subject = shared_;
    if (index == 0) {
      await_sign();
      subject_.reset();
    } else if (sign_ == Sign::kLastMessage) {
      for (unsigned i = 0; i < messages_each_ && index <= senders_; ++i)
        subject->push({.id = index, .producer = index, .waits = true});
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
      for (unsigned left = senders_ * messages_each_; left > 0;)
        subject_->pop(waits) ? void(--left) : sim::yield();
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
  const unsigned messages_each_ = 1 + sim::random(5);
  std::unique_ptr<Subject> subject_;
  Subject* const shared_ = subject_.get();
};

}  // namespace

void add_waiting_programs(std::vector<Program>& programs) {
  for (const Family family : kFamilies) {
    const std::uint64_t many = family == Family::kQueue || family == Family::kLanes ? 1500 : 500;
    programs.insert(programs.end(),
                    {program_of<Sleepers>("Sleepers", family, many),
                     program_of<EventLoops>("EventLoops", family, many),
                     program_of<RoomLoops>("RoomLoops", family, 500),
                     program_of<Flushes>("Flushes", family, 500),
                     program_of<EarlyDestruction>("EarlyDestruction", family, many),
                     program_of<SleepUnderACall>("SleepUnderAPush", family, 4, Move::kPush),
                     program_of<SleepUnderACall>("SleepUnderAPop", family, 4, Move::kPop)});
  }
  programs.push_back(
      program_of<SleepUnderACall>("SleepUnderSetLimits", Family::kLanes, 4, Move::kSetLimits));
}

}  // namespace weir::test
