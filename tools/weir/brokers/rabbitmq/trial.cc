#include "tools/weir/brokers/rabbitmq/trial.h"

#include <algorithm>
#include <charconv>
#include <chrono>

#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/brokers/rabbitmq/routes.h"
#include "tools/weir/brokers/rabbitmq/wording.h"

namespace weir::tool::rabbitmq {
namespace {

using brokers::BacklogTrial;
using io::Json;

constexpr std::uint64_t kMostCopies = 20'000'000;
constexpr std::size_t kMostQueueNotes = 20;

struct TrialSetup {
  const HostView* host = nullptr;
  std::string exchange{};
  std::string routing_key{};
};

bool defines_exchange(const HostView& host, const std::string& name) {
  const Vhost& vhost = host.vhost();
  return std::any_of(vhost.exchanges.begin(), vhost.exchanges.end(),
                     [&](const ExchangeDefinition& each) { return each.name == name; }) ||
         std::any_of(vhost.bindings.begin(), vhost.bindings.end(),
                     [&](const model::Binding& each) { return each.source == name; });
}

absl::StatusOr<TrialSetup> plan_trial(const std::list<HostView>& hosts,
                                      const ExplainOptions& asked) {
  if (!asked.exchange && !asked.routing_key) {
    WEIR_ASSIGN_OR_RETURN(const ChosenQueue chosen, only_queue(hosts));
    return TrialSetup{chosen.host, "", chosen.queue->name()};
  }
  TrialSetup plan{nullptr, asked.exchange.value_or(""), asked.routing_key.value_or("")};
  Names candidates;
  for (const HostView& host : hosts) {
    const bool fits = plan.exchange.empty() ? host.find_queue(plan.routing_key) != nullptr
                                            : defines_exchange(host, plan.exchange);
    if (!fits && hosts.size() > 1) continue;
    plan.host = &host;
    candidates.push_back(host.name());
  }
  if (candidates.size() > 1) return io::bad_input("choose with --vhost from ", some_of(candidates));
  if (plan.host != nullptr) return plan;
  return io::bad_input("no virtual host has ", plan.exchange.empty() ? "a queue" : "an exchange",
                       " named ",
                       io::quote(plan.exchange.empty() ? plan.routing_key : plan.exchange));
}

absl::Status check_plan(const TrialSetup& plan, const Queues& destinations, std::uint64_t count,
                        Routes& routes) {
  const std::string exchange = io::quote(plan.exchange);
  if (!routes.has_exchange(plan.exchange)) {
    return io::bad_input("--exchange: the file has no exchange named ", exchange);
  }
  for (const ExchangeDefinition& each : plan.host->vhost().exchanges) {
    if (each.name != plan.exchange) continue;
    if (!each.is_modelled() && !each.options.internal) {
      return io::bad_input("--exchange: the type of ", exchange, " is not modelled");
    }
    if (each.options.internal) {
      return io::bad_input("--exchange: ", exchange,
                           " is internal, so no client may publish to it");
    }
  }
  const auto is_unknown = [](const QueueView* queue) { return !queue->is_modelled(); };
  if (!destinations.empty() && std::all_of(destinations.begin(), destinations.end(), is_unknown)) {
    return io::bad_input(io::quote(destinations.front()->name()),
                         " cannot be run: ", destinations.front()->definition->not_modelled(),
                         " are not modelled");
  }
  if (count * destinations.size() > kMostCopies) {
    return io::bad_input("--publish: a trial makes at most ", io::format_count(kMostCopies),
                         " copies, and each message goes to ",
                         io::counted(destinations.size(), "queue"));
  }
  return absl::OkStatus();
}

// Queues that dead-letter to each other can make a million copies of every message.
absl::Status check_copies(const HostView& host, Routes& routes, std::uint64_t direct_copies) {
  std::uint64_t copies = 0;
  for (const QueueView& queue : host.queues()) {
    const model::QueueStats stats = *routes.broker().stats(queue.name());
    copies += stats.accepted + stats.refused;
  }
  if (copies <= 1'000'000 + 100 * direct_copies) return absl::OkStatus();
  return io::bad_input(
      "--publish: the queues dead-letter to each other, and made over 100 copies "
      "of each message and a million more; a trial stops there");
}

// What one queue made of the backlog, once its consumer has taken all that is left.
BacklogTrial drain(model::VirtualHost& broker, const std::string& queue) {
  BacklogTrial result;
  std::optional<model::Consumer> consumer = broker.open_consumer(queue);
  while (const std::optional<model::Delivery> delivery = consumer->get()) {
    const std::string_view id = delivery->message.id();
    std::from_chars(id.data(), id.data() + id.size(), result.last_delivered.emplace());
    if (++result.delivered == 1) result.first_delivered = result.last_delivered;
    consumer->ack(delivery->tag);
  }
  const model::QueueStats stats = *broker.stats(queue);
  result.evicted = stats.evicted;
  result.rejected = stats.refused;
  result.expired = stats.expired;
  result.details = Json::object({{"name", queue},
                                 {"delivered", result.delivered},
                                 {"evicted", result.evicted},
                                 {"rejected", result.rejected},
                                 {"expired", result.expired},
                                 {"first_delivered", result.first_delivered},
                                 {"dead_letters_lost", stats.dead_letters_lost}});
  return result;
}

void add_to(BacklogTrial& total, const BacklogTrial& part) {
  total.delivered += part.delivered;
  total.evicted += part.evicted;
  total.rejected += part.rejected;
  total.expired += part.expired;
  if (!part.first_delivered) return;
  total.first_delivered =
      std::min(total.first_delivered.value_or(kUnlimited), *part.first_delivered);
  total.last_delivered = std::max(total.last_delivered, part.last_delivered);
}

std::string queue_note(const QueueView& queue, const BacklogTrial& part, bool by_dead_letter) {
  const std::uint64_t lost = part.details["dead_letters_lost"].as_uint().value_or(0);
  return io::cat(
      named(queue.name()), by_dead_letter ? " got dead letters" : "", " (",
      limits_text(queue.rules),
      queue.rules.has_limit() ? io::cat(", ", strategy_name(queue.rules)) : "",
      "): ", io::format_count(part.delivered), " delivered, ", io::format_count(part.evicted),
      " evicted, ", io::format_count(part.rejected), " rejected",
      part.expired > 0 ? io::cat(", ", io::format_count(part.expired), " expired") : "",
      lost > 0 ? io::cat("; ", io::counted(lost, "dead letter"), " reached no queue") : "",
      part.details["dead_letters_lost"].is_null() ? "; its dead letters were not followed" : "",
      '.');
}

// The totals are over the selected queue, or else over those that the messages were published to.
void drain_all(const HostView& host, const Queues& destinations, Routes& routes,
               BacklogTrial& trial) {
  Json queues = Json::array();
  std::size_t counted_queues = 0;
  for (const QueueView& queue : host.queues()) {
    const model::QueueStats stats = *routes.broker().stats(queue.name());
    if (stats.accepted + stats.refused == 0) continue;
    if (!queue.is_modelled()) {
      trial.notes.push_back(io::cat(named(queue.name()), " got messages too, and is left out: ",
                                    queue.definition->not_modelled(), " are not modelled."));
      trial.details.set("nacked", nullptr);
      continue;
    }
    BacklogTrial part = drain(routes.broker(), queue.name());
    const DeadLetterRoute* const route = routes.dead_letter_route(queue);
    if (route != nullptr && route->is_partly_unknown && part.details["dead_letters_lost"] != 0) {
      part.details.set("dead_letters_lost", nullptr);
    }
    const bool direct = std::binary_search(destinations.begin(), destinations.end(), &queue);
    if (host.all_selected() ? direct : queue.selected) {
      add_to(trial, part);
      ++counted_queues;
    }
    if (queues.items().size() < kMostQueueNotes) {
      trial.notes.push_back(queue_note(queue, part, !direct));
    }
    queues.push_back(part.details);
  }
  if (queues.items().size() > kMostQueueNotes) {
    trial.notes.push_back(io::cat("--format json lists all ", queues.items().size(), " queues."));
  }
  if (counted_queues > 1) {
    trial.notes.push_back(io::cat("The totals count each message once for each of ", counted_queues,
                                  " queues. Add --queue for one of them."));
  }
  trial.details.set("queues", std::move(queues));
}

}  // namespace

absl::StatusOr<BacklogTrial> run_trial(const std::list<HostView>& hosts,
                                       const ExplainOptions& asked) {
  WEIR_ASSIGN_OR_RETURN(const TrialSetup plan, plan_trial(hosts, asked));
  Routes routes(*plan.host);
  const Queues destinations = routes.route(plan.exchange, plan.routing_key);
  BacklogTrial trial{.published = *asked.publish};
  WEIR_RETURN_IF_ERROR(check_plan(plan, destinations, trial.published, routes));

  const std::uint64_t bytes = asked.bytes.value_or(brokers::kDefaultBodyBytes);
  model::Publisher publisher = routes.broker().open_publisher();
  std::uint64_t nacked = 0;
  auto next_check = std::chrono::steady_clock::now();
  for (std::uint64_t number = 1; number <= trial.published; ++number) {
    const model::Confirm confirm = publisher.send({.exchange = plan.exchange,
                                                   .routing_key = plan.routing_key,
                                                   .id = std::to_string(number),
                                                   .bytes = bytes});
    if (confirm.status == model::ConfirmStatus::kInvalid) {
      return io::bad_input("--bytes: RabbitMQ takes no message larger than 512 MiB");
    }
    nacked += confirm.status == model::ConfirmStatus::kNack ? 1 : 0;
    // Counting visits every queue, so it is done only now and then.
    const auto now = std::chrono::steady_clock::now();
    if (now < next_check && number < trial.published) continue;
    WEIR_RETURN_IF_ERROR(check_copies(*plan.host, routes, trial.published * destinations.size()));
    next_check = now + std::chrono::milliseconds(100);
  }
  trial.setup =
      io::cat("of ", io::format_bytes(bytes), " to ",
              plan.exchange.empty() ? "queue " : "exchange " + named(plan.exchange) + " with key ",
              named(plan.routing_key));
  trial.details = Json::object(
      {{"nacked", nacked}, {"unroutable", destinations.empty() ? trial.published : 0}});
  drain_all(*plan.host, destinations, routes, trial);

  if (const auto& unknown = routes.reach(plan.exchange).unknown_exchange) {
    trial.notes.push_back("What goes through exchange " + named(*unknown) + " is not modelled.");
    trial.details.set("nacked", nullptr).set("unroutable", nullptr);
  } else if (destinations.empty()) {
    trial.notes.emplace_back("No queue matches. Each message is acked and dropped.");
  } else if (!trial.details["nacked"].is_null()) {
    trial.notes.push_back(io::cat("The publisher awaited each confirm, and got ",
                                  io::counted(nacked, "nack"), ". No time passed."));
  }
  return trial;
}

}  // namespace weir::tool::rabbitmq
