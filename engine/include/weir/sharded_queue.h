// Several queues behind one key: each shard is a Queue with its own limits and all its guarantees.
// Limits on the total are a budget that the shards share.
//
// Order: FIFO for each key. Not promised: any order between shards.
// "Empty" means that each shard was empty at some moment of the call.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>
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
class ShardedQueue : public internal::PopCalls<ShardedQueue<T, Sync>, T, Sync, true> {
 public:
  using Shard = Queue<T, Sync>;

  // The options apply to each shard. Both throw as Queue does.
  explicit ShardedQueue(std::size_t shard_count, const Options& options = {}, Sink<T> sink = {})
      : ShardedQueue(Sharding{shard_count}, options, std::move(sink)) {}
  explicit ShardedQueue(const Sharding& sharding, const Options& options = {}, Sink<T> sink = {})
      : sharding_(sharding),
        set_(sharding.shards,
             {internal::Rules::checked("total_count", sharding.total_count),
              internal::Rules::checked("total_bytes", sharding.total_bytes)},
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
  // The waiting forms with a std::stop_token, and then perhaps an Expiry.
  template <class Message = T, std::same_as<std::stop_token> Token>
  PushResult push(std::string_view key, Message&& message, std::uint64_t bytes, const Token& stop,
                  const Expiry& expiry = {}) {
    return shard_for(key).push(std::forward<Message>(message), bytes, stop, expiry);
  }
  template <class Message = T, class Deadline, std::same_as<std::stop_token> Token>
  PushResult push_until(std::string_view key, Message&& message, std::uint64_t bytes,
                        Deadline deadline, const Token& stop, const Expiry& expiry = {}) {
    return shard_for(key).push_until(std::forward<Message>(message), bytes, deadline, stop, expiry);
  }
  template <class Message = T, class Timeout, std::same_as<std::stop_token> Token>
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

  // These act on one shard after another, not on all at one moment.

  void close() noexcept { set_.close(); }
  // The limits of each shard, and the strategy.
  void set_limits(const Limits& limits) {
    for (const auto& shard : set_.shards) shard->set_limits(limits);
  }
  void shrink() noexcept {
    for (const auto& shard : set_.shards) shard->shrink();
  }
  [[nodiscard]] bool closed() const noexcept {
    return std::ranges::all_of(set_.shards, [](auto& shard) { return shard->closed(); });
  }
  [[nodiscard]] Stats stats() const noexcept { return set_.stats(); }
  [[nodiscard]] std::size_t memory_bytes() const noexcept {
    return sizeof(*this) + set_.allocated_bytes();
  }

  [[nodiscard]] const Sharding& sharding() const noexcept { return sharding_; }
  [[nodiscard]] std::size_t shard_count() const noexcept { return sharding_.shards; }
  [[nodiscard]] std::size_t shard_of(std::string_view key) const noexcept {
    return weir::shard_of(key, shard_count());
  }
  // Both throw std::out_of_range.
  [[nodiscard]] Shard& shard(std::size_t index) { return *set_.shards.at(index); }
  [[nodiscard]] const Shard& shard(std::size_t index) const { return *set_.shards.at(index); }

 private:
  friend internal::PopCalls<ShardedQueue, T, Sync, true>;
  internal::ShardSet<T, Sync>& outlet() const noexcept { return set_; }
  Shard& shard_for(std::string_view key) noexcept { return *set_.shards[shard_of(key)]; }

  const Sharding sharding_;
  mutable internal::ShardSet<T, Sync> set_;
};

}  // namespace weir
