#include "bench/harness/target.h"
#include "tests/tools/run/made_up.h"
#include "tools/weir/report/report.h"

namespace weir::tool::run {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::vector<double> steady(double time) { return std::vector(6, time); }

Fields contenders(Fields fields = {}) {
  for (const auto& [name, role, library, promises] :
       {std::tuple("weir", "weir", "weir", "one-order byte-limit"),
        {"weir-lanes", "weir", "weir-lanes", "byte-limit"},
        {"ring", "peer", "ring", "one-order byte-limit"},
        {"ring-counter", "peer", "ring", "one-order byte-limit"},
        {"ring-bare", "bare", "ring", "one-order"}}) {
    const std::string key = io::cat("weir_contender.", name);
    fields.insert(
        {{key + ".role", role}, {key + ".library", library}, {key + ".promises", promises}});
  }
  return fields;
}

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

class Answering : public MadeUpRun {
 protected:
  // What it prints, with each run of spaces and line ends as one space.
  std::string answer(const Times& times, const Fields& fields = contenders(),
                     std::vector<std::string> flags = {}) {
    const test::Outcome outcome = play(echo_run(times, fields), "out", std::move(flags));
    EXPECT_EQ(outcome.exit_code, 0) << outcome;
    std::string text;
    for (const char letter : outcome.out) {
      const bool blank = letter == ' ' || letter == '\n';
      if (!blank || !text.ends_with(' ')) text += blank ? ' ' : letter;
    }
    return text;
  }

  std::string page(const report::ReportOptions& options = {}) {
    const absl::Status drawn =
        report::write_report({folder.path("out/summary.json")}, folder.path("page.md"), options);
    return drawn.ok() ? folder.read("page.md") : std::string(drawn.message());
  }
};

TEST_F(Answering, OneSentenceGivesTheRatioItsIntervalAndTheLosses) {
  EXPECT_THAT(
      answer(two_loads()),
      HasSubstr("weir ran at 1.00x the speed of the best peer with the same limits (95% "
                "interval 1.00 to 1.00), as a geometric mean over 2 cases: it was faster "
                "in 1 and slower in 1, and at worst ran at 0.50x the speed of ring-counter"));
  EXPECT_NEAR(*saved()["weir_summary"]["overall"]["ratio"].as_double(), 1, 1e-9);
  EXPECT_THAT(page(), HasSubstr("weir ran at 1× the speed"));
}

TEST_F(Answering, EachLoadGetsTheFastestQueueThatKeepsWhatIsNeeded) {
  EXPECT_THAT(answer(two_loads()),
              AllOf(HasSubstr("the consumer polls ring-counter weir-lanes ring-bare 0.50x"),
                    HasSubstr("flat out, one thread weir weir ring-bare 2.00x"),
                    Not(HasSubstr("~")), Not(HasSubstr("p99"))));
  EXPECT_THAT(page(), ContainsRegex("polls +\\| ring-counter +\\| weir-lanes +\\| ring-bare"));
}

TEST_F(Answering, AnUnknownFamilyIsALoadOfItsOwnAndACloseChoiceIsMarked) {
  const std::string text = answer({{"novel/x/weir-lanes", {9, 9, 9, 9, 9, 11}},
                                   {"novel/x/ring", steady(10)},
                                   {"alone/x/weir", steady(1)}});
  EXPECT_THAT(text, AllOf(HasSubstr("novel ring weir-lanes ~"), Not(HasSubstr("alone"))));
}

TEST_F(Answering, StatedNeedsLeaveOneChoice) {
  EXPECT_THAT(answer({{"custom/x/weir", steady(20)}, {"custom/x/ring", steady(10)}},
                     contenders({{"weir_custom", "--needs=one-order"}})),
              AllOf(HasSubstr("your case ring 0.50x"), Not(HasSubstr("any order"))));
}

TEST_F(Answering, ASubjectIsHeldToWeirButNotToItsOwnWrappers) {
  EXPECT_THAT(answer(two_loads(), contenders(), {"--subject", "ring"}),
              AllOf(HasSubstr("ring ran at 0.41x"), HasSubstr("0.33x the speed of weir ")));
  EXPECT_THAT(page(), AllOf(HasSubstr("ring ran at 0.41×"), HasSubstr("ring against the best")));
  EXPECT_THAT(page({.subject = "weir-lanes"}), HasSubstr("weir-lanes ran at 1.33×"));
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
  const auto warns_first = ContainsRegex("Other work took 45%.*from 35 to 230 ns.*weir ran at");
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
      "bench", io::cat("case \"$*\" in *'--select=^(a[.]1/(weir|ring))$ '*--rounds=9)\n", later,
                       ";; *)\n", first, ";; esac"));
  const test::Outcome outcome =
      test::run_command(run_command(), {"--program", program, "--out", folder.path("out")});
  EXPECT_THAT(outcome.out, HasSubstr("Busy machine")) << outcome;
  EXPECT_EQ(saved()["benchmarks"].items().size(), 5U * 6 + 2 * 9);
  EXPECT_EQ(saved()["weir_summary"]["cases"].items().at(0)["low"], 2);
}

}  // namespace
}  // namespace weir::tool::run
