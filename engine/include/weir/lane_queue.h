// A queue that gives each producer a lane of its own, under one exact count and byte limit.
//
// Order: FIFO for each producer. No lane starves. Not promised: any order between producers.
// Limits: never passed, and usable to the last byte. With one call at a time every answer is exact.
//   Under races a push can be refused, or evict, early by what the calls in progress hold.
// Empty: a pop sees every push that happens before it, and a waiting pop misses none.
// Eviction: from a lane that holds more than its share, so a quiet producer loses nothing.
// Progress: as Queue's.
//
// The calls are declared in internal/calls: push_calls.h, pop_calls.h and upkeep_calls.h.
#pragma once

#include <optional>
#include <utility>

#include "weir/internal/calls/pop_calls.h"
#include "weir/internal/calls/push_calls.h"
#include "weir/internal/calls/upkeep_calls.h"
#include "weir/internal/lane/lane_core.h"
#include "weir/internal/lane/lane_inlet.h"
#include "weir/internal/no_options.h"
#include "weir/memory_pool.h"
#include "weir/options.h"

namespace weir {

// A push goes into the calling thread's lane. Threads come and go with no registration.
template <class T, class Sync = internal::NativeSync>
class LaneQueue : public internal::PushCalls<LaneQueue<T, Sync>, T, Sync>,
                  public internal::PopCalls<LaneQueue<T, Sync>, T, Sync, true>,
                  public internal::UpkeepCalls<LaneQueue<T, Sync>> {
  using Core = internal::LaneCore<T, Sync>;
  using Inlet = internal::LaneInlet<Core>;

 public:
  // A lane of its own, for one thread or fiber at a time. What it has pushed is delivered even
  // after it is gone. It must not outlive the queue.
  class Producer : public internal::PushCalls<Producer, T, Sync> {
    friend LaneQueue;
    friend internal::PushCalls<Producer, T, Sync>;
    explicit Producer(Core& core) : inlet_(core) {}
    Inlet& inlet() noexcept { return inlet_; }

    Inlet inlet_;
  };

  LaneQueue() : LaneQueue(Options{}) {}
  explicit LaneQueue(internal::NoOptions /*defaults*/) : LaneQueue() {}
  // Throws as Queue does.
  explicit LaneQueue(const Options& options, Sink<T> sink = {})
      : inlet_(core_, options), core_(options, std::move(sink)) {}

  // Throws std::bad_alloc.
  [[nodiscard]] Producer producer() { return Producer(core_); }

  // The first message of some lane, even if it is overdue.
  [[nodiscard]] std::optional<MessageInfo> front() const noexcept {
    return internal::describe(core_.front());
  }

 private:
  friend internal::PushCalls<LaneQueue, T, Sync>;
  friend internal::PopCalls<LaneQueue, T, Sync, true>;
  friend internal::UpkeepCalls<LaneQueue>;

  Inlet& inlet() noexcept { return inlet_; }
  Core& outlet() const noexcept { return core_; }

  Inlet inlet_;
  mutable Core core_;
};

}  // namespace weir
