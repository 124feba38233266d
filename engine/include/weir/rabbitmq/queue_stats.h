// What a RabbitMQ queue holds, and where its messages have gone.
#pragma once

#include <cstdint>

namespace weir::rabbitmq {

// One snapshot, in which always
//   accepted = ready + unacked + acked + evicted + expired + rejected + undeliverable + purged.
struct QueueStats {
  std::uint64_t ready = 0;
  std::uint64_t unacked = 0;
  std::uint64_t held = 0;  // Dead letters that at-least-once has yet to deliver.

  std::uint64_t accepted = 0;
  std::uint64_t refused = 0;
  std::uint64_t acked = 0;
  std::uint64_t evicted = 0;
  std::uint64_t expired = 0;
  std::uint64_t rejected = 0;       // By a consumer, without requeue.
  std::uint64_t undeliverable = 0;  // Past the delivery limit.
  std::uint64_t purged = 0;
  // Dead letters of this queue that went to its dead-letter exchange and that no queue accepted.
  std::uint64_t dead_letters_lost = 0;

  std::uint64_t ready_bytes = 0;
  std::uint64_t evicted_bytes = 0;
  std::uint64_t expired_bytes = 0;

  // High-water marks of `ready` and `ready_bytes` between calls.
  std::uint64_t peak_ready = 0;
  std::uint64_t peak_ready_bytes = 0;

  // The queue's own structures, without the messages' payloads.
  std::uint64_t memory_bytes = 0;
};

}  // namespace weir::rabbitmq
