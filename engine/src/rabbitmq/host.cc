// Changes to the topology.
#include "rabbitmq/host.h"

#include <algorithm>
#include <utility>

#include "rabbitmq/validation.h"

namespace weir::rabbitmq::internal {
namespace {

using weir::internal::as_key;

constexpr std::size_t kLongestName = 255;

Status failure(Code code, std::string_view before, std::string_view name, std::string_view after) {
  return {code, std::string(before).append(" '").append(name).append("'").append(after)};
}

Status check_new_name(std::string_view name, bool lenient) {
  if (name.empty() || name.size() > kLongestName) {
    return {Code::kPreconditionFailed, "a name has from 1 to 255 bytes"};
  }
  if (name.starts_with("amq.") && !lenient) {
    return {Code::kAccessRefused, "names that start with amq. are reserved"};
  }
  return {};
}

Status check_modelled(const Table& arguments) {
  const auto unknown = [](std::string_view what, const char* key) {
    return Status{Code::kNotModelled, std::string(what).append(" are not modelled"), key};
  };
  if (type_of_queue(arguments) == QueueType::kStream) return unknown("streams", "x-queue-type");
  const auto* const priorities = find<std::int64_t>(arguments, "x-max-priority");
  if (priorities != nullptr && *priorities > 0 && type_of_queue(arguments) == QueueType::kClassic) {
    return unknown("priority queues", "x-max-priority");
  }
  return {};
}

}  // namespace

Host::Change::Change(Host& host) : host_(host) {
  host_.shared_.lock();
  for (Lock* lock : host_.publishers_) lock->lock();
}

Host::Change::~Change() {
  for (Lock* lock : host_.publishers_) lock->unlock();
  host_.shared_.unlock();
}

Host::Host(const BrokerOptions& options) : options_(options), policies_(options.version) {
  const auto add = [this](const char* name, ExchangeType type, bool is_internal) {
    exchanges_[name] = std::make_unique<Exchange>(type, is_internal, std::nullopt);
  };
  add("amq.direct", ExchangeType::kDirect, false);
  add("amq.fanout", ExchangeType::kFanout, false);
  add("amq.topic", ExchangeType::kTopic, false);
  add("amq.headers", ExchangeType::kHeaders, false);
  add("amq.match", ExchangeType::kHeaders, false);
  add("amq.rabbitmq.trace", ExchangeType::kTopic, true);
}

void Host::add_publisher(Lock& its_lock) {
  const std::lock_guard guard(shared_);
  publishers_.push_back(&its_lock);
}

void Host::remove_publisher(Lock& its_lock) {
  const std::lock_guard guard(shared_);
  std::erase(publishers_, &its_lock);
}

Status Host::declare_queue(std::string_view name, const Table& arguments) {
  for (const Status& status : {check_new_name(name, options_.lenient),
                               check_arguments(arguments, options_.version, options_.lenient),
                               check_modelled(arguments)}) {
    if (!status.ok()) return status;
  }
  const Change change(*this);
  if (const auto* const existing = find_queue(name)) {
    return check_redeclaration((*existing)->arguments(), arguments, options_.version);
  }
  auto queue = std::make_shared<QueueState>(++last_queue_id_, std::string(name),
                                            *type_of_queue(arguments), arguments, options_.clock);
  DeadLetters none;
  queue->configure(Rules::from(settings_of(*queue), options_.version), none);
  queues_.emplace(std::string(name), queue);
  queues_by_age_.push_back(queue.get());
  return {};
}

Status Host::declare_exchange(std::string_view name, std::string_view type,
                              const ExchangeOptions& options) {
  const std::optional<ExchangeType> known = exchange_type_named(type);
  if (!known) return failure(Code::kNotModelled, "exchanges of type", type, " are not modelled");
  std::optional<std::string> alternate;
  if (const auto* const given = find<std::string>(options.arguments, "alternate-exchange")) {
    alternate = *given;
  }

  const Change change(*this);
  if (const Exchange* const existing = find_exchange(name)) {
    const bool same = existing->type() == *known && existing->is_internal() == options.internal &&
                      existing->alternate_argument() == alternate;
    if (same) return {};
    return failure(Code::kPreconditionFailed, "exchange", name, " was declared differently");
  }
  if (Status status = check_new_name(name, options_.lenient); !status.ok()) return status;
  auto exchange = std::make_unique<Exchange>(*known, options.internal, std::move(alternate));
  apply_policy(name, *exchange);
  exchanges_.emplace(std::string(name), std::move(exchange));
  return {};
}

Status Host::delete_queue(std::string_view name) {
  const Change change(*this);
  const auto found = queues_.find(as_key(name));
  if (found == queues_.end()) return failure(Code::kNotFound, "no queue", name, "");
  QueueState* const queue = found->second.get();
  for (auto& [source, exchange] : exchanges_) exchange->unbind_all({.queue = queue});
  queue->destroy();
  std::erase(queues_by_age_, queue);
  queues_.erase(found);
  return {};
}

Status Host::delete_exchange(std::string_view name) {
  if (name.empty() || name.starts_with("amq.")) {
    return failure(Code::kAccessRefused, "exchange", name, " is built in");
  }
  const Change change(*this);
  const Exchange* const doomed = find_exchange(name);
  if (doomed == nullptr) return failure(Code::kNotFound, "no exchange", name, "");
  for (auto& [source, exchange] : exchanges_) exchange->unbind_all({.exchange = doomed});
  exchanges_.erase(as_key(name));
  return {};
}

Status Host::set_binding(const Binding& binding, bool present) {
  if (binding.source.empty() || (binding.to_exchange && binding.destination.empty())) {
    return {Code::kAccessRefused, "the default exchange has no bindings of its own"};
  }
  const Change change(*this);
  const auto source = exchanges_.find(binding.source);
  if (source == exchanges_.end())
    return failure(Code::kNotFound, "no exchange", binding.source, "");
  Destination destination;
  if (binding.to_exchange) {
    destination.exchange = find_exchange(binding.destination);
  } else if (const auto* const queue = find_queue(binding.destination)) {
    destination.queue = queue->get();
  }
  if (destination == Destination()) {
    return failure(Code::kNotFound, binding.to_exchange ? "no exchange" : "no queue",
                   binding.destination, "");
  }

  Exchange& exchange = *source->second;
  if (!present) {
    exchange.unbind(destination, binding.routing_key, binding.arguments);
    return {};
  }
  if (exchange.type() == ExchangeType::kHeaders) {
    if (Status status = check_binding_arguments(binding.arguments); !status.ok()) return status;
  }
  exchange.bind(destination, binding.routing_key, binding.arguments);
  return {};
}

Status Host::set_policy(const Policy& policy) {
  const Change change(*this);
  std::vector<Pattern> changed;
  if (const Pattern* const old = policies_.pattern_of(policy.name, policy.is_operator)) {
    changed.push_back(*old);
  }
  if (Status status = policies_.set(policy, options_.lenient); !status.ok()) return status;
  changed.push_back(*policies_.pattern_of(policy.name, policy.is_operator));
  apply_policies(changed);
  return {};
}

Status Host::clear_policy(std::string_view name, bool is_operator) {
  const Change change(*this);
  const Pattern* const old = policies_.pattern_of(name, is_operator);
  if (old == nullptr) return failure(Code::kNotFound, "no policy", name, "");
  const std::vector<Pattern> changed{*old};
  policies_.remove(name, is_operator);
  apply_policies(changed);
  return {};
}

// Only a name that one of the changed patterns matches can have another policy now.
void Host::apply_policies(const std::vector<Pattern>& changed) {
  const auto is_touched = [&](std::string_view name) {
    return std::any_of(changed.begin(), changed.end(),
                       [&](const Pattern& pattern) { return pattern.match(name) == Match::kYes; });
  };
  for (auto& [name, exchange] : exchanges_) {
    if (is_touched(name)) apply_policy(name, *exchange);
  }
  DeadLetters dead;
  for (QueueState* queue : queues_by_age_) {
    if (!is_touched(queue->name())) continue;
    queue->configure(Rules::from(settings_of(*queue), options_.version), dead);
  }
  forward(dead);
}

void Host::apply_policy(std::string_view name, Exchange& exchange) const {
  const Policy* const policy = policies_.match(name, std::nullopt).winner(false);
  exchange.set_alternate_by_policy(
      policy != nullptr ? find<std::string>(policy->definition, "alternate-exchange") : nullptr);
}

Settings Host::settings_of(const QueueState& queue) const {
  const Matches matches = policies_.match(queue.name(), queue.type());
  return effective_settings(queue.type(), queue.arguments(), matches.winner(false),
                            matches.winner(true), options_.version);
}

const std::shared_ptr<QueueState>* Host::find_queue(std::string_view name) const {
  const auto found = queues_.find(as_key(name));
  return found == queues_.end() ? nullptr : &found->second;
}

const Exchange* Host::find_exchange(std::string_view name) const {
  const auto found = exchanges_.find(as_key(name));
  return found == exchanges_.end() ? nullptr : found->second.get();
}

}  // namespace weir::rabbitmq::internal
