// Google Benchmark's JSON, a line at a time, so that a reader keeps what has finished however the
// run ends. The first line is a whole document without rows; each further line is one row.
#pragma once

#include <benchmark/benchmark.h>

#include <sstream>
#include <vector>

namespace weir::bench {

class LineReporter final : public benchmark::BenchmarkReporter {
 public:
  LineReporter() { json_.SetOutputStream(&text_); }

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;

 private:
  void flush_line();

  std::ostringstream text_;
  benchmark::JSONReporter json_;
};

}  // namespace weir::bench
