// The commands that take a user's own queue, with those of tests/bench/suite/own_queues.cc.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <map>

#include "tests/support/commands.h"
#include "tests/support/scratch.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/formats/sweep/result_json.h"

namespace weir::tool {
namespace {

using testing::HasSubstr;

class OwnQueue : public testing::Test {
 protected:
  void TearDown() override { ::unsetenv("FAULT"); }

  test::Outcome weir(std::string_view line, const std::vector<std::string>& more) const {
    const std::vector<std::string_view> words = io::split(line, ' ');
    std::vector<std::string> arguments(words.begin(), words.end());
    arguments.insert(arguments.end(), more.begin(), more.end());
    return test::run_weir(arguments, folder_.path());
  }

  test::Outcome sweep(std::string_view line) const {
    return weir(io::cat("sweep --messages 1000 --load 2 --format json ", line),
                {"--module", WEIR_OWN_MODULE});
  }

  std::map<std::string, sweep::Run> runs_of(std::string_view line) const {
    const test::Outcome outcome = sweep(line);
    EXPECT_EQ(outcome.exit_code, 0) << outcome;
    const sweep::Result result = sweep::read_result(outcome.json()).value();
    std::map<std::string, sweep::Run> runs;
    for (const sweep::Run& run : result.runs) runs[run.strategy] = run;
    return runs;
  }

 private:
  test::Scratch folder_;
};

TEST_F(OwnQueue, WithExactLimitsItLosesWhatWeirLosesInASweep) {
  for (const std::string name : {"plain", "limiting"}) {
    for (const char* limits :
         {"--max-count 50", "--max-count 500 --max-bytes 9kB --max-size 900"}) {
      const auto runs = runs_of(
          io::cat("--clock virtual --strategy reject,drop-oldest --subject ", name, ' ', limits));
      // The plain queue has one consumer, so no producer may evict from it.
      EXPECT_EQ(runs.size(), name == "plain" ? 3U : 4U);
      for (const auto& [strategy, run] : runs) {
        const sweep::Run& of_weir = runs.at(strategy.substr(strategy.find(':') + 1));
        EXPECT_GT(run.lost().count, 0U);
        EXPECT_EQ(run.evicted, of_weir.evicted) << strategy;
        EXPECT_EQ(run.rejected, of_weir.rejected) << strategy;
        EXPECT_EQ(run.peak_bytes, of_weir.peak_bytes) << strategy;
      }
    }
  }
}

TEST_F(OwnQueue, ItsBooksBalanceOnTheRealClock) {
  const auto runs =
      runs_of("--strategy drop-oldest --subject limiting --producers 2 --max-count 20");
  EXPECT_EQ(runs.at("limiting:drop-oldest").delivered.count +
                runs.at("limiting:drop-oldest").evicted.count,
            1000U);
}

TEST_F(OwnQueue, ALostOrRepeatedMessageFailsTheSweep) {
  for (const char* fault : {"1", "2"}) {
    ::setenv("FAULT", fault, 1);
    const test::Outcome outcome = sweep("--clock virtual --strategy reject --subject plain");
    EXPECT_EQ(outcome.exit_code, 3) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("plain:reject"));
  }
}

TEST_F(OwnQueue, ASweepThatItCannotRunSaysWhy) {
  for (const auto& [outcome, cause] :
       {std::pair(sweep("--subject plian"), "did you mean \"plain\""),
        {sweep("--subject plain --consumers 2"), "only one consumer"},
        {sweep("--subject plain --max-bytes 1MB"), "needs max-count"},
        {sweep("--subject plain --strategy block"), "none of these strategies"},
        {sweep("--subject plain --ttl 1s"), "no shards, ttl or pool"},
        {weir("sweep --module", {WEIR_OWN_QUEUES}), "weir::bench_module"}}) {
    EXPECT_EQ(outcome.exit_code, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(OwnQueue, ItIsTheSubjectOfTheGate) {
  const test::Outcome outcome = weir(
      "gate --subject plain --filter pair/reject/1t/8B/[a-z]*/manual --max-pairs 2 --min-time 1ms "
      "--format json",
      {"--base", WEIR_OWN_QUEUES, "--candidate", WEIR_OWN_QUEUES});
  EXPECT_THAT(outcome.out,
              testing::AllOf(HasSubstr("1t/8B/plain"), testing::Not(HasSubstr("8B/weir"))))
      << outcome;
}

}  // namespace
}  // namespace weir::tool
