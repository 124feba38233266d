// Every file that the regression commands read: whole, as Windows saves it, and mangled.
#include <gmock/gmock.h>

#include "tests/support/mutate.h"
#include "tests/tools/regressions/samples.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/counts/baseline.h"
#include "tools/weir/formats/results/read.h"
#include "tools/weir/regress/history/analyse.h"
#include "tools/weir/regress/publishing/render.h"
#include "tools/weir/regress/verdicts/judge.h"

namespace weir::test {
namespace {

using namespace weir::tool;  // NOLINT(google-build-using-namespace)
using testing::HasSubstr;

TEST(Results, EveryKindOfRowIsUnderstoodInEveryEncoding) {
  const Scratch scratch;
  const std::string text = read_file(sample_path("every-kind-of-row.json"));
  for (const std::string& bytes : {text, "\xEF\xBB\xBF" + text, as_saved_on_windows(text)}) {
    const results::Results read = results::read_results(scratch.write("r.json", bytes)).value();
    ASSERT_EQ(read.benchmarks.size(), 6U);
    EXPECT_EQ(read.find("plain")->typical("real_time"), 1500);
    EXPECT_EQ(read.find("plain")->typical("odd"), std::nullopt);
    EXPECT_EQ(read.find("summary")->typical("real_time"), 8);
    EXPECT_EQ(read.find("early/threads:4")->threads, 4);
    EXPECT_EQ(read.find("running_mean")->typical("real_time"), 3);
    EXPECT_EQ(read.find("broken")->outcome, results::Outcome::kError);
    EXPECT_EQ(read.find("absent")->message, "not here");
  }
}

TEST(Results, ABadFileGetsItsNamePositionAndCause) {
  const auto error = [](const std::string& text) {
    return std::string(io::message_of(results::parse_results(text, "r.json").status()));
  };
  EXPECT_THAT(error("{\"benchmarks\": [\n{\"name\": \"a"), testing::StartsWith("r.json:2:"));
  EXPECT_THAT(error(R"({"name": "package"})"), HasSubstr("r.json:1:1: not a Google Benchmark"));
  EXPECT_THAT(error("name,iterations\n"), HasSubstr("--benchmark_out"));
  EXPECT_THAT(error(""), HasSubstr("empty"));
  EXPECT_THAT(error(results_of(row_of("a", 1, R"(, "time_unit": "h")"))), HasSubstr("time_unit"));
  EXPECT_THAT(error(std::string(100'000, '[')), HasSubstr("64"));
}

TEST(Settings, Version1IsRead) {
  const compare::Settings settings =
      compare::read_settings(sample_path("settings-v1.yaml")).value();
  EXPECT_EQ(settings.threshold_for("a", false), 0.04);
  EXPECT_EQ(settings.threshold_for("a", true), 0.12);
  EXPECT_EQ(settings.threshold_for("noisy/a/b", false), 0.3);
  EXPECT_EQ(settings.exact_threshold, 0.005);
  EXPECT_EQ(settings.direction_of("hit_rate"), compare::Better::kHigher);
  EXPECT_EQ(settings.direction_of("bytes_per_second"), std::nullopt);
  EXPECT_EQ(settings.budgets.at(0).limit, 1500);
  EXPECT_THAT(settings.arguments, testing::ElementsAre("--size=3"));
}

TEST(Settings, WhatCouldBeMisreadIsRefused) {
  for (const auto& [text, cause] : {std::pair{"thresholds: {contended: 5}", "ambiguous"},
                                    {"treshold: {}", "treshold"},
                                    {"budgets: [{match: a, max: 5}]", "unit"},
                                    {"renames: {a: c, b: c}", "two names"},
                                    {"counters: {real_time: ignore}", "always judged"},
                                    {"version: 2", "version"}}) {
    EXPECT_THAT(compare::parse_settings(text, "s.yaml").status().ToString(), HasSubstr(cause));
  }
}

// `use` gives whether it accepted the text. Both outcomes must occur, and a refusal names the file.
void fuzz(std::string_view name, const std::function<absl::Status(const std::string&)>& use) {
  const std::string sample = read_file(sample_path(name));
  std::uint64_t accepted = 0;
  const std::uint64_t rounds = fuzz_rounds(500);
  for (std::uint64_t seed = 0; seed < rounds; ++seed) {
    const absl::Status status = use(mutate(sample, seed));
    if (status.ok()) {
      ++accepted;
    } else {
      ASSERT_THAT(std::string(io::message_of(status)), testing::StartsWith("fuzzed")) << seed;
    }
  }
  EXPECT_GT(accepted, 0U);
  EXPECT_LT(accepted, rounds);
}

TEST(Fuzz, ResultsEndInStrictJsonOrAnError) {
  const std::array base{results::read_results(sample_path("every-kind-of-row.json")).value()};
  fuzz("every-kind-of-row.json", [&](const std::string& text) {
    WEIR_ASSIGN_OR_RETURN(const auto read, results::parse_results(io::decode_text(text), "fuzzed"));
    const auto comparison = compare::compare_saved(base, std::array{read, read}, {}, false);
    EXPECT_THAT(compare::render_terminal(comparison, false), HasSubstr("Result: "));
    return io::parse_json(compare::render_json(comparison), "the report").status();
  });
}

TEST(Fuzz, SettingsHistoriesAndBaselines) {
  fuzz("settings-v1.yaml", [](const std::string& text) {
    return compare::parse_settings(io::decode_text(text), "fuzzed").status();
  });
  fuzz("history-v1.jsonl", [](const std::string& text) {
    WEIR_ASSIGN_OR_RETURN(const auto read, history::parse_history(text, "fuzzed"));
    for (const auto& trend : history::find_trends(read, {}).trends)
      EXPECT_FALSE(trend.points.empty());
    return absl::OkStatus();
  });
  fuzz("counts-v1.json", [](const std::string& text) {
    WEIR_ASSIGN_OR_RETURN(const auto read, counts::parse_baseline(io::decode_text(text), "fuzzed"));
    return counts::parse_baseline(counts::write_baseline(read), "rewritten").status();
  });
}

}  // namespace
}  // namespace weir::test
