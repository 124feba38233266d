#include "tests/tools/run/answering.h"

namespace weir::tool::run {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct CurveRow {
  std::string name;
  double time;
  std::map<std::string, double> counters;
};

// A name that comes again is a further round.
std::string echo_rows(const std::vector<CurveRow>& rows) {
  std::string script = echo_context(rows.size(), 1, contenders());
  for (const CurveRow& row : rows) {
    io::Json line = row_line(row.name, row.time);
    for (const auto& [counter, value] : row.counters) line.set(counter, value);
    script += echo(line);
  }
  return script;
}

using Curves = Answering;

TEST_F(Curves, ScalingShowsEachQueuesBestWrapperAndWhatAPushCostsItsOwnThread) {
  const auto row = [](int producers, const char* contender, double time) {
    return CurveRow{io::cat("scaling/reject/", producers, "p1c/8B/", contender),
                    time,
                    {{"producers", producers}, {"messages_per_second", 1e9 / time}}};
  };
  EXPECT_THAT(
      answer_to(echo_rows({row(1, "weir", 10), row(1, "ring", 20), row(1, "ring-counter", 40),
                           row(4, "weir", 5), row(4, "ring", 50), row(4, "ring-counter", 25)})),
      AllOf(HasSubstr("weir::Queue 10.0 ns 20.0 ns ring 20.0 ns 100 ns"),
            HasSubstr("weir::Queue 100 M/s 200 M/s ring 50.0 M/s 40.0 M/s")));
  EXPECT_THAT(page({.chart = "producers"}, "chart.svg"), HasSubstr("Throughput, with room"));
}

CurveRow paced_row(double rate, double samples) {
  return {io::cat("paced/reject/1p1c/8B/rate:", static_cast<int>(rate), "/weir"),
          100,
          {{"offered_per_second", rate},
           {"generator_per_second", 5e6},
           {"latency_samples", samples},
           {"p50_ns", 100},
           {"p99_ns", 200},
           {"p999_ns", 300},
           {"p9999_ns", 400},
           {"lost_share", 0.25}}};
}

TEST_F(Curves, LatencyStandsBesideLossAndNeedsSamplesForEachPercentile) {
  EXPECT_THAT(answer_to(echo_rows({paced_row(1e5, 2000), paced_row(1e6, 20'000)})),
              AllOf(HasSubstr("weir::Queue 100 ns 200 ns 300 ns 25.0%"),
                    HasSubstr("weir::Queue 100 ns 200 ns 300 ns 400 ns 25.0%"),
                    Not(HasSubstr("Generator"))));
}

TEST_F(Curves, AGeneratorThatCouldNotKeepUpIsSaidFirst) {
  EXPECT_THAT(answer_to(echo_rows({paced_row(1e6, 20'000), paced_row(1e7, 20'000)})),
              AllOf(testing::StartsWith("Generator: "), HasSubstr("only 5.00 M/s")));
}

TEST_F(Curves, TheLongestStallIsThatOfAllRoundsEvenInTheSummary) {
  const auto row = [](double stall) {
    return CurveRow{"crowded/reject/8t/8B/work:200/weir",
                    500,
                    {{"producers", 8}, {"oversubscribed", 1}, {"longest_stall_ns", stall}}};
  };
  EXPECT_THAT(
      answer_to(echo_rows({row(1e4), row(3e6), row(2e4)})),
      HasSubstr("With 8 threads on 2 CPUs, the longest stall was 3.00 ms for weir::Queue."));
  EXPECT_THAT(page(), HasSubstr("the longest stall was 3 ms"));
}

TEST_F(Curves, EachComesFromOneRealCommand) {
  for (const auto& [flags, heading] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"--producers", "2,1"}, "throughput, in overload"},
           {{"--rate", "100k/s,1M/s"}, "Latency against load: 1 M/s"},
           {{"--rate", "auto"}, "each queue gives out"},
           {{"--suite", "oversubscribed"}, "Longest stall"},
           {{"--suite", "sleeping"}, "Consumer's CPU"}}) {
    std::vector<std::string> words{"run",    "--filter", "/(weir|std-mutex)$", "--rounds", "1",
                                   "--time", "200us"};
    words.insert(words.end(), flags.begin(), flags.end());
    const test::Outcome outcome = test::run_weir(words, folder.path());
    EXPECT_EQ(outcome.exit_code, 0) << outcome;
    // Nothing is ranked under emulation.
    if (outcome.out.find("emulation") != std::string::npos) continue;
    EXPECT_THAT(outcome.out, AllOf(HasSubstr(heading), HasSubstr("std::mutex")));
  }
}

}  // namespace
}  // namespace weir::tool::run
