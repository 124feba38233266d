// weir gate on real processes: shell scripts that report fixed times.
#include <gmock/gmock.h>

#include "tests/tools/regressions/samples.h"
#include "tools/weir/base/io/files.h"

namespace weir::test {
namespace {

using testing::HasSubstr;

// Has the benchmarks "a" and "f(x)". `before_a` is run first for the former, and may set $time.
std::string script_with(const std::string& before_a) {
  return R"sh(
for word; do
  case $word in
    --benchmark_out=*) out=${word#*=} ;;
    --benchmark_filter=*) filter=${word#*=} ;;
    --benchmark_list_tests=*) printf 'starting up\na\nf(x)\n'; exit ;;
    --time=*) given=${word#*=} ;;
  esac
done
echo '{"benchmarks": [ noise'; echo 'more noise' >&2
time=100 rows=
case $filter in '' | '^a$')
  )sh" + before_a +
         R"sh(
  rows="{\"name\": \"a\", \"real_time\": $time}"
esac
case $filter in '' | '^f\(x\)$') rows="$rows${rows:+,}{\"name\": \"f(x)\", \"real_time\": 7}" ;; esac
echo "{\"benchmarks\": [$rows]}" > "$out"
)sh";
}

class Gate : public testing::Test {
 protected:
  Outcome gate(std::vector<std::string> arguments, const std::string& folder = "") {
    arguments.insert(arguments.begin(), {"gate", "--format=json", "--no-step-summary"});
    return run_weir(arguments, scratch.path(folder));
  }
  Outcome against(const std::string& before_a, std::vector<std::string> more = {}) {
    scratch.write_script("old", script_with(":"));
    scratch.write_script("new", script_with(before_a));
    more.insert(more.begin(), {"--base", "old", "--candidate", "./new"});
    return gate(more);
  }
  std::string shell(const std::string& line) { return shell_in(scratch, line); }
  // The second commit is 20% slower, and raises its own threshold to hide it.
  void make_repository() {
    const std::string build = "build: cp source bench\nprogram: bench\n";
    scratch.write("repo/.gitignore", "bench\n");
    scratch.write("repo/.weir-gate.yaml", build);
    scratch.write_script("repo/source", script_with(":"));
    shell("cd repo; git init -q; git add .; git commit -qm one");
    scratch.write("repo/.weir-gate.yaml", build + "thresholds: {uncontended: 50%}\n");
    scratch.write_script("repo/source", script_with("time=120"));
    shell("cd repo; git commit -qam two");
  }

  Scratch scratch;
};

TEST_F(Gate, JudgesNoisyChildrenAndPassesArgumentsThrough) {
  const Outcome outcome = against("time=$given", {"--out", "out", "--", "--time=110"});
  EXPECT_EQ(outcome.exit_code, 1) << outcome;
  EXPECT_EQ(verdict_in(outcome, "a"), "regressed");
  EXPECT_NEAR(row_in(outcome, "a")["change"].as_double().value(), 0.1, 1e-9);
  EXPECT_EQ(verdict_in(outcome, "f(x)"), "unchanged");
  EXPECT_EQ(scratch.read("out/comparison.json"), outcome.out);
}

TEST_F(Gate, ACrashOrAHangIsTheErrorOfOneBenchmark) {
  // The timeout is for the hang alone: a run of the other benchmark would take milliseconds.
  for (const auto& [fault, cause] :
       {std::pair{"kill -KILL $$", "signal 9"},
        {"[ -n \"$filter\" ] || exit 1; sleep 600", "still running"}}) {
    const Outcome outcome = against(fault, {"--timeout", "2s"});
    EXPECT_EQ(outcome.exit_code, 3) << outcome;
    EXPECT_EQ(verdict_in(outcome, "a"), "error");
    EXPECT_THAT(outcome.out, HasSubstr(cause));
    EXPECT_EQ(verdict_in(outcome, "f(x)"), "unchanged");
  }
}

TEST_F(Gate, APairSharesACpuToStartOnButMayUseThemAll) {
  const Outcome outcome = against(
      "allowed() { grep Cpus_allowed_list /proc/$1/status | cut -f2; }; "
      "[ -z \"$filter\" ] || { allowed self >own; allowed $PPID >gate; }");
  ASSERT_EQ(outcome.exit_code, 0) << outcome;
  EXPECT_EQ(scratch.read("own"), shell("grep Cpus_allowed_list /proc/self/status | cut -f2"));
  EXPECT_THAT(scratch.read("gate"), testing::MatchesRegex("[0-9]+\n"));
}

