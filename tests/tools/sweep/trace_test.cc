#include "tests/support/mutate.h"
#include "tests/tools/sweep/sweeping.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/traces/trace_file.h"

namespace weir::tool::sweep {
namespace {

using testing::HasSubstr;

constexpr std::string_view kCleanTrace = "time,bytes,key\n0,100,a\n0.25,1500,é\n61.5,0,a\n";
constexpr std::string_view kCleanRows = "0 100 a|250000000 1500 é|61500000000 0 a|";

class TraceFile : public Sweeping {
 protected:
  // The rows as text, or the error.
  std::string rows_of(std::string_view text) const {
    const auto trace = traces::read_traces({scratch_.write("t.csv", text)}, scratch_.path());
    if (!trace.ok()) return std::string(io::message_of(trace.status()));
    std::string rows;
    bench::TraceRow row;
    for (bench::Trace::Cursor cursor(*trace->traces.front()); cursor.next(row);) {
      rows += io::cat(row.time.count(), ' ', row.bytes, ' ', row.key, '|');
    }
    return rows;
  }
};

TEST_F(TraceFile, GivesTheSameRowsHoweverItWasSaved) {
  for (const std::string& text : std::vector<std::string>{
           std::string(kCleanTrace), io::cat("\xEF\xBB\xBF", kCleanTrace),
           test::as_saved_on_windows(kCleanTrace),
           io::cat("Export of 1 March; time, in seconds\n\n", kCleanTrace, "\n,,\n"),
           io::cat("sep=,\n", kCleanTrace), "time,bytes,key\r0,100,a\r0.25,1500,\xE9\r61.5,0,a",
           "time;bytes;key\n0;100;a\n0,25;1.500;é\n61,5;0;a\n",
           "time\tbytes\tkey\n0\t100\ta\n\n0,25\t1500\té\n61,5\t0\ta\n",
           "Key, Note ,BYTES,Time\na,\"x,\ny\",100,0\né,,\"1,500\",0.25\na,z,0,61.5\n",
           "time,bytes,key\n\"0\",100,a\n\"0,25\",1500,é\n\"61,5\",0,a\n",
           "time,bytes,key\n1700000000.1,100,a\n1700000000.35,1.5kB,é\n1700000061.6,0,a\n",
           "time,bytes,key\n0,1e2,a\n2.5E-1,1500.0,é\n61.5,0,a\n",
           io::cat("time,bytes,key\n2024-02-29T23:59:00Z,100,a\n",
                   "2024-03-01T01:59:00.25+02:00,1500,é\n2024-03-01T00:00:01.5Z,0,a\n"),
           io::cat("time;bytes;key\n2024-03-01 12:00:00;100;a\n",
                   "2024-03-01 12:00:00,250;1500;é\n2024-03-01 12:01:01,5;0;a\n")}) {
    EXPECT_EQ(rows_of(text), kCleanRows) << text;
  }
}

TEST_F(TraceFile, ReadsLogsAsProgramsWriteThem) {
  for (const char* text :
       {"timeStamp,Length\n1709294400500,100\n1709294402000,200\n",
        "ts,size\n1709294400500000000,100\n1709294402000000000,200\n",
        "Time (ms),Size [kB]\n0,0.1\n1500,0.2\n", "time_us,bytes\n1500000,200\n0,100\n",
        "# a note\ntime,bytes\n0,100\n# another, \"open\n1.5,200\nTotal,300\n",
        "time,bytes\n23:59:59,100\n00:00:00.5,200\n",
        "time,bytes\n00:00:00.5,200\n23:59:59,100\n,300\n",
        "time,bytes\n00:00.5,100\n00:02.0,200\n",
        "date,time,bytes\n2024-02-29,23:59:59,100\n2024-03-01,00:00:00.5,200\n",
        "time,bytes\n3/1/2024 11:59:59 AM,100\n3/1/2024 12:00:00.5 PM,200\n",
        "time,bytes\n12/3/2024 23:59:59,100\n13/3/2024 00:00:00.5,200\n",
        "time,bytes\nDec 31 23:59:59,100\nJan  1 00:00:00.5,200\n",
        "time,bytes\n24/03/01 12:00:00,100\n24/03/01 12:00:01.5,200\n",
        "time,bytes\n[01/Mar/2024:12:00:00 -0100],100\n01.03.2024 13:00:01.5 UTC,200\n",
        "time,bytes\n2024-03-01 12:00:00,500,100\n2024-03-01 12:00:02,000,200\n",
        R"({"@timestamp":"2024-03-01T12:00:00Z","size":100}
{"size":200,"@timestamp":"2024-03-01T12:00:01.5Z"}
)"}) {
    EXPECT_EQ(rows_of(text), "0 100 |1500000000 200 |") << text;
  }
}

TEST_F(TraceFile, SortsMoreRowsThanFitInMemory) {
  auto trace = bench::Trace::create(scratch_.path()).value();
  for (std::uint64_t row = 1000; row-- > 0;) {
    ASSERT_TRUE(trace->append({Duration(row / 3), row, "k"}).ok());
  }
  ASSERT_TRUE(trace->finish().ok());
  const auto sorted = bench::sort_trace(std::move(trace), scratch_.path(), 1000).value();
  std::uint64_t expected = 0;
  bench::TraceRow row;
  for (bench::Trace::Cursor cursor(*sorted); cursor.next(row);) ASSERT_EQ(row.bytes, expected++);
  EXPECT_EQ(expected, 1000U);
}

TEST_F(TraceFile, ReportsEachPriorityAndNeverInventsKeys) {
  const std::string path = scratch_.write("t.csv", "at,n,level\n0,1,debug\n0,1,debug\n0,1,error\n");
  const std::string line =
      "--time-column at --bytes-column n --load 1 --max-count 1 --strategy reject";
  const bench::Group errors = simulated(line, {"--trace", path}).runs.at(0).priorities.at(0);
  EXPECT_EQ(errors.name, "error");
  EXPECT_EQ(errors.loss(), 1);
  EXPECT_THAT(error_of(line + " --shards 4", {"--trace", path}), HasSubstr("--key-column"));
}

TEST_F(TraceFile, OneBurstIsTooFewToTell) {
  const std::string path = scratch_.write("t.csv", "time,bytes\n0,1\n0,1\n10,1\n");
  const Advice advice =
      simulated("--load 0.5 --max-loss 0 --samples 5 --strategy reject", {"--trace", path})
          .advice.at(0);
  EXPECT_THAT(advice.summary, HasSubstr("too few bursts"));
  EXPECT_GT(advice.more_seconds_needed, 10);
}

TEST_F(TraceFile, WhatIsWrongOrAmbiguousGetsItsLineAndCause) {
  for (const auto& [text, error] : std::vector<std::pair<std::string, std::string>>{
           {"", "t.csv: the file is empty"},
           {"time,bytes\n", "t.csv: the file has no rows"},
           {"at,bytes\n1,2\n", "t.csv:1: no column has a usual name for the time"},
           {"date,time,bytes\n24/03/01,23:59:59,1\n24/03/02,00:00:01,1\n",
            "day-first or year-first"},
           {"time,bytes,timestamp\n1,2,3\n", "name one with --time-column"},
           {"time,bytes,key\n2024-03-01 12:00:00,500,1400\n", "milliseconds"},
           {"time,bytes\n45365.5,1\n", "--time-unit d"},
           {"time,bytes\n12:30,1\n", "--time-unit min"},
           {"time,bytes\n18:00:00,1\n06:00:00,1\n", "--row-order"},
           {"date,time,bytes\n2024-03-01,5,1\n", "beside a date column"},
           {"time,bytes\n0,5,100\n", "t.csv:2: the row has 3 fields"},
           {"time;bytes\n0;1.500\n", "t.csv:2: bytes: \"1.500\" is ambiguous"},
           {"time;bytes\n0,5;1\n0.75;1\n", "t.csv:3: time: \"0.75\" has \".\" as its decimal"},
           {"time,bytes\n01/02/2024 10:00,1\n02/02/2024 10:00,1\n", "--date-order"},
           {"time,bytes\n2024-03-01T12:00:00Z,1\n2024-03-01T12:00:01,1\n", "t.csv:3: time:"},
           {"time,bytes\n500000000000,1\n", "--time-unit"},
           {"time,bytes\nnan,1\n", "t.csv:2: time:"},
           {"time,bytes\n1,-5\n", "t.csv:2: bytes:"},
           {"time,bytes\n1,2.5\n", "t.csv:2: bytes:"},
           {"time,bytes,key\n1,2,\"a\n", "t.csv:2: a quote is not closed"},
           {"time,bytes,key\n1,2," + std::string(5000, 'k'), "t.csv:2: key: longer"},
           {"time,bytes\n" + std::string(2 << 20, '1'), "t.csv:2"}}) {
    EXPECT_THAT(rows_of(text), HasSubstr(error));
  }
}

TEST_F(TraceFile, DamageGivesRowsOrAnErrorThatNamesTheFile) {
  for (std::uint64_t seed = 0; seed < test::fuzz_rounds(300); ++seed) {
    EXPECT_THAT(rows_of(test::mutate(kCleanTrace, seed)),
                testing::AnyOf(testing::StartsWith("0 "), HasSubstr("t.csv")));
  }
}

TEST_F(TraceFile, TimesAreKeptAndLoadSetsTheDrainRate) {
  std::string text = "time,bytes\n";
  for (int row = 0; row <= 10'000; ++row) text += io::cat(row / 100.0, ',', row % 7, '\n');
  const std::string path = scratch_.write("long.csv", text);
  const Result result = simulated("--load 0.5,2 --strategy grow --producers 3", {"--trace", path});
  EXPECT_EQ(result.runs.at(0).offered, (bench::Tally{10'001, 29'998}));
  EXPECT_EQ(result.runs.at(0).drain_rate, 200);
  EXPECT_DOUBLE_EQ(result.runs.at(0).seconds, 100.005);  // With the last service.
  EXPECT_EQ(result.runs.at(1).drain_rate, 50);
  EXPECT_NEAR(result.runs.at(1).seconds, 200, 0.1);
  EXPECT_EQ(simulated("--drain-rate 400 --strategy grow", {"--trace", path}).runs.at(0).load, 0.25);
}

}  // namespace
}  // namespace weir::tool::sweep
