#include <cmath>

#include "bench/harness/target.h"
#include "tests/tools/run/made_up.h"

namespace weir::tool::run {
namespace {

class Summarising : public MadeUpRun {
 protected:
  io::Json::Array summary(const char* section, const Times& times, const Fields& fields = {}) {
    const test::Outcome outcome = play(echo_run(times, fields));
    EXPECT_EQ(outcome.exit_code, 0) << outcome;
    return saved()["weir_summary"][section].items();
  }
};

TEST_F(Summarising, TheBestPeerMayBeAMutexButNeverABareQueue) {
  const auto cases =
      summary("cases", {{"a/weir", {10}}, {"a/ring", {40}}, {"a/lock", {5}}, {"a/ring-bare", {1}}});
  EXPECT_THAT(cases, testing::ElementsAre(io::Json::object({{"case", "a"},
                                                            {"best_peer", "lock"},
                                                            {"ratio", 0.5},
                                                            {"low", nullptr},
                                                            {"high", nullptr}})));
}

TEST_F(Summarising, RatiosAreTakenWithinARound) {
  // The rounds' ratios are 2, 2, 2, 2, 8 and 1; the medians' ratio would be 60 / 35.
  const io::Json only = summary("cases", {{"a/weir", {10, 20, 40, 80, 30, 40}},
                                          {"a/ring", {20, 40, 80, 160, 240, 40}}})
                            .at(0);
  EXPECT_EQ(only["ratio"], 2);
  EXPECT_EQ(only["low"], 1);
  EXPECT_EQ(only["high"], 8);
}

TEST_F(Summarising, TargetsAreJudgedOnlyWhenAllTheirRowsRan) {
  using bench::Bound;
  const std::vector<bench::Comparison> both{{"a/weir", "a/@peer"}, {"b/weir", "b/@mutex"}};
  const Fields targets = bench::to_context({
      {"mean", both, Bound::kAtLeast, 3, 5, bench::Combine::kGeometricMean},
      {"worst", both, Bound::kAtLeast, 3},
      {"cost", both, Bound::kAtMost, 1, 0.5},
      {"aim", both, Bound::kAtLeast, {}, 3},
      {"half ran", {both[0], {"c/weir", "c/ring"}}, Bound::kAtLeast, 1},
  });
  const Times times{
      {"a/weir", {10}}, {"a/ring", {20}}, {"b/weir", {10}}, {"b/ring", {1}}, {"b/lock", {80}}};
  std::vector<std::string> verdicts;
  for (const io::Json& each : summary("targets", times, targets)) {
    verdicts.push_back(io::cat(*each["title"].as_string(), " ",
                               std::lround(*each["measured"].as_double() * 100), "% ",
                               *each["verdict"].as_string()));
  }
  EXPECT_THAT(verdicts, testing::ElementsAre("mean 400% met", "worst 200% missed",
                                             "cost 50% aim met", "aim 200% aim missed"));
}

TEST_F(Summarising, EmulatedTimesAreRankedAgainstNothing) {
  const test::Outcome outcome = play(
      echo_run({{"a/weir", {10}}, {"a/ring", {40}}}, {{"weir_emulation", "aarch64 emulated"}}));
  EXPECT_THAT(outcome.out, testing::HasSubstr("EMULATED"));
  EXPECT_EQ(saved()["weir_summary"]["cases"], io::Json::array());
}

}  // namespace
}  // namespace weir::tool::run
