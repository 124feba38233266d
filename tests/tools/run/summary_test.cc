#include <cmath>

#include "bench/harness/target.h"
#include "tests/tools/run/made_up.h"
#include "tools/weir/formats/results/ratio.h"
#include "tools/weir/report/report.h"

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

TEST(Ratio, AgreesWithTheTimesBesideIt) {
  // Each row's own median is 30, though the upper one took twice as long in most rounds.
  std::vector<results::Round> rounds{{20, 10}, {30, 15}, {25, 30}, {100, 40}, {90, 50}};
  EXPECT_EQ(results::ratio_of(rounds)->value, 2);
  for (; !rounds.empty(); rounds.pop_back()) {
    const results::Ratio ratio = results::ratio_of(rounds).value();
    EXPECT_NEAR(ratio.middle.ratio(), ratio.value, 1e-12) << rounds.size();
  }
}

TEST_F(Summarising, TheReportGivesTheRunsRatioFromEitherFile) {
  const io::Json only =
      summary("cases", {{"a/weir", {10, 15, 30, 40, 50}}, {"a/ring", {20, 30, 25, 100, 90}}}).at(0);
  EXPECT_EQ(only["ratio"], 2);
  for (const char* name : {"out/results.json", "out/summary.json"}) {
    ASSERT_TRUE(report::write_report({folder.path(name)}, folder.path("page.md")).ok());
    EXPECT_THAT(folder.read("page.md"),
                testing::HasSubstr("Queue was 2× as fast as ring, at 10 ns against 20 ns (a)"));
  }
}

TEST_F(Summarising, ComparingFoldersCountsEachRoundOnce) {
  summary("cases", {{"a/weir", {10, 11, 12}}});
  const auto table = [&](const char* name) {
    const std::string out = test::run_weir({"compare", folder.path(name), folder.path(name)}).out;
    return out.substr(out.find("a/weir"));
  };
  EXPECT_EQ(table("out"), table("out/results.json"));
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

TEST_F(Summarising, ATargetsBaselineMayBeAGroup) {
  Fields fields =
      bench::to_context({{"ordered", {{"a/weir", "a/@ordered"}}, bench::Bound::kAtLeast, 1}});
  fields["weir_contender.lock.groups"] = "@usual @ordered";
  fields["weir_contender.ring.groups"] = "@ordered-but-spinlock";
  const auto targets =
      summary("targets", {{"a/weir", {10}}, {"a/ring", {20}}, {"a/lock", {80}}}, fields);
  ASSERT_EQ(targets.size(), 1U);
  EXPECT_EQ(targets[0]["measured"], 8);
}

TEST_F(Summarising, EmulatedTimesAreRankedAgainstNothing) {
  const test::Outcome outcome = play(
      echo_run({{"a/weir", {10}}, {"a/ring", {40}}}, {{"weir_emulation", "aarch64 emulated"}}));
  EXPECT_THAT(outcome.out, testing::StartsWith("Emulated"));
  EXPECT_EQ(saved()["weir_summary"]["cases"], io::Json::array());
}

}  // namespace
}  // namespace weir::tool::run
