#include <gmock/gmock.h>

#include <thread>

#include "tests/tools/regressions/samples.h"
#include "tools/weir/commands/history/command.h"
#include "tools/weir/formats/history/store.h"

namespace weir::test {
namespace {

namespace history = tool::history;

class History : public testing::Test {
 protected:
  Outcome command(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--file", file});
    return run_command(history::history_command(), arguments);
  }
  int add(int commit, double time, std::string_view context = R"("num_cpus": 2)") {
    const std::string results = scratch.write("r.json", results_of(row_of("a", time), context));
    return command({"add", results, "--commit", "c" + std::to_string(commit)}).exit_code;
  }

  Scratch scratch;
  std::string file = scratch.path("h.jsonl");
};

TEST_F(History, Version1IsReadInEveryEncoding) {
  const std::string text = read_file(sample_path("history-v1.jsonl"));
  for (const std::string& bytes : {text, "\xEF\xBB\xBF" + text, as_saved_on_windows(text)}) {
    const history::History read = history::parse_history(bytes, "h").value();
    ASSERT_EQ(read.runs.size(), 2U);
    EXPECT_EQ(read.runs[0].values.at(0).value, 10.5);
    EXPECT_EQ(read.runs[1].host, "large");
  }
}

TEST_F(History, FindsTheCommitOfAStepAndNeverPoolsHosts) {
  for (int i = 0; i < 16; ++i) {
    ASSERT_EQ(add(i, (i < 10 ? 100 : 130) + i % 3), 0);
    ASSERT_EQ(add(i + 100, 500, R"("num_cpus": 64)"), 0);
  }
  const auto changes = command({"changes", "--format", "json"}).json()["changes"].items();
  ASSERT_EQ(changes.size(), 1U);
  EXPECT_EQ(changes[0]["to"].as_string(), "c10");
  EXPECT_EQ(changes[0]["host"].as_string(), "2 CPUs");
  EXPECT_EQ(command({"changes", "--fail-within", "12"}).exit_code, 1);
  EXPECT_EQ(command({"changes", "--fail-within", "9"}).exit_code, 0);
}

TEST_F(History, AShiftFailsOnceWhenItShowsHoweverLongThatTakes) {
  const auto exits = [&](int first, int end, const auto& time_at) {
    scratch.write("h.jsonl", "");
    std::string codes;
    for (int i = 0; i < end; ++i) {
      EXPECT_EQ(add(i, time_at(i) + 0.1 * (i * 7 % 5)), 0);
      if (i >= first) codes += std::to_string(command({"changes", "--fail-within=1"}).exit_code);
    }
    return codes;
  };
  EXPECT_THAT(exits(6, 16, [](int i) { return i < 6 ? 100 : 1000; }),
              testing::MatchesRegex("0001000000|0000100000"));
  // A drift fails while it lasts.
  EXPECT_THAT(exits(30, 42, [](int i) { return 100 + std::min(i, 30); }),
              testing::MatchesRegex("1{1,4}0+"));
}

TEST_F(History, ProgramsWithOnePathGoByTheirFiles) {
  for (int i = 0; i < 15; ++i) {
    std::vector<std::string> words{"add", "--commit", std::to_string(i)};
    for (const std::string name : {"list", "set", "tree"}) {
      const double time = (name == "tree" && i >= 12 ? 300 : 100) + 0.1 * i;
      words.push_back(scratch.write(name + ".json",
                                    results_of(row_of("a", time), R"("executable": "./bench")")));
    }
    ASSERT_EQ(command(words).exit_code, 0);
  }
  EXPECT_THAT(command({"changes"}).out, testing::HasSubstr("tree: a"));
}

TEST_F(History, KeepsWhatTheGateFoundTooDoubtfulWhateverTheOrderOfItsKeys) {
  const Outcome added = command({"add", "--commit=c", scratch.write("comparison.json", R"({
    "benchmarks": [
      {"name": "a", "metric": "real_time", "base": 1, "change": 2, "verdict": "inconclusive"},
      {"name": "b", "metric": "real_time", "base": 1, "verdict": "missing"}],
    "format": "weir-comparison", "host": "h", "paired": true, "version": 1})")});
  EXPECT_THAT(added.err, testing::HasSubstr("\"b\" is missing"));
  const Outcome outcome = command({"changes", "--fail-within=1"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, testing::HasSubstr("inconclusive"));
}

TEST_F(History, SaysWhereANewLibraryStartsANewSeries) {
  for (const std::string version : {"v1.8.5", "v1.9.1"}) {
    scratch.write("r.json", results_of(row_of("a", 1, R"(, "threads": 4)"),
                                       R"("library_version": ")" + version + '"'));
    ASSERT_EQ(command({"add", scratch.path("r.json"), "--commit", version}).exit_code, 0);
  }
  EXPECT_THAT(command({"changes"}).err, testing::HasSubstr("new series at v1.9.1"));
}

TEST_F(History, TheCpuTimeOverrulesABusyHostAndAStepFailsOnceItShows) {
  for (int i = 0; i < 23; ++i) {
    const double cpu = i < 20 ? 100 : 108;
    const double busy = i < 10 ? 1 + 0.02 * (i % 2) : 1.4 + 0.1 * (i % 3);
    const std::string more = ", \"cpu_time\": " + std::to_string(cpu);
    scratch.write("r.json", results_of(row_of("a", cpu * busy, more) +
                                       row_of("a/real_time", cpu * busy, more)));
    ASSERT_EQ(command({"add", scratch.path("r.json"), "--commit", std::to_string(i)}).exit_code, 0);
  }
  const Outcome outcome = command({"changes", "--format=json", "--fail-within=1"});
  EXPECT_EQ(outcome.exit_code, 1);
  const auto changes = outcome.json()["changes"].items();
  ASSERT_EQ(changes.size(), 2U);
  for (const auto& change : changes) EXPECT_EQ(change["to"].as_string(), "20");
  EXPECT_EQ(add(99, 1, R"("weir_incomplete": "interrupted")"), 2);
}

TEST_F(History, AWriteCutShortAnywhereLosesOnlyItself) {
  const std::string whole = read_file(sample_path("history-v1.jsonl"));
  const std::array next{history::Run{.commit = "next", .host = "h"}};
  for (std::size_t cut = whole.find('\n') + 2; cut + 1 < whole.size(); cut += 7) {
    scratch.write("h.jsonl", whole.substr(0, cut));
    ASSERT_TRUE(history::append_runs(file, next).ok()) << cut;
    const history::History read = history::read_history(file).value();
    ASSERT_EQ(read.runs.size(), 2U);
    EXPECT_EQ(read.runs[1].commit, "next");
    EXPECT_EQ(read.warnings.size(), 1U);
  }
}

TEST_F(History, ConcurrentWritersLoseNothing) {
  const std::array run{history::Run{"c", "h", "", {{std::string(10'000, 'n'), "real_time", 1}}}};
  {
    std::vector<std::jthread> writers;
    for (int writer = 0; writer < 4; ++writer) {
      writers.emplace_back([&] {
        for (int i = 0; i < 4; ++i) EXPECT_TRUE(history::append_runs(file, run).ok());
      });
    }
  }
  EXPECT_EQ(history::read_history(file)->runs.size(), 16U);
  EXPECT_TRUE(history::read_history(file)->warnings.empty());
}

TEST_F(History, AForeignOrNewerFileIsLeftAlone) {
  for (const char* text : {"my notes\n", R"({"format":"weir-history","version":2})"}) {
    scratch.write("h.jsonl", text);
    EXPECT_EQ(add(1, 1), 2);
    EXPECT_EQ(scratch.read("h.jsonl"), text);
  }
}

}  // namespace
}  // namespace weir::test
