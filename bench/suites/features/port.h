// Lets the queue suite's loops and audit drive an AnyQueue.
#pragma once

#include <cstdint>
#include <memory>

#include "bench/suites/features/any_queue.h"

namespace weir::bench {

// The messages in a batch. It is a quarter of the small limit, so that several batches fit.
inline constexpr std::size_t kFeatureBatch = 16;

// What Port::wait() does. Port::pop() is always a plain pop.
enum class Receive : std::uint8_t {
  kPop,
  kPopBatch,
  kTake,
  kWaitBatch,
  kWhenReady,  // Polls ready_fd(), and then pops batches until the queue is empty.
};

struct Calls {
  bool push_batch = false;  // Port::push() then reports a batch only once all of it is in.
  Receive receive = Receive::kPop;
};

std::unique_ptr<Subject> subject_of(std::unique_ptr<AnyQueue> queue, Calls calls);

}  // namespace weir::bench
