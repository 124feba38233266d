#include "tools/weir/commands/bisect/command.h"

#include <memory>
#include <random>

#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/commands/bisect/calibrate.h"
#include "tools/weir/commands/bisect/repository.h"
#include "tools/weir/regress/builds/git.h"
#include "tools/weir/regress/profiles/profile.h"
#include "tools/weir/regress/publishing/publish.h"
#include "tools/weir/regress/publishing/render.h"

namespace weir::tool::bisect {
namespace {

struct BisectFlags {
  std::string good;
  std::string bad = "HEAD";
  gate::Recipe recipe;
  gate::Schedule schedule;
  gate::Invocation invocation;
  compare::JudgingFlags judging;
  std::string format = "table";
  bool calibrate = false;
  std::size_t trials = 20;
};

io::Json json_of(const Finding& finding, const compare::Diagnosis& diagnosis) {
  io::Json steps = io::Json::array();
  for (const Step& step : finding.steps) {
    steps.push_back(io::Json::object({{"commit", step.commit},
                                      {"verdict", step.verdict},
                                      {"change", step.change},
                                      {"pairs", step.pairs},
                                      {"note", step.note}}));
  }
  const auto& row = finding.regression;
  return io::Json::object({{"format", "weir-bisection"},
                           {"version", 1},
                           {"culprit", finding.culprit},
                           {"candidates", io::Json::array_of(finding.candidates)},
                           {"functions", compare::json_of_functions(diagnosis)},
                           {"benchmark", row ? io::Json(row->name) : io::Json()},
                           {"program", row ? io::Json(row->in_candidate.program) : io::Json()},
                           {"metric", row ? io::Json(row->metric) : io::Json()},
                           {"change", row ? io::Json(row->change) : io::Json()},
                           {"steps", steps},
                           {"note", io::trim(io::cat(finding.note, " ", diagnosis.note))}});
}

std::string text_of(const Finding& finding, const compare::Diagnosis& diagnosis) {
  constexpr std::size_t kMostListed = 20;
  const auto change = [](std::optional<double> x) { return x ? io::format_change(*x) : ""; };
  if (!finding.regression) return io::escape_terminal(finding.note) + "\n";
  cli::Table table(
      {"commit", {"change", cli::Align::kRight}, {"pairs", cli::Align::kRight}, "verdict"});
  for (const Step& step : finding.steps) {
    table.add_row({step.commit.substr(0, 12), change(step.change), io::cat(step.pairs),
                   io::cat(step.verdict, step.note.empty() ? "" : ": ", step.note)});
  }
  const compare::Row& row = *finding.regression;
  std::vector<std::string> lines{
      io::cat("Between the two ends, ", row.metric, " of ", row.title(), " went from ",
              compare::format_value(row.metric, *row.base), " to ",
              compare::format_value(row.metric, *row.candidate), "."),
      finding.culprit ? "The culprit is:"
                      : io::cat("The cause is among these ", finding.candidates.size(), ":")};
  for (std::size_t i = 0; i < std::min(finding.candidates.size(), kMostListed); ++i) {
    const std::string& commit = finding.candidates[i];
    lines.push_back(
        "  " + gate::git(".", {"log", "-1", "--no-show-signature", "--format=%H %s", commit, "--"})
                   .value_or(commit));
  }
  if (finding.candidates.size() > kMostListed)
    lines.emplace_back("  --format json lists the rest.");
  if (!finding.note.empty()) lines.push_back(finding.note);
  for (std::string& line : compare::describe_diagnosis(diagnosis)) lines.push_back(std::move(line));
  std::string text = finding.steps.empty() ? "" : table.terminal() + "\n";
  for (const std::string& line : lines) text += io::escape_terminal(line) + "\n";
  return text;
}

absl::StatusOr<cli::Exit> score_searches(BisectFlags flags) {
  if (flags.trials == 0) return io::bad_input("--trials must be at least 1");
  WEIR_ASSIGN_OR_RETURN(flags.invocation.program, io::find_sibling_program("weir-calibration"));
  cli::Table table({"neighbour", "trials", "right", "unsure", "wrong", "goal"});
  io::Json kinds = io::Json::array();
  bool met = true;
  for (const bool busy : {false, true}) {
    WEIR_ASSIGN_OR_RETURN(const Score score,
                          calibrate(flags.invocation, flags.schedule, flags.trials, busy));
    table.add_row({busy ? "busy" : "none", io::cat(score.trials()), io::cat(score.right),
                   io::cat(score.unsure), io::cat(score.wrong),
                   score.meets_goal() ? "met" : "missed"});
    kinds.push_back(io::Json::object({{"busy_neighbour", busy},
                                      {"trials", score.trials()},
                                      {"right", score.right},
                                      {"unsure", score.unsure},
                                      {"wrong", score.wrong},
                                      {"goal_met", score.meets_goal()}}));
    met = met && score.meets_goal();
  }
  cli::print(flags.format == "json" ? io::write_json(io::Json::object({{"kinds", kinds}}))
                                    : table.terminal());
  return met ? cli::Exit::kOk : cli::Exit::kRegression;
}

absl::StatusOr<cli::Exit> run_bisect(BisectFlags flags) {
  const io::InterruptScope report_what_is_known;
  flags.schedule.seed = std::random_device()();
  WEIR_RETURN_IF_ERROR(gate::check(flags.schedule, flags.invocation));
  WEIR_ASSIGN_OR_RETURN(const io::TempFolder scratch, io::TempFolder::create());
  flags.invocation.scratch_folder = scratch.path();
  if (flags.calibrate) return score_searches(flags);

  if (flags.good.empty()) return io::bad_input("give --good REF, a commit that was still fast");
  WEIR_ASSIGN_OR_RETURN(const auto settings, compare::read_settings(flags.judging.settings));
  WEIR_ASSIGN_OR_RETURN(const std::string good, gate::resolve_commit(flags.good, "--good"));
  WEIR_ASSIGN_OR_RETURN(const std::string bad, gate::resolve_commit(flags.bad, "--bad"));
  if (good == bad || !gate::git(".", {"merge-base", "--is-ancestor", good, bad}).ok()) {
    return io::bad_input("--good must be an ancestor of --bad; `git merge-base` finds one");
  }
  if (flags.invocation.arguments.empty()) flags.invocation.arguments = settings.arguments;
  Repository repository(flags.recipe.completed_by(settings), flags.invocation);
  // The settings are today's, and may name programs that came after both ends.
  if (!flags.recipe.programs.empty()) WEIR_RETURN_IF_ERROR(repository.check_programs(good, bad));
  WEIR_ASSIGN_OR_RETURN(
      const Finding finding,
      search(repository, good, bad, flags.schedule, flags.judging.applied_to(settings),
             {.on_progress = [](gate::Duration, std::string_view step) { cli::note(step); }}));
  compare::Diagnosis diagnosis;
  if (finding.regression && !io::interrupted()) {
    const compare::Row& row = *finding.regression;
    cli::note("Profiling " + row.title());
    diagnosis =
        gate::diagnose(repository.invocation(finding.last_good, row.in_base, row),
                       repository.invocation(finding.first_bad, row.in_candidate, row), row);
  }
  cli::print(flags.format == "json" ? io::write_json(json_of(finding, diagnosis))
                                    : text_of(finding, diagnosis));
  if (!finding.regression) return cli::Exit::kFailed;
  return finding.culprit ? cli::Exit::kOk : cli::Exit::kInconclusive;
}

}  // namespace

cli::Command bisect_command() {
  auto flags = std::make_shared<BisectFlags>();
  cli::Command command("bisect",
                       "Find the commit, and the functions, that made a benchmark slower");
  command.details(
      "Commits are built in temporary folders, so the working tree stays as it is. Exits 0 with a "
      "culprit, 4 with a range of commits, and 3 if nothing regressed between the two ends.");
  command.option("--good", flags->good, "A commit from before the slowdown").value("REF");
  command.option("--bad", flags->bad, "A commit that has it").value("REF");
  command.option("--build", flags->recipe.build, "The shell command that builds").value("COMMAND");
  command
      .option("--program", flags->recipe.programs,
              "A program that it builds, a folder or a glob; may be repeated")
      .value("PATH");
  command.option("--filter", flags->schedule.filter, "Only benchmarks that match").value("REGEX");
  command.pass_through(flags->invocation.arguments, "Further arguments for the programs");
  command.option("--format", flags->format, "What to print").choices({"table", "json"});
  const auto time = [&](const char* name, gate::Duration& target, const char* help) {
    command.option(name, target, io::parse_duration, help)
        .value("TIME")
        .show_default(io::format_duration(target));
  };
  time("--budget", flags->schedule.budget, "Time for measuring one commit");
  time("--timeout", flags->schedule.timeout, "Time for one process");
  time("--min-time", flags->invocation.min_time, "Time for one repetition");
  command.option("--max-pairs", flags->schedule.max_pairs, "Pairs before a commit is skipped")
      .value("N");
  flags->judging.add_to(command);
  command.flag("--calibrate", flags->calibrate, "Count right and wrong answers on this machine")
      .group("Calibration");
  command.option("--trials", flags->trials, "Searches without a busy neighbour, and again with one")
      .value("N")
      .group("Calibration");
  command.example("weir bisect --good v1.2 --bad main --build make --program out/bench",
                  "Find what has slowed down since a release");
  command.action([flags] { return run_bisect(*flags); });
  return command;
}

}  // namespace weir::tool::bisect
