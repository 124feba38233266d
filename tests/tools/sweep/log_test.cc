// Logs as servers and programs write them, through the command's own flags.
#include "tests/support/mutate.h"
#include "tests/tools/sweep/sweeping.h"

namespace weir::tool::sweep {
namespace {

using testing::HasSubstr;
using Flags = std::vector<std::string>;

constexpr std::string_view kAccessLog =
    "192.0.2.1 - - [01/Mar/2024:12:00:00 +0000] \"GET /a,b HTTP/1.1\" 200 1000 \"-\" \"x \\\"y\"\n"
    "192.0.2.2 - a b [01/Mar/2024:13:00:01 +0100] \"GET /\"q\" HTTP/1.1\" 304 -\n"
    "example.test:443 192.0.2.1 - - [01/Mar/2024:12:00:02 +0000] \"-\" 400 500 \"-\" \"-\" 0.1\n";

class SweepLog : public Sweeping {
 protected:
  Flags with_log(std::string_view text, Flags flags) const {
    flags.insert(flags.end(), {"--trace", scratch_.write("app.log", text)});
    return flags;
  }

  Result read(std::string_view text, const Flags& flags = {}) const {
    return simulated("--load 0.5 --strategy reject", with_log(text, flags));
  }

  // "3 rows, 1500 B, 2 s"
  std::string facts(std::string_view text, const Flags& flags = {}) const {
    const sweep::Run first = read(text, flags).runs.at(0);
    return io::cat(first.offered.count, " rows, ", first.offered.bytes, " B, ",
                   static_cast<double>(first.offered.count - 1) / first.arrival_rate, " s");
  }

  std::string refusal(std::string_view text, const Flags& flags = {}) const {
    return error_of("--clock virtual", with_log(text, flags));
  }

