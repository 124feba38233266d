// weir through its public calls, with the default options and its statistics on.
#pragma once

#include <array>
#include <chrono>
#include <utility>

#include "bench/contenders/ports.h"
#include "weir/memory_pool.h"
#include "weir/queue.h"

namespace weir::bench {

inline Options options_of(const Setup& setup, MemoryPool& pool) {
  return {.max_count = setup.max_count,
          .max_bytes = setup.max_bytes,
          .overflow = setup.overflow,
          .ttl = setup.ttl ? std::optional<Duration>(kDistantTtl) : std::nullopt,
          .pool = setup.pool ? &pool : nullptr,
          .single_producer = setup.spsc,
          .single_consumer = setup.spsc};
}

inline OwnCounts own_counts_in(const Stats& stats) {
  return {.accepted = stats.accepted,
          .delivered = stats.delivered,
          .dropped = stats.evicted + stats.expired,
          .rejected = stats.rejected};
}

template <class Queue, class Message>
concept KeyedQueue = requires(Queue& queue, Message message) {
  queue.push(std::string_view(), std::move(message), std::uint64_t());
};

// For any type with Queue's options and calls.
template <class PayloadType, template <class...> class QueueOf>
class WeirAdapter {
  using Message = typename PayloadType::Message;

 public:
  using Payload = PayloadType;

  // `shards` is the leading argument of a ShardedQueue.
  template <class... Shards>
  explicit WeirAdapter(const Setup& setup, Shards... shards)
      : pool_({.capacity_bytes = kRoomyPoolBytes}),
        queue_(shards..., options_of(setup, pool_),
               [](Message&& lost, DropReason why) { discard<Payload>(std::move(lost), why); }) {}

  [[nodiscard]] OwnCounts own_counts() const { return own_counts_in(queue_.stats()); }

  class Handle {
   public:
    Handle(WeirAdapter& adapter, const PortSpec& /*spec*/) : queue_(adapter.queue_) {}

    [[gnu::always_inline]] bool push(Message&& message, std::uint64_t bytes) {
      return queue_.push(std::move(message), bytes).accepted();
    }

    [[gnu::always_inline]] bool push(std::string_view key, Message&& message,
                                     std::uint64_t bytes) requires
        KeyedQueue<QueueOf<Message>, Message> {
      return queue_.push(key, std::move(message), bytes).accepted();
    }

    template <class Consume>
    [[gnu::always_inline]] bool pop(Consume consume) {
      const std::optional<Message> message = queue_.try_pop();
      if (message) consume(*message);
      return message.has_value();
    }

    bool pop_for(auto consume, std::chrono::microseconds patience) {
      auto message = queue_.pop_for(patience);
      if (!message) return false;
      consume(*message);
      return true;
    }

    [[gnu::always_inline]] std::size_t push_batch(std::span<Message> batch) {
      return queue_.try_push_batch(batch, [](const Message& each) { return Payload::bytes(each); })
          .count;
    }

    template <class Consume>
    [[gnu::always_inline]] std::size_t pop_batch(Consume consume) {
      // Through an array, as the peers' bulk calls go.
      std::array<Message, kBatchSize> batch;
      const std::size_t count = queue_.try_pop_batch(
          {.max_count = kBatchSize},
          [next = batch.data()](Message&& message) mutable { *next++ = std::move(message); });
      for (std::size_t i = 0; i < count; ++i) consume(batch[i]);
      return count;
    }

   protected:
    QueueOf<Message>& queue() { return queue_; }

   private:
    QueueOf<Message>& queue_;
  };

 private:
  MemoryPool pool_;
  alignas(kLineIsolation) QueueOf<Message> queue_;
};

inline Contender weir_contender(const char* name, Contender::Make make, Promises order) {
  return {.name = name,
          .guarantees = {.role = Role::kWeir,
                         .has = order == kOneOrder
                                    ? "count limit, byte limit, truthful empty, atomic "
                                      "eviction, lock-freedom, statistics"
                                    : "count limit, byte limit, lock-freedom, statistics",
                         .lacks = order == kOneOrder ? "" : "order between producers"},
          .abilities = ~kCanShard,
          .make = make,
          .promises = order | kByteLimit | kLockFree};
}

template <template <class...> class QueueOf>
struct Weir {
  template <class Payload>
  using Adapter = WeirAdapter<Payload, QueueOf>;

  static std::unique_ptr<Subject> make(const Setup& setup) {
    if (setup.batches) return make_subject<Adapter<WordPayload>, BatchPort>(setup);
    return make_for_payload<Adapter>(setup);
  }
};

}  // namespace weir::bench
