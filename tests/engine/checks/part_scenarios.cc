// Races in single parts, which a whole queue meets too seldom for a short search to find.
#include <array>
#include <optional>
#include <set>

#include "tests/engine/checks/model_sync.h"
#include "tests/engine/checks/scenarios.h"
#include "weir/internal/budget/striped_budget.h"
#include "weir/internal/calls/discard.h"
#include "weir/internal/chain/chain.h"
#include "weir/internal/lane/lane_tree.h"
#include "weir/internal/platform/callers.h"

namespace weir::test {
namespace {

using internal::Load;

class LoweredLimit final : public sim::Scenario {
 public:
  void thread(unsigned index) override {
    if (index == 0 && fills_) purse_.fill(budget_, 1, internal::kNoLimit);
    if (index == 0 && !fills_) {
      missed_limit_ =
          budget_.charge({1, 1}, [] {}) == PushStatus::kAccepted && budget_.limit() != Load{};
    }
    if (index != 1) return;
    for (unsigned steps = sim::random(30); steps > 0; --steps) sim::step();
    budget_.set_limit({});
    purse_.empty_into(budget_);
    missed_charge_ = budget_.out() == Load{};
  }
  void check() override {
    if (purse_.credit() != Load{}) sim::fail("a purse kept credit beyond the new limit");
    if (missed_limit_ && missed_charge_) sim::fail("a charge and a new limit missed each other");
  }

 private:
  const bool fills_ = sim::random(2) == 0;
  bool missed_limit_ = false;
  bool missed_charge_ = false;
  internal::SharedBudget<ModelSync> budget_{{20, 40}};
  internal::Purse<ModelSync> purse_;
};

// One thread waits for the whole budget, while the others free what they hold.
class WaitForCredit final : public sim::Scenario {
 public:
  WaitForCredit() { budget_.try_charge({sim::kMaxThreads - 1, sim::kMaxThreads - 1}); }

  void thread(unsigned index) override {
    if (index > 0) return budget_.refund({1, 1});
    for (;;) {
      internal::Signal<ModelSync>::Sleeper sleeper(budget_.shared.room);
      if (budget_.try_charge(kLimit) == PushStatus::kAccepted) return;
      sleeper.sleep(internal::kNever);
    }
  }
  void check() override {}

 private:
  static constexpr Load kLimit{20, 40};
  internal::StripedBudget<ModelSync> budget_{kLimit};
};

// Ending a visit counts as a write to its record, so two that are not ordered are a race.
class Visits final : public sim::Scenario {
 public:
  void thread(unsigned index) override {
    if (moves_fiber_) return move_fiber(index);
    if (index == 0) {
      sim::stop_after(sim::random(16));
      callers_.await_calls([](int& idle) { ModelSync::note_write(&idle); });
      sim::cancel_stop();
      return;
    }
    if (index == 1) sim::wait_until_stopped();
    const Callers::Visit visit(callers_);
    if (index == 1) sim::resume_stopped();
  }
  void check() override {}

 private:
  using Callers = internal::Callers<int, ModelSync>;

  void move_fiber(unsigned index) {
    if (index == 0) {
      fiber_.emplace(callers_, internal::kEachThread);
      sim::full_fence();
      has_moved_ = true;
      const Callers::Visit next(callers_, internal::kEachThread);
    } else if (index == 1) {
      while (!has_moved_) sim::yield();
      sim::full_fence();
      fiber_.reset();
    }
  }

  const bool moves_fiber_ = sim::random(4) == 0;
  Callers callers_;
  std::optional<Callers::Visit> fiber_;
  bool has_moved_ = false;
};

// Threads that are exiting share an id, so one may leave its loss for another's call of the sink.
class SharedSink final : public sim::Scenario {
 public:
  void thread(unsigned index) override {
    const internal::Callers<State, ModelSync>::Visit visit(callers_);
    visit.record.visitor.store(internal::kSomeThread, internal::kRelaxed);
    Parcel parcel(index + 1);
    discard_(callers_, visit.record, parcel, DropReason::kEvicted);
  }
  void check() override {
    if (lost_ != std::multiset<std::uint64_t>{1, 2, 3, 4}) sim::fail("a loss missed the sink");
  }

 private:
  struct State {
    internal::PendingLosses<ModelSync> pending{0};
  };

  std::multiset<std::uint64_t> lost_;
  internal::Callers<State, ModelSync> callers_;
  const internal::Discard<Parcel, ModelSync> discard_{[this](Parcel&& parcel, DropReason) {
    sim::yield();
    lost_.insert(parcel.id());
  }};
};

// A lane is planted in a new group, while another thread closes all the lanes that it finds.
class Planting final : public sim::Scenario {
 public:
  Planting() {
    while (tree_.count() < Tree::kWidth) tree_.add();
  }

