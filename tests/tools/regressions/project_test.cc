// weir gate and bisect on projects of several programs: shell scripts that report fixed times.
#include <gmock/gmock.h>

#include "tests/tools/regressions/samples.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/regress/pairing/find_programs.h"

namespace weir::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using tool::io::cat;

class Projects : public testing::Test {
 protected:
  // A program with one benchmark.
  void write_program(const std::string& path, const std::string& benchmark, int time) {
    scratch.write_script(
        path, cat("for word; do case $word in --benchmark_out=*) out=${word#*=} ;; esac; done\n",
                  "echo '", results_of(row_of(benchmark, time)), "' >\"$out\"\n"));
  }
  // Both of its programs have a benchmark "run". The build copies src to out.
  void make_repository(const std::string& programs) {
    scratch.write("repo/.gitignore", "out\n");
    write_settings(programs);
    write_program("repo/src/parse_bench", "run", 100);
    write_program("repo/src/render_bench", "run", 500);
    shell_in(scratch, "cd repo; git init -q");
    commit();
  }
  void write_settings(const std::string& programs, const std::string& more = "") {
    scratch.write("repo/.weir-gate.yaml",
                  cat("build: mkdir -p out && cp src/* out\nprogram: ", programs, "\n", more));
  }
  std::string commit() {
    return shell_in(
        scratch,
        "cd repo; git add -A; git commit -q --allow-empty -m x; printf %s $(git rev-parse HEAD)");
  }
  Outcome gate(std::vector<std::string> words, const std::string& folder = "") {
    words.insert(words.begin(), {"gate", "--format=json", "--no-step-summary"});
    return run_weir(words, scratch.path(folder));
  }
  Outcome gate_change() { return gate({"--base-ref=HEAD"}, "repo"); }
  Outcome gate_folders() { return gate({"--base=old", "--candidate=new"}); }

  Scratch scratch;
};

TEST_F(Projects, PatternsGiveTheExecutableFilesOnce) {
  for (const char* name : {"a_bench", "b_bench", "odd[1]", ".hidden", "lib.so", "lib.so.1",
                           "x/c_bench", "x/y/d_bench"}) {
    scratch.write_script(cat("[top]/out/", name), "");
  }
  scratch.write("[top]/out/notes_bench", "");
  const auto names = [&](const std::vector<std::string>& patterns) {
    std::vector<std::string> found;
    for (const auto& file : tool::gate::find_programs(patterns, scratch.path("[top]")).files) {
      found.push_back(file.name);
    }
    return found;
  };
  EXPECT_THAT(names({"out/"}), ElementsAre("out/a_bench", "out/b_bench", "out/odd[1]"));
  EXPECT_THAT(names({"out/*_bench", "./out/a_bench"}), ElementsAre("out/a_bench", "out/b_bench"));
  EXPECT_THAT(names({"out/odd[1]", "o*/*/?_bench"}), ElementsAre("out/odd[1]", "out/x/c_bench"));
  EXPECT_THAT(names({"**/[ad]_bench"}), ElementsAre("out/a_bench", "out/x/y/d_bench"));
  EXPECT_THAT(names({"out/x/**"}), ElementsAre("out/x/c_bench", "out/x/y/d_bench"));
  EXPECT_THAT(names({"out/notes_bench", "absent/*", "out/a_bench/*"}), ElementsAre());
}

TEST_F(Projects, FoldersGetOneReportInWhichNamesakesStayApart) {
  for (const std::string side : {"old", "new"}) {
    write_program(side + "/one", "run", 100);
    write_program(side + "/two", "run", side == "old" ? 500 : 600);
    write_program(side + "/three", "own", 7);
  }
  write_program("new/four", "fresh", 7);
  const Outcome outcome = gate_folders();
  EXPECT_EQ(outcome.exit_code, 1) << outcome;
  EXPECT_EQ(verdict_in(outcome, "one: run"), "unchanged");
  EXPECT_EQ(verdict_in(outcome, "two: run"), "regressed");
  EXPECT_EQ(row_in(outcome, "own")["program"].as_string(), "three");
  EXPECT_EQ(verdict_in(outcome, "fresh"), "new");

  scratch.write(".weir-gate.yaml", "benchmarks: [{match: '*two*', threshold: 50%}]");
  EXPECT_EQ(gate_folders().exit_code, 1);
  scratch.write(".weir-gate.yaml", "benchmarks: [{match: 'two: *', threshold: 50%}]");
  EXPECT_EQ(gate_folders().exit_code, 0);
  EXPECT_EQ(gate({"--base=old/two", "--candidate=new/two"}).exit_code, 0);
  EXPECT_THAT(gate({"--base=old", "--base=olf/*", "--candidate=new"}).err,
              HasSubstr("olf/*: it matches no program"));
}

TEST_F(Projects, ProgramsOfOneFileNameGoByTheirFolders) {
  for (const std::string side : {"old", "new"}) {
    write_program(side + "/x/bench", "run", 100);
    write_program(side + "/y/bench", "run", side == "old" ? 500 : 600);
  }
  const Outcome outcome =
      gate({"--base=old/*/bench", "--candidate=new/y/bench", "--candidate=new/x"});
  EXPECT_EQ(verdict_in(outcome, "x/bench: run"), "unchanged") << outcome;
  EXPECT_EQ(verdict_in(outcome, "y/bench: run"), "regressed");
}

