#include "tools/weir/commands/gate/command.h"

#include <algorithm>
#include <memory>
#include <random>
#include <set>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/cli/progress.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/commands/gate/calibrate.h"
#include "tools/weir/regress/builds/checkout.h"
#include "tools/weir/regress/builds/git.h"
#include "tools/weir/regress/builds/working_tree.h"
#include "tools/weir/regress/pairing/pairs.h"
#include "tools/weir/regress/profiles/profile.h"
#include "tools/weir/regress/publishing/publish.h"

namespace weir::tool::gate {
namespace {

using std::chrono::seconds;

struct GateFlags {
  std::string subject;
  std::vector<std::string> base;
  std::vector<std::string> candidate;
  std::string base_ref;
  Recipe recipe;
  bool functions = false;
  Schedule schedule;
  Invocation invocation;
  std::optional<Duration> budget;
  std::optional<Duration> timeout;
  std::optional<std::uint64_t> seed;
  bool calibrate = false;
  std::size_t trials = 100;
  std::string neighbour = "both";
  std::string scenario = "basic";
  compare::JudgingFlags judging;
  compare::OutputFlags output;
};

// The two projects, ready to run, and what judges them.
struct Sides {
  std::vector<ProgramFile> base{};
  std::vector<ProgramFile> candidate{};
  std::string base_title{};
  std::string candidate_title{};
  compare::Settings settings{};
  std::optional<Checkout> checkout{};
  std::string base_commit{};
};

absl::StatusOr<Schedule> plan_of(const GateFlags& flags) {
  Schedule schedule = flags.schedule;
  schedule.budget = flags.budget.value_or(schedule.budget);
  // One benchmark that hangs should leave the others some of the budget.
  schedule.timeout = flags.timeout.value_or(
      std::clamp<Duration>(schedule.budget / 4, seconds(2), schedule.timeout));
  schedule.seed = flags.seed ? *flags.seed : std::random_device()();
  schedule.force = flags.judging.force;
  WEIR_RETURN_IF_ERROR(check(schedule, flags.invocation));
  return schedule;
}

absl::StatusOr<Sides> given_sides(const GateFlags& flags, compare::Settings settings) {
  if (flags.base.empty() || flags.candidate.empty()) {
    return io::bad_input("give --base PATH and --candidate PATH, or --base-ref REF");
  }
  if (flags.recipe != Recipe{}) {
    return io::bad_input("--build and --program go with --base-ref");
  }
  Sides sides{.base_title = io::in_words(flags.base),
              .candidate_title = io::in_words(flags.candidate),
              .settings = std::move(settings)};
  WEIR_ASSIGN_OR_RETURN(sides.base, locate_programs(flags.base));
  WEIR_ASSIGN_OR_RETURN(sides.candidate, locate_programs(flags.candidate));
  return sides;
}

void warn_of_changed_settings(const GateFlags& flags, const compare::Settings& theirs,
                              const compare::Settings& own) {
  if (own.arguments != theirs.arguments && flags.invocation.arguments.empty()) {
    cli::warn("the change's `arguments` take effect once it is merged; the base's are used now");
  }
  if (!std::ranges::all_of(own.removals, [&](const std::string& pattern) {
        return std::ranges::count(theirs.removals, pattern) > 0;
      })) {
    cli::warn("the change's `removals` take effect once it is merged; remove the benchmarks then");
  }
  for (const auto& [from, to] : own.renames) {
    if (theirs.renames.contains(from)) continue;
    cli::warn(io::cat("the change's `renames` have ", io::quote(to), " judged in place of ",
                      io::quote(from)));
  }
  const Recipe of_base = flags.recipe.completed_by(theirs);
  if (of_base != of_base.completed_by(own)) {
    cli::warn("the base's settings do not say how to build, so the change's are used for both");
  } else if (!own.programs.empty() && flags.recipe.completed_by(own).programs != of_base.programs) {
    cli::warn("the change's `program` differs from the base's; the programs of both are judged");
  }
}

absl::StatusOr<Sides> built_sides(const GateFlags& flags, const compare::Settings& own) {
  if (!flags.base.empty()) return io::bad_input("give --base or --base-ref, not both");
  Sides sides{.candidate_title =
                  flags.candidate.empty() ? "the working tree" : io::in_words(flags.candidate)};
  if (!flags.candidate.empty()) {
    WEIR_ASSIGN_OR_RETURN(sides.candidate, locate_programs(flags.candidate));
  }
  WEIR_ASSIGN_OR_RETURN(sides.base_commit, resolve_commit(flags.base_ref, "--base-ref"));
  WEIR_ASSIGN_OR_RETURN(sides.checkout, Checkout::create(sides.base_commit));
  WEIR_ASSIGN_OR_RETURN(const auto theirs, sides.checkout->settings(flags.judging.settings));
  sides.settings = compare::settings_for_change(theirs, own);
  sides.base_title = io::cat(flags.base_ref, " (", sides.base_commit.substr(0, 12), ")");
  warn_of_changed_settings(flags, theirs, own);
  const Recipe recipe = flags.recipe.completed_by(sides.settings);
  const Recipe of_change = flags.recipe.completed_by(own);
  FoundPrograms candidate{.files = sides.candidate};
  if (flags.candidate.empty()) {
    WEIR_ASSIGN_OR_RETURN(candidate, build_working_tree(recipe, of_change));
  }
  WEIR_ASSIGN_OR_RETURN(
      const FoundPrograms base,
      sides.checkout->build({recipe.build, programs_of_both(recipe, of_change)}, "the base"));
  for (const std::string& pattern : never_built(base, candidate)) {
    // A change may mend the base's mistake, or add a program that only its own command builds.
    if (std::ranges::count(recipe.programs, pattern) == 0) {
      cli::warn(io::cat("the change adds ", pattern, ", which the base's `build` does not make"));
    } else if (std::ranges::count(of_change.programs, pattern) > 0) {
      return never_built_error(pattern);
    }
  }
  sides.base = base.files;
  sides.candidate = candidate.files;
  return sides;
}

absl::StatusOr<compare::Comparison> measure(const Sides& sides, const Schedule& schedule,
                                            Invocation invocation,
                                            const compare::Settings& settings) {
  const auto whole_seconds = [](Duration time) {
    return static_cast<std::uint64_t>(time / seconds(1));
  };
  cli::Progress progress("Seconds of the budget",
                         std::max<std::uint64_t>(whole_seconds(schedule.budget), 1));
  std::string shown;
  Surroundings surroundings;
  surroundings.on_progress = [&](Duration used, std::string_view step) {
    if (std::exchange(shown, step) != step) progress.update(whole_seconds(used), step);
  };
  invocation.while_waiting = [&] { progress.tick(); };
  const ChildProject base(sides.base, invocation);
  const ChildProject candidate(sides.candidate, invocation);
  WEIR_ASSIGN_OR_RETURN(
      compare::Comparison comparison,
      run_pairs(base.members(), candidate.members(), schedule, settings, surroundings));
  comparison.base = sides.base_title;
  comparison.candidate = sides.candidate_title;
  comparison.base_commit = sides.base_commit;
  return comparison;
}

void add_diagnoses(const Sides& sides, const Invocation& invocation,
                   compare::Comparison& comparison) {
  constexpr std::size_t kMostDiagnoses = 5;
  const ChildProject base(sides.base, invocation);
  const ChildProject candidate(sides.candidate, invocation);
  compare::sort_worst_first(comparison.rows);
  std::set<std::string_view> seen;
  for (const compare::Row& row : comparison.rows) {
    if (seen.size() == kMostDiagnoses || io::interrupted()) break;
    if (row.verdict != compare::Verdict::kRegressed || !seen.insert(row.name).second) continue;
    cli::note("Profiling " + row.title());
    comparison.diagnoses.push_back(diagnose(base.invocation_of(row.in_base.program),
                                            candidate.invocation_of(row.in_candidate.program),
                                            row));
  }
}

absl::StatusOr<std::vector<Tally>> run_calibration(const GateFlags& flags) {
  WEIR_ASSIGN_OR_RETURN(const compare::Settings own,
                        compare::read_settings(flags.judging.settings));
  if (!flags.candidate.empty() || !flags.base_ref.empty()) {
    return io::bad_input("--calibrate runs one program against itself: give --base alone, or none");
  }
  if (flags.trials == 0) return io::bad_input("--trials must be at least 1");
  if (flags.output.format == "junit") return io::bad_input("--calibrate writes no JUnit");
  Calibration calibration{.invocation = flags.invocation,
                          .trials = flags.trials,
                          .quiet = flags.neighbour != "busy",
                          .busy = flags.neighbour != "none"};
  WEIR_ASSIGN_OR_RETURN(calibration.schedule, plan_of(flags));
  if (flags.base.empty()) {
    WEIR_ASSIGN_OR_RETURN(const std::string program, io::find_sibling_program("weir-calibration"));
    calibration.programs = {{.path = program}};
    calibration.scenario = flags.scenario;
  } else {
    if (flags.scenario != "basic") return io::bad_input("--scenario does not go with --base");
    WEIR_ASSIGN_OR_RETURN(calibration.programs, locate_programs(flags.base));
    if (flags.invocation.arguments.empty()) calibration.invocation.arguments = own.arguments;
    if (!flags.subject.empty())
      calibration.invocation.arguments.push_back("--subject=" + flags.subject);
    calibration.settings = own;
  }
  calibration.settings = flags.judging.applied_to(calibration.settings);
  return calibrate(calibration);
}

absl::StatusOr<compare::Comparison> judge_change(GateFlags flags) {
  WEIR_ASSIGN_OR_RETURN(const compare::Settings own,
                        compare::read_settings(flags.judging.settings));
  WEIR_ASSIGN_OR_RETURN(const Schedule schedule, plan_of(flags));
  WEIR_ASSIGN_OR_RETURN(const Sides sides,
                        flags.base_ref.empty() ? given_sides(flags, own) : built_sides(flags, own));
  if (flags.invocation.arguments.empty()) flags.invocation.arguments = sides.settings.arguments;
  if (!flags.subject.empty()) flags.invocation.arguments.push_back("--subject=" + flags.subject);
  WEIR_ASSIGN_OR_RETURN(
      compare::Comparison comparison,
      measure(sides, schedule, flags.invocation, flags.judging.applied_to(sides.settings)));
  if (flags.functions) add_diagnoses(sides, flags.invocation, comparison);
  return comparison;
}

absl::StatusOr<cli::Exit> run_gate(GateFlags flags) {
  const io::InterruptScope report_what_finished;
  std::vector<std::string> inputs = flags.base;
  inputs.insert(inputs.end(), flags.candidate.begin(), flags.candidate.end());
  inputs.push_back(flags.judging.settings);
  WEIR_RETURN_IF_ERROR(flags.output.prepare(inputs));
  const absl::StatusOr<io::TempFolder> scratch = io::TempFolder::create();
  if (scratch.ok()) flags.invocation.scratch_folder = scratch->path();
  if (flags.calibrate) {
    return publish_tallies(scratch.ok() ? run_calibration(flags) : scratch.status(), flags.output);
  }
  return compare::publish(scratch.ok() ? judge_change(flags) : scratch.status(), flags.output,
                          flags.judging.strict);
}

void add_program_options(cli::Command& command, GateFlags& flags) {
  command.option("--subject", flags.subject, "With weir::bench programs: the contender to judge")
      .value("NAME");
  command.option("--base", flags.base, "The program before the change, or a folder or glob of them")
      .value("PATH");
  command.option("--candidate", flags.candidate, "The same after it").value("PATH");
  command.option("--base-ref", flags.base_ref, "Build this commit, elsewhere, as the base")
      .value("REF");
  command.option("--build", flags.recipe.build, "With --base-ref: the shell command that builds")
      .value("COMMAND");
  command
      .option("--program", flags.recipe.programs,
              "With --base-ref: a program that it builds, a folder or a glob")
      .value("PATH");
  command.option("--filter", flags.schedule.filter, "Only benchmarks that match").value("REGEX");
  command.flag("--functions", flags.functions, "For a regression, list what got dearer");
  command.pass_through(flags.invocation.arguments, "Further arguments for every program");
}

void add_effort_options(cli::Command& command, GateFlags& flags) {
  const std::string group = "Effort";
  const auto time = [&](const char* name, auto& target, const char* help, Duration usual) {
    command.option(name, target, io::parse_duration, help)
        .value("TIME")
        .show_default(io::format_duration(usual))
        .group(group);
  };
  time("--budget", flags.budget, "Time for measuring, builds apart", flags.schedule.budget);
  time("--timeout", flags.timeout, "Time for one process; less in a small budget",
       flags.schedule.timeout);
  time("--min-time", flags.invocation.min_time, "Time for one repetition",
       flags.invocation.min_time);
  command.option("--repetitions", flags.schedule.repetitions, "At most this many in one process")
      .value("N")
      .group(group);
  command
      .option("--max-pairs", flags.schedule.max_pairs, "Pairs for a benchmark that stays undecided")
      .value("N")
      .group(group);
  command.option("--seed", flags.seed, "For the order of runs").value("N").group(group);
}

void add_calibration_options(cli::Command& command, GateFlags& flags) {
  const std::string group = "Calibration";
  command.flag("--calibrate", flags.calibrate, "Count false alarms and catches on this machine")
      .group(group);
  command
      .option("--scenario", flags.scenario,
              "Two benchmarks, a hundred, or one at a threshold of 2%")
      .choices({"basic", "many", "fine"})
      .group(group);
  command.option("--trials", flags.trials, "Jobs of each kind").value("N").group(group);
  command.option("--neighbour", flags.neighbour, "Whether a busy process runs beside them")
      .choices({"both", "none", "busy"})
      .group(group);
}

}  // namespace

cli::Command gate_command() {
  auto flags = std::make_shared<GateFlags>();
  cli::Command command("gate",
                       "Run old and new Google Benchmark programs in pairs, and judge the change");
  command.details(
      "Each benchmark runs in back-to-back pairs of fresh processes until it is decided or the "
      "budget is spent, so the machine's noise falls on both sides alike. --base, --candidate and "
      "--program may be repeated.");
  add_program_options(command, *flags);
  add_effort_options(command, *flags);
  flags->judging.add_with_doubts_to(command);
  flags->output.add_to(command);
  add_calibration_options(command, *flags);
  command.example("weir gate --base old/bench --candidate new/bench", "Judge two builds");
  command.example("weir gate --base-ref origin/main --build make --program out/bench",
                  "Judge the working tree against a commit");
  command.example("weir gate --base-ref origin/main --build make --program 'out/*_bench'",
                  "The same for a whole project");
  command.example("weir gate --calibrate --trials 10", "See how far to trust the gate here");
  command.action([flags] { return run_gate(*flags); });
  return command;
}

}  // namespace weir::tool::gate
