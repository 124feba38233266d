// Several queues behind one key: each shard is a Queue with its own limits and all its guarantees.
//
// Order: FIFO for each key. Not promised: any order between shards.
// "Empty" means that each shard was empty at some moment of the call.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/internal/thread_table.h"
#include "weir/placement.h"
#include "weir/queue.h"

namespace weir {

template <class T, class Sync = internal::NativeSync>
class ShardedQueue {
 public:
  using value_type = T;
  using Shard = Queue<T, Sync>;

  // The options apply to each shard. Throws as Queue does.
  explicit ShardedQueue(std::size_t shard_count, const Options& options = {}, Sink<T> sink = {})
      : sink_(std::move(sink)) {
    if (shard_count == 0 || shard_count > kLargestLimit) {
      throw std::invalid_argument("weir: shard_count is " +
                                  std::to_string(static_cast<std::ptrdiff_t>(shard_count)) +
                                  ", and must be at least 1");
    }
    shards_.reserve(shard_count);
    while (shards_.size() < shard_count) {
      // All shards call the one sink, so a sink with state sees every loss.
      shards_.emplace_back(
          new Shard(options, sink_ ? Sink<T>(std::cref(sink_)) : nullptr, &arrivals_));
    }
  }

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

  // Each thread's pops visit the shards in turn, so none is starved.

  [[nodiscard]] std::optional<T> try_pop() noexcept {
    return first_in_turn([](Shard& shard) { return shard.try_pop(); });
  }
  // From one shard.
  template <class Consume>
  std::size_t try_pop_batch(Budget budget, Consume consume) {
    return first_in_turn(
        [&](Shard& shard) { return shard.try_pop_batch(budget, std::ref(consume)); });
  }

  // kClosed means that every shard is closed and drained.
  [[nodiscard]] PopResult<T> pop() noexcept { return pop_by(internal::kNever); }
  template <class OtherClock, class OtherDuration>
  [[nodiscard]] PopResult<T> pop_until(
      std::chrono::time_point<OtherClock, OtherDuration> deadline) noexcept {
    return pop_by(internal::steady_deadline<Sync>(deadline));
  }
  template <class Rep, class Period>
  [[nodiscard]] PopResult<T> pop_for(std::chrono::duration<Rep, Period> timeout) noexcept {
    return pop_by(internal::deadline_after<Sync>(timeout));
  }

  // These act on one shard after another, not on all at one moment.

  std::size_t expire() noexcept {
    std::size_t count = 0;
    for (const auto& shard : shards_) count += shard->expire();
    return count;
  }
  void close() noexcept {
    for (const auto& shard : shards_) shard->close();
  }
  void set_limits(const Limits& limits) {
    for (const auto& shard : shards_) shard->set_limits(limits);
  }
  void shrink() noexcept {
    for (const auto& shard : shards_) shard->shrink();
  }
  [[nodiscard]] bool closed() const noexcept {
    return std::all_of(shards_.begin(), shards_.end(), [](auto& shard) { return shard->closed(); });
  }
  [[nodiscard]] Stats stats() const noexcept {
    Stats sum;
    for (const auto& shard : shards_) sum += shard->stats();
    return sum;
  }
  [[nodiscard]] std::size_t memory_bytes() const noexcept {
    std::size_t bytes =
        sizeof(*this) + shards_.capacity() * sizeof(Shard*) + turns_.allocated_bytes();
    for (const auto& shard : shards_) bytes += shard->memory_bytes();
    return bytes;
  }

  [[nodiscard]] std::size_t shard_count() const noexcept { return shards_.size(); }
  [[nodiscard]] std::size_t shard_of(std::string_view key) const noexcept {
    return weir::shard_of(key, shards_.size());
  }
  // Both throw std::out_of_range.
  [[nodiscard]] Shard& shard(std::size_t index) { return *shards_.at(index); }
  [[nodiscard]] const Shard& shard(std::size_t index) const { return *shards_.at(index); }

 private:
  // Relaxed: any value is a valid place to start.
  struct Turn {
    internal::Atomic<Sync, std::size_t> next{0};
  };

  Shard& shard_for(std::string_view key) noexcept { return *shards_[shard_of(key)]; }

  // The first answer that is not empty.
  template <class Take>
  auto first_in_turn(Take take) {
    Turn* turn = turns_.find();
    if (turn == nullptr) turn = turns_.find_or_add();
    auto& next = (turn != nullptr ? *turn : shared_turn_).next;
    std::size_t index = next.load(internal::kRelaxed);
    for (std::size_t left = shards_.size();; --left) {
      auto taken = take(*shards_[index]);
      if (++index == shards_.size()) index = 0;
      if (taken) next.store(index, internal::kRelaxed);
      if (taken || left == 1) return taken;
    }
  }

  PopResult<T> pop_by(TimePoint deadline) noexcept {
    const auto end_leases = [this] {
      for (const auto& shard : shards_) shard->core_.end_tail_lease();
    };
    return internal::pop_or_wait<T>(arrivals_, deadline, end_leases, [this](bool& all_drained) {
      all_drained = true;
      return first_in_turn([&all_drained](Shard& shard) {
        bool drained = false;
        std::optional<T> message = shard.pop_in_full(drained);
        all_drained = all_drained && drained;
        return message;
      });
    });
  }

  const Sink<T> sink_;
  internal::EventCount<Sync> arrivals_;
  std::vector<std::unique_ptr<Shard>> shards_;
  internal::ThreadTable<Turn, Sync> turns_;
  Turn shared_turn_;
};

}  // namespace weir
