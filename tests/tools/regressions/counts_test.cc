#include <gmock/gmock.h>

#include "tests/tools/regressions/samples.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/formats/counts/baseline.h"
#include "tools/weir/regress/verdicts/costs.h"

namespace weir::tool::counts {
namespace {

TEST(Counts, TwoPercentOrOneAllocationIsARegression) {
  const Costs base = parse_baseline(test::read_file(test::sample_path("counts-v1.json")), "v1")
                         ->at("GNU 12.2.0, x86_64");
  const auto exit_for = [&](const Costs& now) {
    return compare::exit_code({.rows = judge_costs(base, now, {})}, false);
  };
  EXPECT_EQ(exit_for({{"push", {101, 0}}, {"added", {5, 5}}}), cli::Exit::kOk);
  EXPECT_EQ(exit_for({{"push", {50, 0}}}), cli::Exit::kOk);
  EXPECT_EQ(exit_for({{"push", {102.25, 0}}}), cli::Exit::kRegression);
  EXPECT_EQ(exit_for({{"push", {100.25, 0.0001}}}), cli::Exit::kRegression);
  EXPECT_EQ(exit_for({{"other", {100.25, 0}}}), cli::Exit::kFailed);
}

TEST(Counts, RepeatExactlyUnderCallgrind) {
#ifdef WEIR_NO_VALGRIND
  GTEST_SKIP() << "valgrind cannot run this build";
#endif
  if (!io::find_program("valgrind")) GTEST_SKIP() << "valgrind is not installed";
  const test::Scratch scratch;
  const auto counts = [&](const char* flag) {
    return test::run_weir({"counts", test::program_path("weir-counts"), "b.json", flag,
                           "--threshold=0", "--no-step-summary"},
                          scratch.path());
  };
  ASSERT_EQ(counts("--update").exit_code, 0);
  Baseline baseline = parse_baseline(scratch.read("b.json"), "b.json").value();
  Costs& costs = baseline.begin()->second;
  EXPECT_EQ(costs.at("push_pop/reject").allocations, 0);
  EXPECT_GT(costs.at("full/grow").allocations, 0);
  EXPECT_GT(costs.at("shards/push_pop/total").instructions,
            costs.at("push_pop/reject").instructions);

  costs.at("pop/empty").instructions -= 1;
  scratch.write("b.json", write_baseline(baseline));
  const test::Outcome outcome = counts("--format=json");
  EXPECT_EQ(outcome.exit_code, 1);
  for (const auto& [name, cost] : costs) {
    EXPECT_EQ(test::verdict_in(outcome, name, "instructions"),
              name == "pop/empty" ? "regressed" : "unchanged");
  }
}

}  // namespace
}  // namespace weir::tool::counts
