#include "tools/weir/regress/publishing/publish.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/cli/output_folder.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/regress/publishing/render.h"

namespace weir::tool::compare {
namespace {

constexpr std::array kReportFiles{"comparison.json", "comparison.md", "junit.xml",
                                  "smaller-is-better.json", "bigger-is-better.json"};

cli::OutputFolder report_folder(const std::string& path) {
  return {path, {kReportFiles[0]}, {kReportFiles.begin() + 1, kReportFiles.end()}};
}

absl::Status write_reports(const Comparison& comparison, const std::string& out, bool strict) {
  const std::string folder = report_folder(out).place_for(comparison.interrupted) + "/";
  const std::array texts{render_json(comparison), render_markdown(comparison),
                         render_junit(comparison, strict),
                         render_action_benchmark(comparison, Better::kLower),
                         render_action_benchmark(comparison, Better::kHigher)};
  absl::Status status;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    status.Update(io::write_atomically(folder + kReportFiles[i], texts[i]));
  }
  return status;
}

// A summary that cannot be written is no reason to change the exit code.
void append_step_summary(const Comparison& comparison) {
  constexpr std::uintmax_t kLargestSummaryBytes = std::uintmax_t{1} << 20;
  const char* path = std::getenv("GITHUB_STEP_SUMMARY");  // NOLINT(concurrency-mt-unsafe)
  if (path == nullptr || *path == '\0') return;
  const std::string text = "\n" + render_markdown(comparison);
  std::error_code error;
  const std::uintmax_t used = std::filesystem::file_size(path, error);
  if (!error && used + text.size() >= kLargestSummaryBytes) {
    return cli::warn("the step summary is left as it is: GitHub discards one of 1 MiB or more");
  }
  if (!(std::ofstream(path, std::ios::app) << text << std::flush)) {
    cli::warn(io::cat("cannot append to the step summary, ", path));
  }
}

}  // namespace

void JudgingFlags::add_to(cli::Command& command) {
  const std::string group = "Judging";
  command.option("--settings", settings, "Thresholds, directions, renames, removals and budgets")
      .value("FILE")
      .show_default(std::string(kSettingsFile))
      .group(group);
  command.option("--threshold", threshold, parse_threshold, "One threshold for every benchmark")
      .value("PERCENT")
      .group(group);
}

void JudgingFlags::add_with_doubts_to(cli::Command& command) {
  const std::string group = "Judging";
  add_to(command);
  command.flag("--force", force, "Judge results from other CPUs or library versions too")
      .group(group);
  command.flag("--strict", strict, "Exit 4 if any benchmark is inconclusive").group(group);
}

Settings JudgingFlags::applied_to(Settings from_file) const {
  if (threshold) {
    from_file.rules = {{"*", *threshold}};
    from_file.exact_threshold = *threshold;
  }
  return from_file;
}

void OutputFlags::add_to(cli::Command& command) {
  const std::string group = "Reports";
  command.option("--format", format, "What to print")
      .choices({"table", "json", "markdown", "junit"})
      .group(group);
  command.option("--out", out, "Also write JSON, Markdown, JUnit and github-action-benchmark files")
      .value("DIR")
      .early()
      .group(group);
  command.flag("--no-step-summary", no_step_summary, "Do not append to $GITHUB_STEP_SUMMARY")
      .group(group);
  command.on_refusal([this](const absl::Status& cause, const std::vector<std::string>& words) {
    // Any word may have been meant as an input.
    if (!out.empty() && is_report(out + "/" + kReportFiles[0]) && prepare(words).ok()) {
      write_reports({.failure = std::string(io::message_of(cause))}, out, false).IgnoreError();
    }
  });
}

absl::Status OutputFlags::prepare(const std::vector<std::string>& inputs) const {
  return out.empty() ? absl::OkStatus() : report_folder(out).prepare(inputs);
}

bool is_report(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::ranges::count(kReportFiles, path.filename().string()) > 0 &&
         std::ranges::all_of(kReportFiles, [&](const char* name) {
           return std::filesystem::exists(path.parent_path() / name, ignored);
         });
}

absl::StatusOr<cli::Exit> publish(absl::StatusOr<Comparison> outcome, const OutputFlags& output,
                                  bool strict) {
  const absl::Status failure = outcome.status();
  Comparison comparison = std::move(outcome).value_or(Comparison{
      .failure = std::string(io::message_of(failure)), .interrupted = io::interrupted()});
  sort_worst_first(comparison.rows);
  // Files first: printing may end the program if the reader of a pipe has gone.
  const absl::Status written =
      output.out.empty() ? absl::OkStatus() : write_reports(comparison, output.out, strict);
  if (!output.no_step_summary) append_step_summary(comparison);
  if (!failure.ok()) {
    if (!written.ok()) cli::warn(io::message_of(written));
    return failure;
  }
  if (output.format == "json") {
    cli::print(render_json(comparison));
  } else if (output.format == "markdown") {
    cli::print(render_markdown(comparison));
  } else if (output.format == "junit") {
    cli::print(render_junit(comparison, strict));
  } else {
    cli::print(render_terminal(comparison, cli::use_color()));
  }
  WEIR_RETURN_IF_ERROR(written);
  return exit_code(comparison, strict);
}

}  // namespace weir::tool::compare
