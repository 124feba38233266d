#include "tools/weir/brokers/rabbitmq/routes.h"

#include <algorithm>

namespace weir::tool::rabbitmq {
namespace {

// No exchange has this name, and only a binding that takes every key takes this one.
constexpr std::string_view kNoSuchName{"\0.\0.\0.\0.\0.\0.\0", 13};

constexpr std::int64_t kStepsForEachBinding = 20;

void keep_each_once(Queues& queues) {
  std::sort(queues.begin(), queues.end());
  queues.erase(std::unique(queues.begin(), queues.end()), queues.end());
}

const std::vector<const model::Binding*>& bindings_in(
    const std::map<std::string_view, std::vector<const model::Binding*>>& index,
    std::string_view name) {
  static const std::vector<const model::Binding*> none;
  const auto found = index.find(name);
  return found == index.end() ? none : found->second;
}

}  // namespace

Routes::Routes(const HostView& host, std::int64_t steps)
    : host_(host),
      steps_left_(steps + kStepsForEachBinding * std::ssize(host.vhost().bindings)),
      broker_({.clock = &clock_,
               .max_message_bytes = kLargestMessage,
               .lenient = true,
               .version = host.vhost().version}) {
  for (const ExchangeDefinition& exchange : host.vhost().exchanges) {
    exchanges_.emplace(exchange.name, &exchange);
  }
  load();
}

// The reader has refused what the model would, so only a binding can fail here.
void Routes::load() {
  const Vhost& vhost = host_.vhost();
  for (const model::Policy& policy : vhost.policies) {
    if (host_.policies().pattern_of(policy.name, policy.is_operator) == nullptr) continue;
    static_cast<void>(broker_.set_policy(policy));
  }
  for (const ExchangeDefinition& exchange : vhost.exchanges) {
    const model::ExchangeOptions dead_end{{{"alternate-exchange", std::string(kNoSuchName)}}};
    static_cast<void>(exchange.is_modelled()
                          ? broker_.declare_exchange(exchange.name, exchange.type, exchange.options)
                          : broker_.declare_exchange(exchange.name, "fanout", dead_end));
  }
  const model::Table stand_in{{"x-dead-letter-exchange", std::string(kNoSuchName)},
                              {"x-max-length", 1}};
  for (const QueueView& queue : host_.queues()) {
    static_cast<void>(broker_.declare_queue(
        queue.name(), queue.is_modelled() ? queue.definition->arguments : stand_in));
  }
  for (const model::Binding& binding : vhost.bindings) {
    const auto source = exchanges_.find(binding.source);
    const bool from_unknown = source != exchanges_.end() && !source->second->is_modelled();
    if (!from_unknown && !broker_.bind(binding).ok()) {
      dangling_.push_back(&binding);
      continue;
    }
    if (!from_unknown) by_source_[binding.source].push_back(&binding);
    if (!binding.to_exchange) by_queue_[binding.destination].push_back(&binding);
  }
}

std::string_view Routes::type_of(std::string_view exchange) const {
  const auto found = exchanges_.find(exchange);
  return found == exchanges_.end() ? built_in_type(exchange)
                                   : std::string_view(found->second->type);
}

bool Routes::has_exchange(std::string_view name) const {
  return exchanges_.contains(name) || !built_in_type(name).empty();
}

const std::vector<const model::Binding*>& Routes::bindings_from(std::string_view exchange) const {
  return bindings_in(by_source_, exchange);
}

const std::vector<const model::Binding*>& Routes::bindings_to(const QueueView& queue) const {
  return bindings_in(by_queue_, queue.name());
}

std::optional<std::string> Routes::alternate_of(std::string_view exchange) const {
  const auto found = exchanges_.find(exchange);
  const model::Policy* const policy = host_.policies().match(exchange, std::nullopt).winner(false);
  for (const model::Table* table :
       {found != exchanges_.end() ? &found->second->options.arguments : nullptr,
        policy != nullptr ? &policy->definition : nullptr}) {
    if (table == nullptr) continue;
    if (const auto* name = model::find<std::string>(*table, "alternate-exchange")) return *name;
  }
  return std::nullopt;
}

Queues Routes::route(std::string_view exchange, std::string_view key, const model::Table* headers) {
  Queues queues;
  for (const std::string& name :
       broker_.route({.exchange = exchange, .routing_key = key, .headers = headers})) {
    queues.push_back(host_.find_queue(name));
  }
  steps_left_ -= std::ssize(queues) + reach(exchange).routing_steps;
  return queues;
}

const Reach& Routes::reach(std::string_view exchange) {
  const auto [entry, is_new] = reaches_.try_emplace(std::string(exchange));
  Reach& reach = entry->second;
  if (!is_new) return reach;
  std::set<std::string, std::less<>> seen{std::string(exchange)};
  std::vector<std::string_view> unvisited{exchange};
  const auto visit = [&](const std::string& name) {
    if (const auto added = seen.insert(name); added.second) unvisited.push_back(*added.first);
  };
  while (!unvisited.empty()) {
    const std::string_view name = unvisited.back();
    unvisited.pop_back();
    const auto defined = exchanges_.find(name);
    if (defined != exchanges_.end() && !defined->second->is_modelled()) {
      reach.unknown_exchange = name;
      continue;
    }
    if (name.empty() || !has_exchange(name)) continue;
    reach.by_key = reach.by_key || type_of(name) == "direct" || type_of(name) == "topic";
    reach.through_headers = reach.through_headers || type_of(name) == "headers";
    steps_left_ -= 1 + std::ssize(bindings_from(name));
    if (type_of(name) == "headers") {
      reach.routing_steps += std::ssize(bindings_from(name));
    }
    for (const model::Binding* binding : bindings_from(name)) {
      if (binding->to_exchange) {
        visit(binding->destination);
      } else {
        reach.queues.push_back(host_.find_queue(binding->destination));
      }
    }
    const bool takes_all = type_of(name) == "fanout" && !bindings_from(name).empty();
    if (const auto alternate = alternate_of(name); alternate && !takes_all) visit(*alternate);
  }
  keep_each_once(reach.queues);
  return reach;
}

// Without a key of its own, a dead letter keeps the one that brought it to the queue.
Routes::Keys Routes::dead_letter_keys(const QueueView& queue) const {
  if (queue.rules.dead_letter_routing_key) return std::set{*queue.rules.dead_letter_routing_key};
  if (bindings_to(queue).empty()) return std::set{queue.name()};
  std::set<std::string> keys;
  for (const model::Binding* binding : bindings_to(queue)) {
    const std::string_view type = type_of(binding->source);
    const bool literal = binding->routing_key.find_first_of("*#") == std::string::npos;
    if (type != "direct" && !(type == "topic" && literal)) return std::nullopt;
    keys.insert(binding->routing_key);
  }
  return keys;
}

const DeadLetterRoute* Routes::dead_letter_route(const QueueView& queue) {
  if (!queue.rules.dead_letter_exchange) return nullptr;
  const std::string& exchange = *queue.rules.dead_letter_exchange;
  static const DeadLetterRoute not_followed{.is_certain = false, .is_partly_unknown = true};
  if (is_spent() && !reaches_.contains(exchange)) return &not_followed;
  const Reach& all = reach(exchange);
  const bool by_key =
      (all.by_key || exchange.empty()) && !all.through_headers && !all.unknown_exchange;
  std::pair start{exchange, by_key ? dead_letter_keys(queue) : Keys()};
  if (const auto known = dead_letter_routes_.find(start); known != dead_letter_routes_.end()) {
    return &known->second;
  }
  if (is_spent()) return &not_followed;
  DeadLetterRoute found = trace(exchange, start.second);
  found.has_refusing_quorum_target =
      std::any_of(found.targets.begin(), found.targets.end(),
                  [](const QueueView* to) { return to->is_quorum() && to->refuses(); });
  return &dead_letter_routes_.emplace(std::move(start), std::move(found)).first->second;
}

DeadLetterRoute Routes::trace(const std::string& exchange, const Keys& keys) {
  if (!has_exchange(exchange)) return {.exchange_missing = true};
  const Reach& all = reach(exchange);
  DeadLetterRoute found{.is_partly_unknown = all.unknown_exchange.has_value()};
  if (keys) {
    for (const std::string& key : *keys) {
      if (is_spent()) return {.is_certain = false, .is_partly_unknown = true};
      const Queues targets = route(exchange, key);
      if (targets.empty()) found.unroutable_keys.push_back(key);
      found.targets.insert(found.targets.end(), targets.begin(), targets.end());
    }
    keep_each_once(found.targets);
    return found;
  }
  found.targets = all.queues;
  found.is_certain = !found.is_partly_unknown && !exchange.empty() &&
                     route(exchange, kNoSuchName).size() == all.queues.size();
  return found;
}

}  // namespace weir::tool::rabbitmq
