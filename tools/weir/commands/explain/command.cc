#include "tools/weir/commands/explain/command.h"

#include <algorithm>
#include <map>
#include <memory>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/brokers/registry.h"
#include "tools/weir/commands/explain/render.h"

namespace weir::tool::explain {
namespace {

using brokers::Broker;
using brokers::Document;
using brokers::Finding;
using brokers::Severity;

struct Flags {
  std::string path;
  std::optional<std::string> from;
  std::string format = "table";
  std::string fail_on;
  brokers::CommonOptions options;
  std::map<std::string_view, brokers::Explainer> explainers;  // By the broker's name.
};

absl::StatusOr<const Broker*> broker_of(const Document& document) {
  if (const Broker* broker = brokers::broker_of(document.json)) return broker;
  if (document.json.find("steps") != nullptr) {
    return io::bad_input(document.path, ": this is a scenario; play it with weir replay");
  }
  if (document.json["$schema"].as_string().value_or("").find("deploymentParameters") !=
      std::string::npos) {
    return io::bad_input(
        document.path,
        ": this is a parameters file; name its template, and give this one with --parameters");
  }
  std::vector<std::string> kinds;
  for (const Broker& broker : brokers::all()) kinds.emplace_back(broker.file_in_words);
  return io::bad_input(document.path, ": neither ", io::join(kinds, " nor "));
}

absl::Status check_flags(const Flags& flags, std::string_view broker) {
  for (const auto& [name, explainer] : flags.explainers) {
    const std::string_view option = explainer.given_option();
    if (name != broker && !option.empty()) {
      return io::bad_input(option, " is for ", name, ", and ", flags.path, " configures ", broker);
    }
  }
  if (flags.options.publish.value_or(0) > brokers::kMostTrialMessages) {
    return io::bad_input("--publish takes at most ", io::format_count(brokers::kMostTrialMessages));
  }
  return absl::OkStatus();
}

bool fails(const std::vector<Finding>& findings, std::string_view threshold) {
  return std::any_of(findings.begin(), findings.end(), [&](const Finding& finding) {
    return threshold == "info" || (threshold == "warning" && finding.severity > Severity::kInfo) ||
           (threshold == "error" && finding.severity == Severity::kError);
  });
}

absl::StatusOr<cli::Exit> run(Flags& flags) {
  brokers::CommonOptions& options = flags.options;
  options.wants_json = flags.format == "json";
  WEIR_ASSIGN_OR_RETURN(options.file, brokers::read_configuration(flags.path));
  WEIR_ASSIGN_OR_RETURN(const Broker* broker, broker_of(options.file));
  WEIR_RETURN_IF_ERROR(check_flags(flags, broker->name));
  if (flags.from) {
    WEIR_ASSIGN_OR_RETURN(Document old, brokers::read_configuration(*flags.from));
    WEIR_ASSIGN_OR_RETURN(const Broker* old_broker, broker_of(old));
    if (old_broker != broker) {
      return io::bad_input("--from: ", old.path, " configures ", old_broker->name, ", and ",
                           flags.path, " configures ", broker->name);
    }
    options.from = std::move(old);
  }

  const auto render = options.wants_json ? render_json : render_text;
  WEIR_ASSIGN_OR_RETURN(brokers::Explanation explanation,
                        flags.explainers.at(broker->name).explain(std::move(options)));
  const bool failed = fails(explanation.findings, flags.fail_on);
  cli::print(render(std::move(explanation)));
  return failed ? cli::Exit::kRegression : cli::Exit::kOk;
}

}  // namespace

cli::Command explain_command() {
  auto flags = std::make_shared<Flags>();
  brokers::CommonOptions& options = flags->options;
  cli::Command command("explain", "Show the limits, budget and hazards of a broker's settings");
  command.option("CONFIG", flags->path, "RabbitMQ definitions, or an Azure broker's JSON or YAML")
      .required();
  command.option("--format", flags->format, "How to print").choices({"table", "json"});
  command.option("--fail-on", flags->fail_on, "Exit 1 on a finding this grave or graver")
      .choices({"info", "warning", "error"});
  command.option("--from", flags->from, "Review the change from this configuration").value("OLD");
  command.option("--publish", options.publish, "Run N messages while the consumer is away")
      .value("N");
  command.option("--bytes", options.bytes, io::parse_bytes, "Size of a body (in a trial: 100)")
      .value("SIZE");
  for (const Broker& broker : brokers::all()) {
    flags->explainers[broker.name] = broker.explainer(command);
  }
  command.example("weir explain definitions.json --bytes 2000", "Limits, budgets and hazards");
  command.example("weir explain definitions.json --queue orders --publish 1300", "Try a backlog");
  command.example("weir explain new.json --from old.json --depth 5000", "Review a change");
  command.example("weir explain broker.json --publish 1300", "Try an offline Azure subscriber");
  command.action([flags] { return run(*flags); });
  return command;
}

}  // namespace weir::tool::explain
