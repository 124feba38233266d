#include "tools/weir/formats/history/import.h"

#include <filesystem>

#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/compare/comparison.h"
#include "tools/weir/formats/results/host.h"
#include "tools/weir/formats/results/read.h"

namespace weir::tool::history {
namespace {

absl::Status incomplete(std::string_view source, std::string_view why) {
  return io::bad_input(source, ": the run is incomplete (", why, "), so it cannot stand for its ",
                       "commit; run it again");
}

absl::StatusOr<Run> import_comparison(std::string_view text, const std::string& source,
                                      std::vector<std::string>& warnings) {
  WEIR_ASSIGN_OR_RETURN(const io::Json document, io::parse_json(text, source));
  io::Reader reader(document, source);
  const io::Field root = reader.root();
  root["version"].version(compare::kComparisonVersion);
  if (root["interrupted"].boolean().value_or(false)) return incomplete(source, "interrupted");
  if (const auto failure = root["failure"].string()) return incomplete(source, *failure);
  if (!root["paired"].boolean().value_or(false)) {
    return io::bad_input(source,
                         ": only a comparison from weir gate can be used here, and this one is "
                         "from weir compare, or from a gate too old to name its host");
  }
  Run run{.host = root["host"].required().string().value_or(""),
          .date = root["date"].string().value_or(""),
          .base_commit = root["base_commit"].string().value_or("")};
  for (const io::Field& row : root["benchmarks"].required().items()) {
    const std::string verdict = row["verdict"].string().value_or("");
    if (verdict == "error" || verdict == "missing") {
      warnings.push_back(io::cat(source, ": the verdict on ",
                                 io::quote(row["name"].string().value_or("")), " is ", verdict,
                                 ", so it is left out"));
    } else if (row["change"].present() && (row["p_value"].present() || verdict == "inconclusive")) {
      run.paired.push_back(read_paired(row));
    }
  }
  WEIR_RETURN_IF_ERROR(reader.status());
  return run;
}

}  // namespace

absl::StatusOr<Run> import_run(std::string_view text, const std::string& source,
                               std::vector<std::string>& warnings) {
  if (looks_like_comparison(text)) return import_comparison(text, source, warnings);
  WEIR_ASSIGN_OR_RETURN(const results::Results results, results::parse_results(text, source));
  const results::Context& context = results.context;
  if (const std::string_view why = context.field("weir_incomplete"); !why.empty()) {
    return incomplete(source, why);
  }
  Run run{.host = results::host_kind(context),
          .date = std::string(context.field("date")),
          .program = std::string(context.field("executable")),
          .library_version = std::string(context.field("library_version")),
          .file = std::filesystem::path(source).stem()};
  for (const results::Benchmark& benchmark : results.benchmarks) {
    if (benchmark.outcome == results::Outcome::kError) {
      warnings.push_back(
          io::cat(source, ": ", io::quote(benchmark.name), " failed, and is left out"));
    }
    if (benchmark.typical(results::kRealTime).value_or(0) <= 0) continue;
    for (const results::Metric& metric : benchmark.metrics) {
      if (const auto value = metric.typical()) {
        run.values.push_back({benchmark.name, metric.name, *value});
      }
    }
    if (benchmark.threads > 1) {
      run.values.push_back({benchmark.name, std::string(kThreads), 1.0 * benchmark.threads});
    }
  }
  return run;
}

}  // namespace weir::tool::history
