#include "tools/weir/explain/command.h"

#include <algorithm>
#include <memory>

#include "tools/weir/azure/explain.h"
#include "tools/weir/cli/console.h"
#include "tools/weir/explain/configuration.h"
#include "tools/weir/explain/explanation.h"
#include "tools/weir/rabbitmq/explain.h"

namespace weir::tool {
namespace explain {
namespace {

struct Flags {
  std::string path;
  std::optional<std::string> from;
  std::string format = "table";
  std::string fail_on;
  Request request;
};

struct Broker {
  std::string_view name;
  bool (*recognises)(const io::Json&);
  absl::StatusOr<Explanation> (*explain)(const Request&);
};

const std::vector<Broker>& brokers() {
  static const std::vector<Broker> known{
      {"RabbitMQ", rabbitmq::recognises, rabbitmq::explain_definitions},
      {"Azure", azure::recognises, azure::explain_broker},
  };
  return known;
}

absl::StatusOr<const Broker*> broker_of(const Document& document) {
  for (const Broker& broker : brokers()) {
    if (broker.recognises(document.json)) return &broker;
  }
  if (document.json.find("steps") != nullptr) {
    return io::bad_input(document.path, ": this is a scenario; play it with weir replay");
  }
  return io::bad_input(document.path,
                       ": neither a RabbitMQ definitions export (an object with \"queues\" or "
                       "\"policies\") nor an Azure IoT Operations broker configuration");
}

absl::Status check_flags(const Request& request, std::string_view broker) {
  struct Use {
    std::string_view flag;
    bool given;
    std::string_view broker;
  };
  for (const Use& use : {Use{"--vhost", request.vhost.has_value(), "RabbitMQ"},
                         Use{"--queue", request.queue.has_value(), "RabbitMQ"},
                         Use{"--exchange", request.exchange.has_value(), "RabbitMQ"},
                         Use{"--routing-key", request.routing_key.has_value(), "RabbitMQ"},
                         Use{"--prefetch", request.prefetch.has_value(), "RabbitMQ"},
                         Use{"--consumers", request.consumers.has_value(), "RabbitMQ"},
                         Use{"--replicas", request.replicas.has_value(), "RabbitMQ"},
                         Use{"--depth", request.depth.has_value(), "RabbitMQ"},
                         Use{"--topics", request.topics.value_or(1) != 1, "Azure"},
                         Use{"--shards", request.shards.has_value(), "Azure"},
                         Use{"--spill-dir", request.spill_dir.has_value(), "Azure"},
                         Use{"--metrics", request.metrics.has_value(), "Azure"}}) {
    if (use.given && use.broker != broker) {
      return io::bad_input(use.flag, " is for ", use.broker, ", and ", request.file.path,
                           " configures ", broker);
    }
  }
  if (request.publish.value_or(0) > kMostTrialMessages) {
    return io::bad_input("--publish takes at most ", io::format_count(kMostTrialMessages));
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
  Request& request = flags.request;
  request.wants_json = flags.format == "json";
  WEIR_ASSIGN_OR_RETURN(request.file, read_configuration(flags.path));
  WEIR_ASSIGN_OR_RETURN(const Broker* broker, broker_of(request.file));
  WEIR_RETURN_IF_ERROR(check_flags(request, broker->name));
  if (flags.from) {
    WEIR_ASSIGN_OR_RETURN(Document old, read_configuration(*flags.from));
    WEIR_ASSIGN_OR_RETURN(const Broker* old_broker, broker_of(old));
    if (old_broker != broker) {
      return io::bad_input("--from: ", old.path, " configures ", old_broker->name, ", and ",
                           flags.path, " configures ", broker->name);
    }
    request.from = std::move(old);
  }

  WEIR_ASSIGN_OR_RETURN(Explanation explanation, broker->explain(request));
  const bool failed = fails(explanation.findings, flags.fail_on);
  const auto render = request.wants_json ? render_json : render_text;
  cli::print(render(std::move(explanation)));
  return failed ? cli::Exit::kRegression : cli::Exit::kOk;
}

void add_rabbitmq_options(cli::Command& command, Request& request) {
  const auto add = [&](const char* name, auto& target, const char* value, const char* help) {
    command.option(name, target, help).value(value).group("RabbitMQ");
  };
  add("--vhost", request.vhost, "NAME", "Look at this virtual host only");
  add("--queue", request.queue, "NAME", "Look at this queue only, and publish to it");
  add("--exchange", request.exchange, "NAME", "Publish to this exchange");
  add("--routing-key", request.routing_key, "KEY", "The routing key for --exchange");
  add("--prefetch", request.prefetch, "N", "Each consumer's prefetch; 0 is unlimited");
  add("--consumers", request.consumers, "N", "Consumers on each queue (default: 1)");
  add("--replicas", request.replicas, "N", "Members of each quorum queue");
  add("--depth", request.depth, "N", "With --from: messages waiting in each queue");
}

void add_azure_options(cli::Command& command, Request& request) {
  const auto add = [&](const char* name, auto& target, const char* value, const char* help) {
    command.option(name, target, help).value(value).group("Azure IoT Operations");
  };
  add("--topics", request.topics, "N", "Spread the trial over this many topics (default: 1)");
  add("--shards", request.shards, "N", "Partitions times workers, in place of the file's");
  add("--spill-dir", request.spill_dir, "DIR", "Where the trial's disk buffer goes");
  add("--metrics", request.metrics, "FILE", "Write the trial's metrics as Prometheus text");
}

}  // namespace
}  // namespace explain

cli::Command explain_command() {
  auto flags = std::make_shared<explain::Flags>();
  explain::Request& request = flags->request;
  cli::Command command("explain", "Show the limits, budget and hazards of a broker's settings");
  command.option("CONFIG", flags->path, "RabbitMQ definitions, or an Azure broker's JSON or YAML")
      .required();
  command.option("--format", flags->format, "How to print").choices({"table", "json"});
  command.option("--fail-on", flags->fail_on, "Exit 1 on a finding this grave or graver")
      .choices({"info", "warning", "error"});
  command.option("--from", flags->from, "Review the change from this configuration").value("OLD");
  command.option("--publish", request.publish, "Run N messages while the consumer is away")
      .value("N");
  command.option("--bytes", request.bytes, io::parse_bytes, "Size of a body (in a trial: 100)")
      .value("SIZE");
  explain::add_rabbitmq_options(command, request);
  explain::add_azure_options(command, request);
  command.example("weir explain definitions.json --bytes 2000", "Limits, budgets and hazards");
  command.example("weir explain definitions.json --queue orders --publish 1300", "Try a backlog");
  command.example("weir explain new.json --from old.json --depth 5000", "Review a change");
  command.example("weir explain broker.json --publish 1300", "Try an offline Azure subscriber");
  command.action([flags] { return explain::run(*flags); });
  return command;
}

}  // namespace weir::tool
