// Named flows under one exact count and byte limit, for any number of producers and consumers.
//
// Victim, under kDropOldest: of the lowest priority that holds anything, the flow that holds most
//   for its weight, and of that the oldest. A push that cannot make room from its own priority and
//   those below is refused, and evicts nothing.
// Progress: its calls take the queue's mutex. The sink runs without it.
//
// Its calls are those of pop_calls.h and upkeep_calls.h, and a flow has those of push_calls.h.
// docs/guarantees.md has the contract that all of weir's queues share.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/flow_options.h"
#include "weir/internal/core/core.h"
#include "weir/internal/flows/flows.h"
#include "weir/internal/no_options.h"
#include "weir/memory_pool.h"
#include "weir/options.h"
#include "weir/pop_calls.h"
#include "weir/push_calls.h"
#include "weir/upkeep_calls.h"

namespace weir {

template <class T, class Sync = internal::NativeSync>
class FlowQueue : public PopCalls<FlowQueue<T, Sync>, T, Sync>,
                  public UpkeepCalls<FlowQueue<T, Sync>> {
  using Store = internal::Flows<T, Sync>;

 public:
  // A handle, which any number of threads may use at once. A copy is another handle, and a move is
  // a copy. Once the queue is gone, it can only be destroyed.
  class Flow : public PushCalls<Flow, T> {
   public:
    Flow(const Flow& other) noexcept : store_(other.store_), flow_(other.flow_) { flow_->hold(); }
    Flow& operator=(Flow other) noexcept {
      std::swap(store_, other.store_);
      std::swap(flow_, other.flow_);
      return *this;
    }
    ~Flow() { flow_->release(); }

    [[nodiscard]] Stats stats() const noexcept {
      const internal::Locked locked(&store_->mutex());
      return flow_->stats();
    }
    [[nodiscard]] FlowOptions options() const noexcept { return flow_->options; }

   private:
    friend FlowQueue;
    friend PushCalls<Flow, T>;
    Flow(Store& store, typename Store::Inlet& flow) noexcept : store_(&store), flow_(&flow) {}
    WEIR_INLINE internal::Way<Store> inlet() noexcept { return {*store_, flow_}; }

    Store* store_;
    typename Store::Inlet* flow_;
  };

  WEIR_INLINE FlowQueue() : FlowQueue(Options{}) {}
  explicit FlowQueue(internal::NoOptions /*defaults*/) : FlowQueue() {}
  // Throws as Queue does.
  WEIR_INLINE explicit FlowQueue(const Options& options, Sink<T> sink = {}, Serving serving = {})
      : core_(options, std::move(sink), nullptr, serving) {}

  // The flow of this name, which is made with `options` if there is none. A flow lasts while it has
  // a handle or a message. Throws std::invalid_argument, naming the option, or std::bad_alloc.
  [[nodiscard]] Flow flow(std::string_view name, const FlowOptions& options = {}) {
    return Flow(core_.store, core_.store.open(name, options));
  }

  // Every flow, in order of name. The counts of those that were freed are only in stats().
  [[nodiscard]] std::vector<FlowStats> flow_stats() const {
    const internal::Locked locked(&core_.store.mutex());
    return core_.store.directory.stats();
  }

 private:
  friend PopCalls<FlowQueue, T, Sync>;
  friend UpkeepCalls<FlowQueue>;

  mutable internal::Core<Store> core_;
};

}  // namespace weir
