// A queue that gives each producer a lane of its own, under one exact count and byte limit.
//
// Order: FIFO for each producer. No lane starves. Not promised: any order between producers.
// Empty: a pop sees every push that happens before it, and a waiting pop misses none.
// Eviction: from a lane that holds its share, so a quiet producer loses nothing.
// Progress: a thread that stops inside a plain push, pop or eviction holds up no other.
//
// Its calls are those of push_calls.h, pop_calls.h and upkeep_calls.h. docs/guarantees.md has the
// contract that all of weir's queues share.
#pragma once

#include <utility>

#include "weir/internal/core/core.h"
#include "weir/internal/lanes/lane_handle.h"
#include "weir/internal/lanes/lanes.h"
#include "weir/internal/no_options.h"
#include "weir/internal/track/value_cells.h"
#include "weir/memory_pool.h"
#include "weir/options.h"
#include "weir/pop_calls.h"
#include "weir/push_calls.h"
#include "weir/upkeep_calls.h"

namespace weir {

// A push goes into the calling thread's lane. Threads come and go with no registration.
template <class T, class Sync = internal::NativeSync>
class LaneQueue : public PushCalls<LaneQueue<T, Sync>, T>,
                  public PopCalls<LaneQueue<T, Sync>, T, Sync>,
                  public UpkeepCalls<LaneQueue<T, Sync>> {
  using Store = internal::Lanes<internal::ValueCells<T, Sync>, Sync>;

 public:
  // A lane of its own, for one thread or fiber at a time. What it has pushed is delivered even
  // after it is gone. It must not outlive the queue.
  class Producer : public PushCalls<Producer, T> {
    friend LaneQueue;
    friend PushCalls<Producer, T>;
    explicit Producer(Store& store) : handle_(store) {}
    WEIR_INLINE internal::Way<Store> inlet() noexcept { return handle_.way(); }

    internal::LaneHandle<Store> handle_;
  };

  WEIR_INLINE LaneQueue() : LaneQueue(Options{}) {}
  explicit LaneQueue(internal::NoOptions /*defaults*/) : LaneQueue() {}
  // Throws std::invalid_argument, naming the option, or std::bad_alloc for `reserve`.
  WEIR_INLINE explicit LaneQueue(const Options& options, Sink<T> sink = {})
      : core_(options, std::move(sink), nullptr) {}

  // Throws std::bad_alloc.
  [[nodiscard]] Producer producer() { return Producer(core_.store); }

 private:
  friend PushCalls<LaneQueue, T>;
  friend PopCalls<LaneQueue, T, Sync>;
  friend UpkeepCalls<LaneQueue>;

  WEIR_INLINE internal::Way<Store> inlet() noexcept { return {core_.store}; }

  mutable internal::Core<Store> core_;
};

}  // namespace weir
