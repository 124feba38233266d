#include "tools/weir/commands/run/publish.h"

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/cli/output_folder.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/commands/run/print.h"
#include "tools/weir/commands/run/summary.h"
#include "tools/weir/formats/results/read.h"
#include "tools/weir/formats/results/summary_file.h"
#include "tools/weir/report/report.h"

namespace weir::tool::run {
namespace {

constexpr const char* kResultsFile = "results.json";
constexpr const char* kPageFile = "report.html";

cli::OutputFolder folder_at(const std::string& path) {
  return {.path = path,
          .records = {kResultsFile, std::string(results::kSummaryFile)},
          .others = {kPageFile},
          .subfolder = "incomplete",
          .ended_early = [](const io::Json& record) {
            return !record["context"]["weir_incomplete"].as_string().value_or("").empty();
          }};
}

cli::Exit report_failures(const results::Results& results) {
  cli::Exit exit = cli::Exit::kOk;
  for (const results::Benchmark& row : results.benchmarks) {
    if (row.outcome != results::Outcome::kError) continue;
    cli::report_error(io::cat(results::row_name(row.name), " failed: ", row.message));
    exit = cli::Exit::kFailed;
  }
  return exit;
}

}  // namespace

void Output::add_to(cli::Command& command) {
  command.option("--subject", subject, "The contender to set against the others (default: weir)")
      .value("NAME");
  command.flag("--all", all_rows, "Print every row, with its percentiles");
  command.option("--out", folder, "The folder for results.json, summary.json and report.html")
      .value("DIR");
  command.option("--format", format, "How to print").choices({"table", "json"});
}

absl::Status Output::prepare(const std::vector<std::string>& inputs) const {
  const cli::OutputFolder out = folder_at(folder);
  WEIR_RETURN_IF_ERROR(out.prepare(inputs));
  WEIR_RETURN_IF_ERROR(io::protect_results(io::cat(folder, '/', kPageFile)));
  return io::protect_results(io::cat(folder, '/', out.subfolder, '/', kPageFile));
}

// Saves before it prints, so that a closed pipe loses nothing.
absl::StatusOr<cli::Exit> publish(io::Json document, const Output& output) {
  if (!output.subject.empty()) document.find("context")->set(report::kSubjectField, output.subject);
  report::SavedResults saved;
  WEIR_ASSIGN_OR_RETURN(saved.results, results::results_from_json(
                                           document, io::cat(output.folder, '/', kResultsFile)));
  const std::string_view missing = saved.results.context.field("weir_incomplete");
  const std::string place = folder_at(output.folder).place_for(!missing.empty());
  const std::string results_file = io::cat(place, '/', kResultsFile);
  const std::string page = io::cat(place, '/', kPageFile);

  const report::Suite suite(saved);
  WEIR_ASSIGN_OR_RETURN(const std::vector<TargetSummary> targets, judge_targets(saved.results));
  saved.summary = to_json(suite, targets);
  document.set("weir_summary", saved.summary);
  const std::string json = io::write_json(document);
  WEIR_RETURN_IF_ERROR(io::write_atomically(results_file, json));
  WEIR_RETURN_IF_ERROR(io::write_atomically(io::cat(place, '/', results::kSummaryFile),
                                            results::summary_file(document, saved.results)));
  const absl::Status drawn = report::write_report({results_file}, page);
  const Rows rows = output.all_rows       ? Rows::kAll
                    : output.leading_rows ? Rows::kLeaders
                                          : Rows::kNone;
  cli::print(output.format == "json" ? json : to_text(suite, rows));
  WEIR_RETURN_IF_ERROR(drawn);
  cli::note(io::cat("Saved ", results_file, " and ", page, ", which has every row"));
  if (!missing.empty()) cli::warn(io::cat("the results are incomplete: ", missing));
  return report_failures(saved.results);
}

}  // namespace weir::tool::run
