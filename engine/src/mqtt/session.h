// One client's state apart from its subscriptions: its window, and a queue in each shard.
//
// A message waits in a queue only if the window has no room for it, as in Azure. Connections are
// numbered, and a call that gives any number but the current one does nothing.
// Threads: each member takes the session's lock, the last in the broker's order of locks.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "mqtt/listener.h"
#include "mqtt/shard.h"
#include "mqtt/shard_queue.h"
#include "mqtt/window.h"
#include "weir/mqtt/options.h"
#include "weir/mqtt/stats.h"

namespace weir::mqtt::internal {

// What all sessions share. None of it changes after the broker's construction.
struct Environment {
  BrokerOptions options;
  EffectiveLimits limits;
  const Clock& clock;
  std::vector<Shard> shards;
  Listener& listener;
};

// A message on its way to the subscribers.
struct Publication {
  const Shard& shard;
  Message message;
  Qos qos;
  bool pool_refused;  // Then it may be in flight or on disk, but may not wait in memory.
};

class Session final : private QueueOwner {
 public:
  enum class Offered : std::uint8_t {
    kDone,
    kWatchQueue,  // Done, and the caller should now call expire(shard) from time to time.
    kNoRoom,
  };

  Session(std::string_view client_id, const Environment& environment)
      : environment_(environment), client_id_(client_id) {}

  [[nodiscard]] const std::string& client_id() const { return client_id_; }

  // Returns the new connection's number, which is never 0.
  std::uint64_t attach(std::uint16_t receive_maximum);
  // Returns whether there was a connection.
  bool detach();
  [[nodiscard]] bool is_attached(std::uint64_t connection) const;
  // Of a detached session: drops every message, and returns the final counts.
  DeliveryCounts end();

  // Asks for the cache lines that offer() will touch. It takes no lock.
  void prefetch() const {
    __builtin_prefetch(&mutex_, 1);
    __builtin_prefetch(&queues_, 1);
    __builtin_prefetch(&counts_, 1);
    __builtin_prefetch(&window_, 1);
  }

  // `granted` is the subscription's QoS.
  Offered offer(const Publication& publication, Qos granted);
  [[nodiscard]] bool needs_disk(const Publication& publication, Qos granted) const;

  // Waits, if it is given a time, unless on_loss has published something.
  std::optional<Delivery> receive(std::uint64_t connection, std::optional<TimePoint> until);
  std::size_t receive(std::uint64_t connection, std::vector<Delivery>& out, std::size_t max_count);
  bool acknowledge(std::uint64_t connection, PacketId id);

  // Drops overdue messages from the head of one queue. Returns whether to go on watching it.
  bool expire(std::size_t shard);
  // The same for all its queues, and frees the empty ones.
  void expire();

  [[nodiscard]] SubscriberStats stats() const;

 private:
  void on_dropped(const Message& message, LossReason reason) noexcept override;
  void on_corrupt(std::uint64_t count) noexcept override { counts_.corrupt += count; }

  // These need the lock.
  [[nodiscard]] bool skips_queue(const Publication& publication) const;
  [[nodiscard]] bool may_take_memory(const Shard& shard) const;
  [[nodiscard]] ShardQueue* find_queue(std::size_t shard) const;
  Offered enqueue(const Publication& publication);
  void expire(ShardQueue& queue);
  void fill_window();
  std::optional<Delivery> send();
  void free_empty_queues();
  void wake_a_receiver();

  // What a publish touches comes first, to share cache lines.
  mutable std::mutex mutex_;
  std::uint64_t connection_ = 0;                                // 0 while offline.
  std::uint64_t waiting_ = 0;                                   // The sum of the queues' counts.
  absl::InlinedVector<std::unique_ptr<ShardQueue>, 4> queues_;  // By shard; null until needed.
  std::uint32_t sleepers_ = 0;
  bool had_large_backlog_ = false;
  std::uint16_t next_shard_ = 0;  // The queues take turns to fill the window.
  const Environment& environment_;
  DeliveryCounts counts_;
  Window window_;

  std::uint64_t connections_made_ = 0;
  std::condition_variable sendable_;
  const std::string client_id_;
};

}  // namespace weir::mqtt::internal
