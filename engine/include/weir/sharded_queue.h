// Several queues behind one key: each shard is a Queue with its own limits and all its guarantees.
// Limits on the total are shared by the shards.
//
// Order: FIFO for each key. Not promised: any order between shards.
// "Empty" means that each shard was empty at some moment of the call.
//
// Its other calls are those of pop_calls.h and upkeep_calls.h. They act on one shard after another,
// and limits() and set_limits() are about each shard's own.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "weir/internal/sharded/shard_set.h"
#include "weir/placement.h"
#include "weir/queue.h"

namespace weir {

// Under kDropOldest, a push that the total has no room for evicts from the fullest shard.
struct Sharding {
  std::size_t shards = 1;
  std::optional<std::uint64_t> total_count{};
  std::optional<std::uint64_t> total_bytes{};
};

// A thread's pops stay with one shard for a bounded run and then move on, so none is starved.
template <class T, class Sync = internal::NativeSync>
class ShardedQueue : public PopCalls<ShardedQueue<T, Sync>, T, Sync>,
                     public UpkeepCalls<ShardedQueue<T, Sync>> {
 public:
  using Shard = Queue<T, Sync>;

  // The options apply to each shard. Both throw as Queue does.
  explicit ShardedQueue(std::size_t shard_count, const Options& options = {}, Sink<T> sink = {})
      : ShardedQueue(Sharding{shard_count}, options, std::move(sink)) {}
  explicit ShardedQueue(const Sharding& sharding, const Options& options = {}, Sink<T> sink = {})
      : sharding_(sharding),
        core_(sharding.shards,
              internal::level_of(internal::checked_size("total_count", sharding.total_count),
                                 internal::checked_size("total_bytes", sharding.total_bytes)),
              options, std::move(sink)) {}

  // As Queue's, on the key's shard.

  PushResult try_push(std::string_view key, T&& message, std::uint64_t bytes,
                      const Expiry& expiry = {}) noexcept {
    return shard_for(key).try_push(std::move(message), bytes, expiry);
  }
  PushResult try_push(std::string_view key, const T& message, std::uint64_t bytes,
                      const Expiry& expiry = {}) {
    return shard_for(key).try_push(message, bytes, expiry);
  }
  PushResult push(std::string_view key, T&& message, std::uint64_t bytes,
                  const Expiry& expiry = {}) noexcept {
    return shard_for(key).push(std::move(message), bytes, expiry);
  }
  PushResult push(std::string_view key, const T& message, std::uint64_t bytes,
                  const Expiry& expiry = {}) {
    return shard_for(key).push(message, bytes, expiry);
  }
  template <class Message, class Deadline>
  PushResult push_until(std::string_view key, Message&& message, std::uint64_t bytes,
                        Deadline deadline, const Expiry& expiry = {}) {
    return shard_for(key).push_until(std::forward<Message>(message), bytes, deadline, expiry);
  }
  template <class Message, class Timeout>
  PushResult push_for(std::string_view key, Message&& message, std::uint64_t bytes, Timeout timeout,
                      const Expiry& expiry = {}) {
    return shard_for(key).push_for(std::forward<Message>(message), bytes, timeout, expiry);
  }
  // The waiting forms with a stop token, and then perhaps an Expiry.
  template <class Message = T, std::same_as<StopToken> Token>
  PushResult push(std::string_view key, Message&& message, std::uint64_t bytes, const Token& stop,
                  const Expiry& expiry = {}) {
    return shard_for(key).push(std::forward<Message>(message), bytes, stop, expiry);
  }
  template <class Message = T, class Deadline, std::same_as<StopToken> Token>
  PushResult push_until(std::string_view key, Message&& message, std::uint64_t bytes,
                        Deadline deadline, const Token& stop, const Expiry& expiry = {}) {
    return shard_for(key).push_until(std::forward<Message>(message), bytes, deadline, stop, expiry);
  }
  template <class Message = T, class Timeout, std::same_as<StopToken> Token>
  PushResult push_for(std::string_view key, Message&& message, std::uint64_t bytes, Timeout timeout,
                      const Token& stop, const Expiry& expiry = {}) {
    return shard_for(key).push_for(std::forward<Message>(message), bytes, timeout, stop, expiry);
  }

  template <class SizeOf>
  BatchResult try_push_batch(std::string_view key, std::span<T> messages, SizeOf size_of,
                             const Expiry& expiry = {}) {
    return shard_for(key).try_push_batch(messages, std::move(size_of), expiry);
  }
  template <class SizeOf>
  BatchResult push_batch(std::string_view key, std::span<T> messages, SizeOf size_of,
                         const Expiry& expiry = {}) {
    return shard_for(key).push_batch(messages, std::move(size_of), expiry);
  }
  template <class SizeOf, std::same_as<StopToken> Token>
  BatchResult push_batch(std::string_view key, std::span<T> messages, SizeOf size_of,
                         const Token& stop, const Expiry& expiry = {}) {
    return shard_for(key).push_batch(messages, std::move(size_of), stop, expiry);
  }

  [[nodiscard]] const Sharding& sharding() const noexcept { return sharding_; }
  [[nodiscard]] std::size_t shard_count() const noexcept { return sharding_.shards; }
  [[nodiscard]] std::size_t shard_of(std::string_view key) const noexcept {
    return weir::shard_of(key, shard_count());
  }
  // Both throw std::out_of_range.
  [[nodiscard]] Shard& shard(std::size_t index) { return *core_.shards.at(index); }
  [[nodiscard]] const Shard& shard(std::size_t index) const { return *core_.shards.at(index); }

 private:
  friend PopCalls<ShardedQueue, T, Sync>;
  friend UpkeepCalls<ShardedQueue>;
  Shard& shard_for(std::string_view key) noexcept { return *core_.shards[shard_of(key)]; }

  const Sharding sharding_;
  mutable internal::ShardSet<T, Sync> core_;
};

}  // namespace weir
