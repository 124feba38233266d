#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>

#include "tests/bench/workload/runs.h"

namespace weir::bench {
namespace {

using namespace std::chrono_literals;

// With kHalfLoad, a message of 100 bytes is due at every whole millisecond.
constexpr Rates kHalfLoad{1000, 2000};
Workload steady(std::uint64_t messages) {
  return {.messages = messages, .arrivals = Arrivals::kConstant, .size = 100};
}

Workload steady_with_stall() {
  Workload workload = steady(1000);
  workload.stall = Outage{.at = 100ms, .length = 100ms};
  return workload;
}

TEST(VirtualClock, AnAbsentConsumerLeavesWhatEachStrategyKeeps) {
  Workload workload = steady(130);
  workload.offline = Outage{};
  const auto run = [&](const char* strategy) {
    return simulate(workload, kHalfLoad, strategy, {.max_count = 100});
  };
  EXPECT_EQ(run("reject").rejected, (Tally{30, 3000}));
  EXPECT_EQ(run("drop-incoming").rejected, (Tally{30, 3000}));
  EXPECT_EQ(run("drop-oldest").evicted, (Tally{30, 3000}));
  EXPECT_EQ(run("grow").remaining, (Tally{130, 13'000}));
  EXPECT_EQ(run("spill").remaining, (Tally{130, 13'000}));
  EXPECT_GE(run("spill").peak_disk_bytes, 3000U);
  EXPECT_EQ(run("block").losses.at(0).reason, "blocked_forever");
  EXPECT_FALSE(run("reject").recovery_seconds);
}

TEST(VirtualClock, AStallUnderBlockShowsInTheTail) {
  const Measurement run = simulate(steady_with_stall(), kHalfLoad, "block", {.max_count = 10});
  EXPECT_EQ(run.delivered.count, 1000U);
  EXPECT_DOUBLE_EQ(run.age.max, 0.1);
  EXPECT_DOUBLE_EQ(run.push_latency.max, 0.09);
  // One push waited for long, but every message that fell due meanwhile was late.
  EXPECT_GT(run.push_latency.p99(), 0.08);
  EXPECT_EQ(run.peak_count, 10U);
}

TEST(VirtualClock, RecoveryIsTheTimeToServeTheBacklog) {
  const auto recovery = [](const char* strategy) {
    return simulate(steady_with_stall(), kHalfLoad, strategy, {.max_count = 10})
        .recovery_seconds.value_or(-1);
  };
  EXPECT_NEAR(recovery("grow"), 0.1, 0.002);
  EXPECT_NEAR(recovery("drop-oldest"), 0.01, 0.002);
}

TEST(VirtualClock, EachLossHasItsReason) {
  const auto reason = [](const char* strategy, const EngineSetup& setup) {
    const Measurement run = simulate(steady_with_stall(), kHalfLoad, strategy, setup);
    return run.losses.size() == 1 ? run.losses.front().reason : "not one";
  };
  EXPECT_EQ(reason("reject", {.max_count = 10}), "count_limit");
  EXPECT_EQ(reason("reject", {.max_bytes = 1000}), "byte_limit");
  EXPECT_EQ(reason("block", {.max_bytes = 99}), "too_large");
  EXPECT_EQ(reason("grow", {.ttl = 20ms}), "expired");
  EXPECT_EQ(reason("grow", {.pool_bytes = 4000}), "back_pressure");
  EXPECT_EQ(reason("spill", {.max_count = 10, .disk_bytes = 2000}), "disk_limit");
}

TEST(VirtualClock, BlockWaitsForAPoolAndDropOldestEvictsForIt) {
  const auto run = [](const char* strategy, std::uint64_t pool) {
    return simulate(steady_with_stall(), kHalfLoad, strategy, {.pool_bytes = pool});
  };
  const Measurement blocked = run("block", 4000);
  EXPECT_EQ(blocked.delivered.count, 1000U);
  EXPECT_GT(blocked.blocked_seconds, 0.06);
  const Measurement evicting = run("drop-oldest", 4000);
  EXPECT_EQ(evicting.evicted.count, 70U);
  EXPECT_EQ(evicting.rejected.count, 0U);
  EXPECT_EQ(run("block", 100).losses.at(0).reason, "too_large");
}

// The first send holds one message and outlasts the traffic, so only nine more have room.
TEST(VirtualClock, ABatchInFlightCountsTowardTheLimits) {
  Workload workload = steady(100);
  workload.sending = {.batch = 4, .overhead = 1s};
  for (const char* strategy : {"reject", "drop-oldest", "shed", "lanes", "records", "totals"}) {
    const Measurement run = simulate(workload, kHalfLoad, strategy, {.max_count = 10});
    EXPECT_EQ(run.delivered.count, 10U) << strategy;
    EXPECT_EQ(run.peak_count, 10U) << strategy;
  }
  EXPECT_EQ(simulate(workload, kHalfLoad, "block", {.max_count = 10}).delivered.count, 100U);
}

// A run fails unless its books balance. Some of these messages are shorter than a ticket.
TEST(VirtualClock, EveryQueueKeepsItsLimitsAndAccountsForEachByte) {
  Workload workload{.producers = 3, .consumers = 2, .messages = 400, .sizes = Sizes::kLogNormal};
  workload.size = 40;
  workload.offline = Outage{.at = 150ms};
  const EngineSetup setup{.shards = 3, .max_count = 8, .ttl = 20ms, .pool_bytes = 1600};
  for (const Strategy strategy : all_strategies()) {
    for (const unsigned batch : {1U, 3U}) {
      SCOPED_TRACE(strategy.name() + " in batches of " + std::to_string(batch));
      workload.sending.batch = batch;
      EXPECT_EQ(parse_strategy(strategy.name()), strategy);
      Measurement run;
      EXPECT_NO_THROW(run = simulate(workload, {2000, 1000}, strategy.name(), setup));
      EXPECT_GT(run.delivered.count, 100U);
      if (strategy.spills() || strategy.overflow == Overflow::kGrow) continue;
      EXPECT_LE(run.peak_count, 24U);
    }
  }
}

TEST(VirtualClock, TotalsLetAHotShardUseTheOthersRoom) {
  const Workload workload{.messages = 100, .keys = 1, .offline = Outage{}};
  const EngineSetup setup{.shards = 4, .max_count = 10};
  EXPECT_EQ(simulate(workload, kHalfLoad, "reject", setup).remaining.count, 10U);
  EXPECT_EQ(simulate(workload, kHalfLoad, "totals:reject", setup).remaining.count, 40U);
}

TEST(VirtualClock, MemoryIncludesOverheadAndDoesNotFollowTheRunsLength) {
  // Even the brief one is long enough for the queue's blocks to reach their full size.
  const Measurement brief = simulate(steady(20'000), {2000, 1000}, "reject", {.max_count = 100});
  const Measurement longer = simulate(steady(200'000), {2000, 1000}, "reject", {.max_count = 100});
  EXPECT_EQ(brief.peak_bytes, 10'000U);
  EXPECT_GT(brief.peak_memory_bytes, 10'000 + 100 * kBodyOverheadBytes);
  EXPECT_EQ(longer.peak_memory_bytes, brief.peak_memory_bytes);
  EXPECT_LE(longer.backlog.count.size(), 256U);
  EXPECT_FALSE(longer.cost);
}

// With nothing read back, spill holds one write buffer of 256 KiB.
TEST(VirtualClock, SpillsBufferCountsOnce) {
  Workload workload = steady(10'000);
  workload.offline = Outage{};
  const Measurement run = simulate(workload, kHalfLoad, "spill", {.max_count = 1});
  EXPECT_GE(run.peak_memory_bytes, 256U << 10);
  EXPECT_LT(run.peak_memory_bytes, 512U << 10);
}

TEST(VirtualClock, AHotPartitionOverflowsThoughCapacityIsSpare) {
  const Workload workload{.consumers = 4, .messages = 4000, .keys = 1};
  EngineSetup setup{.shards = 4, .max_count = 50};
  const Measurement shared = simulate(workload, {500, 1000}, "reject", setup);
  EXPECT_EQ(shared.shard_imbalance, 4);
  EXPECT_EQ(shared.loss(), 0);
  setup.partitioned = true;
  EXPECT_NEAR(simulate(workload, {500, 1000}, "reject", setup).loss(), 0.5, 0.03);
}

class LeakyQueue final : public EmptyQueue {
 public:
  PushStatus offer(std::size_t /*producer*/, const Ticket& /*ticket*/,
                   std::string_view /*key*/) override {
    return PushStatus::kAccepted;
  }
};

TEST(BothClocks, ARunFailsIfTheCountsDoNotAddUp) {
  const Workload workload = steady(5);
  const MessageStream traffic = checked(MessageStream::create(workload, kHalfLoad));
  const QueueModel leaky{.make = [](const RunContext&) { return std::make_unique<LeakyQueue>(); }};
  for (const auto run : {run_virtual, run_real}) {
    const absl::Status status = run(traffic, leaky, {}).status();
    EXPECT_TRUE(absl::IsInternal(status));
    EXPECT_THAT(status.ToString(), testing::HasSubstr("do not add up"));
  }
}

TEST(BothClocks, ARunStopsWhenToldTo) {
  const Workload workload = steady(100'000);
  const MessageStream traffic = checked(MessageStream::create(workload, {2000, 1000}));
  for (const auto run : {run_virtual, run_real}) {
    const auto result =
        run(traffic, model_of("block", {.max_count = 1}), {.keep_going = [] { return false; }});
    EXPECT_TRUE(absl::IsCancelled(result.status()));
  }
}

}  // namespace
}  // namespace weir::bench
