#include <gmock/gmock.h>

#include "tests/tools/regressions/samples.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/process.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/commands/compare/command.h"
#include "tools/weir/regress/publishing/render.h"

namespace weir::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Compare : public testing::Test {
 protected:
  Outcome files(const std::string& base, const std::string& candidate,
                std::vector<std::string> more = {"--format", "json"}) {
    more.insert(more.end(), {"--no-step-summary", scratch.write("base.json", base),
                             scratch.write("new.json", candidate)});
    return run_command(tool::compare::compare_command(), more);
  }
  Outcome rows(const std::string& base, const std::string& candidate,
               std::vector<std::string> more = {}) {
    more.insert(more.end(), {"--format", "json"});
    return files(results_of(base), results_of(candidate), more);
  }

  Scratch scratch;
};

TEST_F(Compare, ConvertsUnitsKeepsFractionsAndGivesNoVerdictOnOneSample) {
  const std::string base = row_of("a", 990) + row_of("b", 1.8);
  const std::string candidate = row_of("a", 1.1, R"(, "time_unit": "us")") + row_of("b", 2.2);
  const Outcome outcome = rows(base, candidate);
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_NEAR(row_in(outcome, "a")["change"].as_double().value(), 0.1111, 1e-4);
  EXPECT_NEAR(row_in(outcome, "b")["change"].as_double().value(), 0.2222, 1e-4);
  EXPECT_EQ(verdict_in(outcome, "b"), "inconclusive");
  EXPECT_THAT(outcome.out, HasSubstr("no repetitions"));
  EXPECT_EQ(rows(base, candidate, {"--strict"}).exit_code, 4);
}

TEST_F(Compare, AFilterChoosesByEitherNameAndMustMatchSomething) {
  const std::string base = repeated("parse/a", 100) + repeated("render", 100) + repeated("gone", 1);
  const std::string candidate = repeated("parse/a", 100) + repeated("draw", 200);
  const auto exit_with = [&](const std::string& filter) {
    return rows(base, candidate,
                {"--filter=" + filter, "--settings",
                 scratch.write("s.yaml", "renames: {render: draw}")})
        .exit_code;
  };
  EXPECT_EQ(exit_with("^parse/"), 0);
  EXPECT_EQ(exit_with("-draw|gone"), 0);
  EXPECT_EQ(exit_with("rend"), 1);
  EXPECT_EQ(exit_with("gone|parse"), 3);
  EXPECT_EQ(exit_with("nothing"), 3);
  EXPECT_EQ(exit_with("("), 2);
}

TEST_F(Compare, JudgesRepetitionsAgainstTheirThresholdWorstFirst) {
  const std::string threads = R"(, "threads": 2)";
  const Outcome outcome =
      rows(repeated("same", 100) + repeated("faster", 100) + repeated("slower", 100) +
               repeated("slowest", 100) + repeated("shared", 100, threads),
           repeated("same", 102) + repeated("faster", 80) + repeated("slower", 108) +
               repeated("slowest", 150) + repeated("shared", 108, threads) + row_of("added", 1));
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.json()["benchmarks"].items().at(0)["name"].as_string(), "slowest");
  EXPECT_EQ(verdict_in(outcome, "slower"), "regressed");
  EXPECT_EQ(verdict_in(outcome, "faster"), "improved");
  EXPECT_EQ(verdict_in(outcome, "same"), "unchanged");
  EXPECT_EQ(verdict_in(outcome, "shared"), "unchanged");
  EXPECT_EQ(verdict_in(outcome, "added"), "new");
}

TEST_F(Compare, FiveRepetitionsOrAggregatesConvictAndOneDoubtfulRunDoesNotPass) {
  std::string base;
  std::string candidate;
  for (int i = 0; i < 1500; ++i) {
    const std::string name = "b" + std::to_string(i / 5);
    base += row_of(name, 100 + 3 * (i % 5));
    candidate += row_of(name, (100 + 3 * (i % 5)) * (i < 5 ? 2.5 : 1));
  }
  EXPECT_EQ(verdict_in(rows(base, candidate), "b0"), "regressed");
  const auto aggregates = [](double mean) {
    const std::string more = R"(, "run_type": "aggregate", "repetitions": 5)";
    return row_of("a_mean", mean, more) + row_of("a_stddev", 2, more);
  };
  EXPECT_EQ(rows(aggregates(100), aggregates(130)).exit_code, 1);
  EXPECT_EQ(verdict_in(rows(aggregates(100), aggregates(100)), "a"), "unchanged");
  EXPECT_EQ(rows(row_of("a", 100), row_of("a", 151)).exit_code, 4);
}