TEST_F(Gate, ACostlyFirstIterationDoesNotHideTheOthers) {
  // As the library would: 70 ms of setup fill any shorter time, and later repetitions keep to the
  // number of iterations of the first.
  const auto lazy = [](int time) {
    return "time=" + std::to_string(time) + R"sh(
row() { printf '{"name": "a", "iterations": %s, "real_time": %s}' "$1" "$2"; }
rows=$(row 1 70000000)
for word; do
  case $word in
    --benchmark_min_time=0.[1-9]*) rows=$(row 1000 $time) ;;
    --benchmark_repetitions=2) rows="$rows, $(row 1 $time)" ;;
    --benchmark_out=*) echo "{\"benchmarks\": [$rows]}" >"${word#*=}" ;;
  esac
done)sh";
  };
  scratch.write_script("old", lazy(100));
  scratch.write_script("new", lazy(150));
  const Outcome outcome = gate({"--base", "old", "--candidate", "new", "--repetitions=1"});
  EXPECT_EQ(outcome.exit_code, 1) << outcome;
  EXPECT_EQ(row_in(outcome, "a")["base"].as_double(), 100);
}

TEST_F(Gate, ABenchmarkThatOnlyTheCandidateSkipsDoesNotPass) {
  const std::string skip = R"(time='0, "skipped": true')";
  EXPECT_EQ(against(skip).exit_code, 4);
  scratch.write(".weir-gate.yaml", "removals: [a]");
  EXPECT_EQ(against(skip).exit_code, 0);
}

TEST_F(Gate, TheBudgetAlsoEndsAHang) {
  const Outcome outcome = against("sleep 600", {"--budget", "200ms", "--timeout", "1h"});
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.out, HasSubstr("ran out"));
}

TEST_F(Gate, AFilterChoosesAndMustMatchSomething) {
  EXPECT_EQ(against("time=200", {"--filter", "^f\\(x\\)$"}).exit_code, 0);
  const Outcome outcome = against(":", {"--filter", "nothing"});
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.out, HasSubstr("No benchmark matches"));
}

TEST_F(Gate, BadUsageExits2) {
  EXPECT_EQ(gate({"--base", "absent", "--candidate", "absent"}).exit_code, 2);
  EXPECT_EQ(gate({}).exit_code, 2);
  EXPECT_EQ(gate({"--calibrate", "--filter", "("}).exit_code, 2);
  EXPECT_EQ(against(":", {"--budget", "0"}).exit_code, 2);
}

TEST_F(Gate, BuildsTheBaseElsewhereAndKeepsItsThresholds) {
  make_repository();
  const Outcome outcome = gate({"--base-ref", "HEAD~1"}, "repo");
  EXPECT_EQ(outcome.exit_code, 1) << outcome;
  EXPECT_EQ(row_in(outcome, "a")["threshold"].as_double(), 0.05);
  EXPECT_EQ(shell("cd repo; git status --porcelain; git worktree list | wc -l"), "1\n");
  EXPECT_EQ(gate({"--base-ref", "HEAD~1", "--build", "exit 7"}, "repo").exit_code, 3);
}

TEST_F(Gate, AChangesArgumentsAndProgramHideNothing) {
  make_repository();
  scratch.write_script("repo/decoy", script_with(":"));
  scratch.write("repo/.weir-gate.yaml",
                "build: ':'\nprogram: decoy\narguments: [--benchmark_filter=none]\n");
  EXPECT_EQ(gate({"--base-ref", "HEAD~1", "--out", "../out"}, "repo").exit_code, 1);
  ASSERT_EQ(
      run_weir({"history", "add", "out/comparison.json", "--commit=c"}, scratch.path()).exit_code,
      0);
  EXPECT_EQ(run_weir({"history", "changes", "--fail-within=1"}, scratch.path()).exit_code, 1);
  EXPECT_EQ(run_weir({"report", "out/comparison.json", "--out", "r.md"}, scratch.path()).exit_code,
            0);
  EXPECT_THAT(scratch.read("r.md"), HasSubstr("in paired runs"));
}

