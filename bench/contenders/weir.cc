// weir through its public calls, with the default options and its statistics on.
#include <array>
#include <chrono>
#include <utility>

#include "bench/contenders/ports.h"
#include "weir/memory_pool.h"
#include "weir/queue.h"
#include "weir/sharded_queue.h"

namespace weir::bench {
namespace {

// So large that it always has room, and so long that nothing expires.
constexpr std::uint64_t kRoomyPoolBytes = std::uint64_t{1} << 32;
constexpr std::chrono::hours kDistantTtl{24};

template <class PayloadType, template <class> class QueueOf>
class WeirAdapter {
  using Message = typename PayloadType::Message;

 public:
  using Payload = PayloadType;

  // `shards` is the leading argument of a ShardedQueue.
  template <class... Shards>
  explicit WeirAdapter(const Setup& setup, Shards... shards)
      : pool_({.capacity_bytes = kRoomyPoolBytes}),
        queue_(shards...,
               {.max_count = setup.max_count,
                .max_bytes = setup.max_bytes,
                .overflow = setup.overflow,
                .ttl = setup.ttl ? std::optional<Duration>(kDistantTtl) : std::nullopt,
                .pool = setup.pool ? &pool_ : nullptr,
                .single_producer = setup.spsc,
                .single_consumer = setup.spsc,
                .leases = setup.leases},
               [](Message&& lost, DropReason why) { discard<Payload>(std::move(lost), why); }) {}

  [[nodiscard]] OwnCounts own_counts() const {
    const Stats stats = queue_.stats();
    return {.accepted = stats.accepted,
            .delivered = stats.delivered,
            .dropped = stats.evicted + stats.expired,
            .rejected = stats.rejected};
  }

  class Handle {
   public:
    Handle(WeirAdapter& adapter, const PortSpec& /*spec*/) : queue_(adapter.queue_) {}

    [[gnu::always_inline]] bool push(Message&& message, std::uint64_t bytes) {
      return queue_.push(std::move(message), bytes).accepted();
    }

    [[gnu::always_inline]] bool push(
        std::string_view key, Message&& message,
        std::uint64_t bytes) requires std::same_as<QueueOf<Message>, ShardedQueue<Message>> {
      return queue_.push(key, std::move(message), bytes).accepted();
    }

    template <class Consume>
    [[gnu::always_inline]] bool pop(Consume consume) {
      const std::optional<Message> message = queue_.try_pop();
      if (message) consume(*message);
      return message.has_value();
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

   private:
    QueueOf<Message>& queue_;
  };

 private:
  MemoryPool pool_;
  alignas(kLineIsolation) QueueOf<Message> queue_;
};

template <class T>
using PlainQueueOf = Queue<T>;
template <class T>
using ShardedQueueOf = ShardedQueue<T>;
template <class Payload>
using PlainWeir = WeirAdapter<Payload, PlainQueueOf>;

std::unique_ptr<Subject> make_weir(const Setup& setup) {
  if (setup.batches) return make_subject<PlainWeir<WordPayload>, BatchPort>(setup);
  if (setup.shards > 0) {
    return make_subject<WeirAdapter<WordPayload, ShardedQueueOf>>(setup, setup.shards);
  }
  return make_for_payload<PlainWeir>(setup);
}

const ContenderSource kWeir([] {
  return std::vector<Contender>{
      {.name = "weir",
       .guarantees = {.role = Role::kWeir,
                      .has = "count limit, byte limit, truthful full and empty, atomic eviction, "
                             "lock-freedom, statistics"},
       .abilities = ~Abilities{0},
       .make = make_weir}};
});

}  // namespace
}  // namespace weir::bench
