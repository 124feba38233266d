#include <array>
#include <vector>

#include "tests/engine/checks/model_sync.h"
#include "tests/engine/checks/scenarios.h"

namespace weir::test {
namespace {

bool is_push(Call call) { return call == Call::kPush || call == Call::kPushBatch; }
bool is_pop(Call call) { return call == Call::kPop || call == Call::kPopBatch; }

Call random_call(bool with_upkeep) {
  constexpr std::array kTraffic{Call::kPush, Call::kPush,      Call::kPush,
                                Call::kPush, Call::kPop,       Call::kPop,
                                Call::kPop,  Call::kPushBatch, Call::kPopBatch};
  constexpr std::array kUpkeep{Call::kSetLimits, Call::kSetLimits, Call::kSetLimits,
                               Call::kClose,     Call::kExpire,    Call::kShrink,
                               Call::kObserve,   Call::kObserve};
  return with_upkeep && sim::random(3) == 0 ? kUpkeep[sim::random(kUpkeep.size())]
                                            : kTraffic[sim::random(kTraffic.size())];
}

// Leaves some messages, and the positions and blocks anywhere in their cycles.
void warm_up(RecordedQueue& queue) {
  for (unsigned calls = sim::random(10); calls > 0; --calls) {
    queue.call(sim::random(5) < 3 ? Call::kPush : Call::kPop);
  }
}

class RacingCalls final : public sim::Scenario {
 public:
  explicit RacingCalls(bool with_shrinker) {
    const QueueSetup setup = QueueSetup::random();
    queue_ = make_weir(setup);
    warm_up(*queue_);
    const bool with_upkeep = sim::random(2) == 0;
    const unsigned threads = 2 + sim::random(3);
    for (unsigned thread = 0; thread < threads; ++thread) {
      for (unsigned calls = 1 + sim::random(sim::random(3) == 0 ? 10 : 3); calls > 0; --calls) {
        Call call = random_call(with_upkeep);
        if (with_shrinker && thread == threads - 1) call = Call::kShrink;
        const unsigned owner = setup.single_producer && is_push(call)  ? 0
                               : setup.single_consumer && is_pop(call) ? 1
                                                                       : thread;
        programs_[owner].push_back(call);
      }
    }
  }

  void thread(unsigned index) override {
    for (const Call call : programs_[index]) queue_->call(call);
  }
  void check() override { queue_->check(); }

 private:
  std::unique_ptr<RecordedQueue> queue_;
  std::array<std::vector<Call>, sim::kMaxThreads> programs_;
};

class LappedCalls final : public sim::Scenario {
 public:
  LappedCalls() { warm_up(*queue_); }

  void thread(unsigned index) override {
    if (index == 0) {
      for (unsigned turn = 0; turn < 14; ++turn)
        queue_->call(turn % 2 == 0 ? Call::kPush : Call::kPop);
      return;
    }
    for (unsigned calls = 0; calls < 3; ++calls) {
      // Stalls once within the call, while the first thread goes on.
      sim::stall_after(sim::random(50));
      queue_->call(sim::random(3) == 0 ? Call::kPop : Call::kPush);
    }
  }
  void check() override { queue_->check(); }

 private:
  std::unique_ptr<RecordedQueue> queue_ = make_weir(
      {.limits = {.max_count = 2,
                  .overflow = sim::random(2) == 0 ? Overflow::kReject : Overflow::kDropOldest},
       .guests = sim::random(3) == 0});
};

class ChangeDuringEviction final : public sim::Scenario {
 public:
  ChangeDuringEviction() { queue_->call(Call::kPush); }

  void thread(unsigned index) override {
    if (index == 0) {
      sim::stop_after(sim::random(50));
      queue_->call(Call::kPush);
      sim::cancel_stop();
    } else if (index == 1) {
      sim::wait_until_stopped();
      queue_->call(sim::random(2) == 0 ? Call::kClose : Call::kSetLimits);
      queue_->call(Call::kPop);
      sim::resume_stopped();
    }
  }
  void check() override { queue_->check(); }

 private:
  std::unique_ptr<RecordedQueue> queue_ =
      make_weir({.limits = {.max_count = 1, .overflow = Overflow::kDropOldest}});
};

// A refusal shows the new strategy, since only drop-incoming hands the message to the sink.
class RefusalDuringAChange final : public sim::Scenario {
 public:
  RefusalDuringAChange() {
    for (const Call call : {Call::kPush, Call::kPush, Call::kPush, Call::kClose})
      queue_->call(call);
  }

  void thread(unsigned index) override {
    if (index == 0) {
      sim::stop_after(sim::random(50));
      queue_->call(Call::kSetLimits);
      sim::cancel_stop();
    } else if (index == 1) {
      sim::wait_until_stopped();
      queue_->call(Call::kPush);
      queue_->call(Call::kPop);
      sim::resume_stopped();
    }
  }
  void check() override { queue_->check(); }

 private:
  std::unique_ptr<RecordedQueue> queue_ =
      make_weir({.limits = {.max_count = 3, .overflow = Overflow::kDropIncoming}});
};

class StoppedThread final : public sim::Scenario {
 public:
  explicit StoppedThread(const Stoppage& stoppage) : stoppage_(stoppage) {
    QueueSetup setup = QueueSetup::random();
    // A promise of one thread leaves no others on that side to make progress.
    setup.single_producer = setup.single_consumer = false;
    setup.deadlines = setup.deadlines || stoppage.call == Call::kExpire;
    queue_ = stoppage.make(setup);
    warm_up(*queue_);
  }

  void thread(unsigned index) override {
    if (index == 0) {
      sim::stop_after(stoppage_.step);
      queue_->call(stoppage_.call);
      if (sim::cancel_stop()) *stoppage_.reached = true;
    } else if (index <= 2) {
      sim::wait_until_stopped();
      // One after the other, so that the control can fail for no reason but the stopped thread.
      while (finished_ + 1 < index) sim::yield();
      for (unsigned lap = 0; lap < 8; ++lap) {
        for (const Call call : {Call::kPush, Call::kPush, Call::kPop, Call::kPop}) {
          queue_->call(stoppage_.make == make_weir && sim::random(4) == 0 ? lock_free_call()
                                                                          : call);
        }
      }
      if (++finished_ == 2) sim::resume_stopped();
    }
  }
  void check() override { queue_->check(); }

 private:
  static Call lock_free_call() {
    constexpr std::array kCalls{Call::kPushBatch, Call::kPopBatch, Call::kExpire, Call::kObserve};
    return sim::random(64) == 0 ? Call::kClose : kCalls[sim::random(kCalls.size())];
  }

  const Stoppage stoppage_;
  std::unique_ptr<RecordedQueue> queue_;
  unsigned finished_ = 0;
};

}  // namespace

std::unique_ptr<sim::Scenario> racing_calls() { return std::make_unique<RacingCalls>(false); }

std::unique_ptr<sim::Scenario> shrinking_under_traffic() {
  return std::make_unique<RacingCalls>(true);
}

std::unique_ptr<sim::Scenario> lapped_calls() { return std::make_unique<LappedCalls>(); }

std::unique_ptr<sim::Scenario> change_during_eviction() {
  if (sim::random(2) == 0) return std::make_unique<RefusalDuringAChange>();
  return std::make_unique<ChangeDuringEviction>();
}

std::unique_ptr<sim::Scenario> stopped_thread(const Stoppage& stoppage) {
  return std::make_unique<StoppedThread>(stoppage);
}

}  // namespace weir::test
