#include "tools/weir/commands/history/command.h"

#include <algorithm>
#include <memory>
#include <set>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/process.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/text.h"
#include "tools/weir/commands/history/render.h"
#include "tools/weir/formats/history/import.h"
#include "tools/weir/formats/results/host.h"
#include "tools/weir/regress/history/analyse.h"
#include "tools/weir/regress/history/shifts.h"
#include "tools/weir/report/report.h"
#include "tools/weir/report/trends.h"

namespace weir::tool::history {
namespace {

struct HistoryFlags {
  std::string file = "weir-history.jsonl";
  std::vector<std::string> results;
  std::string commit;
  std::string host;
  std::string settings;
  std::string match = "*";
  std::size_t last = kDefaultLastCommits;
  std::size_t fail_within = 0;
  std::string format = "table";
  std::string out = "history.html";
};

absl::StatusOr<std::string> current_commit() {
  const auto git = io::run_process({.arguments = {"git", "rev-parse", "--verify", "HEAD"}});
  if (git.ok() && git->succeeded()) return std::string(io::trim(git->output));
  return io::bad_input("git names no commit in this folder; give one with --commit");
}

absl::StatusOr<cli::Exit> record(const HistoryFlags& flags) {
  std::vector<Run> runs;
  for (const std::string& path : flags.results) {
    WEIR_ASSIGN_OR_RETURN(const std::string text, io::read_text(path));
    std::vector<std::string> warnings;
    WEIR_ASSIGN_OR_RETURN(Run run, import_run(text, path, warnings));
    if (run.values.empty() && run.paired.empty()) {
      return absl::AbortedError(path + ": no benchmark in it was measured; nothing was recorded");
    }
    for (const std::string& warning : warnings) cli::warn(warning);
    run.commit = flags.commit;
    if (!flags.host.empty()) {
      const bool unmarked =
          results::is_emulated_kind(run.host) && !results::is_emulated_kind(flags.host);
      run.host = io::cat(flags.host, unmarked ? results::kEmulatedMark : "");
    }
    runs.push_back(std::move(run));
  }
  if (flags.commit.empty()) {
    WEIR_ASSIGN_OR_RETURN(const std::string commit, current_commit());
    for (Run& run : runs) run.commit = commit;
  }
  WEIR_RETURN_IF_ERROR(append_runs(flags.file, runs));
  for (const Run& run : runs) {
    cli::note(io::cat("Recorded ", run.commit, " on ", run.host, " in ", flags.file));
  }
  return cli::Exit::kOk;
}

absl::StatusOr<History> read_chosen_host(const HistoryFlags& flags) {
  WEIR_ASSIGN_OR_RETURN(History history, read_history(flags.file));
  if (flags.host.empty()) return history;
  auto host_of = hosts_of(history);
  const std::string chosen = host_of[flags.host];
  std::erase_if(history.runs, [&](const Run& run) { return host_of[run.host] != chosen; });
  return history;
}

Trends chosen_trends(const History& history, const compare::Settings& settings,
                     const HistoryFlags& flags) {
  Trends trends = find_trends(history, settings, flags.last);
  std::erase_if(trends.trends, [&](const Trend& trend) {
    return !compare::matches_pattern(flags.match, trend.name);
  });
  return trends;
}

void drop_last_commit(History& history) {
  std::set<std::string_view> seen;
  std::string last;
  for (const Run& run : history.runs) {
    if (seen.insert(run.commit).second) last = run.commit;
  }
  std::erase_if(history.runs, [&](const Run& run) { return run.commit == last; });
}

void print_as(const std::string& format, const cli::Table& table, const io::Json& json) {
  if (format == "json") return cli::print(io::write_json(json));
  if (format == "csv") return cli::print(table.csv());
  cli::print(format == "markdown" ? table.markdown() : table.terminal());
}

absl::StatusOr<cli::Exit> list_runs(const HistoryFlags& flags) {
  WEIR_ASSIGN_OR_RETURN(const History history, read_chosen_host(flags));
  for (const std::string& warning : history.warnings) cli::warn(warning);
  print_as(flags.format, table_of_runs(history), json_of_runs(history));
  return cli::Exit::kOk;
}

absl::StatusOr<cli::Exit> list_shifts(const HistoryFlags& flags) {
  if (flags.last == 0) return io::bad_input("--last must be at least 1");
  WEIR_ASSIGN_OR_RETURN(const compare::Settings settings, compare::read_settings(flags.settings));
  WEIR_ASSIGN_OR_RETURN(History history, read_chosen_host(flags));
  const Trends trends = chosen_trends(history, settings, flags);
  for (const std::string& warning : trends.warnings) cli::warn(warning);
  if (trends.trends.empty()) return absl::AbortedError(flags.file + ": no recorded result matches");
  std::size_t longest = 0;
  for (const Trend& trend : trends.trends) longest = std::max(longest, trend.points.size());
  const cli::Table table = report::shift_listing(trends, io::Notation::kTerminal).table;
  if (table.rows().empty() && flags.format == "table") {
    cli::print(io::cat("No shift in ", trends.trends.size(), " series of up to ", longest,
                       " commits.", longest < 10 ? " Finding one takes at least 10.\n" : "\n"));
  } else {
    print_as(flags.format, table, json_of_shifts(trends));
  }
  if (flags.fail_within == 0) return cli::Exit::kOk;
  drop_last_commit(history);
  return worsened_within(trends, chosen_trends(history, settings, flags), flags.fail_within)
             ? cli::Exit::kRegression
             : cli::Exit::kOk;
}

absl::StatusOr<cli::Exit> draw_trends(const HistoryFlags& flags) {
  WEIR_RETURN_IF_ERROR(report::write_report({flags.file}, flags.out));
  cli::note("Wrote " + flags.out);
  return cli::Exit::kOk;
}

// A subcommand, with the options that all of them have.
struct Job {
  Job(const char* name, const char* summary, absl::StatusOr<cli::Exit> (*run)(const HistoryFlags&))
      : command(name, summary) {
    command.option("--file", flags->file, "The history").value("FILE");
    command.action([run, shared = flags] { return run(*shared); });
  }

