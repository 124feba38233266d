#include "tests/tools/run/made_up.h"

namespace weir::tool::run {
namespace {

class Merging : public MadeUpRun {
 protected:
  // A part that holds one case, named `name`.
  std::string part(const std::string& name, const std::string& label, Fields fields = {}) {
    fields["weir_part"] = label;
    EXPECT_EQ(
        play(echo_run({{name + "/weir", {10}}, {name + "/ring", {30}}}, fields), name).exit_code,
        0);
    return folder.path(name + "/results.json");
  }

  test::Outcome merge(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--out", folder.path("out")});
    return test::run_command(merge_command(), arguments);
  }
};

TEST_F(Merging, AllPartsMakeAWhole) {
  ASSERT_EQ(merge({part("b", "2/2"), part("a", "1/2")}).exit_code, 0);
  const io::Json whole = saved();
  EXPECT_EQ(whole["weir_summary"]["cases"].items().size(), 2U);
  EXPECT_EQ(whole["context"]["weir_rows"], "4");
  EXPECT_TRUE(whole["context"]["weir_part"].is_null());
  EXPECT_TRUE(whole["context"]["weir_incomplete"].is_null());
}

TEST_F(Merging, AMissingPartIsSaid) {
  EXPECT_THAT(merge({part("a", "1/3"), part("c", "3/3")}).err,
              testing::HasSubstr("only 2 of 3 parts"));
  EXPECT_TRUE(saved()["context"]["weir_incomplete"].is_string());
}

TEST_F(Merging, OneBusyPartMakesTheWholeBusy) {
  EXPECT_THAT(merge({part("a", "1/2", {{"weir_busy", "no"}}),
                     part("b", "2/2", {{"weir_busy", "yes"}, {"weir_others_cpu_share", "0.3"}})})
                  .out,
              testing::HasSubstr("Other work took 30%"));
}

TEST_F(Merging, NeverReplacesAPart) {
  const std::string inside = part("out", "1/2");
  const io::Json earlier = saved();
  EXPECT_THAT(merge({inside, part("b", "2/2")}).err, testing::HasSubstr("would replace the input"));
  EXPECT_EQ(saved(), earlier);
}

TEST_F(Merging, RefusesWhatDoesNotBelongTogether) {
  const std::string first = part("a", "1/2");
  for (const auto& [other, cause] :
       {std::pair(first, "is in both"),
        {part("b", "2/2", {{"weir_cpu", "Slide rule"}}), "different kinds of host"},
        {part("c", "2/2", {{"weir_commit", "f00"}}), "differ in weir_commit"},
        {part("d", "2/2", {{"weir_emulation", "aarch64 emulated"}}), "differ in weir_emulation"},
        {part("e", "2/3"), "not parts of one run"},
        {part("f", "1/2"), "not parts of one run"},
        {part("g", "2/2", {{"weir_format", "2"}}), "this version"}}) {
    const test::Outcome outcome = merge({first, other});
    EXPECT_EQ(outcome.exit_code, 2) << cause;
    EXPECT_THAT(outcome.err, testing::HasSubstr(cause));
  }
  EXPECT_FALSE(folder.has("out/results.json"));
}

TEST_F(Merging, AVersionOneFileGivesTheSummaryThatItWasSavedWith) {
  const std::string text =
      test::read_file(test::source_path("tests/tools/run/data/results-v1.json"));
  const io::Json then = io::parse_json(text, "sample").value()["weir_summary"]["cases"];
  ASSERT_EQ(then.items().size(), 1U);
  for (const std::string& form : {text, test::as_saved_on_windows(text)}) {
    ASSERT_EQ(merge({folder.write("sample.json", form)}).exit_code, 0);
    EXPECT_EQ(saved()["weir_summary"]["cases"], then);
  }
}

}  // namespace
}  // namespace weir::tool::run