TEST_F(Gate, AProgramLeftByAnEarlierBuildIsNotJudged) {
  const std::string build = "build: cp source $(cat name)\nprogram: ";
  scratch.write("repo/.weir-gate.yaml", build + "bench");
  scratch.write_script("repo/source", script_with(":"));
  shell("cd repo; echo bench >name; git init -q; git add .; git commit -qm one; cp source bench");
  scratch.write("repo/.weir-gate.yaml", build + "moved");
  scratch.write("repo/name", "moved");
  scratch.write_script("repo/source", script_with("time=120"));
  EXPECT_EQ(gate({"--base-ref", "HEAD"}, "repo").exit_code, 1);
}

TEST_F(Gate, TheBaseHasItsTagsAndAFolderBesideItOfItsOwn) {
  make_repository();
  shell("cd repo; git tag v1 HEAD~1");
  const auto exit_of = [&](const std::string& program) {
    return gate({"--base-ref", "HEAD", "--program", program, "--build",
                 "git describe --tags && cp source ../bench"},
                "repo")
        .exit_code;
  };
  EXPECT_EQ(exit_of("../bench"), 0);
  shell("cd repo; ln -s \"$PWD/../bench\" link; git add link; git commit -qm three");
  EXPECT_EQ(exit_of("link"), 2);
}

TEST_F(Gate, FindsASubmoduleThatMovedAndDoesWithoutOneThatNobodyHas) {
  shell(
      "git init -q repo; for part in used spare; do git init -q $part; touch $part/$part; "
      "git -C $part add .; git -C $part commit -qm x; "
      "git -C repo -c protocol.file.allow=always submodule add -q ../$part; rm -rf $part; done");
  make_repository();
  shell("cd repo; git submodule deinit -q -f spare; git mv used moved");
  const Outcome outcome =
      gate({"--base-ref", "HEAD~1", "--build", "cp source bench; test -f */used"}, "repo");
  EXPECT_EQ(outcome.exit_code, 1) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("spare is left empty"));
}

TEST_F(Gate, ChecksOutSha256PartialClonesAndUnreachableSubmodules) {
  shell(
      "export GIT_DEFAULT_HASH=sha256; git init -q repo; git init -q part; cd part; touch x; "
      "git add x; git commit -qm x; cd ../repo; git config uploadpack.allowFilter true; "
      "git -c protocol.file.allow=always submodule add -q ../part; rm -rf ../part");
  make_repository();
  EXPECT_EQ(gate({"--base-ref", "HEAD~1", "--build", "cp source bench; test -f part/x"}, "repo")
                .exit_code,
            1);
  shell(
      "cd repo; git rm -qf part .gitmodules; git commit -qm three; git checkout -q HEAD~2 source; "
      "git commit -qm four; cd ..; git clone -q --filter=blob:none \"file://$PWD/repo\" partial");
  EXPECT_EQ(verdict_in(gate({"--base-ref", "HEAD~1", "--threshold=5%"}, "partial"), "a"),
            "improved");
}

TEST_F(Gate, AChangeMayRenameABenchmarkButNotDropIt) {
  make_repository();
  shell(R"(cd repo; sed -i 's/\\"a\\"/\\"b\\"/; s/\^a\$/^b$/' source)");
  const auto exit_with = [&](const char* settings) {
    scratch.write("repo/.weir-gate.yaml", settings);
    return gate({"--base-ref", "HEAD~1"}, "repo").exit_code;
  };
  EXPECT_EQ(exit_with("removals: ['*']"), 3);
  EXPECT_EQ(exit_with("renames: {a: f(x)}"), 3);
  EXPECT_EQ(exit_with("renames: {a: b}\nbenchmarks: [{match: '*', threshold: 90%}]"), 1);
  shell(R"(cd repo; sed -i 's/: $time}/: $time, \\"skipped\\": true}/' source)");
  EXPECT_EQ(exit_with("renames: {a: b}"), 3);
}

TEST_F(Gate, ChecksOutLargeFilesFromTheUsersRepository) {
  if (!tool::io::find_program("git-lfs")) GTEST_SKIP() << "git-lfs is not installed";
  shell("git init -q repo; cd repo; git lfs install --local; git lfs track source");
  make_repository();
  ASSERT_THAT(shell("cd repo; git show HEAD~1:source"), HasSubstr("oid sha256:"));
  const Outcome outcome = gate({"--base-ref", "HEAD~1"}, "repo");
  EXPECT_EQ(verdict_in(outcome, "a"), "regressed") << outcome;
  shell("cd repo; git lfs install --local --skip-smudge");
  EXPECT_EQ(verdict_in(gate({"--base-ref", "HEAD~1"}, "repo"), "a"), "regressed");
}

