#include "bench/workload/distributions.h"
#include "tests/tools/sweep/sweeping.h"

namespace weir::tool::sweep {
namespace {

class TraceAdvice : public Sweeping {
 protected:
  void add_rows(double time, std::uint64_t rows) {
    for (; rows > 0; --rows) text_ += io::cat(time, ',', 100 + sizes_.below(20), '\n');
  }

  void add_row(std::uint64_t bytes) { text_ += io::cat(now_, ',', bytes, '\n'); }

  // Of 5 to 15 rows each, about three seconds apart.
  void add_batches(std::uint64_t count, std::uint64_t scale = 1) {
    for (; count > 0; --count) {
      add_rows(now_, scale * (5 + random_.below(11)));
      now_ += 3 * static_cast<double>(scale) + static_cast<double>(random_.below(64)) / 1024;
    }
  }

  std::string trace() const { return scratch_.write("t.csv", text_); }
  Result swept(std::string_view flags, std::string_view limit = "--max-count 10") const {
    return simulated(io::cat("--strategy reject ", limit, ' ', flags), {"--trace", trace()});
  }

  Advice advice_at(double drain_rate, int samples = 2) const {
    return swept(io::cat("--max-loss 0.1% --samples ", samples, " --drain-rate ", drain_rate))
        .advice.at(0);
  }

  std::vector<std::string> doubts_at(double drain_rate) const {
    const Advice advice = advice_at(drain_rate);
    std::vector<std::string> codes;
    codes.reserve(advice.doubts.size());
    for (const Warning& doubt : advice.doubts) codes.push_back(doubt.code);
    EXPECT_EQ(advice.summary.find("unsure") != std::string::npos, !codes.empty());
    return codes;
  }

  [[nodiscard]] double now() const { return now_; }
  void wait(double seconds) { now_ += seconds; }

