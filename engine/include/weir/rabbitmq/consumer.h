// A channel that consumes from one queue, and holds its unacked deliveries.
//
// Unacked messages count toward no limit and never expire.
// Threads: any. Each call takes the queue's lock.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "weir/clock.h"
#include "weir/rabbitmq/message.h"
#include "weir/saturating.h"

namespace weir::rabbitmq {

namespace internal {
struct ConsumerState;
}

struct Delivery {
  Message message;
  std::uint64_t tag = 0;  // Counts this channel's deliveries from 1.
  bool redelivered = false;
};

// With `multiple`, every unacked delivery up to the tag is settled; all of them for tag 0.
struct AckOptions {
  bool multiple = false;
};
struct NackOptions {
  bool requeue = true;  // Otherwise it is dead-lettered as rejected.
  bool multiple = false;
};
struct RejectOptions {
  bool requeue = true;
};

class Consumer {
 public:
  Consumer(Consumer&&) noexcept;
  Consumer& operator=(Consumer&&) noexcept;
  ~Consumer();

  // basic.consume. From now on the queue pushes messages here, in turn with its other consumers,
  // while fewer than `prefetch` of them are unacked. 0 is unlimited, or 2,000 on a quorum queue.
  void subscribe(std::uint32_t prefetch);
  // Stops the pushes. What was pushed stays unacked.
  void cancel();

  // The next message that was pushed. It has been unacked since the push.
  [[nodiscard]] std::optional<Delivery> receive();
  // Waits for one by the steady clock, or until close().
  [[nodiscard]] std::optional<Delivery> receive_for(Saturating<Duration> timeout);

  // basic.get: takes the queue's head, whatever the prefetch.
  [[nodiscard]] std::optional<Delivery> get();

  // False, with nothing settled, unless `tag` is unacked.
  bool ack(std::uint64_t tag, AckOptions options = {});
  bool nack(std::uint64_t tag, NackOptions options = {});
  // basic.reject is a nack of one message, except that from RabbitMQ 4.3 only this one counts
  // toward the delivery limit.
  bool reject(std::uint64_t tag, RejectOptions options = {});

  // Requeues all that is unacked; later calls find nothing. The destructor does this too.
  void close();

 private:
  friend class VirtualHost;
  explicit Consumer(std::unique_ptr<internal::ConsumerState> state) noexcept;

  std::unique_ptr<internal::ConsumerState> state_;
};

}  // namespace weir::rabbitmq