TEST_F(Compare, NamesakesAreKeptApartAndInputsAreKept) {
  const auto both = [](double time) {
    return repeated("a", 1, R"(, "family_index": 0)") +
           repeated("a", time, R"(, "family_index": 1)");
  };
  EXPECT_EQ(verdict_in(rows(both(1), both(3)), "a #2"), "regressed");
  for (const std::string program : {"x", "y", "z"}) {
    const std::string context = R"("executable": "./)" + program + "/bench\"";
    scratch.write("old/" + program + ".json", results_of(repeated("a", 1), context));
    scratch.write("new/" + program + ".json",
                  results_of(repeated("a", program == "y" ? 3 : 1), context));
  }
  EXPECT_EQ(verdict_in(run_weir({"compare", "old", "new", "--format=json", "--no-step-summary"},
                                scratch.path()),
                       "y/bench: a"),
            "regressed");
  scratch.write("comparison.json", scratch.read("base.json"));
  EXPECT_EQ(
      run_weir({"compare", "comparison.json", "new.json", "--out", "."}, scratch.path()).exit_code,
      2);
}

TEST_F(Compare, ProgramsOfOneNameAreToldApartButRepetitionsArePooled) {
  const auto worst = [&](const std::vector<std::string>& names, const auto& path_of) {
    const Scratch own;
    for (const std::string side : {"old", "new"}) {
      for (const std::string& name : names) {
        own.write(tool::io::cat(side, "/", name, ".json"),
                  results_of(repeated("a", side == "new" && name == names[1] ? 3 : 1),
                             tool::io::cat(R"("executable": ")", path_of(side, name), '"')));
      }
    }
    const Outcome outcome =
        run_weir({"compare", "old", "new", "--format=json", "--no-step-summary"}, own.path());
    return std::string(outcome.json()["benchmarks"].items().at(0)["name"].as_string().value());
  };
  const auto alike = [](auto, auto) { return "./bench"; };
  EXPECT_EQ(worst({"list", "tree", "set"}, alike), "tree: a");
  EXPECT_EQ(worst({"run1", "run2", "run3"}, alike), "a");
  EXPECT_EQ(worst({"1", "2", "3"},
                  [](auto side, auto name) { return "/ci/p" + name + "/" + side + "/bench"; }),
            "p2/bench: a");
  EXPECT_EQ(
      worst({"1", "2", "3"}, [](auto side, auto name) { return "/" + side + name + "/bench"; }),
      "a");
}

TEST_F(Compare, OneStalledRepetitionHidesNoRegressionButTwoLevelsAreNone) {
  const auto verdict = [&](const std::vector<double>& before, const std::vector<double>& after) {
    std::string others;
    for (int i = 0; i < 600; ++i) others += row_of("b" + std::to_string(i / 2), 100 + i % 2);
    std::string base = others;
    for (const double time : before) base += row_of("a", time);
    for (const double time : after) others += row_of("a", time);
    return verdict_in(rows(base, others), "a");
  };
  EXPECT_EQ(verdict({99, 100, 101, 102, 150}, {247, 249, 250, 252, 255}), "regressed");
  EXPECT_EQ(verdict({98, 99, 99, 100, 100, 100, 101, 101, 102, 150},
                    {138, 139, 139, 140, 140, 140, 141, 141, 142, 143}),
            "regressed");
  EXPECT_EQ(verdict({100, 100.1, 100.2, 100.3, 140.2}, {100.15, 140, 140.1, 140.3, 140.4}),
            "inconclusive");
}

TEST_F(Compare, TheLibrarysScalingExcusesOnlySoMuch) {
  const auto exit_at = [&](double time) {
    const auto both = [](double of_many) {
      return repeated("one", 1) + repeated("many", of_many, R"(, "threads": 4)");
    };
    return files(results_of(both(1)), results_of(both(time), R"("library_version": "v1.9.1")"))
        .exit_code;
  };
  EXPECT_EQ(exit_at(5), 0);
  EXPECT_EQ(exit_at(7), 4);
}

TEST_F(Compare, AFoldersOwnReportsAreNoResults) {
  for (const char* path : {"old/r.json", "new/r.json"})
    scratch.write(path, results_of(repeated("a", 1)));
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(run_weir({"compare", "old", "new", "--out=new", "--no-step-summary"}, scratch.path())
                  .exit_code,
              0);
  }
  for (const char* kept :
       {"new/smaller-is-better.json", "new/junit.xml", "settings.yaml", "gb.csv"}) {
    scratch.write("settings.yaml", "version: 1");
    scratch.write("gb.csv", "name,iterations,real_time\n");
    EXPECT_THAT(run_weir({"report", "old/r.json", "--out", kept}, scratch.path()).err,
                HasSubstr("holds saved data"));
  }
}

TEST_F(Compare, AllowedCpusAndRatesTimedByTheCpuCount) {
  const std::string row = repeated("a", 1, R"(, "threads": 4, "items_per_second": 5)");
  EXPECT_EQ(verdict_in(files(results_of(row), results_of(row, R"("library_version": "v1.9.5")")),
                       "a", "items_per_second"),
            "incomparable");
  EXPECT_EQ(verdict_in(files(results_of(row, R"("weir_topology": "1 core, 1 CPU")"),
                             results_of(row, R"("weir_topology": "2 cores, 2 CPUs")")),
                       "a"),
            "incomparable");
  EXPECT_THAT(files("{\n\"mhz_per_cpu\": 2,400,\n}", "").err, HasSubstr("locale"));
}

TEST_F(Compare, ALowerRateIsWorse) {
  const Outcome outcome = rows(repeated("a", 1, R"(, "items_per_second": 100)"),
                               repeated("a", 1, R"(, "items_per_second": 80)"));
  EXPECT_EQ(verdict_in(outcome, "a", "items_per_second"), "regressed");
}

TEST_F(Compare, AFailureOrAnAbsenceIsNeverAGain) {
  const std::string kept = repeated("kept", 1);
  for (const auto& [now, verdict, code] :
       {std::tuple{row_of("a", 0, R"(, "error_occurred": true)"), "error", 3},
        {row_of("a", 0), "error", 3},
        {"", "missing", 3},
        {row_of("a", 0, R"(, "skipped": true)"), "skipped", 0}}) {
    const Outcome outcome = rows(kept + repeated("a", 5), kept + now);
    EXPECT_EQ(verdict_in(outcome, "a"), verdict);
    EXPECT_TRUE(row_in(outcome, "a")["change"].is_null());
    EXPECT_EQ(outcome.exit_code, code);
  }
  EXPECT_EQ(rows(kept + repeated("a", 5), repeated("kept", 2)).exit_code, 1);
  EXPECT_EQ(rows("", "").exit_code, 3);
}

TEST_F(Compare, OtherCpusAreIncomparableButOtherHostNamesAreNot) {
  const std::string base = results_of(repeated("a", 1), R"("num_cpus": 2, "host_name": "x")");
  const std::string larger = results_of(repeated("a", 2), R"("num_cpus": 8)");
  const Outcome outcome = files(base, larger);
  EXPECT_EQ(verdict_in(outcome, "a"), "incomparable");
  EXPECT_EQ(row_in(outcome, "a")["change"].as_double(), 1);
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_EQ(files(base, larger, {"--force"}).exit_code, 1);
  EXPECT_EQ(
      files(base, results_of(repeated("a", 2), R"("num_cpus": 2, "host_name": "y")")).exit_code, 1);
}

TEST_F(Compare, ThreadedRowsAreIncomparableAcrossTheLibrarysChange) {
  const std::string both = repeated("one", 1) + repeated("many", 1, R"(, "threads": 4)");
  const Outcome outcome =
      files(results_of(both), results_of(both, R"("library_version": "v1.9.1")"));
  EXPECT_EQ(verdict_in(outcome, "one"), "unchanged");
  EXPECT_EQ(verdict_in(outcome, "many"), "incomparable");
}

TEST_F(Compare, SeveralFilesASideAreRepetitionsUnlessTheirHostsDiffer) {
  for (int i = 0; i < 6; ++i) {
    scratch.write("old/" + std::to_string(i) + ".json", results_of(row_of("a", 100 + i)));
    scratch.write("new/" + std::to_string(i) + ".json", results_of(row_of("a", 150 + i)));
  }
  const auto verdict = [&] {
    return verdict_in(run_command(tool::compare::compare_command(),
                                  {scratch.path("old"), scratch.path("new"), "--format=json",
                                   "--force", "--no-step-summary"}),
                      "a");
  };
  EXPECT_EQ(verdict(), "regressed");
  scratch.write("new/other.json", results_of(row_of("a", 150), R"("num_cpus": 64)"));
  EXPECT_EQ(verdict(), "incomparable");
}

TEST_F(Compare, SettingsRenameRemoveAndBudget) {
  const std::vector<std::string> settings{"--settings", sample_path("settings-v1.yaml")};
  const Outcome outcome =
      rows(repeated("old", 1000) + row_of("retired/a", 1), repeated("fresh", 1000), settings);
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  EXPECT_EQ(verdict_in(outcome, "fresh"), "unchanged");
  EXPECT_EQ(rows(repeated("fresh", 2000), repeated("fresh", 2000), settings).exit_code, 1);
}

TEST_F(Compare, ReportsAreWrittenBeforeAFailingExitAndKeepNamesAsText) {
  const std::string name = "<b>|@x&";
  ASSERT_EQ(rows(repeated(name, 1), repeated(name, 2), {"--out", scratch.path("out")}).exit_code,
            1);
  EXPECT_THAT(scratch.read("out/junit.xml"), HasSubstr("failures=\"1\""));
  EXPECT_THAT(scratch.read("out/junit.xml"), HasSubstr("&lt;b&gt;|@x&amp;"));
  EXPECT_THAT(scratch.read("out/comparison.md"),
              AllOf(HasSubstr("1 regressed"), Not(HasSubstr(name))));
  const auto entry = tool::io::read_json(scratch.path("out/smaller-is-better.json"))->items().at(0);
  EXPECT_EQ(entry["name"].as_string(), name);
  EXPECT_NEAR(entry["value"].as_double().value(), 2.009, 1e-9);

  const auto run = tool::io::run_process(
      {.arguments = {program_path("weir"), "compare", "base.json", "new.json"},
       .working_folder = scratch.path(),
       .environment = {{"GITHUB_STEP_SUMMARY", scratch.write("summary", "earlier\n")}}});
  EXPECT_EQ(run->exit_code, 1);
  EXPECT_THAT(scratch.read("summary"),
              testing::StartsWith("earlier\n\n### Benchmarks: 1 regressed"));
}

TEST_F(Compare, ANameIsNoCommandInACiLog) {
  const Outcome outcome = files(results_of(repeated("::error::x", 1)),
                                results_of(repeated("::error::x", 2)), {"--format", "table"});
  EXPECT_THAT(outcome.out, HasSubstr("error"));
  EXPECT_THAT("\n" + outcome.out, Not(testing::ContainsRegex("\n *::")));
  const Outcome listed =
      run_weir({"run", "--list", "--program", scratch.write_script("own", "echo ::error::x")});
  EXPECT_EQ(listed.out, "\\x3a:error::x\n");
}

TEST_F(Compare, MarkdownFitsAPullRequestComment) {
  std::string many;
  for (int i = 0; i < 2000; ++i) many += row_of(std::string(100, 'x') + std::to_string(i), 1);
  const Outcome outcome = files(results_of(many), results_of(many), {"--format", "markdown"});
  EXPECT_LE(outcome.out.size(), tool::compare::kLargestMarkdownBytes);
  EXPECT_THAT(outcome.out, HasSubstr("further rows"));
}

}  // namespace
}  // namespace weir::test
