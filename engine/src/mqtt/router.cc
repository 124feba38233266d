#include "mqtt/router.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "mqtt/protocol.h"
#include "weir/placement.h"

namespace weir::mqtt::internal {
namespace {

// MQTT counts expiry in seconds, so looking more often would find little.
constexpr Duration kExpiryPassInterval = std::chrono::seconds(1);

// Thousands of sessions do not fit the near caches, but the fan-out knows which come next.
constexpr std::size_t kPrefetchDistance = 8;

// Asked first, so that a message reaches all of its subscribers or none.
bool disk_has_room(const Publication& publication, std::span<const Subscriber> subscribers) {
  const DiskStats disk = publication.shard.disk->stats();
  const std::uint64_t free_bytes =
      std::max(disk.max_bytes.value_or(0), disk.used_bytes) - disk.used_bytes;
  const std::uint64_t room = free_bytes / ShardQueue::disk_bytes_for(publication.message);
  if (room >= subscribers.size()) return true;
  const auto copies = std::count_if(subscribers.begin(), subscribers.end(), [&](Subscriber each) {
    return each.session->needs_disk(publication, each.granted);
  });
  return room >= static_cast<std::uint64_t>(copies);
}

void tally(PublishResult result, std::uint64_t bytes, Qos qos, PublishCounts& counts) {
  ++counts.received;
  counts.received_bytes += bytes;
  if (result.status == PublishStatus::kPacketTooLarge) ++counts.rejected_too_large;
  if (result.status != PublishStatus::kQuotaExceeded) return;
  ++(result.disk_refused ? counts.rejected_disk : counts.rejected_memory);
  if (qos == Qos::kAtMostOnce) ++counts.qos0_rejected;
}

}  // namespace

PublishResult Router::publish(std::string_view topic, std::string_view payload,
                              const PublishOptions& options) {
  if (!is_topic_name(topic)) return {PublishStatus::kTopicNameInvalid};
  const Shard& shard = environment_.shards[shard_of(topic, workers_.size())];
  const std::lock_guard gate(workers_[shard.index % kMostGates].gate);
  expire_messages(shard);
  const PublishResult result = admit(shard, topic, payload, options);
  tally(result, payload.size() + options.padding, options.qos, workers_[shard.index].counts);
  return result;
}

void Router::expire_messages(const Shard& shard) {
  Worker& worker = workers_[shard.index];
  if (worker.watched.empty()) return;
  const TimePoint now = environment_.clock.now();
  if (now < worker.next_expiry_pass) return;
  worker.next_expiry_pass =
      std::min(now, TimePoint::max() - kExpiryPassInterval) + kExpiryPassInterval;
  absl::erase_if(worker.watched, [&](Session* session) { return !session->expire(shard.index); });
}

PublishResult Router::admit(const Shard& shard, std::string_view topic, std::string_view payload,
                            const PublishOptions& options) {
  if (packet_bytes(topic, payload.size() + options.padding, options) >
      environment_.limits.max_packet_bytes) {
    return {PublishStatus::kPacketTooLarge};
  }
  std::optional<PoolLease> lease = shard.pool->try_lease(charge_for(payload, options.padding));
  const bool pool_refused = !lease;
  const bool can_spill = shard.disk != nullptr && options.qos == Qos::kAtLeastOnce;
  if (pool_refused && !can_spill) return {PublishStatus::kQuotaExceeded};

  const auto subscribers = subscriptions_.match(topic, workers_[shard.index].scratch);
  if (subscribers.empty()) return {PublishStatus::kNoMatchingSubscribers};

  const auto expiry = std::min(options.expiry, environment_.options.max_message_expiry);
  Message message = shard.make_message(
      topic, payload, options.tag,
      lease ? *std::move(lease) : shard.pool->lease(charge_for(payload, options.padding)),
      deadline_after(expiry, environment_.clock), options.padding);
  const Publication publication{shard, std::move(message), options.qos, pool_refused};
  if (can_spill && !disk_has_room(publication, subscribers)) {
    return {PublishStatus::kQuotaExceeded, true};
  }
  return fan_out(publication, subscribers);
}

PublishResult Router::fan_out(const Publication& publication,
                              std::span<const Subscriber> subscribers) {
  for (std::size_t i = 0; i < subscribers.size(); ++i) {
    if (i + kPrefetchDistance < subscribers.size()) {
      subscribers[i + kPrefetchDistance].session->prefetch();
    }
    Session& session = *subscribers[i].session;
    const Session::Offered offered = session.offer(publication, subscribers[i].granted);
    if (offered == Session::Offered::kNoRoom) {
      return {PublishStatus::kQuotaExceeded, publication.shard.disk != nullptr};
    }
    if (offered == Session::Offered::kWatchQueue) {
      workers_[publication.shard.index].watched.insert(&session);
    }
  }
  return {PublishStatus::kSuccess};
}

void Router::subscribe(Session& session, std::string_view filter, Qos granted) {
  const AllGates gates = hold_all_gates();
  subscriptions_.add(session, filter, granted);
}

bool Router::unsubscribe(const Session& session, std::string_view filter) {
  const AllGates gates = hold_all_gates();
  return subscriptions_.remove(session, filter);
}

void Router::forget(Session& session) {
  const AllGates gates = hold_all_gates();
  subscriptions_.remove_all(session);
  for (Worker& worker : workers_) worker.watched.erase(&session);
}

void Router::add_stats(BrokerStats& stats) {
  const AllGates gates = hold_all_gates();
  stats.subscriptions = subscriptions_.size();
  for (const Worker& worker : workers_) stats.publishes += worker.counts;
}

Router::AllGates Router::hold_all_gates() {
  AllGates gates;
  for (std::size_t i = 0; i < std::min(workers_.size(), kMostGates); ++i) {
    gates[i] = std::unique_lock(workers_[i].gate);
  }
  return gates;
}

}  // namespace weir::mqtt::internal
