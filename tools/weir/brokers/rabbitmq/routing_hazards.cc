// Hazards of exchanges and bindings.
#include <algorithm>
#include <set>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/brokers/rabbitmq/hazards.h"
#include "tools/weir/brokers/rabbitmq/wording.h"

namespace weir::tool::rabbitmq {
namespace {

bool can_refuse(const QueueView* queue) { return queue->is_modelled() && queue->refuses(); }

bool is_partial(const Queues& queues) {
  const auto is_selected = [](const QueueView* queue) { return queue->selected; };
  return queues.size() > 1 && std::any_of(queues.begin(), queues.end(), can_refuse) &&
         std::any_of(queues.begin(), queues.end(), is_selected);
}

// Tries the message that each binding suggests. A pattern, as a key, matches itself.
Queues partly_accepting(std::string_view exchange, Routes& routes) {
  if (routes.is_spent() || !is_partial(routes.reach(exchange).queues)) return {};
  std::set<std::string_view> tried;
  const auto try_bindings_of = [&](std::string_view source) -> Queues {
    for (const model::Binding* binding : routes.bindings_from(source)) {
      if (routes.is_spent()) break;
      if (binding->arguments.empty() && !tried.insert(binding->routing_key).second) continue;
      Queues queues = routes.route(exchange, binding->routing_key, &binding->arguments);
      if (is_partial(queues)) return queues;
    }
    return {};
  };
  Queues queues = try_bindings_of(exchange);
  for (const model::Binding* binding : routes.bindings_from(exchange)) {
    if (queues.empty() && binding->to_exchange) queues = try_bindings_of(binding->destination);
  }
  return queues;
}

void check_partial_acceptance(const HostView& host, std::string_view exchange, Routes& routes,
                              Findings& findings) {
  const Queues queues = partly_accepting(exchange, routes);
  if (queues.empty()) return;
  Queues refusing = queues;
  std::erase_if(refusing, [](const QueueView* queue) { return !can_refuse(queue); });
  findings.push_back(
      {"partial-acceptance", Severity::kWarning, subject_of("exchange", exchange, host),
       io::cat("One message can fan out to ", some_of(names_of(queues)), ", of which ",
               some_of(names_of(refusing)),
               " can refuse it. The publisher then gets a nack for a partial acceptance: the other "
               "queues keep their copies, and a retry duplicates them.")});
}

// The exchanges that something other than a publisher sends messages to.
std::set<std::string, std::less<>> fed_exchanges(const HostView& host, const Routes& routes) {
  std::set<std::string, std::less<>> fed;
  for (const QueueView& queue : host.queues()) {
    if (queue.rules.dead_letter_exchange) fed.insert(*queue.rules.dead_letter_exchange);
  }
  for (const ExchangeDefinition& exchange : host.vhost().exchanges) {
    if (const auto alternate = routes.alternate_of(exchange.name)) fed.insert(*alternate);
  }
  for (const model::Binding& binding : host.vhost().bindings) {
    if (binding.to_exchange) fed.insert(binding.destination);
  }
  return fed;
}

// No client may publish to an internal exchange, so one that nothing feeds is more likely a slip.
void check_omitted_exchanges(const HostView& host, const Routes& routes, Findings& findings) {
  const auto fed = fed_exchanges(host, routes);
  for (const ExchangeDefinition& exchange : host.vhost().exchanges) {
    if (!exchange.type.empty()) continue;
    const std::string subject = subject_of("exchange", exchange.name, host);
    if (fed.contains(exchange.name) || exchange.name.starts_with("amq.rabbitmq.")) {
      findings.push_back(
          {"exchange-not-exported", Severity::kInfo, subject,
           "The file binds it and does not define it, as an export does with an "
           "internal exchange. Its type is unknown, so nothing is followed through it. "
           "An import needs it to exist already."});
    } else {
      findings.push_back(
          {"binding-dangling", Severity::kWarning, subject,
           "The file binds it and does not define it. It could be an internal "
           "exchange, but nothing in the file sends messages to it. Is its name misspelt?"});
    }
  }
}

void check_exchange(const HostView& host, const ExchangeDefinition& exchange, Routes& routes,
                    Findings& findings) {
  const std::string subject = subject_of("exchange", exchange.name, host);
  if (!exchange.is_modelled()) {
    findings.push_back({"not-modelled", Severity::kInfo, subject,
                        io::cat("Its type ", named(exchange.type),
                                " is a plugin's, and is not modelled. Nothing is followed through "
                                "it.")});
  }
  const std::optional<std::string> alternate = routes.alternate_of(exchange.name);
  if (alternate && !routes.has_exchange(*alternate)) {
    findings.push_back({"alternate-missing", Severity::kWarning, subject,
                        io::cat("Its alternate exchange ", named(*alternate),
                                " is missing, so what matches no binding is dropped.")});
  }
}

}  // namespace

void find_routing_hazards(const HostView& host, Routes& routes, Findings& findings) {
  std::set<std::string_view> closed;  // No publisher gets a confirm from these.
  for (const ExchangeDefinition& exchange : host.vhost().exchanges) {
    if (exchange.options.internal) closed.insert(exchange.name);
    if (host.all_selected() && !exchange.type.empty())
      check_exchange(host, exchange, routes, findings);
  }
  for (const model::Binding& binding : host.vhost().bindings) {
    if (closed.insert(binding.source).second) {
      check_partial_acceptance(host, binding.source, routes, findings);
    }
  }
  if (!host.all_selected()) return;
  check_omitted_exchanges(host, routes, findings);
  for (const model::Binding* binding : routes.dangling_bindings()) {
    findings.push_back({"binding-dangling", Severity::kWarning,
                        subject_of("exchange", binding->source, host),
                        io::cat("The file binds it to ", named(binding->destination),
                                " and does not define them both, so the binding is left out here. "
                                "An import refuses it, unless both exist on the broker already.")});
  }
}

}  // namespace weir::tool::rabbitmq
