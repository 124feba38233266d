// Statistics of the MQTT model. They are exact while no other call is in progress.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weir/memory_pool.h"
#include "weir/spill_stats.h"

namespace weir::mqtt {

// What became of the messages that matched a subscription: one count for each subscriber.
// matched = completed + evicted + expired + discarded + qos0_dropped + corrupt + what is pending.
struct DeliveryCounts {
  std::uint64_t matched = 0;
  std::uint64_t completed = 0;  // Acknowledged, or received at QoS 0.
  std::uint64_t evicted = 0;
  std::uint64_t expired = 0;
  std::uint64_t discarded = 0;  // With their session.
  std::uint64_t qos0_dropped = 0;
  std::uint64_t corrupt = 0;  // Lost to a damaged disk buffer.

  std::uint64_t spilled = 0;
  std::uint64_t sent = 0;  // A message that is sent again counts again.
  std::uint64_t sent_bytes = 0;

  DeliveryCounts& operator+=(const DeliveryCounts& other) noexcept;
};

struct SubscriberStats {
  std::string client_id{};
  bool connected = false;
  std::uint64_t waiting = 0;    // What `length` limits, summed over the shards.
  std::uint64_t in_flight = 0;  // What Receive Maximum limits.
  // Indexed by shard, up to the last one that has had a queue for this subscriber.
  std::vector<std::uint64_t> waiting_by_shard{};
  DeliveryCounts counts{};  // Since the session began.
};

struct PublishCounts {
  std::uint64_t received = 0;  // Refused ones too.
  std::uint64_t received_bytes = 0;
  std::uint64_t rejected_memory = 0;
  std::uint64_t rejected_disk = 0;
  std::uint64_t rejected_too_large = 0;
  std::uint64_t qos0_rejected = 0;  // The part of rejected_memory that had QoS 0.

  PublishCounts& operator+=(const PublishCounts& other) noexcept;
};

struct BrokerStats {
  PublishCounts publishes{};
  DeliveryCounts deliveries{};  // Sessions that have ended are included.
  std::uint64_t sessions = 0;
  std::uint64_t connected_sessions = 0;
  std::uint64_t subscriptions = 0;
  std::uint64_t waiting = 0;
  std::uint64_t in_flight = 0;
  std::vector<PoolStats> pools{};  // One for each shard.
  std::vector<DiskStats> disks{};  // One for each partition, or none.
  std::uint64_t on_loss_exceptions = 0;
};

}  // namespace weir::mqtt
