#include <set>

#include "tests/tools/run/made_up.h"
#include "tools/weir/formats/results/results.h"

namespace weir::tool::run {
namespace {

using testing::HasSubstr;
using Running = MadeUpRun;

std::string first_of_two_rows() { return echo_context(2, 1) + echo(row_line("a/weir", 10)); }

TEST_F(Running, AFailedBenchmarkIsNamedAndTheOthersAreKept) {
  io::Json failed = row_line("b/weir", 0);
  failed.set("error_occurred", true).set("error_message", "lost 1 of 9 accepted messages");
  const test::Outcome outcome = play(first_of_two_rows() + echo(failed) + "exit 3");
  EXPECT_EQ(outcome.exit_code, 3) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("b/weir failed: lost 1 of 9"));
  EXPECT_EQ(saved()["benchmarks"].items().size(), 2U);
}

TEST_F(Running, ACrashInTheMiddleOfALineKeepsWhatFinished) {
  const test::Outcome outcome =
      play(first_of_two_rows() + "printf '{\"name\": \"b'; kill -KILL $$");
  EXPECT_EQ(outcome.exit_code, 3) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("signal 9"));
  EXPECT_EQ(saved()["benchmarks"].items().size(), 1U);
  EXPECT_THAT(io::write_json(saved()["context"]["weir_incomplete"]), HasSubstr("after a/weir"));
}

TEST_F(Running, AnExitInTheMiddleOfALineKeepsWhatFinished) {
  const test::Outcome outcome =
      play(first_of_two_rows() + "printf '{\"name\": \"b'; echo out of memory >&2; exit 1");
  EXPECT_EQ(outcome.exit_code, 3) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("out of memory"));
  EXPECT_EQ(saved()["benchmarks"].items().size(), 1U);
}

TEST_F(Running, AFailureAfterTheLastRowIsStillAFailure) {
  for (const char* ending : {"kill -KILL $$", "echo a leak >&2; exit 1", "exit 3"}) {
    EXPECT_EQ(play(echo_run({{"a/weir", {10}}}) + ending).exit_code, 3) << ending;
    EXPECT_EQ(saved()["benchmarks"].items().size(), 1U);
  }
}

TEST_F(Running, MissingRowsAreAFailureEvenIfTheProgramIsContent) {
  EXPECT_EQ(play(first_of_two_rows()).exit_code, 3);
  const test::Outcome silent = play("true");
  EXPECT_EQ(silent.exit_code, 3);
  EXPECT_THAT(silent.err, HasSubstr("before it had reported every benchmark"));
}

TEST_F(Running, ARunThatMeasuresNothingLeavesEarlierResultsAlone) {
  ASSERT_EQ(play("echo noise\n" + echo_run({{"a/weir", {10}}})).exit_code, 0);
  const io::Json earlier = saved();
  EXPECT_EQ(play(echo_context(1, 1) + "exit 1").exit_code, 3);
  EXPECT_EQ(saved(), earlier);
}

TEST_F(Running, AnIncompleteRunIsSetBesideACompleteOne) {
  ASSERT_EQ(play(echo_run({{"c/weir", {10}}})).exit_code, 0);
  const io::Json earlier = saved();
  const std::string page = folder.read("out/report.html");
  EXPECT_THAT(play(first_of_two_rows() + "exit 1").err, HasSubstr("out/incomplete/results.json"));
  EXPECT_EQ(saved(), earlier);
  EXPECT_EQ(folder.read("out/report.html"), page);
  EXPECT_EQ(saved("out/incomplete")["benchmarks"].items().size(), 1U);
}

TEST_F(Running, APageNeverReplacesSavedResults) {
  folder.write("out/report.html", "{}");
  EXPECT_EQ(play(echo_run({{"a/weir", {10}}})).exit_code, 2);
  EXPECT_EQ(folder.read("out/report.html"), "{}");
}