 private:
  bench::Random random_{1, 0};
  bench::Random sizes_{1, 1};
  std::string text_ = "time,bytes\n";
  double now_ = 0;
};

TEST_F(TraceAdvice, RowsThatShareATickAreSpreadOverIt) {
  for (int second = 0; second < 10; ++second) add_rows(second, 50);
  const Result spread = swept("--drain-rate 100");
  EXPECT_EQ(spread.runs.at(0).loss(), 0);
  EXPECT_EQ(spread.runs.at(0).load, 0.5);
  EXPECT_THAT(spread.workload.trace_readings.at(0), testing::HasSubstr("spread over"));
  EXPECT_EQ(spread.warnings.at(0).code, "coarse-clock");
  EXPECT_THAT(doubts_at(100), testing::Contains("coarse-clock"));
  EXPECT_EQ(swept("--drain-rate 100 --time-tick 0").runs.at(0).loss(), 0.78);
  EXPECT_THAT(swept("--drain-rate 0.1").warnings, testing::IsEmpty());
}

TEST_F(TraceAdvice, AFinerTimeAmongWholeSecondsMakesNoBursts) {
  for (int second = 0; second < 10; ++second) add_rows(second, 50);
  add_rows(4.123, 1);
  EXPECT_EQ(swept("--drain-rate 100").runs.at(0).loss(), 0);
}

TEST_F(TraceAdvice, AStrategyThatOnlyLacksRoomIsNotRuledOut) {
  const Advice advice = simulated("--strategy reject --max-loss 0.1% --drain-rate 2.4",
                                  {"--trace", WEIR_SOURCE_DIR "/docs/examples/access.log"})
                            .advice.at(0);
  EXPECT_EQ(advice.strategies.at(0).choices.size(), 3U);
  EXPECT_THAT(advice.doubts, testing::Contains(testing::Field(&Warning::code, "samples-miss")));
}

TEST_F(TraceAdvice, GivesThreeLimitsWithTheirMemoryAndHowOftenTheyHeld) {
  add_batches(60);
  const Advice advice = advice_at(12, 20);
  const std::vector<LimitChoice>& choices = advice.strategies.at(0).choices;
  ASSERT_EQ(choices.size(), 3U);
  EXPECT_THAT(advice.doubts, testing::IsEmpty());
  EXPECT_EQ(choices[0].max_count, 14U);  // The consumer takes one of the 15 at once.
  EXPECT_EQ(choices[1].max_count, advice.strategies.at(0).max_count);
  EXPECT_LE(choices[1].max_count, 18U);
  EXPECT_GE(choices[1].met, 19U);
  for (std::size_t larger = 1; larger < 3; ++larger) {
    EXPECT_GT(choices[larger].max_count, choices[larger - 1].max_count);
    EXPECT_GT(choices[larger].memory_bytes, choices[larger - 1].memory_bytes);
    EXPECT_GE(choices[larger].met, choices[larger - 1].met);
  }
}

TEST_F(TraceAdvice, AFasterConsumerIsNeverAdvisedMoreRoom) {
  add_batches(20);
  bench::Random random(2, 0);
  for (int row = 0; row < 100; ++row) {
    add_rows(now(), 1 + random.below(2));
    wait(bench::draw_exponential(random) / 3);
  }
  Recommendation slower{.max_count = UINT64_MAX, .max_bytes = UINT64_MAX};
  for (const double drain_rate : {4.0, 4.2, 5.0, 6.0, 12.0, 1000.0}) {
    const Recommendation faster =
        swept(io::cat("--max-bytes 1MB --max-loss 0.1% --samples 2 --drain-rate ", drain_rate))
            .advice.at(0)
            .strategies.at(0);
    ASSERT_TRUE(faster.max_count && faster.max_bytes);
    EXPECT_LE(faster.max_count, slower.max_count) << drain_rate;
    EXPECT_LE(faster.max_bytes, slower.max_bytes) << drain_rate;
    slower = faster;
  }
}

TEST_F(TraceAdvice, NorIsOneThatSendsBatches) {
  bench::Random random(3, 0);
  for (int row = 0; row < 300; ++row) {
    add_rows(now(), 1 + random.below(3));
    wait(bench::draw_exponential(random) / 50);
  }
  std::vector<LimitChoice> slower(3, {.max_count = UINT64_MAX});
  for (const int drain_rate : {335, 350}) {  // Found at each rate alone, it would rise.
    const std::vector<LimitChoice> faster =
        swept(io::cat("--batch 20 --send-time 50ms --max-loss 2% --samples 2 --drain-rate ",
                      drain_rate))
            .advice.at(0)
            .strategies.at(0)
            .choices;
    SCOPED_TRACE(drain_rate);
    EXPECT_GT(faster.at(1).max_count, faster.at(0).max_count);
    EXPECT_LE(faster.at(1).max_count, slower[1].max_count);
    EXPECT_LE(faster.at(2).max_count, slower[2].max_count);
    slower = faster;
  }
}

TEST_F(TraceAdvice, NorIsOneWithALimitInBytes) {
  bench::Random random(4, 0);
  for (int burst = 0; burst < 30; ++burst) {
    for (std::uint64_t rows = 1 + random.below(30); rows > 0; --rows)
      add_row(1 + random.below(2000));
    wait(bench::draw_exponential(random) / 5);
  }
  std::optional<std::uint64_t> slower = UINT64_MAX;
  for (const int drain_rate : {232, 236}) {  // Found at each rate alone, it would rise.
    const auto faster =
        swept(io::cat("--max-loss 20% --samples 2 --drain-rate ", drain_rate), "--max-bytes 1MB")
            .advice.at(0)
            .strategies.at(0)
            .max_bytes;
    ASSERT_TRUE(faster);
    EXPECT_LE(faster, slower) << drain_rate;
    slower = faster;
  }
}

TEST_F(TraceAdvice, SpillIsGivenNoDiskWhereMemoryMeetsTheGoal) {
  add_batches(10);
  const Result result =
      simulated("--strategy spill --max-count 8 --max-loss 50% --samples 2 --drain-rate 20",
                {"--trace", trace()});
  EXPECT_GT(result.runs.at(0).peak_disk_bytes, 0U);
  EXPECT_EQ(result.advice.at(0).strategies.at(0).disk_bytes, 0U);
}

TEST_F(TraceAdvice, IsUnsureOfOneLargeBurstAndOfOneThatIsCutOff) {
  add_batches(30);
  add_rows(now(), 100);
  EXPECT_THAT(doubts_at(20), testing::IsSupersetOf({"one-burst", "burst-cut-off"}));
  wait(30);
  add_batches(30);
  EXPECT_THAT(doubts_at(20), testing::AllOf(testing::Contains("one-burst"),
                                            testing::Not(testing::Contains("burst-cut-off"))));
}

TEST_F(TraceAdvice, IsUnsureWhenOneHalfIsUnlikeTheOther) {
  add_batches(50);
  add_batches(15, 3);
  add_rows(now(), 1);
  EXPECT_THAT(doubts_at(20), testing::ElementsAre("halves-differ"));
}

}  // namespace
}  // namespace weir::tool::sweep
