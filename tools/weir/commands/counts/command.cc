#include "tools/weir/commands/counts/command.h"

#include <algorithm>
#include <memory>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/text.h"
#include "tools/weir/regress/pairing/find_programs.h"
#include "tools/weir/regress/profiles/counts.h"
#include "tools/weir/regress/publishing/publish.h"
#include "tools/weir/regress/verdicts/costs.h"

namespace weir::tool::counts {
namespace {

struct CountsFlags {
  std::string program;
  std::string baseline;
  std::vector<std::string> arguments;
  bool update = false;
  compare::JudgingFlags judging;
  compare::OutputFlags output;
};

absl::StatusOr<Baseline> read_baseline(const CountsFlags& flags) {
  const absl::StatusOr<std::string> text = io::read_text(flags.baseline);
  if (flags.update && absl::IsNotFound(text.status())) return Baseline{};
  WEIR_RETURN_IF_ERROR(text.status());
  return parse_baseline(*text, flags.baseline);
}

absl::StatusOr<Counted> count_program(const CountsFlags& flags) {
  WEIR_ASSIGN_OR_RETURN(const std::string program, gate::locate_program(flags.program));
  return count_under_callgrind({program, flags.arguments});
}

absl::Status update_baseline(const CountsFlags& flags) {
  WEIR_ASSIGN_OR_RETURN(Baseline baseline, read_baseline(flags));
  WEIR_ASSIGN_OR_RETURN(const Counted counted, count_program(flags));
  baseline[counted.build] = counted.costs;
  WEIR_RETURN_IF_ERROR(io::write_atomically(flags.baseline, write_baseline(baseline)));
  cli::note(io::cat("Recorded ", counted.costs.size(), " paths for ", counted.build, " in ",
                    flags.baseline));
  return absl::OkStatus();
}

absl::StatusOr<compare::Comparison> judge_program(const CountsFlags& flags) {
  WEIR_ASSIGN_OR_RETURN(const auto settings, compare::read_settings(flags.judging.settings));
  WEIR_ASSIGN_OR_RETURN(Baseline baseline, read_baseline(flags));
  WEIR_ASSIGN_OR_RETURN(const Counted counted, count_program(flags));
  const Costs& recorded = baseline[counted.build];
  compare::Comparison comparison{
      .base = flags.baseline,
      .candidate = flags.program,
      .method = io::cat("Exact counts for one operation, under callgrind; ", counted.build, "."),
      .rows = judge_costs(recorded, counted.costs, flags.judging.applied_to(settings))};
  if (recorded.empty()) {
    comparison.notes.emplace_back("The baseline has no counts for this build; --update adds them.");
  } else if (std::any_of(comparison.rows.begin(), comparison.rows.end(), [](const auto& row) {
               return row.verdict != compare::Verdict::kUnchanged;
             })) {
    comparison.notes.emplace_back("If that is intended, --update makes these counts the baseline.");
  }
  return comparison;
}

absl::StatusOr<cli::Exit> run_counts(const CountsFlags& flags) {
  WEIR_RETURN_IF_ERROR(flags.output.prepare({flags.baseline, flags.judging.settings}));
  if (!flags.update) return compare::publish(judge_program(flags), flags.output, false);
  const absl::Status updated = update_baseline(flags);
  return updated.ok() ? cli::Exit::kOk : compare::publish(updated, flags.output, false);
}

}  // namespace

cli::Command counts_command() {
  auto flags = std::make_shared<CountsFlags>();
  cli::Command command("counts", "Hold instructions and allocations against a baseline");
  command.details("Counts are exact, so a change of 2% shows on any runner. Needs valgrind.");
  command
      .option("PROGRAM", flags->program, "A Google Benchmark program, or one that marks its paths")
      .required();
  command.option("BASELINE", flags->baseline, "The checked-in counts").required();
  command.flag("--update", flags->update, "Record the counts instead of judging them");
  command.pass_through(flags->arguments, "Further arguments for the program");
  flags->judging.add_to(command);
  flags->output.add_to(command);
  command.example("weir counts build/bin/weir-counts bench/counts/baseline.json",
                  "Check the queue's single-thread paths");
  command.action([flags] { return run_counts(*flags); });
  return command;
}

}  // namespace weir::tool::counts
