#include "tests/tools/regressions/samples.h"

#include <gtest/gtest.h>

#include "tools/weir/base/io/process.h"
#include "tools/weir/base/io/strings.h"

namespace weir::test {

std::string results_of(std::string rows, std::string_view context) {
  if (!rows.empty()) rows.pop_back();
  return tool::io::cat(R"({"context": {)", context, R"(}, "benchmarks": [)", rows, "]}");
}

std::string row_of(std::string_view name, double time, std::string_view more) {
  return tool::io::cat("\n{\"name\": \"", name, R"(", "real_time": )", time, more, "},");
}

std::string repeated(std::string_view name, double time, std::string_view more) {
  std::string rows;
  for (int i = 0; i < 10; ++i) rows += row_of(name, time * (1 + 0.001 * i), more);
  return rows;
}

tool::io::Json row_in(const Outcome& outcome, std::string_view name, std::string_view metric) {
  const tool::io::Json document = outcome.json();
  for (const tool::io::Json& row : document["benchmarks"].items()) {
    if (row["name"].as_string() == name && row["metric"].as_string() == metric) return row;
  }
  return {};
}

std::string verdict_in(const Outcome& outcome, std::string_view name, std::string_view metric) {
  return std::string(row_in(outcome, name, metric)["verdict"].as_string().value_or("no row"));
}

std::string shell_in(const Scratch& scratch, const std::string& line) {
  const auto run = tool::io::run_process(
      {.arguments = {"sh", "-ec", line},
       .working_folder = scratch.path(),
       .environment = {
           {"GIT_CONFIG_GLOBAL", scratch.write("gitconfig", "[user]\nname=t\nemail=t@t\n")}}});
  EXPECT_TRUE(run->succeeded()) << run->errors;
  return run->output;
}

std::string sample_path(std::string_view name) {
  return source_path(tool::io::cat("tests/tools/regressions/data/", name));
}

}  // namespace weir::test
