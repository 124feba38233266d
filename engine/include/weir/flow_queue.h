// Named flows under one exact count and byte limit, for any number of producers and consumers.
//
// Victim, under kDropOldest: of the lowest priority that holds anything, the flow that holds most
//   for its weight, and of that the oldest. A push that cannot make room from its own priority and
//   those below is refused, and evicts nothing. With one call at a time all this is exact.
// Always, under races too: the limits are never passed; no push evicts a higher priority; each
//   message is accounted for once; each flow is FIFO; a pop sees every push that happens before it,
//   and a waiting pop misses none. By arrival, a push that happens before another is served first.
// Under races only: room that other calls hold counts as used, so a push can be refused or evict
//   early by that much. The choice of victim can overlook a flow that another call is changing or
//   ranking, and a stalled push can evict from a flow that was the victim earlier in its call. A
//   push whose victims are taken by others can be refused after it has evicted.
// Not promised: which of two equally full flows loses; the order if one pop is stalled while an
//   exact multiple of 4,096 empty flows get a message; more than 2^52 pushes.
// Progress: pushes and pops are lock-free, as Queue's are, and with its exceptions for messages
//   that were given back.
//   flow(), flow_stats(), close() and memory_bytes() share a lock.
//
// The calls are declared in internal/calls: push_calls.h, pop_calls.h and upkeep_calls.h.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/flow_options.h"
#include "weir/internal/calls/pop_calls.h"
#include "weir/internal/calls/push_calls.h"
#include "weir/internal/calls/upkeep_calls.h"
#include "weir/internal/flow/flow_core.h"
#include "weir/internal/no_options.h"
#include "weir/memory_pool.h"
#include "weir/options.h"

namespace weir {

template <class T, class Sync = internal::NativeSync>
class FlowQueue : public internal::PopCalls<FlowQueue<T, Sync>, T, Sync, true>,
                  public internal::UpkeepCalls<FlowQueue<T, Sync>> {
  using Core = internal::FlowCore<T, Sync>;

 public:
  // A handle, which any number of threads may use at once. A copy is another handle, and a move is
  // a copy. Once the queue is gone, it can only be destroyed.
  class Flow : public internal::PushCalls<Flow, T, Sync> {
   public:
    Flow(const Flow& other) noexcept : core_(other.core_), flow_(other.flow_) { flow_->hold(); }
    Flow& operator=(Flow other) noexcept {
      std::swap(core_, other.core_);
      std::swap(flow_, other.flow_);
      return *this;
    }
    ~Flow() { flow_->release(); }

    // Its peaks are sampled: here, and whenever the flow loses a message to make room.
    [[nodiscard]] Stats stats() const noexcept { return core_->stats(*flow_); }
    [[nodiscard]] FlowOptions options() const noexcept { return flow_->options(); }

   private:
    friend FlowQueue;
    friend internal::PushCalls<Flow, T, Sync>;
    Flow(Core& core, typename Core::FlowType& flow) noexcept : core_(&core), flow_(&flow) {}

    Flow& inlet() noexcept { return *this; }
    auto& hub() const noexcept { return core_->hub(); }
    [[nodiscard]] TimePoint first_deadline() const noexcept { return core_->first_deadline(); }
    internal::Answer offer(T& message, std::uint64_t bytes, TimePoint deadline,
                           internal::Turn turn) const noexcept {
      return core_->offer(*flow_, message, bytes, deadline, turn);
    }

    Core* core_;
    typename Core::FlowType* flow_;
  };

  FlowQueue() : FlowQueue(Options{}) {}
  explicit FlowQueue(internal::NoOptions /*defaults*/) : FlowQueue() {}
  // Throws as Queue does.
  explicit FlowQueue(const Options& options, Sink<T> sink = {}, Serving serving = {})
      : core_(options, std::move(sink), serving) {}

  // The flow of this name, which is made with `options` if there is none. A flow lasts while it has
  // a handle or a message. Throws std::invalid_argument, naming the option, or std::bad_alloc.
  [[nodiscard]] Flow flow(std::string_view name, const FlowOptions& options = {}) {
    return Flow(core_, core_.open(name, options));
  }

  // Every flow, in order of name. The counts of those that were freed are only in stats().
  [[nodiscard]] std::vector<FlowStats> flow_stats() const { return core_.flow_stats(); }

  // The message that a pop would find, even if it is overdue.
  [[nodiscard]] std::optional<MessageInfo> front() const noexcept {
    return internal::describe(core_.front());
  }

 private:
  friend internal::PopCalls<FlowQueue, T, Sync, true>;
  friend internal::UpkeepCalls<FlowQueue>;

  Core& outlet() const noexcept { return core_; }

  mutable Core core_;
};

}  // namespace weir
