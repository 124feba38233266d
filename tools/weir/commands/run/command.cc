#include "tools/weir/commands/run/command.h"

#include <chrono>
#include <memory>
#include <optional>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/cli/progress.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/process.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/commands/run/document.h"
#include "tools/weir/commands/run/merge.h"
#include "tools/weir/commands/run/print.h"
#include "tools/weir/commands/run/summary.h"
#include "tools/weir/formats/results/read.h"
#include "tools/weir/formats/results/summary_file.h"
#include "tools/weir/report/report.h"

namespace weir::tool::run {
namespace {

struct Output {
  std::string folder = "weir-results";
  std::string format = "table";
};

struct RunFlags {
  std::string suite = "quick";
  std::string filter;
  std::string part;
  std::optional<unsigned> rounds;
  std::optional<std::chrono::nanoseconds> time;
  std::string program;
  bool list = false;
  Output output;
};

void add_output_options(cli::Command& command, Output& output) {
  command
      .option("--out", output.folder, "The folder for results.json, summary.json and report.html")
      .value("DIR");
  command.option("--format", output.format, "How to print").choices({"table", "json"});
}

// Saves before it prints, so that a closed pipe loses nothing.
absl::StatusOr<cli::Exit> publish(io::Json document, const Output& output) {
  const std::string path = output.folder + "/results.json";
  const std::string page = output.folder + "/report.html";
  WEIR_ASSIGN_OR_RETURN(const results::Results results, results::results_from_json(document, path));
  WEIR_ASSIGN_OR_RETURN(const Summary summary, summarise(results));
  document.set("weir_summary", to_json(summary));
  const std::string json = io::write_json(document);
  WEIR_RETURN_IF_ERROR(io::write_atomically(path, json));
  WEIR_RETURN_IF_ERROR(io::write_atomically(io::cat(output.folder, '/', results::kSummaryFile),
                                            results::summary_file(document, results)));
  const absl::Status drawn = report::write_report({path}, page);
  cli::print(output.format == "json" ? json : to_text(results.context, summary));
  WEIR_RETURN_IF_ERROR(drawn);
  cli::note(io::cat("Saved ", path, " and ", page));
  if (const std::string_view why = results.context.field("weir_incomplete"); !why.empty()) {
    cli::warn(io::cat("the results are incomplete: ", why));
  }
  for (const results::Benchmark* row : summary.failures) {
    cli::report_error(io::cat(results::row_name(row->name), " failed: ", row->message));
  }
  return summary.failures.empty() ? cli::Exit::kOk : cli::Exit::kFailed;
}

absl::StatusOr<std::vector<std::string>> bench_command(const RunFlags& flags) {
  std::string program = flags.program;
  if (program.empty()) {
    WEIR_ASSIGN_OR_RETURN(program, io::find_sibling_program("weir-bench"));
  }
  std::vector<std::string> words{program, "--suite=" + flags.suite, "--select=" + flags.filter,
                                 "--part=" + flags.part};
  if (flags.list) {
    words.emplace_back("--benchmark_list_tests=true");
    return words;
  }
  words.emplace_back("--lines");
  if (flags.rounds) words.push_back(io::cat("--rounds=", *flags.rounds));
  if (flags.time) {
    words.push_back(
        io::cat("--benchmark_min_time=", std::chrono::duration<double>(*flags.time).count()));
  }
  return words;
}

absl::Status failure_of(const io::ProcessResult& result) {
  if (result.end == io::ProcessResult::End::kStopped) return absl::CancelledError("interrupted");
  if (result.succeeded()) {
    return absl::AbortedError("weir-bench ended before it had reported every benchmark");
  }
  constexpr std::string_view kPrefix = "weir-bench: error: ";
  const std::string_view errors = io::trim(result.errors);
  if (errors.starts_with(kPrefix)) return io::bad_input(errors.substr(kPrefix.size()));
  return absl::AbortedError(
      io::cat("weir-bench ", result.describe_end(), errors.empty() ? "" : ": ", errors));
}

absl::StatusOr<cli::Exit> list_rows(const std::vector<std::string>& words, const Output& output) {
  WEIR_ASSIGN_OR_RETURN(const io::ProcessResult result, io::run_process({.arguments = words}));
  if (!result.succeeded()) return failure_of(result);
  std::vector<std::string> names;
  for (const std::string_view line : io::split(io::trim(result.output), '\n')) {
    names.emplace_back(results::row_name(line));
  }
  cli::print(output.format == "json"
                 ? io::write_json(io::Json::object({{"benchmarks", io::Json::array_of(names)}}))
                 : io::join(names, "\n") + "\n");
  return cli::Exit::kOk;
}

absl::StatusOr<io::ProcessResult> record(const std::vector<std::string>& words,
                                         Recording& recording) {
  std::optional<cli::Progress> progress;
  absl::Status reading;
  const auto on_line = [&](std::string_view line) {
    reading.Update(recording.add_line(line));
    if (!progress) progress.emplace("Benchmarks", recording.expected_runs());
    progress->update(recording.runs(), recording.latest_name());
  };
  auto result =
      io::run_process({.arguments = words, .max_captured_bytes = 4096, .on_output_line = on_line});
  // A program that did not end well may have left half a line.
  if (result.ok() && result->succeeded() && !reading.ok()) cli::warn(io::message_of(reading));
  return result;
}

absl::StatusOr<cli::Exit> run_suite(const RunFlags& flags) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<std::string> words, bench_command(flags));
  if (flags.list) return list_rows(words, flags.output);
  WEIR_RETURN_IF_ERROR(io::make_output_folder(flags.output.folder));
  const io::InterruptScope keep_what_finished;
  Recording recording;
  WEIR_ASSIGN_OR_RETURN(const io::ProcessResult result, record(words, recording));
  if (recording.runs() == 0) return failure_of(result);
  io::Json document = recording.document();
  if (recording.runs() == recording.expected_runs()) {
    WEIR_ASSIGN_OR_RETURN(const cli::Exit exit, publish(std::move(document), flags.output));
    // A failed row explains the program's exit code. Nothing else does.
    if (exit != cli::Exit::kOk || result.succeeded()) return exit;
    return failure_of(result);
  }

