#include "tools/weir/commands/run/publish.h"

#include <filesystem>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/commands/run/print.h"
#include "tools/weir/commands/run/summary.h"
#include "tools/weir/formats/results/read.h"
#include "tools/weir/formats/results/summary_file.h"
#include "tools/weir/report/report.h"

namespace weir::tool::run {
namespace {

constexpr const char* kIncompleteFolder = "/incomplete";

struct Files {
  explicit Files(const std::string& folder)
      : results(folder + "/results.json"),
        summary(io::cat(folder, '/', results::kSummaryFile)),
        page(folder + "/report.html") {}

  std::string results;
  std::string summary;
  std::string page;
};

// A file that cannot be read may be complete, and so counts.
bool holds_complete_results(const Files& files) {
  for (const std::string& path : {files.results, files.summary}) {
    if (std::error_code ignored; !std::filesystem::exists(path, ignored)) continue;
    const absl::StatusOr<results::Results> earlier = results::read_results(path);
    if (!earlier.ok() || earlier->context.field("weir_incomplete").empty()) return true;
  }
  return false;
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
  for (const Files& files : {Files(folder), Files(folder + kIncompleteFolder)}) {
    WEIR_RETURN_IF_ERROR(io::protect_inputs(inputs, {files.results, files.summary, files.page}));
    WEIR_RETURN_IF_ERROR(io::protect_results(files.page));
  }
  return io::make_output_folder(folder);
}

// Saves before it prints, so that a closed pipe loses nothing.
absl::StatusOr<cli::Exit> publish(io::Json document, const Output& output) {
  if (!output.subject.empty()) document.find("context")->set(report::kSubjectField, output.subject);
  Files files(output.folder);
  report::SavedResults saved;
  WEIR_ASSIGN_OR_RETURN(saved.results, results::results_from_json(document, files.results));
  const std::string_view missing = saved.results.context.field("weir_incomplete");
  const bool set_aside = !missing.empty() && holds_complete_results(files);
  if (set_aside) files = Files(output.folder + kIncompleteFolder);

  const report::Suite suite(saved);
  WEIR_ASSIGN_OR_RETURN(const std::vector<TargetSummary> targets, judge_targets(saved.results));
  document.set("weir_summary", to_json(suite, targets));
  const std::string json = io::write_json(document);
  WEIR_RETURN_IF_ERROR(io::write_atomically(files.results, json));
  WEIR_RETURN_IF_ERROR(
      io::write_atomically(files.summary, results::summary_file(document, saved.results)));
  const absl::Status drawn = report::write_report({files.results}, files.page);
  const Rows rows = output.all_rows       ? Rows::kAll
                    : output.leading_rows ? Rows::kLeaders
                                          : Rows::kNone;
  cli::print(output.format == "json" ? json : to_text(suite, targets, rows));
  WEIR_RETURN_IF_ERROR(drawn);
  cli::note(io::cat("Saved ", files.results, " and ", files.page, ", which has every row"));
  if (!missing.empty()) {
    cli::warn(io::cat("the results are incomplete: ", missing,
                      set_aside ? "; the earlier, complete ones are kept" : ""));
  }
  return report_failures(saved.results);
}

}  // namespace weir::tool::run
