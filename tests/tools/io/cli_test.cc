#include <gmock/gmock.h>

#include "tests/support/commands.h"
#include "tools/weir/base/cli/table.h"

namespace weir::tool::cli {
namespace {

class CommandLine : public testing::Test {
 protected:
  test::Outcome run(const std::vector<std::string>& arguments) {
    Command command("try", "Try things");
    command.option("FILE", file, "The input").required();
    command.option("--count", count, "How many");
    command.option("--format", format, "How to print").choices({"table", "json"});
    command.option("--load", loads, "The loads").comma_separated();
    command.flag("--strict", strict, "Be strict");
    command.pass_through(rest, "For the child");
    command.action([this] { return result; });
    return test::run_command(std::move(command), arguments);
  }

  std::string file;
  bool strict = false;
  std::uint16_t count = 42;
  std::string format = "table";
  std::vector<double> loads{9};
  std::vector<std::string> rest;
  absl::StatusOr<Exit> result = Exit::kOk;
};

TEST_F(CommandLine, FillsItsVariables) {
  EXPECT_EQ(run({"in", "--count=10k", "--load", "0.5,2", "--", "--count", "x"}).exit_code, 0);
  EXPECT_EQ(file, "in");
  EXPECT_EQ(count, 10'000);
  EXPECT_THAT(loads, testing::ElementsAre(0.5, 2));
  EXPECT_THAT(rest, testing::ElementsAre("--count", "x"));
}

TEST_F(CommandLine, BadUsageExits2AndNamesTheCause) {
  for (const auto& [word, cause] : {std::pair{"--count=70000", "out of range"},
                                    {"--count=-1", "--count"},
                                    {"--cuont=1", "--count"},
                                    {"--format=jsno", "json"},
                                    {"--format=", "--format: needs a value"},
                                    {"--strict=maybe", "--strict"},
                                    {"extra", "extra"}}) {
    const test::Outcome outcome = run({"in", word});
    EXPECT_EQ(outcome.exit_code, 2) << word;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, testing::HasSubstr(cause));
  }
  EXPECT_THAT(run({}).err, testing::HasSubstr("FILE"));
  EXPECT_THAT(run({"in", "--count", "--load=1"}).err, testing::HasSubstr("--count"));
  EXPECT_THAT(run({"in", "--count", "--load"}).err, testing::HasSubstr("--count: needs a value"));
  EXPECT_EQ(run({"in", "--count=1", "--count=2"}).exit_code, 2);
}

TEST_F(CommandLine, HelpShowsDefaultsAndRunsNothing) {
  result = Exit::kFailed;
  const test::Outcome outcome = run({"--help"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out, testing::HasSubstr("42"));
}

TEST_F(CommandLine, AnErrorSetsTheExitCode) {
  result = absl::AbortedError("it broke");
  EXPECT_EQ(run({"in"}).exit_code, 3);
  EXPECT_EQ(run({"in"}).err, "weir: error: it broke\n");
  EXPECT_EQ(worst(Exit::kRegression, Exit::kBadInput), Exit::kBadInput);
  EXPECT_EQ(worst(Exit::kRegression, Exit::kFailed), Exit::kRegression);
  EXPECT_EQ(worst(Exit::kInconclusive, Exit::kFailed), Exit::kFailed);
}

TEST(Table, AlignsByDisplayWidthAndEscapesEachWay) {
  Table table({"name", {"n", Align::kRight}});
  table.add_row({"\u65e5", "10"});
  table.add_row({"=a|b", "2"});
  EXPECT_EQ(table.terminal(false), "name   n\n----  --\n\u65e5    10\n=a|b   2\n");
  EXPECT_THAT(table.markdown(), testing::HasSubstr("a\\|b"));
  EXPECT_THAT(table.csv(), testing::HasSubstr("'=a|b,2"));
}

}  // namespace
}  // namespace weir::tool::cli