  void thread(unsigned index) override {
    if (index == 0) {
      tree_.add();
      saw_open_ = !closed_.load(internal::kSeqCst);
    } else if (index == 1) {
      for (unsigned steps = sim::random(20); steps > 0; --steps) sim::step();
      closed_.store(true, internal::kSeqCst);
      tree_.for_each([this](Lane& /*lane*/) { ++found_; });
    }
  }
  void check() override {
    if (saw_open_ && found_ < tree_.count()) sim::fail("a new lane escaped being closed");
  }

 private:
  struct Lane;
  using Tree = internal::LaneTree<Lane, ModelSync>;
  struct Lane {
    explicit Lane(std::uint32_t /*index*/) {}
    Tree::Seat seat;
  };

  Tree tree_;
  ModelAtomic<bool> closed_{false};
  bool saw_open_ = false;
  unsigned found_ = 0;
};

class FreeBlocks final : public sim::Scenario {
 public:
  FreeBlocks() { store_.prepare(4, 1); }

  void thread(unsigned /*index*/) override {
    std::array<Store::CursorType, 2> cursors;
    for (unsigned turn = 0; turn < 6; ++turn) {
      Store::CursorType& cursor = cursors[sim::random(2)];
      if (held_.erase(cursor.ref) > 0) {
        store_.abandon(cursor);
        continue;
      }
      if (turn == 0) sim::stall_after(sim::random(6));
      store_.refill(cursor, 1);
      if (!held_.insert(cursor.ref).second) sim::fail("two producers were given one block");
    }
  }
  void check() override {}

 private:
  using Store = internal::NodeStore<int, ModelSync>;
  Store store_;
  std::set<internal::NodeRef> held_;
};

// A thread's first call comes too late for shrink() to wait for it, and must not see what it freed.
class LateFirstCall final : public sim::Scenario {
 public:
  LateFirstCall() { store_.prepare(2, 1); }

  void thread(unsigned index) override {
    if (index == 0) {
      store_.shrink({}, [this] { return callers_.await_calls([](int& /*idle*/) {}); });
      has_shrunk_ = true;
    } else if (index == 1) {
      while (!has_shrunk_) sim::yield();
      const internal::Callers<int, ModelSync>::Visit visit(callers_, internal::kEachThread);
      store_.refill(cursor_, 1);
    }
  }
  void check() override {}

 private:
  internal::NodeStore<int, ModelSync> store_;
  internal::Cursor<int, ModelSync> cursor_;
  internal::Callers<int, ModelSync> callers_;
  bool has_shrunk_ = false;
};

// One thread reuses a chain's nodes, while another reads its head or rests it on the sentinel.
class LappedChain final : public sim::Scenario {
 public:
  LappedChain() { lap(); }

  void thread(unsigned index) override {
    if (index == 0) {
      if (rests_) sim::wait_until_stopped();
      for (unsigned laps = 0; laps < 6; ++laps) lap();
      sim::resume_stopped();
    } else if (index == 1 && rests_) {
      sim::stop_after(sim::random(20));
      chain_.rest_on_sentinel(store_);
      sim::cancel_stop();
    } else if (!rests_) {
      sim::stall_after(sim::random(4));
      const Chain::Stop head = chain_.read_head(store_);
      const std::uint64_t pushes =
          (head.place.position() - ModelSync::kFirstPosition * internal::kOneStep) /
          internal::kOneStep;
      if (head.level.low_bytes != ModelSync::kFirstByteTotal + pushes)
        sim::fail("the head was read with the total of a later message");
    }
  }
  void check() override {}

 private:
  using Chain = internal::Chain<int, ModelSync>;

  // Pushes one byte, and removes it.
  void lap() {
    if (cursor_.left == 0) store_.refill(cursor_, 1);
    const Chain::Stop tail = chain_.read(store_, chain_.tail());
    const internal::Level level = tail.level.then(1);
    cursor_.node->write(level, tail.place.node(), internal::kNever);
    if (!chain_.swap_tail(tail.place, tail.place.then(cursor_.ref))) return;
    tail.node->link(cursor_.ref);
    store_.advance(cursor_);
    chain_.destroy_messages(store_);
  }

  const bool rests_ = sim::random(2) == 0;
  Chain::Store store_;
  Chain chain_;
  Chain::CursorType cursor_;
};

}  // namespace

std::unique_ptr<sim::Scenario> racing_parts() {
  ModelSync::choose_machine();
  switch (sim::random(8)) {
    case 0:
      return std::make_unique<LoweredLimit>();
    case 1:
      return std::make_unique<WaitForCredit>();
    case 2:
      return std::make_unique<Visits>();
    case 3:
      return std::make_unique<FreeBlocks>();
    case 4:
      return std::make_unique<SharedSink>();
    case 5:
      return std::make_unique<Planting>();
    case 6:
      return std::make_unique<LateFirstCall>();
    default:
      return std::make_unique<LappedChain>();
  }
}

}  // namespace weir::test
