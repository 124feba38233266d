// A queue with exact count and byte limits and one order, for any number of producers and
// consumers.
//
// Order: FIFO, and "empty" is linearizable. A push that stalls may be passed by later ones.
// Eviction: of the oldest, and no pop finds a push's victims gone and its message not there.
// Progress: a thread that stops inside a plain push, pop or eviction holds up no other.
//
// Its calls are those of push_calls.h, pop_calls.h and upkeep_calls.h. docs/guarantees.md has the
// contract that all of weir's queues share.
#pragma once

#include <utility>

#include "weir/internal/core/core.h"
#include "weir/internal/no_options.h"
#include "weir/internal/ordered/ordered.h"
#include "weir/memory_pool.h"
#include "weir/options.h"
#include "weir/pop_calls.h"
#include "weir/push_calls.h"
#include "weir/upkeep_calls.h"

namespace weir {

namespace internal {
struct QueueAccess;
}

// `Sync` is for weir's own checks.
template <class T, class Sync = internal::NativeSync>
class Queue : public PushCalls<Queue<T, Sync>, T>,
              public PopCalls<Queue<T, Sync>, T, Sync>,
              public UpkeepCalls<Queue<T, Sync>> {
 public:
  WEIR_INLINE Queue() : Queue(Options{}) {}
  explicit Queue(internal::NoOptions /*defaults*/) : Queue() {}
  // Throws std::invalid_argument, naming the option, or std::bad_alloc for `reserve`.
  WEIR_INLINE explicit Queue(const Options& options, Sink<T> sink = {})
      : Queue(options, std::move(sink), nullptr) {}

 private:
  friend PushCalls<Queue, T>;
  friend PopCalls<Queue, T, Sync>;
  friend UpkeepCalls<Queue>;
  friend internal::QueueAccess;
  using Store = internal::Ordered<T, Sync>;

  WEIR_INLINE Queue(const Options& options, Sink<T> sink, internal::Outlet<T, Sync>* parent)
      : core_(options, std::move(sink), parent) {}

  WEIR_INLINE internal::Way<Store> inlet() noexcept { return {core_.store}; }

  mutable internal::Core<Store> core_;
};

namespace internal {

// For the queues that are made of Queues.
struct QueueAccess {
  template <class T, class Sync>
  static Queue<T, Sync> make_part(const Options& options, Sink<T> sink, Outlet<T, Sync>& parent) {
    return Queue<T, Sync>(options, std::move(sink), &parent);
  }
  template <class T, class Sync>
  static Core<Ordered<T, Sync>>& core(const Queue<T, Sync>& queue) noexcept {
    return queue.core_;
  }
};

}  // namespace internal
}  // namespace weir
