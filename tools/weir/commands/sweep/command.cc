#include "tools/weir/commands/sweep/command.h"

#include <algorithm>
#include <map>
#include <memory>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/commands/sweep/inputs.h"
#include "tools/weir/commands/sweep/output.h"
#include "tools/weir/commands/sweep/runner.h"
#include "tools/weir/commands/sweep/terminal.h"
#include "tools/weir/commands/sweep/workload_file.h"
#include "tools/weir/formats/sweep/result_json.h"

namespace weir::tool::sweep {
namespace {

struct SweepFlags {
  Inputs inputs;
  std::map<const Setting*, std::optional<std::string>> settings;
  std::vector<std::string> traces;
  std::optional<std::string> show;
  std::string out = "weir-results/sweep";
  std::string format = "table";
};

absl::StatusOr<cli::Exit> sweep(const SweepFlags& flags) {
  if (flags.show) {
    WEIR_ASSIGN_OR_RETURN(const std::string_view text, shipped_workload(*flags.show));
    cli::print(text);
    return cli::Exit::kOk;
  }
  Inputs inputs = flags.inputs;
  for (const auto& [setting, text] : flags.settings) {
    if (setting->key == "trace" && !flags.traces.empty()) {
      inputs.flags.push_back(
          {setting, io::join(flags.traces, std::string(1, kPathSeparator)), "--trace"});
    }
    if (text) inputs.flags.push_back({setting, *text, io::cat("--", setting->key)});
  }
  WEIR_ASSIGN_OR_RETURN(const Experiment experiment, read_experiment(inputs));
  WEIR_RETURN_IF_ERROR(prepare_output(flags.out, experiment.input_paths));
  for (const std::string& reading : experiment.trace_readings) cli::note(reading);

  const io::InterruptScope finish_cleanly;
  WEIR_ASSIGN_OR_RETURN(const Result result, run_sweep(experiment));
  if (result.interrupted && result.runs.empty()) return cli::Exit::kInterrupted;
  cli::print(flags.format == "json" ? io::write_json(to_json(result)) : to_terminal(result));
  for (const Warning& warning : result.warnings) {
    (warning.code == kBrokerNote ? cli::note : cli::warn)(warning.message);
  }
  WEIR_RETURN_IF_ERROR(save(result, flags.out));

  if (result.interrupted) return cli::Exit::kInterrupted;
  const bool incomplete =
      std::any_of(result.warnings.begin(), result.warnings.end(),
                  [](const Warning& warning) { return warning.code == kRunAbandoned; });
  return incomplete ? cli::Exit::kFailed : cli::Exit::kOk;
}

std::string sweep_details() {
  std::vector<std::string> names;
  for (const ShippedWorkload& workload : shipped_workloads()) names.emplace_back(workload.name);
  return io::cat(
      "Runs the same seeded traffic through each strategy at several loads, and shows what is "
      "lost, "
      "how stale data gets and how much memory it takes. Every option from Runs on is also a key "
      "of "
      "a workload file, which the option overrides.\nShipped workloads: ",
      io::join(names, ", "), '.');
}

}  // namespace

cli::Command sweep_command() {
  auto flags = std::make_shared<SweepFlags>();
  cli::Command command("sweep", "Compare overflow strategies under a workload");
  command.details(sweep_details());
  command.option("WORKLOAD", flags->inputs.files,
                 "A YAML file or a shipped workload's name; also, or instead, a broker's file");
  command.option("--out", flags->out, "Where the report and sweep.json go").value("DIR");
  command.option("--format", flags->format, "How to print").choices({"table", "json"});
  command.option("--show", flags->show, "Print a shipped workload, to copy and edit").value("NAME");
  command.option("--module", flags->inputs.own_queue.module, "Your own queue, to run beside weir")
      .value("FILE");
  command.option("--subject", flags->inputs.own_queue.subject, "Which of the module's queues")
      .value("NAME");
  command.option("--vhost", flags->inputs.vhost, "In a RabbitMQ export").value("NAME");
  command.option("--queue", flags->inputs.queue, "In a RabbitMQ export").value("NAME");
  for (const SettingGroup& group : setting_groups()) {
    for (const Setting& setting : group.settings) {
      const std::string name = io::cat("--", setting.key);
      const std::string help(setting.help);
      std::optional<std::string>& text = flags->settings[&setting];
      (setting.key == "trace" ? command.option(name, flags->traces, help)
                              : command.option(name, text, help))
          .value(std::string(setting.value_name))
          .group(std::string(group.heading));
    }
  }
  command.example("weir sweep", "A first look");
  command.example("weir sweep log-burst --clock virtual --max-loss 0.1% --max-age 250ms",
                  "Find the smallest limits that ride out a burst");
  command.example("weir sweep --trace trace.csv --drain-rate 500/s --clock virtual",
                  "Replay your own traffic");
  command.action([flags] { return sweep(*flags); });
  return command;
}

}  // namespace weir::tool::sweep
