#include "tools/weir/formats/results/summary_file.h"

#include <cmath>

#include <absl/strings/str_format.h>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/text.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/results/ratio.h"

namespace weir::tool::results {
namespace {

// Five digits are more than any timing holds. A whole number may be a count, and stays exact.
double rounded(double value) {
  if (value == std::round(value)) return value;
  return io::parse_number(absl::StrFormat("%.5g", value)).value_or(value);
}

io::Json summary_row(const Benchmark& benchmark) {
  io::Json row = io::Json::object({{"name", benchmark.name}});
  if (benchmark.outcome == Outcome::kError) {
    return row.set("error_occurred", true).set("error_message", benchmark.message);
  }
  if (benchmark.outcome == Outcome::kSkipped) {
    return row.set("skipped", true).set("skip_message", benchmark.message);
  }
  row.set(kRealTime, nullptr);
  for (const Metric& metric : benchmark.metrics) {
    // weir-bench times its own threads, so the library's CPU time means nothing.
    const std::optional<double> value = benchmark.overall(metric.name);
    if (metric.name != kCpuTime && value) row.set(metric.name, rounded(*value));
  }
  io::Json times = io::Json::array();
  for (const double time : rounds_of(&benchmark, kRealTime)) times.push_back(rounded(time));
  return row.set(kRoundTimes, std::move(times));
}

}  // namespace

std::string summary_file(const io::Json& document, const Results& results) {
  std::string text = "{\n";
  for (const auto& [key, value] : document.members()) {
    if (key == "benchmarks") continue;
    text += io::cat(io::trim(io::write_json(key)), ": ", io::trim(io::write_json(value)), ",\n");
  }
  std::vector<std::string> rows;
  for (const Benchmark& benchmark : results.benchmarks) {
    rows.push_back(io::write_json(summary_row(benchmark), io::JsonLayout::kOneLine));
  }
  return io::cat(text, "\"benchmarks\": [\n", io::join(rows, ",\n"), "\n]\n}\n");
}

bool repeats_its_neighbour(const std::filesystem::path& path) {
  std::error_code ignored;
  return path.filename() == kSummaryFile &&
         std::filesystem::exists(path.parent_path() / "results.json", ignored) &&
         io::read_text(path).value_or("").find(kRoundTimes) != std::string::npos;
}

}  // namespace weir::tool::results
