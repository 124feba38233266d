// Google Benchmark's JSON, a line at a time, so that a reader keeps what has finished however the
// run ends. The first line is a whole document without rows; each further line is one row.
// A run that finishes ends with the first line again, with `closing_context` added.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace weir::bench {

class LineReporter final : public benchmark::BenchmarkReporter {
 public:
  using Entries = std::map<std::string, std::string>;

  explicit LineReporter(std::function<Entries()> closing_context)
      : closing_context_(std::move(closing_context)) {
    json_.SetOutputStream(&text_);
  }

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;

 private:
  void flush_line();

  std::function<Entries()> closing_context_;
  std::ostringstream text_;
  benchmark::JSONReporter json_;
};

}  // namespace weir::bench
