#include "mqtt/core.h"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "mqtt/protocol.h"

namespace weir::mqtt::internal {
namespace {

class SteadyClock final : public Clock {
 public:
  [[nodiscard]] TimePoint now() const noexcept override { return std::chrono::steady_clock::now(); }
};

// Each partition is a pod with a volume of its own, which its workers share.
Environment make_environment(BrokerOptions options, Listener& listener,
                             std::vector<std::unique_ptr<PartitionDisk>>& disks) {
  static const SteadyClock kSteadyClock;
  const EffectiveLimits limits = effective_limits(options);
  const PoolOptions pool{.capacity_bytes = limits.pool_bytes,
                         .back_pressure_level = kBackPressureLevel,
                         .resume_level = kResumeLevel};
  std::vector<Shard> shards;
  for (std::size_t i = 0; i < limits.shards; ++i) {
    if (options.disk_bytes && i % options.workers == 0) {
      disks.push_back(std::make_unique<PartitionDisk>(
          DiskOptions{.directory = options.disk_directory, .max_bytes = options.disk_bytes}));
    }
    PartitionDisk* disk = disks.empty() ? nullptr : disks.back().get();
    shards.push_back({i, std::make_shared<MemoryPool>(pool), disk});
  }
  const Clock& clock = options.clock != nullptr ? *options.clock : kSteadyClock;
  return {std::move(options), limits, clock, std::move(shards), listener};
}

}  // namespace

Core::Core(BrokerOptions options)
    : environment_(make_environment(std::move(options), listener_, disks_)),
      listener_(environment_.options.on_loss, std::bind_front(&Core::publish, this)),
      router_(environment_) {}

void Core::wait_for_calls() {
  {
    const std::lock_guard lock(mutex_);
    router_.wait_for_publishes();
  }
  listener_.wait_for_deferred();
}

Connection Core::connect(std::string_view client_id, const ConnectOptions& options) {
  if (client_id.empty()) throw std::invalid_argument("weir::mqtt: the client id is empty");
  if (options.receive_maximum == 0) throw std::invalid_argument("weir::mqtt: receive_maximum is 0");
  Connection connection;
  const std::lock_guard lock(mutex_);
  end_overdue_sessions();
  if (Record* old = find(client_id)) {
    // Displacing a connection closes it, which ends a session that was not to outlive it.
    connection.took_over_ = old->session->detach();
    connection.session_present_ = !options.clean_start && old->expiry.count() > 0;
    if (!connection.session_present_) end_session(*old);
  }
  if (!connection.session_present_) {
    sessions_.emplace(client_id, Record{std::make_shared<Session>(client_id, environment_)});
  }
  Record& record = *find(client_id);
  const BrokerOptions& caps = environment_.options;
  connection.number_ =
      record.session->attach(std::min(options.receive_maximum, caps.max_receive_maximum));
  record.expiry = std::min(options.session_expiry, caps.max_session_expiry);
  set_deadline(record, std::nullopt);
  connection.core_ = shared_from_this();
  connection.session_ = record.session;
  return connection;
}

void Core::disconnect(const Connection& connection, std::optional<Interval> expiry) {
  const std::lock_guard lock(mutex_);
  if (!connection.connected()) return;
  Record& record = *find(connection.session_->client_id());
  record.session->detach();
  if (expiry && record.expiry.count() > 0) {
    record.expiry = std::min(*expiry, environment_.options.max_session_expiry);
  }
  if (record.expiry.count() > 0) {
    set_deadline(record, deadline_after(record.expiry, environment_.clock));
  } else {
    end_session(record);
  }
}

SubscribeStatus Core::subscribe(const Connection& connection, std::string_view filter, Qos qos) {
  const std::lock_guard lock(mutex_);
  if (!connection.connected()) return SubscribeStatus::kNotConnected;
  if (!is_topic_filter(filter)) return SubscribeStatus::kTopicFilterInvalid;
  if (is_shared_filter(filter)) return SubscribeStatus::kSharedSubscriptionsNotSupported;
  router_.subscribe(*connection.session_, filter, qos);
  return qos == Qos::kAtMostOnce ? SubscribeStatus::kGrantedQos0 : SubscribeStatus::kGrantedQos1;
}

bool Core::unsubscribe(const Connection& connection, std::string_view filter) {
  const std::lock_guard lock(mutex_);
  return connection.connected() && router_.unsubscribe(*connection.session_, filter);
}

PublishResult Core::publish(std::string_view topic, std::string_view payload,
                            const PublishOptions& options) {
  // Relaxed: it only says whether to take the lock, under which the deadlines are read.
  const TimePoint due = first_deadline_.load(std::memory_order_relaxed);
  if (due != TimePoint::max() && due <= environment_.clock.now()) {
    const std::lock_guard lock(mutex_);
    end_overdue_sessions();
  }
  return router_.publish(topic, payload, options);
}

void Core::expire() {
  const std::lock_guard lock(mutex_);
  end_overdue_sessions();
  for (const auto& entry : sessions_) entry.second.session->expire();
}

BrokerStats Core::stats() {
  const std::lock_guard lock(mutex_);
  BrokerStats stats{.deliveries = ended_, .sessions = sessions_.size()};
  stats.on_loss_exceptions = listener_.exceptions();
  router_.add_stats(stats);
  for (const auto& entry : sessions_) {
    const SubscriberStats subscriber = entry.second.session->stats();
    stats.deliveries += subscriber.counts;
    stats.connected_sessions += subscriber.connected ? 1 : 0;
    stats.waiting += subscriber.waiting;
    stats.in_flight += subscriber.in_flight;
  }
  for (const Shard& shard : environment_.shards) stats.pools.push_back(shard.pool->stats());
  for (const auto& disk : disks_) stats.disks.push_back(disk->stats());
  return stats;
}

std::vector<SubscriberStats> Core::subscribers() {
  std::vector<SubscriberStats> all;
  {
    const std::lock_guard lock(mutex_);
    all.reserve(sessions_.size());
    for (const auto& entry : sessions_) all.push_back(entry.second.session->stats());
  }
  std::sort(all.begin(), all.end(),
            [](const auto& left, const auto& right) { return left.client_id < right.client_id; });
  return all;
}

Core::Record* Core::find(std::string_view client_id) {
  const auto found = sessions_.find(weir::internal::as_key(client_id));
  return found == sessions_.end() ? nullptr : &found->second;
}

void Core::set_deadline(Record& record, std::optional<TimePoint> deadline) {
  const std::string_view client_id = record.session->client_id();
  if (record.deadline) deadlines_.erase({*record.deadline, client_id});
  if (deadline) deadlines_.emplace(*deadline, client_id);
  record.deadline = deadline;
  first_deadline_ = deadlines_.empty() ? TimePoint::max() : deadlines_.begin()->first;
}

void Core::end_session(Record& record) {
  const std::shared_ptr<Session> session = record.session;
  set_deadline(record, std::nullopt);
  router_.forget(*session);
  sessions_.erase(session->client_id());
  ended_ += session->end();
}

void Core::end_overdue_sessions() {
  while (!deadlines_.empty() && deadlines_.begin()->first <= environment_.clock.now()) {
    end_session(*find(deadlines_.begin()->second));
  }
}

}  // namespace weir::mqtt::internal