  const absl::Status failure = failure_of(result);
  document.find("context")->set(
      "weir_incomplete", io::cat(io::message_of(failure), ", after ", recording.latest_name()));
  WEIR_RETURN_IF_ERROR(publish(std::move(document), flags.output).status());
  return failure;
}

}  // namespace

cli::Command run_command() {
  const auto flags = std::make_shared<RunFlags>();
  cli::Command command("run", "Benchmark the queue beside its peers");
  command.details(
      "Suites: quick takes about a minute; full has every row; targets has the rows that the speed "
      "targets need; gate has weir's own rows for weir gate; smoke only shows that things work.");
  command.option("--suite", flags->suite, "Which benchmarks").value("NAME");
  command.option("--filter", flags->filter, "Only those whose CASE/CONTENDER matches")
      .value("REGEX");
  command.flag("--list", flags->list, "Name them, and run nothing");
  command.option("--part", flags->part, "Only the Ith of N parts; see weir merge").value("I/N");
  command.option("--rounds", flags->rounds, "How often to go through them; six give intervals");
  command.option("--time", flags->time, io::parse_duration, "How long each is measured in a round")
      .value("TIME");
  command.option("--program", flags->program, "Another build of weir-bench").value("EXE");
  add_output_options(command, flags->output);
  command.example("weir run --filter evict", "Only the cost of dropping the oldest");
  command.action([flags] { return run_suite(*flags); });
  return command;
}

cli::Command merge_command() {
  const auto paths = std::make_shared<std::vector<std::string>>();
  const auto output = std::make_shared<Output>();
  cli::Command command("merge", "Join the parts of a suite that ran on one kind of host");
  command.option("FILE", *paths, "The results.json of each weir run --part").required();
  add_output_options(command, *output);
  command.action([paths, output]() -> absl::StatusOr<cli::Exit> {
    WEIR_ASSIGN_OR_RETURN(io::Json document, merge_parts(*paths));
    return publish(std::move(document), *output);
  });
  return command;
}

}  // namespace weir::tool::run
