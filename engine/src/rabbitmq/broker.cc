#include "weir/rabbitmq/broker.h"

#include <map>
#include <mutex>
#include <utility>

#include "rabbitmq/channels.h"
#include "rabbitmq/host.h"

namespace weir::rabbitmq {
namespace {

// What `use(queue, dead)` returns, once its dead letters have been forwarded.
template <class Result, class Use>
std::optional<Result> with_queue(internal::Host& host, std::string_view name, Use use) {
  const auto reading = host.read();
  const auto* const queue = host.find_queue(name);
  if (queue == nullptr) return std::nullopt;
  internal::DeadLetters dead;
  std::optional<Result> result = use(*queue, dead);
  host.forward(dead);
  return result;
}

}  // namespace

VirtualHost::VirtualHost(const BrokerOptions& options)
    : host_(std::make_shared<internal::Host>(options)) {}

// Taking the locks waits for calls on other threads whose messages have already been received.
VirtualHost::~VirtualHost() { const internal::Host::Change all_locks(*host_); }

Status VirtualHost::declare_queue(std::string_view name, const Table& arguments) {
  return host_->declare_queue(name, arguments);
}

Status VirtualHost::declare_exchange(std::string_view name, std::string_view type,
                                     const ExchangeOptions& options) {
  return host_->declare_exchange(name, type, options);
}

Status VirtualHost::bind(const Binding& binding) { return host_->set_binding(binding, true); }
Status VirtualHost::unbind(const Binding& binding) { return host_->set_binding(binding, false); }
Status VirtualHost::delete_queue(std::string_view name) { return host_->delete_queue(name); }
Status VirtualHost::delete_exchange(std::string_view name) { return host_->delete_exchange(name); }
Status VirtualHost::set_policy(const Policy& policy) { return host_->set_policy(policy); }
Status VirtualHost::clear_policy(std::string_view name) { return host_->clear_policy(name, false); }

Status VirtualHost::clear_operator_policy(std::string_view name) {
  return host_->clear_policy(name, true);
}

Publisher VirtualHost::open_publisher() {
  return Publisher(std::make_unique<internal::PublisherState>(host_));
}

std::optional<Consumer> VirtualHost::open_consumer(std::string_view queue) {
  return with_queue<Consumer>(*host_, queue, [this](const auto& found, auto& /*dead*/) {
    return Consumer(std::make_unique<internal::ConsumerState>(host_, found));
  });
}

std::optional<std::uint64_t> VirtualHost::purge(std::string_view queue) {
  return with_queue<std::uint64_t>(
      *host_, queue, [](const auto& found, auto& dead) { return found->purge(dead); });
}

std::optional<QueueStats> VirtualHost::stats(std::string_view queue) const {
  return with_queue<QueueStats>(*host_, queue,
                                [](const auto& found, auto& dead) { return found->stats(dead); });
}

std::optional<Settings> VirtualHost::settings(std::string_view queue) const {
  return with_queue<Settings>(*host_, queue, [this](const auto& found, auto& /*dead*/) {
    return host_->settings_of(*found);
  });
}

std::vector<std::string> VirtualHost::route(const Publication& publication) const {
  const auto reading = host_->read();
  internal::Route found;
  host_->route(Message(publication), found);
  std::vector<std::string> names;
  names.reserve(found.queues.size());
  for (const internal::QueueState* queue : found.queues) names.push_back(queue->name());
  return names;
}

std::optional<TimePoint> VirtualHost::run_timers() {
  const auto reading = host_->read();
  const TimePoint next = host_->run_timers();
  return next == internal::kNoDeadline ? std::nullopt : std::optional(next);
}

struct Broker::State {
  explicit State(const BrokerOptions& given) : options(given) {}

  const BrokerOptions options;
  std::mutex mutex;
  std::map<std::string, VirtualHost, std::less<>> vhosts;
};

Broker::Broker(const BrokerOptions& options) : state_(std::make_unique<State>(options)) {}
Broker::~Broker() { const std::lock_guard after_run_timers(state_->mutex); }

VirtualHost& Broker::vhost(std::string_view name) {
  const std::lock_guard guard(state_->mutex);
  return state_->vhosts.try_emplace(std::string(name), state_->options).first->second;
}

VirtualHost* Broker::find_vhost(std::string_view name) {
  const std::lock_guard guard(state_->mutex);
  const auto found = state_->vhosts.find(name);
  return found == state_->vhosts.end() ? nullptr : &found->second;
}

std::optional<TimePoint> Broker::run_timers() {
  const std::lock_guard guard(state_->mutex);
  std::optional<TimePoint> earliest;
  for (auto& [name, host] : state_->vhosts) {
    const std::optional<TimePoint> next = host.run_timers();
    if (next && (!earliest || *next < *earliest)) earliest = next;
  }
  return earliest;
}

}  // namespace weir::rabbitmq