  Job& choosing_host() {
    command.option("--host", flags->host, "Only this kind of host").value("KIND");
    return *this;
  }

  Job& choosing_trends() {
    command.option("--match", flags->match, "Only benchmarks that match").value("PATTERN");
    command.option("--last", flags->last, "Only this many of the latest commits").value("N");
    command.option("--settings", flags->settings, "Thresholds, directions and renames")
        .value("FILE")
        .show_default(std::string(compare::kSettingsFile));
    return choosing_host();
  }

  Job& printing() {
    command.option("--format", flags->format, "What to print")
        .choices({"table", "json", "markdown", "csv"});
    return *this;
  }

  std::shared_ptr<HistoryFlags> flags = std::make_shared<HistoryFlags>();
  cli::Command command;
};

}  // namespace

cli::Command history_command() {
  Job add("add", "Append results to the history", record);
  add.command
      .option("RESULTS", add.flags->results,
              "Google Benchmark files, or the gate's comparison.json")
      .required();
  add.command.option("--commit", add.flags->commit, "What was measured").show_default("HEAD");
  add.command.option("--host", add.flags->host, "A name for the kind of host, instead of its CPU")
      .value("KIND");

  Job list("list", "List the recorded runs", list_runs);
  list.choosing_host().printing();

  Job changes("changes", "Find steps and slow drift", list_shifts);
  changes.choosing_trends().printing();
  changes.command
      .option("--fail-within", changes.flags->fail_within,
              "Exit 1 if a benchmark got worse within the history's last N commits")
      .value("N");

  Job draw("report", "Draw the trends", draw_trends);
  draw.command.option("--out", draw.flags->out, "An .html, .md or .csv file").value("FILE");

  cli::Command command("history", "Record results over time, and find where they shifted");
  for (Job* job : {&add, &list, &changes, &draw}) command.subcommand(std::move(job->command));
  command.example("weir history add out/results.json", "Record a run of the current commit");
  command.example("weir history changes", "List what got slower or faster, and where");
  return command;
}

}  // namespace weir::tool::history
