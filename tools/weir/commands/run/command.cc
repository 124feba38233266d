#include "tools/weir/commands/run/command.h"

#include <chrono>
#include <memory>
#include <optional>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/cli/progress.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/process.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/commands/run/document.h"
#include "tools/weir/commands/run/merge.h"
#include "tools/weir/commands/run/own_case.h"
#include "tools/weir/commands/run/passes.h"
#include "tools/weir/commands/run/publish.h"
#include "tools/weir/formats/results/read.h"

namespace weir::tool::run {
namespace {

struct RunFlags {
  std::string suite;
  std::string filter;
  std::string part;
  std::optional<unsigned> rounds;
  std::optional<std::chrono::nanoseconds> time;
  std::string program;
  bool list = false;
  OwnCase own_case;
  Output output;
};

absl::StatusOr<RunFlags> completed(RunFlags flags) {
  std::erase_if(flags.own_case, [](const auto& flag) { return flag.second.empty(); });
  if (flags.suite.empty()) flags.suite = flags.own_case.empty() ? "quick" : "custom";
  if (flags.suite != "custom" && !flags.own_case.empty()) {
    return io::bad_input(
        flags.own_case.begin()->first,
        " describes a case of your own, which is measured instead of a suite; leave out --suite");
  }
  if (flags.program.empty()) {
    WEIR_ASSIGN_OR_RETURN(flags.program, io::find_sibling_program("weir-bench"));
  }
  flags.output.leading_rows = flags.suite == "custom" || !flags.filter.empty();
  return flags;
}

std::vector<std::string> bench_command(const RunFlags& flags) {
  std::vector<std::string> words{flags.program, "--suite=" + flags.suite,
                                 "--select=" + flags.filter, "--part=" + flags.part};
  if (!flags.output.subject.empty()) words.push_back("--subject=" + flags.output.subject);
  for (const auto& [name, value] : flags.own_case) words.push_back(io::cat(name, '=', value));
  words.emplace_back(flags.list ? "--benchmark_list_tests=true" : "--lines");
  if (flags.list) return words;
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
                 : io::escape_terminal_lines(io::join(names, "\n")) + "\n");
  return cli::Exit::kOk;
}

absl::StatusOr<io::ProcessResult> record(const RunFlags& flags, const char* title,
                                         Recording& recording) {
  std::optional<cli::Progress> progress;
  absl::Status reading;
  const auto on_line = [&](std::string_view line) {
    reading.Update(recording.add_line(line));
    if (!progress) progress.emplace(title, recording.expected_runs());
    progress->update(recording.runs(), recording.latest_name());
  };
  auto result = io::run_process(
      {.arguments = bench_command(flags), .max_captured_bytes = 4096, .on_output_line = on_line});
  // A program that did not end well may have left half a line.
  if (result.ok() && result->succeeded() && !reading.ok()) cli::warn(io::message_of(reading));
  return result;
}

// Returns how the program's last pass ended.
absl::StatusOr<io::ProcessResult> measure(RunFlags flags, Recording& recording) {
  absl::StatusOr<io::ProcessResult> last = record(flags, "Benchmarks", recording);
  if (flags.rounds || recording.runs() == 0 || recording.runs() != recording.expected_runs()) {
    return last;
  }
  flags.part.clear();
  for (const auto next_pass : {pass_of_finalists, pass_of_undecided}) {
    if (!last.ok() || !last->succeeded()) break;
    report::SavedResults so_far;
    WEIR_ASSIGN_OR_RETURN(so_far.results,
                          results::results_from_json(recording.document(), flags.program));
    const std::optional<Pass> pass = next_pass(report::Suite(so_far));
    if (!pass) continue;
    flags.filter = pass->pattern;
    flags.rounds = pass->rounds;
    Recording later;
    last = record(flags, pass->title, later);
    recording.extend(later);
  }
  return last;
}

absl::StatusOr<cli::Exit> run_suite(const RunFlags& given) {
  WEIR_ASSIGN_OR_RETURN(const RunFlags flags, completed(given));
  if (flags.list) return list_rows(bench_command(flags), flags.output);
  WEIR_RETURN_IF_ERROR(flags.output.prepare({flags.program}));
  const io::InterruptScope keep_what_finished;
  Recording recording;
  WEIR_ASSIGN_OR_RETURN(const io::ProcessResult result, measure(flags, recording));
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
      "Suites: quick takes about 30 s on two cores; full has every row; latency, oversubscribed "
      "and sleeping draw those curves; targets judges weir's own speed targets; gate has the "
      "subject's rows for weir gate; smoke only shows that things work.");
  command.option("--suite", flags->suite, "Which benchmarks").value("NAME").show_default("quick");
  command.option("--filter", flags->filter, "Only those whose CASE/CONTENDER matches")
      .value("REGEX");
  command.flag("--list", flags->list, "Name them, and run nothing");
  command.option("--part", flags->part, "Only the Ith of N parts; see weir merge").value("I/N");
  command.option(
      "--rounds", flags->rounds,
      "How often to go through them; six give intervals (default: most where it matters)");
  command.option("--time", flags->time, io::parse_duration, "How long each is measured in a round")
      .value("TIME");
  command
      .option("--program", flags->program,
              "Another weir-bench, or your own program with weir::bench")
      .value("EXE");
  flags->output.add_to(command);
  add_own_case_options(command, flags->own_case);
  command.example("weir run --filter evict", "Only the cost of dropping the oldest");
  command.example("weir run --producers 4 --work 500ns --needs one-order", "Your own case");
  command.example("weir run --producers 1,2,4", "Cost and throughput as producers are added");
  command.example("weir run --rate 100k/s,1M/s", "Latency and loss at those loads");
  command.example("weir run --program ./mine --subject mine", "Your own queue");
  command.action([flags] { return run_suite(*flags); });
  return command;
}

cli::Command merge_command() {
  const auto paths = std::make_shared<std::vector<std::string>>();
  const auto output = std::make_shared<Output>();
  cli::Command command("merge", "Join the parts of a suite that ran on one kind of host");
  command.option("FILE", *paths, "The results.json of each weir run --part").required();
  output->add_to(command);
  command.action([paths, output]() -> absl::StatusOr<cli::Exit> {
    WEIR_ASSIGN_OR_RETURN(io::Json document, merge_parts(*paths));
    if (!output->subject.empty()) {
      report::SavedResults merged;
      WEIR_ASSIGN_OR_RETURN(merged.results, results::results_from_json(document, paths->front()));
      WEIR_RETURN_IF_ERROR(report::set_subject(output->subject, {&merged, 1}));
    }
    WEIR_RETURN_IF_ERROR(output->prepare(*paths));
    return publish(std::move(document), *output);
  });
  return command;
}

}  // namespace weir::tool::run
