#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>

#include "tests/support/mutate.h"
#include "tests/support/scratch.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/fields.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/process.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::io {
namespace {

using namespace std::literals;  // NOLINT(google-build-using-namespace)
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

template <class T>
std::string error_of(const absl::StatusOr<T>& result) {
  return std::string(message_of(result.status()));
}

TEST(Text, EveryEncodingGivesTheSameText) {
  const std::string clean = "caf\u00e9\nend\n";
  for (const std::string& saved :
       {clean, "\xEF\xBB\xBF" + clean, test::as_saved_on_windows(clean), "caf\xE9\rend\r\n"s}) {
    EXPECT_EQ(decode_text(saved), clean);
  }
  EXPECT_EQ(decode_text("\xFE\xFF\0a\xD8\0\0b"s), "a\uFFFDb");
  EXPECT_EQ(decode_text("\x80 \u20ac \x81"), "\u20ac \u20ac \uFFFD");
}

TEST(Text, LinesSurviveTheEdgesOfTheBuffer) {
  const test::Scratch scratch;
  std::string text;
  for (int i = 1; i <= 20'000; ++i) text += cat("\u00e9", i, "\n");
  LineReader reader = LineReader::open(scratch.write("a", test::as_saved_on_windows(text))).value();
  while (const auto line = reader.next()) ASSERT_EQ(*line, cat("\u00e9", reader.line_number()));
  EXPECT_EQ(reader.line_number(), 20'000U);
  EXPECT_TRUE(reader.status().ok());
}

TEST(JsonText, TheLimitOnValuesIsExact) {
  const std::string six = R"([[ ], {}, "a,\",[", {"k": 0}])";
  EXPECT_TRUE(parse_json(six, "j", {.max_values = 6}).ok());
  EXPECT_EQ(error_of(parse_json(six, "j", {.max_values = 5})),
            "j: more than the limit of 5 values");
}

TEST(Text, WhatCannotBeReadIsNamed) {
  const test::Scratch scratch;
  EXPECT_THAT(error_of(read_text(scratch.path("absent"))), HasSubstr("absent: No such file"));
  EXPECT_THAT(error_of(read_text(scratch.write("a.gz", "\x1f\x8b\x08 data"))), HasSubstr("gzip"));
  EXPECT_THAT(error_of(read_text(scratch.write("b", test::as_saved_on_windows("ab").substr(2)))),
              HasSubstr("byte order mark"));
  EXPECT_TRUE(read_text(scratch.write("four", "1234"), 4).ok());
  EXPECT_THAT(error_of(read_text(scratch.path("four"), 3)), StartsWith(scratch.path("four")));
}

TEST(Json, KeepsOrderAndExactIntegersAndWritesOnlyStrictJson) {
  const std::string text = R"({"z":18446744073709551615,"a":[-9223372036854775808,0.1,"\n",null]})";
  EXPECT_EQ(write_json(parse_json(text, "j").value(), JsonLayout::kOneLine), text);
  EXPECT_EQ(write_json(Json::array({std::nan(""), "\xFF"}), JsonLayout::kOneLine),
            "[null,\"\uFFFD\"]");
  EXPECT_EQ(write_json(Json::array({2.0, "\u009b\u2028"}), JsonLayout::kOneLine),
            "[2,\"\\u009b\\u2028\"]");
}

TEST(Json, IsStrictUnlessAsked) {
  EXPECT_THAT(error_of(parse_json("[1,\n NaN]", "j")), StartsWith("j:2:2: "));
  EXPECT_TRUE(parse_json("[NaN, -Infinity]", "j", {.allow_non_finite = true}).ok());
  EXPECT_FALSE(parse_json(R"({"a": 1, "a": 2})", "j").ok());
  EXPECT_EQ(parse_json("[\"//\", /* two */ 2,]", "j", {.allow_comments = true}).value(),
            Json::array({"//", 2}));
  EXPECT_TRUE(parse_json(std::string(64, '[') + std::string(64, ']'), "j").ok());
  EXPECT_FALSE(parse_json(std::string(65, '[') + std::string(65, ']'), "j").ok());
}

TEST(Yaml, FollowsTheCoreSchemaAndBoundsItsAliases) {
  EXPECT_EQ(parse_yaml("a: &x {n: no, q: '1'}\nb: {<<: *x, q: 0x10}", "y").value()["b"],
            Json::object({{"n", "no"}, {"q", 16}}));
  EXPECT_THAT(error_of(parse_yaml("a: 1\na: 2", "y")), StartsWith("y:2:"));
  std::string doubling = "k0: &k0 [1]\n";
  for (int i = 1; i < 40; ++i)
    doubling += cat("k", i, ": &k", i, " [*k", i - 1, ", *k", i - 1, "]\n");
  EXPECT_FALSE(parse_yaml(doubling, "y", {.max_values = 1000}).ok());
}

TEST(Yaml, TellsAStrayLineFromASecondDocument) {
  EXPECT_THAT(error_of(parse_yaml("a:\u00a01\n# comment\nb: 2", "y")),
              StartsWith("y:1:1: text without a key"));
  EXPECT_THAT(error_of(parse_yaml("a: 1\n---\nb: 2", "y")), StartsWith("y:3:1: a second document"));
  EXPECT_TRUE(parse_yaml("# comment", "y", {.may_be_empty = true}).value().is_null());
}

TEST(Fuzz, WhatIsReadCanBeWrittenAndReadAgain) {
  const std::string sample = R"({"a": [1, -2.5e3, "x\u00e9\n", true, null], "b": {"c": NaN}})";
  for (std::uint64_t seed = 0; seed < test::fuzz_rounds(1000); ++seed) {
    const std::string text = decode_text(test::mutate(sample, seed));
    for (const auto& read :
         {parse_json(text, "f", {.allow_non_finite = true, .allow_comments = true}),
          parse_yaml(text, "f")}) {
      if (read.ok()) {
        ASSERT_TRUE(parse_json(write_json(*read), "again").ok()) << seed;
      } else {
        ASSERT_THAT(error_of(read), StartsWith("f:")) << seed;
      }
    }
  }
}

TEST(Fields, TheFirstFaultIsKeptWithItsPlace) {
  const Json document = parse_yaml("phases:\n  - {load: 2}\n  - {laod: 3}", "w").value();
  Reader reader(document, "w");
  EXPECT_EQ(reader.root()["phases"].items().at(0)["load"].number(0, 5), 2);
  for (const Field& phase : reader.root()["phases"].items()) phase.allow_keys({"load"});
  reader.root()["name"].required();
  EXPECT_THAT(
      std::string(message_of(reader.status())),
      AllOf(StartsWith("w:3:"), HasSubstr("phases[1]"), HasSubstr("did you mean \"load\"")));
}

TEST(Units, AreReadExactlyOrRefused) {
  EXPECT_EQ(parse_count("2.5M").value(), 2'500'000U);
  EXPECT_EQ(parse_count("18446744073709551615").value(), UINT64_MAX);
  EXPECT_EQ(parse_bytes("1.5 MB").value(), 1'500'000U);
  EXPECT_EQ(parse_bytes("1Mi").value(), 1'048'576U);
  EXPECT_EQ(parse_duration("1h30m").value(), 90min);
  EXPECT_EQ(parse_rate("600/min").value(), 10);
  EXPECT_EQ(parse_fraction("5%").value(), 0.05);
  for (const char* bad : {"", "-1", "1.5", "18446744073709551616", "nan", "1x"}) {
    EXPECT_FALSE(parse_count(bad).ok()) << bad;
  }
  EXPECT_FALSE(parse_bytes("1M").ok());
  EXPECT_FALSE(parse_duration("5").ok());
}

TEST(Units, AreWrittenForPeople) {
  EXPECT_EQ(format_count(1'234'567), "1,234,567");
  EXPECT_EQ(format_nanoseconds(1.8), "1.80 ns");
  EXPECT_EQ(format_nanoseconds(999.9), "1.00 us");
  EXPECT_EQ(format_bytes(1'500'000), "1.50 MB");
  EXPECT_EQ(format_change(0.111), "+11.1%");
  EXPECT_EQ(format(-2000, Unit::kNanoseconds, Notation::kTerminal), "-2.00 us");
  EXPECT_EQ(format(-2000, Unit::kNanoseconds, Notation::kPage), "−2 µs");
  EXPECT_EQ(format_nanoseconds(125e9), "2 min 5 s");
}

TEST(Escape, TextStaysText) {
  EXPECT_EQ(escape_terminal("a\x1b[2J\n\u202e"), R"(a\x1b[2J\n\u202e)");
  EXPECT_EQ(escape_csv("=1+1"), "'=1+1");
  EXPECT_EQ(escape_csv("-1.5"), "-1.5");
  EXPECT_EQ(escape_csv("a,\"b\""), R"("a,""b""")");
  EXPECT_EQ(escape_xml("<a b=\"&\">\x01"), "&lt;a b=&quot;&amp;&quot;&gt;\uFFFD");
  EXPECT_THAT(escape_markdown("[a](b) @all\n"),
              AllOf(Not(HasSubstr("[a](b)")), Not(HasSubstr("@all")), Not(HasSubstr("\n"))));
  EXPECT_EQ(display_width("\u65e5e\u0301"), 3U);
  const std::string words = shell_line({"printf", "<%s>", "it's", "$HOME *", ""});
  EXPECT_EQ(run_process({.arguments = {"sh", "-c", words}})->output, "<it's><$HOME *><>");
}

TEST(Files, AnAtomicWriteKeepsLinksAndPermissions) {
  namespace fs = std::filesystem;
  const test::Scratch scratch;
  ASSERT_TRUE(write_atomically(scratch.path("new/real"), "old").ok());
  fs::permissions(scratch.path("new/real"), fs::perms::owner_all);
  fs::create_symlink("new/real", scratch.path("link"));
  ASSERT_TRUE(write_atomically(scratch.path("link"), "fresh").ok());
  EXPECT_EQ(scratch.read("new/real"), "fresh");
  EXPECT_EQ(fs::status(scratch.path("new/real")).permissions(), fs::perms::owner_all);
  EXPECT_FALSE(make_output_folder(scratch.path("new/real/below")).ok());
}

TEST(Files, AnInputOrSavedDataIsNeverAnOutput) {
  const test::Scratch scratch;
  const std::string input = scratch.write("in.json", test::as_saved_on_windows("\n{}"));
  const std::string page = scratch.write("page.html", "<html>");
  std::filesystem::create_symlink("in.json", scratch.path("link"));
  for (const char* name : {"in.json", "link", "new/../in.json"}) {
    EXPECT_FALSE(protect_inputs({"", input}, {page, scratch.path(name)}).ok()) << name;
    EXPECT_FALSE(protect_results(scratch.path(name)).ok()) << name;
  }
  EXPECT_TRUE(protect_inputs({input, "/dev/null"}, {"", page, "/dev/null"}).ok());
  EXPECT_TRUE(protect_results(page).ok());
  EXPECT_TRUE(protect_results(scratch.path("absent")).ok());
}

TEST(Escape, TextCannotCommandACiLog) {
  EXPECT_EQ(escape_terminal(" ::error::x"), " \\x3a:error::x");
  EXPECT_EQ(escape_terminal_lines("a::b\n::error::x"), "a::b\n\\x3a:error::x");
  EXPECT_EQ(escape_terminal("a ##[error]x ## b"), "a \\x23#[error]x ## b");
  EXPECT_EQ(escape_xml("##[error]x\n::error::x ## b"), "&#35;#[error]x&#10;::error::x ## b");
  EXPECT_EQ(escape_json_controls("\"##vso[x]\""), "\"\\u0023#vso[x]\"");
}

TEST(Process, ReportsHowItEnded) {
  const auto run = run_process({.arguments = {"sh", "-c", "printf 123456$X; echo bad >&2; exit 3"},
                                .environment = {{"X", "7"}},
                                .max_captured_bytes = 4});
  EXPECT_EQ(run->output, "4567");
  EXPECT_EQ(run->errors, "bad\n");
  EXPECT_EQ(run->describe_end(), "exited with code 3");
  EXPECT_EQ(
      run_process(
          {.arguments = {"sh", "-c", "trap '' TERM; sleep 600"}, .timeout = 1ms, .grace = 1ms})
          ->end,
      ProcessResult::End::kTimedOut);
  EXPECT_THAT(error_of(run_process({.arguments = {"no-such-program"}})), HasSubstr("not in $PATH"));
}

}  // namespace
}  // namespace weir::tool::io
