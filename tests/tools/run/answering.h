// Reads what `weir run` and `weir report` make of times that a test gives.
#pragma once

#include "tests/tools/run/made_up.h"
#include "tools/weir/report/report.h"

namespace weir::tool::run {

inline std::vector<double> steady(double time) { return std::vector(6, time); }

inline Fields contenders(Fields fields = {}) {
  for (const auto& [name, role, library, promises] :
       {std::tuple("weir", "weir", "weir", "one-order byte-limit"),
        {"weir-lanes", "weir", "weir-lanes", "byte-limit"},
        {"ring", "peer", "ring", "one-order byte-limit"},
        {"ring-counter", "peer", "ring", "one-order byte-limit"},
        {"spinlock-backoff", "mutex", "spinlock", "one-order byte-limit"},
        {"moodycamel", "peer", "moodycamel", "byte-limit"},
        {"ring-bare", "bare", "ring", "one-order"}}) {
    const std::string key = io::cat("weir_contender.", name);
    fields.insert(
        {{key + ".role", role}, {key + ".library", library}, {key + ".promises", promises}});
  }
  return fields;
}

class Answering : public MadeUpRun {
 protected:
  // What it prints, with each run of spaces and line ends as one space.
  std::string answer_to(const std::string& script, std::vector<std::string> flags = {}) {
    const test::Outcome outcome = play(script, "out", std::move(flags));
    EXPECT_EQ(outcome.exit_code, 0) << outcome;
    std::string text;
    for (const char letter : outcome.out) {
      const bool blank = letter == ' ' || letter == '\n';
      if (!blank || !text.ends_with(' ')) text += blank ? ' ' : letter;
    }
    return text;
  }
  std::string answer(const Times& times, const Fields& fields = contenders(),
                     std::vector<std::string> flags = {}) {
    return answer_to(echo_run(times, fields), std::move(flags));
  }

  std::string page(const report::ReportOptions& options = {}, const std::string& name = "page.md") {
    const absl::Status drawn =
        report::write_report({folder.path("out/summary.json")}, folder.path(name), options);
    return drawn.ok() ? folder.read(name) : std::string(drawn.message());
  }
};

}  // namespace weir::tool::run
