#include <algorithm>

#include "tests/tools/sweep/sweeping.h"

namespace weir::tool::sweep {
namespace {

using SweepAdvice = Sweeping;
using testing::HasSubstr;

// Exactly 100 messages fall due during the stall.
constexpr std::string_view kStalled =
    "--messages 500 --arrivals constant --drain-rate 2000 --load 0.5 --stall-at 100ms "
    "--stall-for 100ms --size 100B ";

Recommendation advice_for(const Result& result, std::string_view strategy) {
  const std::vector<Recommendation>& all = result.advice.at(0).strategies;
  const auto found = std::find_if(all.begin(), all.end(),
                                  [&](const auto& each) { return each.strategy == strategy; });
  return all.at(static_cast<std::size_t>(found - all.begin()));
}

TEST_F(SweepAdvice, FindsTheRoomThatAStallNeeds) {
  const Result result = simulated(io::cat(kStalled, "--max-count 10 --max-loss 0"));
  EXPECT_THAT(result.advice.at(0).meet_as_given, testing::ElementsAre("grow", "spill"));
  EXPECT_EQ(advice_for(result, "drop-oldest").code,
            "weir::Options options{.max_count = 100, .overflow = weir::Overflow::kDropOldest};");
  EXPECT_EQ(advice_for(result, "block").reason, "makes the producer wait");
  EXPECT_EQ(advice_for(result, "spill").disk_bytes, 90 * (100 + 40));
}

TEST_F(SweepAdvice, SearchesTheKindOfLimitThatWasGiven) {
  const Result result = simulated(io::cat(kStalled, "--max-bytes 1kB --max-loss 0"));
  EXPECT_EQ(advice_for(result, "reject").max_bytes, 10'000U);
  EXPECT_EQ(advice_for(result, "reject").max_count, std::nullopt);
}

TEST_F(SweepAdvice, TheLimitMeetsTheGoalAndOneLessDoesNot) {
  const std::string line =
      "--messages 3000 --load 0.9 --service exponential --strategy reject --samples 1 ";
  const Recommendation best = advice_for(simulated(line + "--max-loss 1%"), "reject");
  const std::uint64_t count = best.max_count.value_or(0);
  EXPECT_EQ(simulated(io::cat(line, "--max-count ", count)).runs.at(0).loss(), best.loss);
  EXPECT_LE(best.loss, 0.01);
  EXPECT_GT(simulated(io::cat(line, "--max-count ", count - 1)).runs.at(0).loss(), 0.01);
}

TEST_F(SweepAdvice, AProducerThatMayWaitNeedsHardlyAnyMemory) {
  const Result result =
      simulated(io::cat(kStalled, "--max-loss 0 --max-memory 15kB --may-wait yes"));
  EXPECT_EQ(result.advice.at(0).strategies.front().strategy, "block");
  EXPECT_GT(advice_for(result, "block").blocked_seconds, 0);
  EXPECT_THAT(advice_for(result, "reject").reason, HasSubstr("of memory"));
  EXPECT_THAT(advice_for(result, "grow").reason, HasSubstr("of memory"));
}

TEST_F(SweepAdvice, WithoutALossGoalItLosesAsLittleAsTheAgeAllows) {
  const Result result = simulated(io::cat(kStalled, "--max-age 20ms"));
  const Recommendation best = advice_for(result, "drop-oldest");
  ASSERT_TRUE(best.meets_goals);
  EXPECT_LE(best.age_p99, 0.02);
  EXPECT_GE(best.max_count, 20U);
}

TEST_F(SweepAdvice, SaysWhenTheLoadExceedsTheDrainRateForGood) {
  // The run is so short that the default limits lose nothing.
  const Result result = simulated("--messages 500 --load 2 --max-loss 1%");
  const Advice& advice = result.advice.at(0);
  EXPECT_EQ(result.runs.at(0).loss(), 0);
  EXPECT_TRUE(advice.overloaded);
  EXPECT_THAT(advice.summary, HasSubstr("exceeds the drain rate for good"));
  EXPECT_THAT(advice.summary, HasSubstr("No strategy can"));
  EXPECT_THAT(advice.meet_as_given, testing::IsEmpty());
  EXPECT_THAT(advice.strategies,
              testing::Each(testing::Field(&Recommendation::meets_goals, false)));
  EXPECT_TRUE(advice_for(simulated("--messages 500 --load 2 --max-loss 60% --samples 3"), "reject")
                  .meets_goals);
}

TEST_F(SweepAdvice, AHotPartitionOrARepeatedStallIsAnOverloadToo) {
  const std::string line = "--messages 500 --load 0.8 --max-loss 0 --samples 1 --strategy reject ";
  const auto overloaded = [&](const char* more) {
    return simulated(line + more).advice.at(0).overloaded;
  };
  EXPECT_FALSE(overloaded("--shards 2 --consumers 2 --keys 1"));
  EXPECT_TRUE(overloaded("--shards 2 --consumers 2 --keys 1 --assignment partitioned"));
  EXPECT_TRUE(overloaded("--stall-for 1ms --stall-every 2ms"));
}

}  // namespace
}  // namespace weir::tool::sweep
