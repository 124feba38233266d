#include "tests/support/mutate.h"
#include "tests/tools/sweep/sweeping.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/commands/sweep/trace_file.h"

namespace weir::tool::sweep {
namespace {

using testing::HasSubstr;

constexpr std::string_view kCleanTrace = "time,bytes,key\n0,100,a\n0.25,1500,é\n61.5,0,a\n";
constexpr std::string_view kCleanRows = "0 100 a|250000000 1500 é|61500000000 0 a|";

class TraceFile : public Sweeping {
 protected:
  // The rows as text, or the error.
  std::string rows_of(std::string_view text) const {
    const auto trace = read_trace(scratch_.write("t.csv", text), scratch_.path());
    if (!trace.ok()) return std::string(io::message_of(trace.status()));
    std::string rows;
    bench::TraceRow row;
    for (bench::Trace::Cursor cursor(**trace); cursor.next(row);) {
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

TEST_F(TraceFile, WhatIsWrongOrAmbiguousGetsItsLineAndCause) {
  for (const auto& [text, error] : std::vector<std::pair<std::string, std::string>>{
           {"", "t.csv: the file is empty"},
           {"time,bytes\n", "t.csv:1: no rows"},
           {"time,size\n1,2\n", "t.csv:1: the header \"time,size\" has no column \"bytes\""},
           {"time,bytes,TIME\n1,2,3\n", "t.csv:1: two columns"},
           {"time,bytes\n0,5,100\n", "t.csv:2: the row has 3 fields"},
           {"time;bytes\n0;1.500\n", "t.csv:2: bytes: \"1.500\" is ambiguous"},
           {"time;bytes\n0,5;1\n0.75;1\n", "t.csv:3: time: \"0.75\" has \".\" as its decimal"},
           {"time,bytes\n2,1\n\n1,1\n", "t.csv:4: time: \"1\" is earlier"},
           {"time,bytes\n01/02/2024 10:00,1\n", "t.csv:2: time: \"01/02/2024 10:00\" is neither"},
           {"time,bytes\n2024-03-01T12:00:00Z,1\n2024-03-01T12:00:01,1\n", "t.csv:3: time:"},
           {"time,bytes\n1700000000000,1\n", "milliseconds"},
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