TEST_F(Running, ACaseOfOnesOwnIsMeasuredAlone) {
  const test::Outcome outcome = test::run_weir({"run",
                                                "--producers",
                                                "2",
                                                "--work",
                                                "1.5us",
                                                "--max-bytes",
                                                "64KiB",
                                                "--payload-bytes",
                                                "100",
                                                "--overflow",
                                                "drop-oldest",
                                                "--needs",
                                                "one-order",
                                                "--subject",
                                                "std-mutex",
                                                "--filter",
                                                "/(weir|std-mutex)$",
                                                "--rounds",
                                                "1",
                                                "--time",
                                                "1ms",
                                                "--out",
                                                "out"},
                                               folder.path());
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("std-mutex ran at"), HasSubstr("your case"),
                                          HasSubstr("custom/drop-oldest/2p1c/heap/work:1500")));
  EXPECT_THAT(io::write_json(saved()["context"]["weir_custom"]), HasSubstr("--max-bytes=65536"));
}

TEST_F(Running, ABadCaseOrSubjectIsBadUsage) {
  for (const auto& [flags, cause] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"run", "--producers", "0"}, "1 to 512"},
           {{"run", "--work", "soon"}, "--work"},
           {{"run", "--producers", "1,many"}, "\"many\" is not a count"},
           {{"run", "--rate", "1/min"}, "100 to 1000000000"},
           {{"run", "--rate", "1M/s", "--work", "1us"}, "not both"},
           {{"run", "--needs", "speed"}, "one-order"},
           {{"run", "--suite", "full", "--producers", "2"}, "leave out --suite"},
           {{"run", "--subject", "unicorn"}, "no contender \"unicorn\""}}) {
    const test::Outcome outcome = test::run_weir(flags, folder.path());
    EXPECT_EQ(outcome.exit_code, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(Running, CtrlCKeepsWhatFinished) {
  const std::string program =
      folder.write_script("bench", first_of_two_rows() + "kill -INT $PPID; exec sleep 600");
  const test::Outcome outcome =
      test::run_weir({"run", "--program", program, "--out", "out"}, folder.path());
  EXPECT_EQ(outcome.exit_code, 130) << outcome;
  EXPECT_EQ(saved()["benchmarks"].items().size(), 1U);
  EXPECT_EQ(saved()["context"]["weir_incomplete"], "interrupted, after a/weir");
  EXPECT_TRUE(folder.has("out/report.html"));
}

TEST_F(Running, WhereTheSubjectTakesNoPartAnotherOfWeirsQueuesLeads) {
  const test::Outcome outcome = test::run_weir(
      {"run", "--suite=targets", "--filter=^flows/overload/1p1c", "--rounds=1", "--time=1ms"},
      folder.path());
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("weir-flows over it"),
                                          testing::Not(HasSubstr("was not measured"))));
}

TEST_F(Running, AFilterThatMatchesNothingIsBadUsage) {
  const test::Outcome outcome = test::run_weir({"run", "--filter", "unicorn"}, folder.path());
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.err, HasSubstr("\"unicorn\" matches no benchmark"));
  EXPECT_FALSE(folder.has("weir-results/results.json"));
}

TEST_F(Running, TheSmokeSuiteInTwoPartsMeasuresEveryListedRowOnce) {
  const auto weir = [this](const std::vector<std::string>& arguments) {
    test::Outcome outcome = test::run_weir(arguments, folder.path());
    EXPECT_EQ(outcome.exit_code, 0) << outcome;
    return outcome;
  };
  weir({"run", "--suite", "smoke", "--time", "2ms", "--part", "1/2", "--out", "one"});
  weir({"run", "--suite", "smoke", "--time", "2ms", "--part", "2/2", "--out", "two"});
  const io::Json merged =
      weir({"merge", "one/results.json", "two/results.json", "--format", "json"}).json();
  const io::Json listed = weir({"run", "--suite", "smoke", "--list", "--format", "json"}).json();

  std::multiset<std::string_view> expected;
  std::multiset<std::string_view> measured;
  for (const io::Json& name : listed["benchmarks"].items()) expected.insert(*name.as_string());
  for (const io::Json& row : merged["benchmarks"].items()) {
    measured.insert(results::row_name(*row["name"].as_string()));
    EXPECT_GT(row["real_time"].as_double(), 0.0);
  }
  EXPECT_EQ(measured, expected);
  EXPECT_TRUE(measured.contains("pair/reject/1t/8B/weir"));
  EXPECT_FALSE(merged["weir_summary"]["cases"].items().empty());
  for (const char* key :
       {"weir_cpu", "weir_topology", "weir_compiler", "weir_flags", "weir_commit"}) {
    EXPECT_TRUE(merged["context"][key].is_string()) << key;
  }
}

}  // namespace
}  // namespace weir::tool::run
