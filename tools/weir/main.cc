// The weir command: a list of its subcommands.
#include "tools/weir/base/cli/command.h"
#include "tools/weir/commands/bisect/command.h"
#include "tools/weir/commands/compare/command.h"
#include "tools/weir/commands/counts/command.h"
#include "tools/weir/commands/explain/command.h"
#include "tools/weir/commands/gate/command.h"
#include "tools/weir/commands/history/command.h"
#include "tools/weir/commands/replay/command.h"
#include "tools/weir/commands/report/command.h"
#include "tools/weir/commands/run/command.h"
#include "tools/weir/commands/soak/command.h"
#include "tools/weir/commands/sweep/command.h"

int main(int argc, char** argv) {
  using namespace weir::tool;  // NOLINT(google-build-using-namespace)
  cli::Command program("weir",
                       "What happens when a queue is full, and what it costs on this machine");
  program.subcommand(run::run_command());
  program.subcommand(run::merge_command());
  program.subcommand(soak::soak_command());
  program.subcommand(sweep::sweep_command());
  program.subcommand(report::report_command());
  program.subcommand(compare::compare_command());
  program.subcommand(gate::gate_command());
  program.subcommand(bisect::bisect_command());
  program.subcommand(counts::counts_command());
  program.subcommand(history::history_command());
  program.subcommand(explain::explain_command());
  program.subcommand(replay::replay_command());

  program.details(
      "Results go to standard output; progress and errors go to standard error.\n"
      "Exit codes: 0 done; 1 a regression, a missed budget or an unmet expectation; 2 bad usage or "
      "input; 3 a benchmark failed or nothing could be compared; 4 undecided; "
      "130 interrupted.");
  program.example("weir run", "Benchmark the queue beside its peers");
  program.example("weir sweep", "See what each overflow strategy loses under overload");
  program.example("weir gate --help", "Show a command's options");
  return cli::run_program(program, {argv + 1, argv + argc});
}
