#include "tools/weir/commands/gate/command.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <random>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/cli/progress.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/commands/compare/publish.h"
#include "tools/weir/commands/gate/calibrate.h"
#include "tools/weir/commands/gate/checkout.h"
#include "tools/weir/commands/gate/pairs.h"

namespace weir::tool::gate {
namespace {

using std::chrono::seconds;

struct GateFlags {
  std::string subject;
  std::string base;
  std::string candidate;
  std::string base_ref;
  std::string build;
  std::string program;
  Schedule schedule;
  Invocation invocation;
  std::optional<Duration> budget;
  std::optional<Duration> timeout;
  std::optional<std::uint64_t> seed;
  bool calibrate = false;
  std::size_t trials = 100;
  std::string neighbour = "both";
  compare::JudgingFlags judging;
  compare::OutputFlags output;
};

// The two programs, ready to run, and what judges them.
struct Sides {
  std::string base{};
  std::string candidate{};
  std::string base_title{};
  std::string candidate_title{};
  compare::Settings settings{};
  std::optional<Checkout> checkout{};
};

absl::StatusOr<Schedule> plan_of(const GateFlags& flags, Duration default_budget) {
  constexpr std::size_t kMostPairs = 2000;
  Schedule schedule = flags.schedule;
  schedule.budget = flags.budget.value_or(default_budget);
  // One benchmark that hangs should leave the others some of the budget.
  schedule.timeout = flags.timeout.value_or(
      std::clamp<Duration>(schedule.budget / 4, seconds(2), schedule.timeout));
  schedule.seed = flags.seed ? *flags.seed : std::random_device()();
  schedule.force = flags.judging.force;
  if (std::min({schedule.budget, schedule.timeout, flags.invocation.min_time}) <=
      Duration::zero()) {
    return io::bad_input("--budget, --timeout and --min-time must be more than 0");
  }
  if (schedule.max_pairs < 2 || schedule.max_pairs > kMostPairs) {
    return io::bad_input("--max-pairs must be from 2 to ", kMostPairs);
  }
  if (schedule.repetitions < 1) return io::bad_input("--repetitions must be at least 1");
  return schedule;
}

absl::StatusOr<Sides> given_sides(const GateFlags& flags, compare::Settings settings) {
  if (flags.base.empty() || flags.candidate.empty()) {
    return io::bad_input("give --base EXE and --candidate EXE, or --base-ref REF");
  }
  if (!flags.build.empty() || !flags.program.empty()) {
    return io::bad_input("--build and --program go with --base-ref");
  }
  Sides sides{.base_title = flags.base,
              .candidate_title = flags.candidate,
              .settings = std::move(settings)};
  WEIR_ASSIGN_OR_RETURN(sides.base, locate_program(flags.base));
  WEIR_ASSIGN_OR_RETURN(sides.candidate, locate_program(flags.candidate));
  return sides;
}

absl::StatusOr<std::string> built_program(const GateFlags& flags, const compare::Settings& settings,
                                          const std::string& folder, std::string_view what) {
  const std::string& build = flags.build.empty() ? settings.build : flags.build;
  const std::string& program = flags.program.empty() ? settings.program : flags.program;
  if (build.empty() || program.empty()) {
    return io::bad_input("--base-ref needs --build and --program, or `build` and `program` in ",
                         compare::kSettingsFile);
  }
  // Otherwise both sides would run the same file, and every change would pass.
  const std::filesystem::path path(program);
  if (path.is_absolute()) return io::bad_input(program, ": give it relative to the working folder");
  WEIR_RETURN_IF_ERROR(run_build(build, folder, what));
  const auto found = locate_program(folder / path);
  WEIR_RETURN_IF_ERROR(io::with_context(io::cat("after building ", what), found.status()));
  return *found;
}

absl::StatusOr<Sides> built_sides(const GateFlags& flags, const compare::Settings& own) {
  if (!flags.base.empty()) return io::bad_input("give --base or --base-ref, not both");
  Sides sides{.candidate_title = flags.candidate.empty() ? "the working tree" : flags.candidate};
  if (!flags.candidate.empty()) {
    WEIR_ASSIGN_OR_RETURN(sides.candidate, locate_program(flags.candidate));
  }
  WEIR_ASSIGN_OR_RETURN(sides.checkout, Checkout::create(flags.base_ref));
  WEIR_ASSIGN_OR_RETURN(const auto theirs, sides.checkout->settings(flags.judging.settings));
  sides.settings = compare::settings_for_change(theirs, own);
  sides.base_title = io::cat(flags.base_ref, " (", sides.checkout->commit().substr(0, 12), ")");
  if (flags.candidate.empty()) {
    WEIR_ASSIGN_OR_RETURN(sides.candidate, built_program(flags, own, ".", "the candidate"));
  }
  WEIR_ASSIGN_OR_RETURN(sides.base,
                        built_program(flags, sides.settings, sides.checkout->folder(), "the base"));
  if (std::error_code ignored; std::filesystem::equivalent(sides.base, sides.candidate, ignored)) {
    return io::bad_input("both builds wrote ", sides.base, "; build inside the working tree");
  }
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
  invocation.program = sides.base;
  ChildProgram base(invocation);
  invocation.program = sides.candidate;
  ChildProgram candidate(invocation);
  WEIR_ASSIGN_OR_RETURN(compare::Comparison comparison,
                        run_pairs(base, candidate, schedule, settings, surroundings));
  comparison.base = sides.base_title;
  comparison.candidate = sides.candidate_title;
  return comparison;
}

absl::StatusOr<cli::Exit> run_calibration(const GateFlags& flags, const compare::Settings& own) {
  if (!flags.candidate.empty() || !flags.base_ref.empty()) {
    return io::bad_input("--calibrate runs one program against itself: give --base alone, or none");
  }
  if (flags.trials == 0) return io::bad_input("--trials must be at least 1");
  if (flags.output.format == "junit") return io::bad_input("--calibrate writes no JUnit");
  Calibration calibration{.invocation = flags.invocation,
                          .trials = flags.trials,
                          .quiet = flags.neighbour != "busy",
                          .busy = flags.neighbour != "none"};
  if (flags.base.empty()) {
    WEIR_ASSIGN_OR_RETURN(calibration.schedule, plan_of(flags, seconds(10)));
    WEIR_ASSIGN_OR_RETURN(calibration.invocation.program,
                          io::find_sibling_program("weir-calibration"));
    calibration.can_be_slowed = true;
  } else {
    WEIR_ASSIGN_OR_RETURN(calibration.schedule, plan_of(flags, Schedule().budget));
    WEIR_ASSIGN_OR_RETURN(calibration.invocation.program, locate_program(flags.base));
    if (flags.invocation.arguments.empty()) calibration.invocation.arguments = own.arguments;
    if (!flags.subject.empty())
      calibration.invocation.arguments.push_back("--subject=" + flags.subject);
    calibration.settings = own;
  }
  calibration.settings = flags.judging.applied_to(calibration.settings);
  WEIR_ASSIGN_OR_RETURN(const std::vector<Tally> tallies, calibrate(calibration));
  return publish_tallies(tallies, flags.output);
}

absl::StatusOr<cli::Exit> run_gate(GateFlags flags) {
  const io::InterruptScope report_what_finished;
  WEIR_ASSIGN_OR_RETURN(const compare::Settings own,
                        compare::read_settings(flags.judging.settings));
  if (!flags.output.out.empty()) WEIR_RETURN_IF_ERROR(io::make_output_folder(flags.output.out));
  WEIR_ASSIGN_OR_RETURN(const io::TempFolder scratch, io::TempFolder::create());
  flags.invocation.scratch_folder = scratch.path();
  if (flags.calibrate) return run_calibration(flags, own);

  WEIR_ASSIGN_OR_RETURN(const Schedule schedule, plan_of(flags, Schedule().budget));
  WEIR_ASSIGN_OR_RETURN(const Sides sides,
                        flags.base_ref.empty() ? given_sides(flags, own) : built_sides(flags, own));
  if (flags.invocation.arguments.empty()) flags.invocation.arguments = sides.settings.arguments;
  if (!flags.subject.empty()) flags.invocation.arguments.push_back("--subject=" + flags.subject);
  WEIR_ASSIGN_OR_RETURN(
      compare::Comparison comparison,
      measure(sides, schedule, flags.invocation, flags.judging.applied_to(sides.settings)));
  return compare::publish(std::move(comparison), flags.output, flags.judging.strict);
}

void add_program_options(cli::Command& command, GateFlags& flags) {
  command.option("--subject", flags.subject, "With weir::bench programs: the contender to judge")
      .value("NAME");
  command.option("--base", flags.base, "The program before the change").value("EXE");
  command.option("--candidate", flags.candidate, "The program after it").value("EXE");
  command.option("--base-ref", flags.base_ref, "Build this commit, elsewhere, as the base")
      .value("REF");
  command.option("--build", flags.build, "With --base-ref: the shell command that builds")
      .value("COMMAND");
  command.option("--program", flags.program, "With --base-ref: the program that it builds")
      .value("PATH");
  command.option("--filter", flags.schedule.filter, "Only benchmarks that match").value("REGEX");
  command.pass_through(flags.invocation.arguments, "Further arguments for both programs");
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
  command.option("--trials", flags.trials, "Jobs of each kind").value("N").group(group);
  command.option("--neighbour", flags.neighbour, "Whether a busy process runs beside them")
      .choices({"both", "none", "busy"})
      .group(group);
}

}  // namespace

cli::Command gate_command() {
  auto flags = std::make_shared<GateFlags>();
  cli::Command command("gate", "Run two Google Benchmark programs in pairs, and judge the change");
  command.details(
      "Each benchmark runs in back-to-back pairs of fresh processes until it is decided or the "
      "budget is spent, so the machine's noise falls on both sides alike.");
  add_program_options(command, *flags);
  add_effort_options(command, *flags);
  flags->judging.add_with_doubts_to(command);
  flags->output.add_to(command);
  add_calibration_options(command, *flags);
  command.example("weir gate --base old/bench --candidate new/bench", "Judge two builds");
  command.example("weir gate --base-ref origin/main --build make --program out/bench",
                  "Judge the working tree against a commit");
  command.example("weir gate --calibrate --trials 10", "See how far to trust the gate here");
  command.action([flags] { return run_gate(*flags); });
  return command;
}

}  // namespace weir::tool::gate
