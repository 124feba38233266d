// What callgrind finds in an ordinary Google Benchmark program, subject.cc.
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/tools/regressions/samples.h"
#include "tools/weir/base/io/files.h"

namespace weir::test {
namespace {

class Profile : public testing::Test {
 protected:
  void SetUp() override {
#ifdef WEIR_NO_VALGRIND
    GTEST_SKIP() << "valgrind cannot run this build";
#endif
    if (!tool::io::find_program("valgrind")) GTEST_SKIP() << "valgrind is not installed";
    for (const char* name : {"cheap", "dear"}) {
      std::filesystem::copy_file(program_path("regressions-subject"), scratch.path(name));
    }
  }
  Outcome weir(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--format=json", "--no-step-summary"});
    return run_weir(arguments, scratch.path());
  }

  Scratch scratch;
};

TEST_F(Profile, TheGateNamesTheDearerFunctionOrElseLayout) {
  // The counter regresses, whatever the times are.
  const Outcome outcome =
      weir({"gate", "--base=cheap", "--candidate=dear", "--functions", "--max-pairs=12"});
  EXPECT_EQ(outcome.exit_code, 1) << outcome;
  const tool::io::Json document = outcome.json();
  ASSERT_EQ(document["diagnoses"].items().size(), 2U) << outcome;
  for (const tool::io::Json& diagnosis : document["diagnoses"].items()) {
    const auto functions = diagnosis["functions"].items();
    const std::string note(diagnosis["note"].as_string().value_or(""));
    if (diagnosis["name"].as_string() == "same_work/iterations:500") {
      EXPECT_TRUE(functions.empty());
      EXPECT_THAT(note, testing::HasSubstr("layout or memory"));
      continue;
    }
    ASSERT_EQ(functions.size(), 1U) << outcome;
    EXPECT_EQ(functions[0]["name"].as_string(), "count_to");
    EXPECT_NEAR(functions[0]["change"].as_double().value_or(0), 1, 0.1);
    EXPECT_EQ(note, "");
  }
}

TEST_F(Profile, CountsHoldEachBenchmarksLoopAgainstTheBaseline) {
  ASSERT_EQ(weir({"counts", "cheap", "b.json", "--update"}).exit_code, 0);
  const Outcome outcome = weir({"counts", "dear", "b.json"});
  EXPECT_EQ(outcome.exit_code, 1) << outcome;
  EXPECT_EQ(verdict_in(outcome, "more_work/iterations:500", "instructions"), "regressed");
  EXPECT_EQ(verdict_in(outcome, "same_work/iterations:500", "instructions"), "unchanged");
  EXPECT_EQ(row_in(outcome, "same_work/iterations:500", "allocations")["candidate"].as_double(), 1)
      << outcome;
}

TEST_F(Profile, BothWaysOfMarkingAPathCountItAlone) {
  const std::string program = program_path("regressions-marked-subject");
  const auto counts = [&](const char* flag, const char* way) {
    return run_weir({"counts", program, "b.json", flag, "--no-step-summary", "--", way},
                    scratch.path());
  };
  ASSERT_EQ(counts("--update", "marks").exit_code, 0);
  EXPECT_THAT(counts("--update", "odd").err, testing::HasSubstr("odd number"));
  const Outcome outcome = counts("--format=json", "within");
#ifdef __aarch64__
  EXPECT_THAT(outcome.err, testing::HasSubstr("call weir_count_mark"));
#else
  const auto count = [&](const char* name, const char* side) {
    return row_in(outcome, name, "instructions")[side].as_double().value();
  };
  EXPECT_GT(count("once", "base"), 20);
  EXPECT_NEAR(count("twice", "base"), 2 * count("once", "base"), 0.1);
  EXPECT_NEAR(count("twice", "candidate"), count("twice", "base"), 0.1);
#endif
}

TEST_F(Profile, CountsFollowARestartAndLeaveOutSetupAndWhatHasNoIterations) {
  scratch.write_script("awkward", "AWKWARD=1 RUN_AGAIN=1 exec ./cheap \"$@\"");
  const Outcome recorded = weir({"counts", "awkward", "b.json", "--update"});
  ASSERT_EQ(recorded.exit_code, 0) << recorded;
  EXPECT_THAT(recorded.err, testing::HasSubstr("summed_up/repeats:2 is left out"));
  scratch.write_script("awkward", "AWKWARD=1 exec ./dear \"$@\"");
  const Outcome outcome = weir({"counts", "awkward", "b.json"});
  EXPECT_NEAR(row_in(outcome, "lazy", "instructions")["change"].as_double().value_or(0), 1, 0.1)
      << outcome;
}

}  // namespace
}  // namespace weir::test
