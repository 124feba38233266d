// The shipping queue on the simulator, with every call written into a history.
#pragma once

#include <cstdint>
#include <memory>

#include "tests/engine/checks/history.h"

namespace weir::test {

enum class Call {
  kPush,
  kPushBatch,
  kPop,
  kPopBatch,
  kSetLimits,
  kClose,
  kExpire,
  kShrink,
  kObserve
};
inline constexpr unsigned kCallCount = 9;

struct QueueSetup {
  Limits limits{};
  bool single_producer = false;
  bool single_consumer = false;
  bool deadlines = false;  // Some messages are born overdue, and some with time to spare.
  bool guests = false;     // As on a kernel without a heavy fence.

  // Tiny limits, under any strategy.
  static QueueSetup random();
};

class RecordedQueue {
 public:
  virtual ~RecordedQueue() = default;
  // With random arguments.
  virtual void call(Call call) = 0;
  // Drains the queue, and fails the execution unless everything adds up.
  virtual void check() = 0;
};

std::unique_ptr<RecordedQueue> make_weir(const QueueSetup& setup);

// The negative control: a ring whose calls claim a cell and use it afterwards. It knows only kPush
// and kPop, and only a count limit of 2 under kReject.
std::unique_ptr<RecordedQueue> make_claim_then_fill_ring(const QueueSetup& setup);

}  // namespace weir::test