TEST_F(Gate, KilledItLeavesNoBuildRunning) {
  make_repository();
  // A build tool needs a signal that it can catch, and `timeout` starts a process group of its own.
  scratch.write("build",
                "exec 3>../pipe; trap 'echo asked >&3; exit' TERM; "
                "timeout 90 sh -c 'echo >&3; sleep 90' & wait");
  // The pipe ends when the last process of the build has gone.
  EXPECT_EQ(shell("mkfifo pipe; export TMPDIR=$PWD; cd repo; '" + program_path("weir") +
                  "' gate --base-ref HEAD~1 --build '. ../build' & "
                  "exec 4<../pipe; read -r started <&4; kill -KILL $!; timeout 60 cat <&4"),
            "asked\n");
}

TEST_F(Gate, InterruptedItKeepsTheEarlierReports) {
  const Outcome complete = against(":", {"--out", "out"});
  const Outcome outcome =
      against(R"([ -z "$filter" ] || { kill -INT $PPID; sleep 600; })", {"--out", "out"});
  EXPECT_NE(outcome.exit_code, 0) << outcome;
  EXPECT_EQ(scratch.read("out/comparison.json"), complete.out);
  EXPECT_EQ(scratch.read("out/interrupted/comparison.json"), outcome.out);
  EXPECT_THAT(scratch.read("out/interrupted/junit.xml"), HasSubstr("was interrupted"));
  const Outcome added =
      run_weir({"history", "add", "out/interrupted/comparison.json", "--commit=c"}, scratch.path());
  EXPECT_THAT(added.err, HasSubstr("incomplete"));
}

TEST_F(Gate, EveryFailureReplacesTheGreenReports) {
  make_repository();
  scratch.write("broken.yaml", "no_such_key: 1");
  struct Failure {
    std::vector<std::string> words;
    int exit_code;
    const char* cause;
  };
  for (Failure failure : std::vector<Failure>{
           {{"gate", "--base-ref=HEAD", "--build=exit 7"}, 3, "building the candidate failed"},
           {{"gate", "--base-ref=nowhere"}, 2, "names no commit"},
           {{"gate", "--base-ref=HEAD", "--settings=../broken.yaml"}, 2, "key"},
           {{"gate", "--base-ref=HEAD", "--budget=5"}, 2, "budget"},
           {{"gate", "--bass-ref=HEAD"}, 2, "unknown option"},
           {{"compare", "absent.json", "absent.json"}, 2, "absent"},
           {{"counts", "absent", "absent.json"}, 2, "absent"}}) {
    ASSERT_EQ(against(":", {"--out", "out"}).exit_code, 0);
    failure.words.insert(failure.words.end(), {"--out=../out", "--no-step-summary"});
    EXPECT_EQ(run_weir(failure.words, scratch.path("repo")).exit_code, failure.exit_code);
    for (const char* name : {"out/comparison.json", "out/comparison.md", "out/junit.xml"}) {
      EXPECT_THAT(scratch.read(name),
                  testing::AllOf(HasSubstr(failure.cause), testing::Not(HasSubstr("unchanged"))));
    }
    EXPECT_THAT(scratch.read("out/junit.xml"), HasSubstr("errors=\"1\""));
    EXPECT_THAT(scratch.read("out/smaller-is-better.json"), testing::Not(HasSubstr("value")));
    EXPECT_THAT(
        run_weir({"history", "add", "out/comparison.json", "--commit=c"}, scratch.path()).err,
        HasSubstr(failure.cause));
  }
  EXPECT_EQ(gate({"--calibrate", "--base=absent", "--out=out"}).exit_code, 2);
  EXPECT_THAT(scratch.read("out/calibration.md"), HasSubstr("no such program"));
}

TEST_F(Gate, TheLibrarysWarningAboutMinTimeIsNotTheCauseOfACrash) {
  const Outcome outcome = against(
      "echo 'no such table' >&2; echo 'Value passed to --benchmark_min_time should have a suffix. "
      "Eg., `30s` for 30-seconds.' >&2; exit 7");
  EXPECT_THAT(outcome.out, HasSubstr("code 7, after printing: no such table"));
}

