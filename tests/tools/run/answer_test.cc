#include "bench/harness/target.h"
#include "tests/tools/run/answering.h"

namespace weir::tool::run {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// weir takes 40 ns in one case and 10 ns in the other.
Times two_loads() {
  Times times;
  for (const auto& [name, own] :
       {std::pair("poll/reject/1p1c/8B/work:500/", 40), {"pair/reject/1t/8B/", 10}}) {
    for (const auto& [contender, time] : {std::pair("weir", own),
                                          {"weir-lanes", 15},
                                          {"ring", 30},
                                          {"ring-counter", 20},
                                          {"ring-bare", 5}}) {
      times[io::cat(name, contender)] = steady(time);
    }
  }
  return times;
}

TEST_F(Answering, ASentenceGivesTheRatioItsIntervalAndTheLosses) {
  EXPECT_THAT(answer(two_loads()),
              HasSubstr("weir::Queue ran at 1.00x the speed of the best peer that keeps one order "
                        "(95% interval 1.00 to 1.00), as a geometric mean over 2 cases: it was "
                        "faster in 1 and slower in 1, and at worst ran at 0.50x the speed of ring "
                        "(the consumer polls: 1 producer, 1 consumer, 500 ns of work)."));
  EXPECT_NEAR(*saved()["weir_summary"]["overall"]["ratio"].as_double(), 1, 1e-9);
  EXPECT_THAT(page(), HasSubstr("weir::Queue ran at 1× the speed"));
}

TEST_F(Answering, FeaturesCountOnlyWhereNothingElseRan) {
  Times times{{"features/take/queue/limit:64/weir", steady(10)},
              {"features/take/queue/limit:64/ring", steady(80)}};
  EXPECT_THAT(answer(times), HasSubstr("weir::Queue ran at 8.00x"));
  times.merge(two_loads());
  EXPECT_THAT(answer(times), HasSubstr("weir::Queue ran at 1.00x"));
  EXPECT_NEAR(*saved()["weir_summary"]["overall"]["ratio"].as_double(), 1, 1e-9);
}

TEST_F(Answering, LanesAreHeldToEveryPeerAndQueueToThoseInOneOrder) {
  EXPECT_THAT(answer({{"a/weir", steady(10)},
                      {"a/weir-lanes", steady(10)},
                      {"a/ring", steady(20)},
                      {"a/moodycamel", steady(5)}}),
              ContainsRegex("LaneQueue ran at 0.50x the speed of moodycamel.*weir::Queue ran at "
                            "2.00x the speed of ring"));
}

TEST_F(Answering, EachLoadGetsTheFastestQueueThatKeepsWhatIsNeeded) {
  EXPECT_THAT(answer(two_loads()),
              AllOf(HasSubstr("the consumer polls ring weir::LaneQueue ring "),
                    HasSubstr("flat out, one thread weir::Queue weir::Queue ring "),
                    Not(HasSubstr("tie")), Not(HasSubstr("p99"))));
  EXPECT_THAT(page(), ContainsRegex("polls +\\| ring +\\| weir::LaneQueue +\\| ring"));
  EXPECT_EQ(saved()["weir_summary"]["advice"].items().at(1)["one_order"]["contender"],
            "ring-counter");
}

TEST_F(Answering, AYardstickIsAPeerButIsNeverAdvisedAndAWrapperIsOwnedUpTo) {
  EXPECT_THAT(
      answer({{"a/weir", steady(40)}, {"a/ring", steady(20)}, {"a/spinlock-backoff", steady(10)}},
             contenders({{"weir_contender.ring.lacks", "truthful empty"}})),
      AllOf(HasSubstr("0.25x the speed of a spinlock"), HasSubstr(" a ring* ring* ring 0.25x"),
            HasSubstr("You must add the byte limit")));
}

TEST_F(Answering, ATieIsSaidAndNamesTheQueueWithMoreGuarantees) {
  const Fields fields = contenders({{"weir_contender.ring.lacks", "lock-freedom"}});
  for (const std::vector<double>& rival : {std::vector<double>{5, 5, 5, 5, 5, 11}, steady(9.7)}) {
    EXPECT_THAT(
        answer({{"novel/x/weir", steady(10)}, {"novel/x/ring", rival}, {"alone/x/weir", steady(1)}},
               fields),
        AllOf(HasSubstr("novel weir::Queue (tie) weir::Queue (tie)"), Not(HasSubstr("alone"))));
    EXPECT_EQ(
        saved()["weir_summary"]["advice"].items().at(0)["any_order"]["tied_with"].items().at(0),
        "ring");
  }
}

TEST_F(Answering, StatedNeedsLeaveOneChoice) {
  EXPECT_THAT(answer({{"custom/x/weir", steady(20)}, {"custom/x/ring", steady(10)}},
                     contenders({{"weir_custom", "--needs=one-order"}})),
              AllOf(HasSubstr("your case ring 0.50x"), Not(HasSubstr("any order"))));
}

TEST_F(Answering, ASubjectIsHeldToWeirButNotToItsOwnWrappers) {
  EXPECT_THAT(answer(two_loads(), contenders(), {"--subject", "ring"}),
              AllOf(HasSubstr("ring ran at 0.41x"), HasSubstr("0.33x the speed of weir::Queue ")));
  EXPECT_THAT(page(), AllOf(HasSubstr("ring ran at 0.41×"), HasSubstr("ring against the best")));
  EXPECT_THAT(page({.subject = "weir-lanes"}), HasSubstr("weir::LaneQueue ran at 1.33×"));
  EXPECT_THAT(page({.subject = "rign"}), HasSubstr("did you mean \"ring\""));
}

TEST_F(Answering, APushCostsItsThreadTheTimeOfAllThreadsTogether) {
  EXPECT_THAT(answer({{"enqueue/reject/1p/8B/weir", {5}},
                      {"enqueue/reject/2p/8B/weir", {20}},
                      {"refuse/reject/1p/8B/weir", {3}},
                      {"refuse/reject/2p/8B/weir", {2}},
                      {"enqueue/block/1p/8B/weir", {6}},
                      {"enqueue/grow/1p/8B/within-limits/weir", {7}},
                      {"enqueue/grow/1p/8B/weir", {8}}}),
              HasSubstr("reject 5.00 ns 40.0 ns 3.00 ns 4.00 ns block 6.00 ns waits waits grow "
                        "7.00 ns 8.00 ns"));
}

TEST_F(Answering, NoiseIsSaidBeforeAnyFigure) {
  const Fields noisy = contenders({{"weir_busy", "yes"},
                                   {"weir_others_cpu_share", "0.45"},
                                   {"weir_distance_changed", "yes"},
                                   {"weir_core_to_core_low_ns", "35"},
                                   {"weir_core_to_core_high_ns", "230"}});
  const auto warns_first = ContainsRegex("Other work took 45%.*from 35 to 230 ns.*Queue ran at");
  EXPECT_THAT(answer(two_loads(), noisy), AllOf(testing::StartsWith("Busy machine"), warns_first));
  EXPECT_THAT(page(), warns_first);
  EXPECT_THAT(answer(two_loads(), contenders({{"weir_busy", "no"}})), Not(HasSubstr("Busy")));
}

TEST_F(Answering, ABuildWithoutOptimisationIsSaid) {
  EXPECT_THAT(answer(two_loads(), contenders({{"weir_flags", ""}})), testing::StartsWith("Build"));
  EXPECT_THAT(
      answer(two_loads(), contenders({{"weir_flags", "-O2"},
                                      {"weir_contender.ring.lacks", "an optimised build"}})),
      testing::StartsWith("Build: ring was compiled without"));
}

TEST_F(Answering, AllRowsAreAFlagAway) {
  EXPECT_THAT(answer(two_loads(), contenders(), {"--all"}),
              AllOf(HasSubstr("p99.99 Max"), HasSubstr(" ring 30.0 ns 0.75x (0.75-0.75)")));
}

TEST_F(Answering, TargetsShowOnlyInTheirOwnSuite) {
  Fields fields =
      bench::to_context({{"our goal", {{"a/weir", "a/ring"}}, bench::Bound::kAtLeast, 1}});
  for (const std::string suite : {"quick", "targets"}) {
    fields["weir_suite"] = suite;
    const std::string text = answer({{"a/weir", {10}}, {"a/ring", {5}}}, fields);
    EXPECT_EQ(text.find("our goal") != std::string::npos, suite == "targets");
    EXPECT_EQ(page().find("our goal") != std::string::npos, suite == "targets");
  }
}

TEST_F(Answering, OnlyUndecidedCasesGetMoreRounds) {
  const std::string first = echo_run({{"a.1/weir", {10, 10, 10, 10, 10, 30}},
                                      {"a.1/ring", steady(20)},
                                      {"a.1/ring-bare", steady(1)},
                                      {"b/weir", steady(10)},
                                      {"b/ring", steady(20)}});
  const std::string later =
      echo_run({{"a.1/weir", std::vector(9, 10.0)}, {"a.1/ring", std::vector(9, 20.0)}},
               {{"weir_busy", "yes"}, {"weir_others_cpu_share", "0.5"}});
  const std::string program = folder.write_script(
      "bench", io::cat("case \"$*\" in *'--select=^((a[.]1)/(ring|weir))$ '*--rounds=9)\n", later,
                       ";; *)\n", first, ";; esac"));
  const test::Outcome outcome =
      test::run_command(run_command(), {"--program", program, "--out", folder.path("out")});
  EXPECT_THAT(outcome.out, HasSubstr("Busy machine")) << outcome;
  EXPECT_EQ(saved()["benchmarks"].items().size(), 5U * 6 + 2 * 9);
  EXPECT_EQ(saved()["weir_summary"]["cases"].items().at(0)["low"], 2);
}

// The hopeless peer was quick in both of its rounds, but so was the whole machine.
TEST_F(Answering, AfterScreeningOnlyThoseThatCanWinGoOnAndOnlyTheyAreRanked) {
  const std::string first = echo_run({{"a/weir", {10, 10}},
                                      {"a/ring", {20, 20}},
                                      {"a/ring-counter", {22, 22}},
                                      {"a/lock", {40, 40}}},
                                     contenders());
  const std::string later =
      echo_run({{"a/weir", std::vector(14, 10.0)}, {"a/ring", std::vector(14, 90.0)}});
  const std::string program = folder.write_script(
      "bench", io::cat("case \"$*\" in *'--select=^((a)/(ring|weir))$ '*--rounds=14)\n", later,
                       ";; *)\n", first, ";; esac"));
  const test::Outcome outcome =
      test::run_command(run_command(), {"--program", program, "--out", folder.path("out")});
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("rounds: 2 to 16"), HasSubstr("9.00x the speed of ring")))
      << outcome;
  EXPECT_EQ(saved()["benchmarks"].items().size(), 4U * 2 + 2 * 14);
}

}  // namespace
}  // namespace weir::tool::run