TEST_F(Projects, AProgramThatFailsIsGoneOrIsRenamedIsTreatedAsABenchmarkIs) {
  for (const char* path : {"old/one", "old/two", "new/one"}) write_program(path, "run", 100);
  scratch.write_script("new/two", "exit 9");
  const Outcome failed = gate_folders();
  EXPECT_EQ(failed.exit_code, 3);
  EXPECT_EQ(verdict_in(failed, "two: run"), "error");
  EXPECT_EQ(verdict_in(failed, "one: run"), "unchanged");

  shell_in(scratch, "rm new/two");
  write_program("new/second", "run", 200);
  const auto verdict_with = [&](const char* settings, const char* name) {
    scratch.write(".weir-gate.yaml", settings);
    return verdict_in(gate_folders(), name);
  };
  EXPECT_EQ(verdict_with("", "two: run"), "missing");
  EXPECT_EQ(verdict_with("removals: [two]", "two: run"), "skipped");
  EXPECT_EQ(verdict_with("renames: {two: second}", "second: run"), "regressed");
}

TEST_F(Projects, EachSideIsBuiltOnceForAllItsPrograms) {
  make_repository("unused");
  write_program("repo/src/render_bench", "run", 600);
  write_program("repo/src/added", "fresh", 1);
  std::vector<std::string> words{
      "--base-ref=HEAD", "--program=out/*_bench", "--program=out/added",
      cat("--build=echo built >>'", scratch.path("log"), "'; cp -r src/. out")};
  const Outcome outcome = gate(words, "repo");
  EXPECT_EQ(verdict_in(outcome, "render_bench: run"), "regressed") << outcome;
  EXPECT_EQ(verdict_in(outcome, "fresh"), "new");
  EXPECT_EQ(scratch.read("log"), "built\nbuilt\n");
  words.emplace_back("--program=out/misspelt");
  EXPECT_THAT(gate(words, "repo").err, HasSubstr("out/misspelt: neither version builds"));
}

TEST_F(Projects, AChangeCannotDropAProgramFromItsOwnGate) {
  make_repository("[out/parse_bench, out/render_bench]");
  write_program("repo/src/render_bench", "run", 600);
  write_settings("out/parse_bench", "removals: [render_bench]");
  EXPECT_EQ(verdict_in(gate_change(), "render_bench: run"), "regressed");
  shell_in(scratch, "rm repo/src/render_bench");
  const Outcome outcome = gate_change();
  EXPECT_EQ(outcome.exit_code, 3) << outcome;
  EXPECT_EQ(verdict_in(outcome, "render_bench: run"), "missing");
}

TEST_F(Projects, AChangeMayAddAProgramThatOnlyItsOwnCommandBuilds) {
  make_repository("out/*_bench");
  scratch.write("repo/.weir-gate.yaml", "build: make more\nprogram: [out/*_bench, out/more]");
  const Outcome outcome = gate_change();
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("the change adds out/more"));
}

TEST_F(Projects, AProgramLeftByAnEarlierBuildIsKeptButNotJudged) {
  make_repository("out");
  ASSERT_EQ(gate_change().exit_code, 0);
  shell_in(scratch, "rm repo/src/render_bench");
  EXPECT_EQ(verdict_in(gate_change(), "render_bench: run"), "missing");
  EXPECT_EQ(gate({"--base-ref=HEAD", "--build=false"}, "repo").exit_code, 3);
  EXPECT_EQ(shell_in(scratch, "ls -A repo/out"), "parse_bench\nrender_bench\n");

  write_settings("out", "removals: [render_bench]");
  shell_in(scratch, "cd repo; git commit -qm x .weir-gate.yaml");
  EXPECT_EQ(gate_change().exit_code, 0);
}

TEST_F(Projects, BisectFollowsTheProgramThatRegressed) {
  make_repository("out/*_bench");
  write_program("repo/src/parse_bench", "run", 50);
  commit();
  write_program("repo/src/added_bench", "run", 900);
  commit();
  write_program("repo/src/render_bench", "run", 600);
  const std::string culprit = commit();
  commit();
  const Outcome outcome =
      run_weir({"bisect", "--good=HEAD~4", "--format=json"}, scratch.path("repo"));
  EXPECT_EQ(outcome.json()["culprit"].as_string(), culprit) << outcome;
  EXPECT_EQ(outcome.json()["program"].as_string(), "out/render_bench");
}

TEST_F(Projects, TheManualsRecipesNeedNoSettingsFile) {
  make_repository("unused");
  scratch.write_script("bin/make", "cp -r src/. out");
  shell_in(scratch, "rm repo/.weir-gate.yaml");
  const std::string base = commit();
  write_program("repo/src/render_bench", "run", 600);
  commit();
  const std::string manual = read_file(source_path("docs/regressions.md"));
  int recipes = 0;
  for (const std::string_view line : tool::io::split(manual, '\n')) {
    const std::size_t start = line.find("weir gate");
    if (start == line.npos || !line.starts_with(' ')) continue;
    ++recipes;
    EXPECT_EQ(
        shell_in(scratch, cat("PATH=\"$PWD/bin:", program_path(""), ":$PATH\"; cd repo; ",
                              "unset GITHUB_STEP_SUMMARY; CI_MERGE_REQUEST_DIFF_BASE_SHA=", base,
                              "; ", line.substr(start), " >&2 || echo $?; rm reports/junit.xml")),
        "1\n")
        << line;
  }
  EXPECT_EQ(recipes, 2);
}

}  // namespace
}  // namespace weir::test
