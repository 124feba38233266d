// Nothing here depends on how fast or how busy the machine is.
#include <gtest/gtest.h>

#include <memory>
#include <thread>

#include "tests/bench/workload/runs.h"

namespace weir::bench {
namespace {

using namespace std::chrono_literals;

TEST(RealClock, EveryStrategyAccountsForTheSameTraffic) {
  Workload workload{.producers = 2, .consumers = 2, .messages = 1500, .sizes = Sizes::kLogNormal};
  const EngineSetup setup{.shards = 3, .max_count = 20};
  const Tally offered = simulate(workload, {60'000, 20'000}, "grow", setup).delivered;
  for (const Strategy strategy : all_strategies()) {
    workload.sending.batch = workload.sending.batch == 1 ? 4 : 1;
    SCOPED_TRACE(strategy.name());
    const Measurement run = perform(workload, {60'000, 20'000}, strategy.name(), setup);
    Tally ended = run.lost();
    EXPECT_EQ(ended += run.delivered, offered);
    EXPECT_TRUE(run.cost);
    if (strategy.spills() || strategy.overflow >= Overflow::kBlock) {
      EXPECT_EQ(run.delivered, offered);
    }
  }
}

// A generator that timed each push from its own start would see one slow push in 200.
TEST(RealClock, AStallUnderBlockShowsInTheTail) {
  const Workload workload{.messages = 200,
                          .arrivals = Arrivals::kConstant,
                          .stall = Outage{.at = 0ms, .length = 100ms}};
  const Measurement run = perform(workload, {1000, 10'000}, "block", {.max_count = 5});
  EXPECT_EQ(run.delivered.count, 200U);
  EXPECT_GE(run.age.max, 0.1);
  EXPECT_GE(run.push_latency.p99(), 0.09);
}

class SlowToRefuse final : public EmptyQueue {
 public:
  PushStatus offer(std::size_t /*producer*/, const Ticket& /*ticket*/,
                   std::string_view /*key*/) override {
    std::this_thread::sleep_for(1ms);
    return PushStatus::kCountLimit;
  }
};

TEST(RealClock, AnEmptyQueueIsNoRecoveryWhileTheProducerIsBehind) {
  const Workload workload{.messages = 50, .arrivals = Arrivals::kConstant};
  const QueueModel slow{.make = [](const RunContext&) { return std::make_unique<SlowToRefuse>(); }};
  const Measurement run =
      checked(run_real(checked(MessageStream::create(workload, {1e6, 1e6})), slow));
  EXPECT_GE(run.recovery_seconds, 0.049);
}

TEST(RealClock, AConsumerThatNeverComesEndsTheRunAsOnTheVirtualClock) {
  const Workload workload{.messages = 130, .offline = Outage{}};
  for (const char* strategy : {"reject", "drop-oldest", "grow", "spill"}) {
    const Measurement real = perform(workload, {50'000, 50'000}, strategy, {.max_count = 100});
    const Measurement model = simulate(workload, {50'000, 50'000}, strategy, {.max_count = 100});
    EXPECT_EQ(real.remaining, model.remaining) << strategy;
    EXPECT_EQ(real.lost(), model.lost()) << strategy;
  }
  const Measurement blocked = perform(workload, {50'000, 50'000}, "block", {.max_count = 100});
  EXPECT_EQ(blocked.remaining.count, 100U);
  EXPECT_EQ(blocked.rejected.count, 30U);
}

}  // namespace
}  // namespace weir::bench
