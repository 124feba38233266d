// A publishing channel, in confirm mode.
//
// Threads: any. Calls on one Publisher take turns, so give each busy thread its own.
// Locks: its own, and then that of each destination queue, one at a time. No other.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "weir/rabbitmq/message.h"

namespace weir::rabbitmq {

namespace internal {
class PublisherState;
}

// On a real broker the last three close the channel. Here the Publisher stays usable.
enum class ConfirmStatus : std::uint8_t {
  kAck,   // No queue refused it. It may have matched none, or been dropped from the head since.
  kNack,  // A queue refused it. Others may have accepted it.
  kNoExchange,        // 404.
  kInternalExchange,  // 403.
  kInvalid,           // 406: the body is too large, or the expiration is out of range.
};

struct Confirm {
  ConfirmStatus status = ConfirmStatus::kAck;
  bool returned = false;       // It was mandatory and matched no queue. The status is still kAck.
  std::uint64_t sequence = 0;  // Counts this channel's publishes from 1.
};

struct Outcome : Confirm {
  std::vector<std::string> accepted_by{};
  std::vector<std::string> refused_by{};
};

class Publisher {
 public:
  Publisher(Publisher&&) noexcept;
  Publisher& operator=(Publisher&&) noexcept;
  ~Publisher();

  // On return, the message and any dead letters that it caused are in their queues.
  Outcome publish(const Publication& publication);
  // The same, without the cost of naming the queues.
  Confirm send(const Publication& publication);

 private:
  friend class VirtualHost;
  explicit Publisher(std::unique_ptr<internal::PublisherState> state) noexcept;

  std::unique_ptr<internal::PublisherState> state_;
};

}  // namespace weir::rabbitmq