TEST_F(Gate, BisectStepsOverWhatDoesNotBuildAndLeavesTheTreeAlone) {
  make_repository();
  const std::string culprit = shell("cd repo; git rev-parse HEAD | tr -d '\\n'");
  shell(
      "cd repo; git mv source away; git commit -qm three; git commit -q --allow-empty -m four; "
      "git mv away source; git commit -qm five; echo dirty > source");
  const Outcome outcome = run_weir(
      {"bisect", "--good", "HEAD~4", "--threshold=5%", "--format=json"}, scratch.path("repo"));
  EXPECT_EQ(outcome.json()["culprit"].as_string(), culprit) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("skipped"));
  EXPECT_EQ(shell("cd repo; git status --porcelain --ignored"), " M source\n");
}

TEST_F(Gate, BisectBlamesAnOldBranchOnlyForWhatItAdds) {
  scratch.write("repo/.weir-gate.yaml",
                "build: cat one two >bench; chmod +x bench\nprogram: bench");
  scratch.write_script("repo/one", "");
  scratch.write("repo/two", script_with("time=$((${main:-200} + ${branch:-0}))"));
  shell(
      "cd repo; git init -qb main; git add .; git commit -qm slow; git checkout -qb old; "
      "for i in 1 2 3 4 5; do git commit -q --allow-empty -m $i; done; git checkout -q main; "
      "echo main=100 >>one; git commit -qam fast; git tag good; git merge -q --no-edit old; "
      "echo main=200 >>one; git commit -qam culprit");
  const auto culprit = [&] {
    const Outcome outcome =
        run_weir({"bisect", "--good=good", "--format=json"}, scratch.path("repo"));
    return std::string(outcome.json()["culprit"].as_string().value_or("none")) + "\n";
  };
  EXPECT_EQ(culprit(), shell("cd repo; git rev-parse HEAD"));
  shell(
      "cd repo; git reset -q --hard good; git checkout -q old; sed -i 1ibranch=100 two; "
      "git commit -qam culprit; git checkout -q main; git merge -q --no-edit old");
  EXPECT_EQ(culprit(), shell("cd repo; git rev-parse old"));
}

TEST_F(Gate, ExplainsAShallowClone) {
  make_repository();
  shell("git clone -q --depth 1 \"file://$PWD/repo\" shallow");
  const Outcome outcome = gate({"--base-ref", "HEAD~1"}, "shallow");
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.err, HasSubstr("fetch-depth: 0"));
  EXPECT_EQ(gate({"--base-ref", "HEAD"}, "shallow").exit_code, 0);
}

TEST_F(Gate, RunsWeirsOwnRowsWithRepetitions) {
  const std::string bench = program_path("weir-bench");
  const Outcome outcome = gate({"--base", bench, "--candidate", bench, "--filter",
                                "^enqueue/reject", "--max-pairs", "2", "--min-time", "1ms"});
  // Two pairs decide nothing, and on a busy machine they may look far worse.
  EXPECT_THAT(outcome.exit_code, testing::AnyOf(0, 4)) << outcome;
  EXPECT_EQ(outcome.json()["benchmarks"].items().at(0)["base_samples"].as_int(), 2);
}

TEST_F(Gate, CalibrationCountsEveryKindOfTrial) {
  // Two pairs can decide nothing, whatever the times.
  const Outcome outcome =
      gate({"--calibrate", "--trials", "1", "--max-pairs", "2", "--budget=5min"});
  EXPECT_EQ(outcome.exit_code, 1) << outcome;
  const auto kinds = outcome.json()["kinds"].items();
  ASSERT_EQ(kinds.size(), 6U);
  for (const auto& kind : kinds) EXPECT_EQ(kind["inconclusive"].as_int(), 1);

  scratch.write_script("own", script_with(":"));
  const Outcome own = gate({"--calibrate", "--base", "own", "--trials", "2", "--neighbour=none"});
  EXPECT_EQ(own.exit_code, 0) << own;
  EXPECT_EQ(own.json()["kinds"].items().at(0)["unchanged"].as_int(), 2);
}

}  // namespace
}  // namespace weir::test
