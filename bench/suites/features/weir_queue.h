// What weir's queues have in common as an AnyQueue: their options, and the consumer's calls.
#pragma once

#include <concepts>
#include <functional>
#include <type_traits>

#include "bench/contenders/weir.h"
#include "bench/suites/features/any_queue.h"
#include "bench/suites/records/text.h"

namespace weir::bench {

// `Message` is what a consumer is handed: an id, or the bytes of a record.
template <class QueueType, class Message = MessageId>
class WeirQueue : public AnyQueue {
  static constexpr bool kCarriesIds = std::same_as<Message, MessageId>;

 public:
  // `leading` goes before the options in the queue's constructor.
  template <class... Leading>
  explicit WeirQueue(const Setup& setup, Leading&&... leading)
      : pool_({.capacity_bytes = kRoomyPoolBytes}),
        queue_(leading..., options_of(setup, pool_), sink_for(setup)) {}

  bool pop(MessageId& out) final {
    if constexpr (kCarriesIds) {
      const std::optional<MessageId> id = queue_.try_pop();
      if (id) out = *id;
      return id.has_value();
    } else {
      return queue_.try_pop([&out](Message text) { out = id_of(text); });
    }
  }

  std::size_t pop_batch(std::span<MessageId> out) final {
    return queue_.try_pop_batch(
        {.max_count = out.size()},
        [next = out.data()](Message message) mutable { *next++ = id_of(message); });
  }

  std::size_t take(std::span<MessageId> out) final {
    return read_and_commit(queue_.take({.max_count = out.size()}), out);
  }

  std::size_t wait_batch(std::span<MessageId> out) final {
    return read_and_commit(
        queue_.wait_batch_for({.max_count = out.size()}, kFeaturePatience, kFeaturePatience), out);
  }

  int ready_fd() final { return queue_.ready_fd(); }

  [[nodiscard]] std::optional<OwnCounts> own_counts() const final {
    return own_counts_in(queue_.stats());
  }

 protected:
  static constexpr auto kSizeOf = [](MessageId id) { return stated_bytes(id); };

  QueueType& queue() { return queue_; }

 private:
  using SinkType =
      std::function<void(std::conditional_t<kCarriesIds, MessageId&&, Message>, DropReason)>;

  static SinkType sink_for(const Setup& setup) {
    if (setup.overflow != Overflow::kDropOldest) return {};
    return [](Message lost, DropReason why) { discard<WordPayload>(id_of(lost), why); };
  }

  static MessageId id_of(Message message) {
    if constexpr (kCarriesIds) {
      return message;
    } else {
      return TextPayload::read(message);
    }
  }

  static std::size_t read_and_commit(auto batch, std::span<MessageId> out) {
    std::size_t count = 0;
    for (const auto& message : batch) out[count++] = id_of(message);
    batch.commit();
    return count;
  }

  MemoryPool pool_;
  alignas(kLineIsolation) QueueType queue_;
};

// For the queues whose pushes take no key.
template <class QueueType>
class UnkeyedQueue final : public WeirQueue<QueueType> {
 public:
  using WeirQueue<QueueType>::WeirQueue;

  bool push(const Key& /*key*/, MessageId id) override {
    return this->queue().push(MessageId{id}, stated_bytes(id)).accepted();
  }
  std::size_t push_batch(const Key& /*key*/, std::span<MessageId> ids) override {
    return this->queue().try_push_batch(ids, this->kSizeOf).count;
  }
};

}  // namespace weir::bench
