#include "tools/weir/rabbitmq/explain.h"

#include <list>
#include <utility>

#include "tools/weir/io/escape.h"
#include "tools/weir/io/status.h"
#include "tools/weir/rabbitmq/budget.h"
#include "tools/weir/rabbitmq/change.h"
#include "tools/weir/rabbitmq/hazards.h"
#include "tools/weir/rabbitmq/listing.h"
#include "tools/weir/rabbitmq/trial.h"
#include "tools/weir/rabbitmq/wording.h"

namespace weir::tool::rabbitmq {
namespace {

absl::Status check_request(const explain::Request& request) {
  if (request.depth && !request.from) return io::bad_input("--depth needs --from");
  if ((request.exchange || request.routing_key) && !request.publish) {
    return io::bad_input(request.exchange ? "--exchange" : "--routing-key", " needs --publish");
  }
  if (request.replicas == 0U) return io::bad_input("--replicas must be at least 1");
  if (request.prefetch > 65'535U)
    return io::bad_input("--prefetch takes at most 65,535, as AMQP does");
  return absl::OkStatus();
}

std::string heading_of(const Definitions& definitions, const explain::Request& request,
                       std::size_t queues) {
  return io::escape_terminal(io::cat(request.file.path, ": ", counted(queues, "queue"),
                                     " of RabbitMQ", definitions.version ? " " : "",
                                     definitions.version.value_or(""),
                                     ". Unlisted settings are unset.")) +
         '\n';
}

}  // namespace

absl::StatusOr<explain::Explanation> explain_definitions(const explain::Request& request) {
  WEIR_RETURN_IF_ERROR(check_request(request));
  WEIR_ASSIGN_OR_RETURN(const Definitions definitions,
                        read_definitions(request.file.json, request.file.path, request.vhost));
  WEIR_ASSIGN_OR_RETURN(const std::list<HostView> hosts,
                        view_hosts(definitions, request.vhost, request.queue));
  explain::Explanation explanation;
  if (request.publish) {
    WEIR_ASSIGN_OR_RETURN(explanation.trial, run_trial(hosts, request));
  }

  std::list<Routes> all_routes;  // The budgets remember their addresses.
  Budgets budgets(request);
  io::Json::Array queues;
  io::Json::Array policies;
  std::size_t queue_count = 0;
  for (const HostView& host : hosts) {
    Routes& routes = all_routes.emplace_back(host);
    find_queue_hazards(host, routes, explanation.findings);
    find_policy_hazards(host, explanation.findings);
    find_routing_hazards(host, routes, explanation.findings);
    for (const QueueView& queue : host.queues()) {
      if (!queue.selected) continue;
      ++queue_count;
      io::Json budget = budgets.add(host, queue, routes);
      if (request.wants_json) {
        queues.emplace_back(queue_json(host, queue)).set("budget", std::move(budget));
      }
    }
    if (request.wants_json) {
      append_policies_json(host, policies);
    } else {
      explanation.text += host_text(host);
    }
  }
  if (request.prefetch == 0U && request.consumers != 0U) {
    explanation.findings.push_back({"unlimited-prefetch", Severity::kWarning, "--prefetch 0",
                                    "Unacked messages count toward no limit. A consumer without a "
                                    "prefetch can hold any number "
                                    "of a classic queue's, and 2,000 of a quorum queue's."});
  }

  explanation.text =
      heading_of(definitions, request, queue_count) + explanation.text + budgets.text();
  explanation.json = io::Json::object({{"broker", "rabbitmq"}, {"version", definitions.version}});
  explanation.json.set("queues", std::move(queues))
      .set("policies", std::move(policies))
      .set("budget", budgets.json());
  if (request.from) WEIR_RETURN_IF_ERROR(review_change(definitions, request, explanation));
  return explanation;
}

}  // namespace weir::tool::rabbitmq
