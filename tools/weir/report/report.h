// Draws saved results as one self-contained page.
//
// Inputs are recognised by their content: Google Benchmark files (weir's own results.json
// included), sweep results and history files, in any mix. `weir run`, `weir sweep` and
// `weir history` pass the file that they have just saved, so their page is the one that
// `weir report` draws from it later.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/status.h>

namespace weir::tool::report {

struct ReportOptions {
  std::string filter{};   // An extended regular expression that benchmarks' names must contain.
  std::string chart{};    // Which chart an .svg file holds; the first if empty.
  std::string subject{};  // The contender that findings are about, in place of each run's own.
};

// Writes `out` atomically. Its extension picks the format: .md, .csv, .svg, and otherwise HTML.
absl::Status write_report(const std::vector<std::filesystem::path>& inputs,
                          const std::filesystem::path& out, const ReportOptions& options = {});

}  // namespace weir::tool::report
