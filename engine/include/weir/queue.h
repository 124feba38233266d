// A queue with exact count and byte limits, for any number of producers and consumers.
//
// Order: linearizable FIFO, answers of "full" and "empty" included.
// Limits: never rounded. They count queued messages, and the sizes that pushes state.
// Progress: try_push, try_pop, their batch forms, expire, close and the observers are lock-free,
//   apart from allocation. So is push, except under kBlock. pop and the timed calls may sleep.
//   set_limits and shrink take locks that no push or pop takes. take takes a lock, and so do the
//   calls that remove a message which has been given back.
// Not promised: that a victim reaches the sink on the thread, or before the return, of the push
//   that displaced it; that try_push succeeds under kBlock while another producer waits.
//
// The calls are declared in internal/calls: push_calls.h, pop_calls.h and upkeep_calls.h.
// docs/guarantees.md has the algorithm and the evidence.
#pragma once

#include <optional>
#include <utility>

#include "weir/clock.h"
#include "weir/internal/calls/pop_calls.h"
#include "weir/internal/calls/push_calls.h"
#include "weir/internal/calls/upkeep_calls.h"
#include "weir/internal/no_options.h"
#include "weir/internal/queue/queue_core.h"
#include "weir/memory_pool.h"
#include "weir/options.h"
#include "weir/results.h"
#include "weir/stats.h"

namespace weir {

namespace internal {
struct QueueAccess;
}

// `Sync` is for weir's own checks.
template <class T, class Sync = internal::NativeSync>
class Queue : public internal::PushCalls<Queue<T, Sync>, T, Sync>,
              public internal::PopCalls<Queue<T, Sync>, T, Sync, true>,
              public internal::UpkeepCalls<Queue<T, Sync>> {
 public:
  Queue() : Queue(Options{}) {}
  explicit Queue(internal::NoOptions /*defaults*/) : Queue() {}
  // Throws std::invalid_argument, naming the option, or std::bad_alloc for `reserve`.
  explicit Queue(const Options& options, Sink<T> sink = {}) : Queue(options, std::move(sink), {}) {}

  // The oldest message, even if it is overdue.
  [[nodiscard]] std::optional<MessageInfo> front() const noexcept {
    return internal::describe(core_.front());
  }

 private:
  friend internal::PushCalls<Queue, T, Sync>;
  friend internal::PopCalls<Queue, T, Sync, true>;
  friend internal::UpkeepCalls<Queue>;
  friend internal::QueueAccess;
  using Core = internal::QueueCore<T, Sync>;

  Queue(const Options& options, Sink<T> sink, internal::Parent<T, Sync> parent)
      : core_(options, std::move(sink), parent) {}

  Core& inlet() noexcept { return core_; }
  Core& outlet() const noexcept { return core_; }

  mutable Core core_;
};

namespace internal {

// For the queues that are made of Queues.
struct QueueAccess {
  template <class T, class Sync>
  static Queue<T, Sync> make_part(const Options& options, Sink<T> sink, Parent<T, Sync> parent) {
    return Queue<T, Sync>(options, std::move(sink), parent);
  }
  template <class T, class Sync>
  static QueueCore<T, Sync>& core(const Queue<T, Sync>& queue) noexcept {
    return queue.core_;
  }
};

}  // namespace internal
}  // namespace weir
