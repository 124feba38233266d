#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "tests/support/commands.h"
#include "tests/support/mutate.h"
#include "tests/tools/report/samples.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/commands/report/command.h"
#include "tools/weir/formats/sweep/result_json.h"
#include "tools/weir/report/page/scale.h"

namespace weir::tool::report {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

auto has_chart(std::string_view id) { return HasSubstr(io::cat("<figure id=\"", id, "\">")); }

TEST(Report, OfARunOpensWithLeadsAndLossesAndShowsGuarantees) {
  const std::string page = report_of({run_sample("Chip A", "locked")}, ".html");
  const std::string findings = page.substr(0, page.find("<nav"));
  EXPECT_THAT(findings, has_chart("answer"));
  EXPECT_THAT(findings, HasSubstr("it was faster in 2 and slower in 1,"));
  EXPECT_THAT(findings, HasSubstr("locked was 2× as fast as weir::Queue, at 20 ns against 40 ns (a "
                                  "stream: 1 producer, 1 consumer)"));
  EXPECT_THAT(
      page, AllOf(has_chart("lead"), has_chart("cost"), has_chart("scaling"), has_chart("latency"),
                  HasSubstr("Lacks: lock-freedom"), HasSubstr("weir: 10 ns (9.5 ns to 10.5 ns)")));
}

TEST(Report, SetsHostsSideBySide) {
  const std::string text =
      report_of({run_sample("Chip A", "locked"), run_sample("Chip B", "locked", 3)}, ".md");
  EXPECT_THAT(text, AllOf(HasSubstr("Chip A"), HasSubstr("Chip B")));
  EXPECT_THAT(text, HasSubstr("In host1/results.json, 6 shared benchmarks took 3× as long"));
}

TEST(Report, OfAVersion1SweepHasItsFindingsAndCharts) {
  EXPECT_THAT(report_of({sweep_sample()}, ".html"),
              AllOf(HasSubstr("At 2× load, the share of messages lost was 0% under block"),
                    has_chart("loss"), has_chart("age"), has_chart("backlog"), has_chart("shards"),
                    HasSubstr(">limit 2 × 20<"), HasSubstr("weir::Options options{")));
}

TEST(Report, OfAHistoryNamesTheCommitOfAShift) {
  EXPECT_THAT(report_of({history_sample("parse")}, ".html"),
              AllOf(HasSubstr("rose from 100 ns to 150 ns (+50%) at c20"), has_chart("trends")));
}

TEST(Report, AsCsvHoldsUnroundedNumbers) {
  EXPECT_THAT(report_of({run_sample("A", "locked", 1.0625)}, ".csv"),
              HasSubstr("pair/reject/1t/8B/weir,measured,real_time,ns,10.625,"));
  EXPECT_THAT(report_of({sweep_sample()}, ".csv"),
              AllOf(HasSubstr(",strategy,load,offered,offered_bytes,"),
                    HasSubstr(",virtual,block,2,400,102400,400,")));
}

TEST(Report, KeepsUsersNamesAsText) {
  const std::vector<std::string> inputs{run_sample(kAwkwardName, "<script>"),
                                        sweep_sample(kAwkwardName), history_sample(kAwkwardName)};
  const auto is_text =
      AllOf(HasSubstr("&lt;script&gt;"), Not(HasSubstr("<script")), Not(HasSubstr("<img")));
  EXPECT_THAT(report_of(inputs, ".html"), is_text);
  EXPECT_THAT(report_of(inputs, ".svg", {"--chart", "cost"}), is_text);
  const std::string markdown = report_of(inputs, ".md");
  for (const std::string_view line : io::split(markdown, '\n')) {
    if (line.starts_with("    ")) continue;  // A code block.
    EXPECT_THAT(std::string(line),
                Not(testing::ContainsRegex(R"((^|[^\])(<script|<img|\[a\]\()|1\|)")));
  }
  EXPECT_THAT(report_of(inputs, ".csv"),
              AllOf(HasSubstr("'=1+1"), Not(testing::ContainsRegex("(^|[,\n])\"?="))));
}

TEST(Report, IsTheSameForAFileSavedOnWindows) {
  for (const std::string& text : {run_sample("A", "locked"), sweep_sample(), history_sample("a")}) {
    EXPECT_EQ(report_of({test::as_saved_on_windows(text)}, ".html"), report_of({text}, ".html"));
  }
}

TEST(Report, AFilterKeepsWholeCases) {
  EXPECT_THAT(report_of({run_sample("A", "locked")}, ".csv", {"--filter", "^pair/.*2t"}),
              AllOf(HasSubstr("2t/8B/locked"), Not(HasSubstr("1t")), Not(HasSubstr("stream"))));
}

TEST(Report, BadInputNamesItsCauseAndLeavesTheOldReport) {
  const test::Scratch scratch;
  const std::string out = scratch.write("old.html", "old");
  const std::string good = scratch.write("good.json", sweep_sample());
  io::Json newer = io::parse_json(sweep_sample(), "sample").value();
  io::Json unbalanced = newer;
  newer.set("version", 2);
  unbalanced.find("runs")->mutable_items().at(0).set("offered", 1);
  const auto file = [&](const char* name, const io::Json& json) {
    return scratch.write(name, io::write_json(json));
  };
  for (const auto& [arguments, cause] :
       std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{good, scratch.path("absent.json"), "--out", out}, "absent.json"},
           {{scratch.write("cut.json", sweep_sample().substr(0, 500)), "--out", out}, "cut.json:"},
           {{file("newer.json", newer), "--out", out}, "version"},
           {{file("unbalanced.json", unbalanced), "--out", out}, "offered is not the sum"},
           {{scratch.write("deep.json", std::string(100'000, '[')), "--out", out}, "deep.json"},
           {{good, "--filter", "(", "--out", out}, "--filter"},
           {{good, "--chart", "backlg", "--out", scratch.path("a.svg")}, "\"backlog\""},
           {{good, "--out", good}, "would replace the input"},
           {{good, "--out", file("other.json", newer)}, "holds saved data"},
           {{good, "--subject", "mine", "--out", out}, "--subject"}}) {
    const test::Outcome outcome = test::run_command(report_command(), arguments);
    EXPECT_EQ(outcome.exit_code, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  EXPECT_EQ(scratch.read("old.html"), "old");
}

TEST(Report, OfADamagedFileIsAPageOrAnErrorOfInput) {
  const test::Scratch scratch;
  for (const std::string& sample : {run_sample("A", "locked"), sweep_sample()}) {
    for (std::uint64_t seed = 0; seed < test::fuzz_rounds(40); ++seed) {
      const std::string input = scratch.write("in.json", test::mutate(sample, seed));
      const test::Outcome outcome =
          test::run_command(report_command(), {input, "--out", scratch.path("out.html")});
      EXPECT_THAT(outcome.exit_code, testing::AnyOf(0, 2)) << seed;
    }
  }
}

TEST(Scale, PlacesAnyValuesOnTheAxisWithAFewTicks) {
  const std::vector<double> extremes{0, -3, 1e-320, 1, 1 + 1e-15, 1e299, HUGE_VAL, std::nan("")};
  for (const Axis::Kind kind : {Axis::Kind::kFromZero, Axis::Kind::kFitted, Axis::Kind::kLog}) {
    for (const double first : extremes) {
      for (const double second : extremes) {
        const Scale scale({.kind = kind}, std::vector{first, second}, 5);
        EXPECT_LE(scale.ticks().size(), 12U) << first << ' ' << second;
        if (!scale.can_place(first)) continue;
        EXPECT_THAT(scale.place(first), AllOf(testing::Ge(0), testing::Le(1)));
      }
    }
  }
}

TEST(Quantity, RoundsWithoutMisleading) {
  EXPECT_EQ(show(999.7, Unit::kNanoseconds), "1 µs");
  EXPECT_EQ(show(0.99999, Unit::kShare), ">99.9%");
  EXPECT_EQ(show(0.00001, Unit::kShare), "0.001%");
  EXPECT_EQ(io::show_exact_bytes(1'048'576), "1 MiB");
  EXPECT_EQ(io::show_exact_bytes(1'000'000), "1 MB");
}

}  // namespace
}  // namespace weir::tool::report
