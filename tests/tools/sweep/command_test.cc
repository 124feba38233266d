#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <set>

#include "tests/tools/sweep/sweeping.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/commands/sweep/output.h"
#include "tools/weir/commands/sweep/workload_file.h"

namespace weir::tool::sweep {
namespace {

using SweepCommand = Sweeping;
using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::Not;

auto warns_of(const char* code) { return Contains(Field(&Warning::code, code)); }

TEST_F(SweepCommand, RunsEveryStrategyAtEveryLoadAndTheCountsAddUp) {
  const io::Json json = run("--clock virtual --messages 300 --max-count 20 --format json").json();
  std::set<std::string> strategies;
  std::set<double> loads;
  for (const io::Json& row : json["runs"].items()) {
    strategies.emplace(row["strategy"].as_string().value_or(""));
    loads.insert(row["load"].as_double().value_or(0));
    std::uint64_t sum = 0;
    for (const char* key : {"delivered", "evicted", "expired", "rejected", "remaining"}) {
      ASSERT_TRUE(row[key].is_integer()) << key;
      sum += row[key].as_uint().value_or(0);
    }
    EXPECT_EQ(sum, 300U);
    EXPECT_EQ(row["offered"].as_uint(), 300U);
  }
  EXPECT_EQ(json["runs"].items().size(), 30U);
  EXPECT_THAT(strategies, testing::UnorderedElementsAre("reject", "drop-incoming", "drop-oldest",
                                                        "block", "grow", "spill"));
  EXPECT_THAT(loads, testing::ElementsAre(0.5, 0.9, 1.2, 2, 4));
}

TEST_F(SweepCommand, PrintsATableAndSavesTheReport) {
  const test::Outcome outcome =
      run("--clock virtual --messages 130 --max-count 100 --offline-at 0 --load 1 --strategy "
          "drop-head");
  EXPECT_THAT(outcome.out, HasSubstr("drop-oldest"));
  EXPECT_THAT(outcome.out, HasSubstr("30 evicted (7.68 kB)"));
  for (const char* name : {"sweep.json", "report.html", "report.md", "report.csv"}) {
    EXPECT_THAT(scratch_.read(io::cat("out/", name)), HasSubstr("drop-oldest")) << name;
  }
}

TEST_F(SweepCommand, TheVirtualClockRepeatsToTheDigit) {
  const std::string line =
      "--clock virtual --format json --messages 1000 --load 1.2 --max-count 9 --producers 3 "
      "--consumers 2 --shards 2 --service exponential --size-sigma 1";
  const test::Outcome first = run(line);
  ASSERT_EQ(first.exit_code, 0) << first;
  EXPECT_EQ(run(line).out, first.out);
  EXPECT_NE(run(line + " --seed 2").json()["runs"], first.json()["runs"]);
}

TEST_F(SweepCommand, OneLimitReplacesBothDefaults) {
  const std::string line = "--messages 10 --load 1 --strategy reject ";
  EXPECT_EQ(simulated(line).workload.max_count, 1000U);
  EXPECT_EQ(simulated(line + "--max-count 5").workload.max_bytes, std::nullopt);
  const WorkloadSummary workload = simulated(line + "--max-bytes 1MiB").workload;
  EXPECT_EQ(workload.max_count, std::nullopt);
  EXPECT_EQ(workload.max_bytes, 1'048'576U);
  EXPECT_EQ(simulated(line + "--max-bytes 1MB").workload.max_bytes, 1'000'000U);
}

TEST_F(SweepCommand, EachShippedWorkloadOverflowsAsStatedAndCanBeCopied) {
  ASSERT_EQ(shipped_workloads().size(), 5U);
  for (const ShippedWorkload& shipped : shipped_workloads()) {
    const std::string name(shipped.name);
    const std::string copy = scratch_.write("copy.yaml", run("--show " + name).out);
    const Result result = simulated("--strategy reject " + name);
    const auto own = std::find_if(result.runs.begin(), result.runs.end(), [&](const auto& each) {
      return each.load == result.workload.own_load;
    });
    ASSERT_NE(own, result.runs.end()) << name;
    EXPECT_GT(own->loss(), 0.01) << name;
    EXPECT_EQ(simulated(io::cat("--strategy reject --load ", own->load), {copy}).runs.at(0).lost(),
              own->lost());
  }
}

TEST_F(SweepCommand, SaysWhenTheRealClockCannotBeTrusted) {
  const std::string line = "--messages 20000 --drain-rate 1e9 --load 1000 --strategy reject";
  EXPECT_THAT(result_of(line).warnings, warns_of("generator-behind"));
  EXPECT_THAT(simulated(line).warnings, Not(warns_of("generator-behind")));
  const Result crowded = result_of("--messages 10 --load 1 --strategy reject --producers 64");
  if (crowded.host.cpus <= 64) {
    EXPECT_THAT(crowded.warnings, warns_of("oversubscribed"));
  }
}

TEST_F(SweepCommand, SaysWhenTheSpillFolderIsInMemory) {
  if (!bench::is_in_memory("/dev/shm").value_or(false)) GTEST_SKIP() << "no tmpfs at /dev/shm";
  const std::string line = "--messages 10 --load 1 --spill-dir /dev/shm --strategy ";
  EXPECT_THAT(simulated(line + "spill").warnings, warns_of("spill-in-memory"));
  EXPECT_THAT(simulated(line + "reject").warnings, Not(warns_of("spill-in-memory")));
}

TEST_F(SweepCommand, ConsumersDrainBytesInBatchesAndRetry) {
  const std::string line =
      "--messages 1000 --load 1000 --size 1kB --drain-rate 1MB/s --strategy grow ";
  const auto seconds = [&](const char* more) { return simulated(line + more).runs.at(0).seconds; };
  EXPECT_NEAR(seconds(""), 1, 0.001);
  EXPECT_NEAR(seconds("--batch 100 --send-time 100ms"), 2.1, 0.001);  // The first send holds one.
  EXPECT_NEAR(seconds("--send-failures 50% --retry-after 1ms"), 3, 0.3);
}

TEST_F(SweepCommand, TheExportersErrorsSurviveUnderShedding) {
  const Result result = simulated("exporter --load 1.2");
  ASSERT_EQ(result.runs.back().strategy, "shed");
  const bench::Group& errors = result.runs.back().priorities.at(0);
  EXPECT_EQ(errors.name, "error");
  EXPECT_EQ(errors.loss(), 0);
  EXPECT_GT(result.runs.back().loss(), 0.1);
  EXPECT_GT(result.runs.front().priorities.at(0).loss(), 0.1);
  EXPECT_EQ(simulated("--messages 10 --load 1").runs.back().strategy, "spill");
}

TEST_F(SweepCommand, AdvicePrintsTheCodeOfEachQueue) {
  const Result result = simulated(
      "--messages 200 --load 0.5 --shards 2 --max-count 5 --priorities high=10%,low=90% "
      "--max-loss 1% --samples 1 --strategy shed,lanes,records:drop-oldest,totals");
  const std::vector<Recommendation>& advised = result.advice.at(0).strategies;
  ASSERT_EQ(advised.size(), 4U);
  EXPECT_THAT(advised[0].code, testing::HasSubstr("\"high\" is 1, \"low\" is 0."));
  EXPECT_THAT(advised[1].code, testing::HasSubstr("weir::LaneQueue<Message> queue(options);"));
  EXPECT_THAT(advised[2].code, testing::HasSubstr("weir::RecordQueue queue(options);"));
  EXPECT_THAT(advised[3].code,
              testing::HasSubstr(io::cat(
                  "{.shards = 2, .total_count = ", 2 * advised[3].max_count.value_or(0), '}')));
  EXPECT_THAT(error_of("--strategy lanes:spill"), testing::HasSubstr("unknown strategy"));
}

TEST_F(SweepCommand, TheHostsDiskFailingIsNoLossOfTheStrategy) {
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small{100'000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const test::Outcome outcome =
      run("--clock virtual --messages 500 --size 20kB --load 4 --strategy spill");
  const test::Outcome among_others =
      run("--clock virtual --messages 500 --size 20kB --load 4 --strategy reject,spill,grow "
          "--max-loss 80% --samples 2");
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.err, HasSubstr("disk is full or failing"));

  EXPECT_EQ(among_others.exit_code, 3);
  EXPECT_THAT(among_others.err, HasSubstr("disk is full or failing"));
  const Result kept = read_result(io::read_json(scratch_.path("out/sweep.json")).value()).value();
  EXPECT_THAT(kept.runs, testing::ElementsAre(Field(&sweep::Run::strategy, "reject"),
                                              Field(&sweep::Run::strategy, "grow")));
  EXPECT_TRUE(kept.advice.at(0).strategies.at(0).meets_goals);
}

TEST_F(SweepCommand, KeepsItsInputsAndACompleteSweep) {
  const std::string trace = scratch_.write("out/report.csv", "time,bytes\n0,1\n");
  EXPECT_THAT(error_of("", {"--trace", trace}), HasSubstr("would replace the input"));
  Result result = simulated("--messages 5 --load 1");
  const std::string complete = scratch_.read("out/sweep.json");
  result.interrupted = true;
  ASSERT_TRUE(save(result, scratch_.path("out")).ok());
  EXPECT_EQ(scratch_.read("out/sweep.json"), complete);
  EXPECT_TRUE(scratch_.has("out/interrupted/sweep.json"));
}

TEST_F(SweepCommand, BadUsageNamesItsCauseAndWritesNothing) {
  for (const auto& [line, cause] : std::vector<std::pair<const char*, const char*>>{
           {"--strategy drop-olest", "did you mean \"drop-oldest\""},
           {"--load 0", "--load"},
           {"--load 1,,2", "--load"},
           {"--max-count -1", "--max-count"},
           {"--max-bytes 1M", "--max-bytes"},
           {"--messages 0", "--messages"},
           {"--producers 1000", "1 to 256"},
           {"--drain-rate 5 --service-time 1ms", "not both"},
           {"--stall-every 1s", "needs stall-for"},
           {"--min-size 2kB --max-size 1kB", "min-size is above max-size"},
           {"log-brust", "did you mean \"log-burst\""},
           {"log-burst mixed-sizes", "one workload"},
           {"absent.yaml", "absent.yaml"},
           {"trace.csv", "--trace"},
           {"--queue orders", "RabbitMQ"}}) {
    EXPECT_THAT(error_of(line), HasSubstr(cause)) << line;
  }
  EXPECT_FALSE(scratch_.has("out"));
}

}  // namespace
}  // namespace weir::tool::sweep