  // One row of each priority arrives at a stalled queue that holds one.
  std::string survivor(const std::string& column, const Flags& priorities,
                       const Flags& flags = {}) const {
    std::string text;
    for (const std::string& each : priorities) {
      text += io::cat(R"({"time":0,")", column, R"(":")", each, "\"}\n");
    }
    const Result result =
        simulated("--load 1 --max-count 1 --stall-for 1s --strategy shed", with_log(text, flags));
    for (const bench::Group& group : result.runs.at(0).priorities) {
      if (group.loss() == 0) return group.name;
    }
    return "none";
  }
};

TEST_F(SweepLog, AccessLogsAndFieldsLinesNeedNoFlag) {
  for (const std::string_view text : std::vector<std::string_view>{
           kAccessLog,
           "#separator \\x09\n#fields\tts\tnote\tsize\n#types\ttime\tstring\tcount\n"
           "1709294400.0\t\"a\t1000\n1709294401.0\t-\t-\n1709294402.0\tb\t500\n#close\t2024\n",
           "#Version: 1.0\n#Date: 2024-03-01 12:00:00\n#Fields: date time sc-bytes time-taken\n"
           "2024-03-01 12:00:00 1000 7\n#Fields: date time cs-method sc-bytes\n"
           "2024-03-01 12:00:01 GET 0\n2024-03-01 12:00:02 GET 500\n",
           "#Fields: date time sc-bytes\n2024-03-01\t12:00:00\t1000\n2024-03-01\t12:00:01\t0\n"
           "2024-03-01\t12:00:02\t500\n"}) {
    EXPECT_EQ(facts(text), "3 rows, 1500 B, 2 s") << text;
  }
}

TEST_F(SweepLog, NeitherAnAddressNorACommentIsTakenForTheHeader) {
  const std::string request =
      "a - - [01/Mar/2024:11:59:59 +0000] \"GET /?f=id,time,size,x HTTP/1.1\" 200 0\n";
  EXPECT_EQ(facts(io::cat(request, kAccessLog)), "4 rows, 1500 B, 3 s");
  EXPECT_EQ(facts("#fields: time, then sizes\ntime,bytes\n0,1000\n2,500\n"), "2 rows, 1500 B, 2 s");
}

TEST_F(SweepLog, ColumnsGivenByNumberKeepTheFirstRow) {
  const Flags numbers{"--time-column", "1", "--bytes-column", "3"};
  const std::string rows = "1709294400000,a,1000\n1709294401000,b,300\n1709294402000,c,200\n";
  EXPECT_THAT(refusal(rows), HasSubstr("--time-column 1"));
  EXPECT_THAT(refusal(rows, {"--time-column", "1709294400000", "--bytes-column", "1000"}),
              HasSubstr("--time-column 1"));
  EXPECT_THAT(
      refusal("12:00:00,5\n12:00:01,5\n", {"--time-column", "12:00:00", "--bytes-column", "5"}),
      HasSubstr("--time-column 1"));
  for (const std::string& text :
       {rows, "at,what,n\n" + rows, std::string("0,5;a;1000\n1;b;300\n2,5;c;200\n"),
        std::string("0  a 1000\n1 b 300\n2 c   200\n")}) {
    EXPECT_EQ(facts(text, numbers), "3 rows, 1500 B, 2 s") << text;
    EXPECT_THAT(read(text, numbers).warnings, testing::IsEmpty()) << text;
  }
  EXPECT_THAT(refusal(rows, {"--time-column", "1", "--bytes-column", "4"}), HasSubstr("only 3"));
}

TEST_F(SweepLog, WithoutSizesARowHasItsOwnLengthOrTheGivenSize) {
  const std::string text = "time,note\n0,abc\n2,\"d\ne\"\n";
  EXPECT_EQ(facts(text), "2 rows, 12 B, 2 s");
  EXPECT_THAT(read(text).workload.trace_readings.at(0), HasSubstr("own length"));
  EXPECT_EQ(facts(text, {"--size", "200"}), "2 rows, 400 B, 2 s");
  EXPECT_THAT(read(text, {"--size", "200"}).workload.trace_readings.at(0), HasSubstr("--size"));
  EXPECT_EQ(facts("time,size\n0,1\n2,1\n", {"--size", "9", "--bytes-column", "none"}),
            "2 rows, 18 B, 2 s");
}

TEST_F(SweepLog, APatternAndATimeFormatReadOtherText) {
  const std::string text =
      "240301 115959.5 I got 1000 bytes\n  at main.cc\n240301 120001.5 E got 500 bytes\n";
  Flags flags{"--pattern", R"(^(?<time>\d+ \S+) (?<level>\w) got (?<bytes>\d+))"};
  EXPECT_THAT(refusal(text), HasSubstr("--pattern"));
  EXPECT_THAT(refusal(text, flags), HasSubstr("--time-format"));
  flags.insert(flags.end(), {"--time-format", "%y%m%d %H%M%S.%f"});
  EXPECT_EQ(facts(text, flags), "2 rows, 1500 B, 2 s");
  EXPECT_EQ(facts("time\n23h59m59\n00h00m01\n", {"--time-format", "%Hh%Mm%S"}),
            "2 rows, 16 B, 2 s");
  EXPECT_THAT(refusal(text, {"--pattern", "(?<time>"}), HasSubstr("at character"));
  EXPECT_THAT(refusal(text, {"--pattern", "(?<at>.)"}), HasSubstr("name one of \"at\""));
  EXPECT_THAT(refusal(text, {"--time-format", "%j %T"}), HasSubstr("not supported"));
}

TEST_F(SweepLog, JsonRecordsNeedNotBeAlike) {
  const std::string text = R"({"type":"start"}
{"time":"2024-03-01T12:00:00Z","size":1000}
{"ts":1709294401000,"size":300,"level":"error"}
{"time":1709294402,"bytes":200}
{"time":"2024-03-01T12:00:0)";
  EXPECT_EQ(facts(text), "3 rows, 1500 B, 2 s");
  const Result result = read(text);
  EXPECT_THAT(result.warnings.at(0).message, HasSubstr("2 rows without a time"));
  EXPECT_EQ(result.runs.at(0).priorities.at(0).name, "error");

  const std::string zones =
      "{\"time\":\"2024-03-01T12:00:00Z\"}\n{\"time\":\"2024-03-01 14:00:02\"}\n";
  EXPECT_THAT(refusal(zones), HasSubstr("--time-zone"));
  EXPECT_EQ(facts(zones, {"--time-zone", "+02:00", "--size", "1"}), "2 rows, 2 B, 2 s");
  EXPECT_THAT(refusal("{\"a\":1}\n{\"b\":{\"at\":2}}\n"), HasSubstr("\"b.at\""));
  EXPECT_THAT(refusal(R"({"logs":[{"time":1}]})"), HasSubstr("inside lists"));
  EXPECT_THAT(refusal("[\n{\"time\":1}\n]\n"), HasSubstr("JSON list"));
}

TEST_F(SweepLog, AFewRowsWithoutATimeAreCountedAndManyAreRefused) {
  std::string text = "time,bytes\n0,1000\n2,500\n\nSummary\nMean,750,bytes\n";
  EXPECT_EQ(facts(text), "2 rows, 1500 B, 2 s");
  EXPECT_THAT(read(text).warnings.at(0).message, HasSubstr("2 rows without a time, the first at"));
  for (int row = 0; row < 16; ++row) text += "soon,1\n";
  EXPECT_THAT(refusal(text), HasSubstr("--max-untimed 90%"));
  EXPECT_EQ(facts(text, {"--max-untimed", "90%"}), "2 rows, 1500 B, 2 s");
}

TEST_F(SweepLog, TotalsMayBeManyAndFiguresUnderATableAreDoubted) {
  std::string text = "time,bytes\n";
  for (int row = 0; row < 20; ++row) text += io::cat(row, ",1\nSubtotal,1\n");
  EXPECT_EQ(facts(text), "20 rows, 20 B, 19 s");
  EXPECT_THAT(read(text + "\ncount,bytes\n20,20\n").warnings.at(0).message,
              HasSubstr("--messages 20"));
}

TEST_F(SweepLog, AStrayRecordChangesNoOtherRow) {
  const std::string first = "{\"timestamp\":1709294400,\"size\":1}\n";
  const std::string last =
      R"({"timestamp":1709294402,"size":1,"level":"w","severity":4,"day":"x"})";
  const std::string stray = "{\"time\":0.3}\n";
  EXPECT_EQ(facts(first + stray + last), "2 rows, 2 B, 2 s");
  EXPECT_THAT(refusal(stray + first + last), HasSubstr("--time-column"));
}

TEST_F(SweepLog, ANamedZoneMayNotChange) {
  const Flags flags{"--time-format", "%F %T %Z", "--size", "1"};
  const std::string text = "time\n2024-10-27 02:59:58 CEST\n";
  EXPECT_EQ(facts(text + "2024-10-27 02:59:59 CEST\n", flags), "2 rows, 2 B, 1 s");
  EXPECT_THAT(refusal(text + "2024-10-27 02:00:00 CET\n", flags), HasSubstr("another time zone"));
}

TEST_F(SweepLog, AYearMayComeFirst) {
  const std::string text = "Date,Time,bytes\n24/03/01,23:59:59,1000\n24/03/02,00:00:01,500\n";
  EXPECT_EQ(facts(text, {"--date-order", "year-first"}), "2 rows, 1500 B, 2 s");
  EXPECT_EQ(facts("time,bytes\n99/03/01 23:59:59,1\n99/03/02 00:00:01,1\n"), "2 rows, 2 B, 2 s");
}

TEST_F(SweepLog, SheddingKeepsThePriorityThatMattersMost) {
  EXPECT_EQ(survivor("PRIORITY", {"7", "2", "6"}), "2");
  EXPECT_EQ(survivor("level", {"I", "E", "W", "D"}), "E");
  EXPECT_EQ(survivor("priority", {"high", "highest", "low"}), "highest");
  EXPECT_EQ(survivor("priority", {"lowest", "low"}), "low");
  EXPECT_EQ(survivor("level", {"30", "50", "20"}), "50");
  EXPECT_EQ(survivor("priority", {"2", "1", "3"}, {"--priority-order", "smallest-first"}), "1");
  EXPECT_EQ(survivor("priority", {"2", "3", "1"}, {"--priority-order", "largest-first"}), "3");
  EXPECT_EQ(survivor("priority", {"tin", "Gold", "lead"}, {"--priority-order", "gold,tin,lead"}),
            "Gold");
}

TEST_F(SweepLog, AsksForAnOrderThatIsNotKnown) {
  for (const char* text : {"time,priority\n0,1\n1,2\n", "time,level\n0,error\n1,gold\n"}) {
    EXPECT_THAT(refusal(text, {"--strategy", "shed"}), HasSubstr("--priority-order"));
    const Result result = simulated("--load 1", with_log(text, {}));
    EXPECT_EQ(result.runs.back().strategy, "spill");
    EXPECT_THAT(result.warnings.at(0).message, HasSubstr("--priority-order"));
    EXPECT_THAT(refusal(text, {"--priority-order", "1,error"}), HasSubstr("list them all"));
  }
}

TEST_F(SweepLog, DamageGivesAResultOrAnErrorThatNamesTheFile) {
  for (const std::string_view sample :
       {kAccessLog, std::string_view("#Fields: date time size\n24/03/01 12:00:00 1\n"),
        std::string_view("{\"ts\":1,\"a\":{\"b\":[2]},\"level\":3}\n{\"time\":2}\n")}) {
    for (std::uint64_t seed = 0; seed < test::fuzz_rounds(20); ++seed) {
      const test::Outcome outcome = run("--clock virtual --load 1 --strategy reject",
                                        with_log(test::mutate(sample, seed), {}));
      EXPECT_THAT(outcome.exit_code, testing::AnyOf(0, 2)) << outcome;
      EXPECT_THAT(outcome.err, HasSubstr("app.log"));
    }
  }
}

}  // namespace
}  // namespace weir::tool::sweep
