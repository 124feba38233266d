#include "tools/weir/brokers/rabbitmq/explain.h"

#include <list>
#include <utility>

#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/brokers/rabbitmq/budget.h"
#include "tools/weir/brokers/rabbitmq/change.h"
#include "tools/weir/brokers/rabbitmq/hazards.h"
#include "tools/weir/brokers/rabbitmq/import_hazards.h"
#include "tools/weir/brokers/rabbitmq/listing.h"
#include "tools/weir/brokers/rabbitmq/trial.h"
#include "tools/weir/brokers/rabbitmq/wording.h"

namespace weir::tool::rabbitmq {
namespace {

absl::Status check_options(const ExplainOptions& asked) {
  if (asked.depth && !asked.from) return io::bad_input("--depth needs --from");
  if ((asked.exchange || asked.routing_key) && !asked.publish) {
    return io::bad_input(asked.exchange ? "--exchange" : "--routing-key", " needs --publish");
  }
  if (asked.replicas == 0U) return io::bad_input("--replicas must be at least 1");
  if (asked.prefetch > 65'535U)
    return io::bad_input("--prefetch takes at most 65,535, as AMQP does");
  return absl::OkStatus();
}

std::string heading_of(const Definitions& definitions, const ExplainOptions& asked,
                       std::size_t queues) {
  return io::escape_terminal(io::cat(asked.file.path, ": ", io::counted(queues, "queue"),
                                     " of RabbitMQ", definitions.version ? " " : "",
                                     definitions.version.value_or(""),
                                     ". Unlisted settings are unset.")) +
         '\n';
}

}  // namespace

absl::StatusOr<brokers::Explanation> explain_definitions(const ExplainOptions& asked) {
  WEIR_RETURN_IF_ERROR(check_options(asked));
  // A file written by hand may not say its version, and is then for the broker of --from.
  std::optional<std::string> version = stated_version(asked.file.json);
  if (!version && asked.from) version = stated_version(asked.from->json);
  WEIR_ASSIGN_OR_RETURN(const Definitions definitions,
                        read_definitions(asked.file.json, asked.file.path, {asked.vhost, version}));
  WEIR_ASSIGN_OR_RETURN(const std::list<HostView> hosts,
                        view_hosts(definitions, asked.vhost, asked.queue));
  brokers::Explanation explanation;
  if (version) check_version(*version, explanation.findings);
  if (asked.publish) {
    WEIR_ASSIGN_OR_RETURN(explanation.trial, run_trial(hosts, asked));
  }

  Budgets budgets(asked);
  io::Json::Array queues;
  io::Json::Array policies;
  std::size_t queue_count = 0;
  for (const HostView& host : hosts) {
    Routes routes(host);
    const Findings& remarks = host.vhost().remarks;
    explanation.findings.insert(explanation.findings.end(), remarks.begin(), remarks.end());
    find_queue_hazards(host, routes, explanation.findings);
    find_policy_hazards(host, explanation.findings);
    find_routing_hazards(host, routes, explanation.findings);
    for (const QueueView& queue : host.queues()) {
      if (!queue.selected) continue;
      ++queue_count;
      io::Json budget = budgets.add(host, queue, routes);
      if (asked.wants_json) {
        queues.emplace_back(queue_json(host, queue)).set("budget", std::move(budget));
      }
    }
    budgets.forget_routes();
    find_loop_hazards(host, routes, explanation.findings);  // Last, as it may spend the routes.
    if (routes.is_spent()) {
      explanation.findings.push_back({"routes-not-followed", Severity::kWarning,
                                      "vhost " + named(host.name()),
                                      "Its routes lead to so many queues that only some were "
                                      "followed. Use --queue to look at one queue's."});
    }
    if (asked.wants_json) {
      append_policies_json(host, policies);
    } else {
      explanation.text += host_text(host);
    }
  }
  if (asked.prefetch == 0U && asked.consumers != 0U) {
    explanation.findings.push_back({"unlimited-prefetch", Severity::kWarning, "--prefetch 0",
                                    "Unacked messages count toward no limit. A consumer without a "
                                    "prefetch can hold any number "
                                    "of a classic queue's, and 2,000 of a quorum queue's."});
  }

  explanation.text =
      heading_of(definitions, asked, queue_count) + explanation.text + budgets.text();
  explanation.json = io::Json::object({{"broker", "rabbitmq"}, {"version", definitions.version}});
  explanation.json.set("queues", std::move(queues))
      .set("policies", std::move(policies))
      .set("budget", budgets.json());
  if (asked.from) WEIR_RETURN_IF_ERROR(review_change(definitions, asked, explanation));
  return explanation;
}

}  // namespace weir::tool::rabbitmq
