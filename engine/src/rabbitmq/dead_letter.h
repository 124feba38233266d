// Dead letters on their way out of a queue.
//
// A queue never calls another. It appends its dead letters to a list, which the caller forwards
// once that queue's lock is free; so no two queues are ever locked together.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "rabbitmq/moment.h"
#include "weir/rabbitmq/message.h"

namespace weir::rabbitmq::internal {

class QueueState;

// What at-least-once remembers of a dead letter between attempts.
struct Custody {
  std::uint64_t era = 0;
  std::vector<std::uint64_t> accepted_by{};  // Queue ids.
  bool was_routed = false;
  TimePoint retry_at = kNoDeadline;
};

struct DeadLetter {
  QueueState* source;
  Message message;  // Without this death.
  DeathReason reason;
  bool delivery_failed = false;
  std::unique_ptr<Custody> custody{};  // Null under at-most-once.
};
using DeadLetters = std::vector<DeadLetter>;

}  // namespace weir::rabbitmq::internal
