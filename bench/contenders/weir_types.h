// Every type of weir's that carries values, as contenders for a user's payload.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "bench/contenders/weir.h"
#include "weir/flow_queue.h"
#include "weir/lane_queue.h"
#include "weir/sharded_queue.h"

namespace weir::bench {

// A flow for each producer.
template <class PayloadType>
class FlowsAdapter : public WeirAdapter<PayloadType, FlowQueue> {
  using Base = WeirAdapter<PayloadType, FlowQueue>;
  using Message = typename PayloadType::Message;

 public:
  using Base::Base;

  class Handle : public Base::Handle {
   public:
    Handle(FlowsAdapter& adapter, const PortSpec& spec)
        : Base::Handle(adapter, spec), flow_(this->queue().flow(std::to_string(spec.first_lane))) {}

    [[gnu::always_inline]] bool push(Message&& message, std::uint64_t bytes) {
      return flow_.push(std::move(message), bytes).accepted();
    }

   private:
    typename FlowQueue<Message>::Flow flow_;
  };
};

// A shard for each producer, with the limits on their total.
template <class PayloadType>
class ShardsAdapter : public WeirAdapter<PayloadType, ShardedQueue> {
  using Base = WeirAdapter<PayloadType, ShardedQueue>;
  using Message = typename PayloadType::Message;

 public:
  explicit ShardsAdapter(const Setup& setup)
      : Base(Setup{.overflow = setup.overflow, .max_count = {}, .max_bytes = {}},
             Sharding{setup.producers, setup.max_count, setup.max_bytes}) {}

  class Handle : public Base::Handle {
   public:
    Handle(ShardsAdapter& adapter, const PortSpec& spec)
        : Base::Handle(adapter, spec), shard_(this->queue().shard(spec.first_lane)) {}

    [[gnu::always_inline]] bool push(Message&& message, std::uint64_t bytes) {
      return shard_.push(std::move(message), bytes).accepted();
    }

   private:
    Queue<Message>& shard_;
  };
};

template <class Payload>
std::vector<Contender> weir_types_carrying() {
  Contender flows = weir_contender("weir-flows", make_subject<FlowsAdapter<Payload>>, kOneOrder);
  flows.promises &= ~kLockFree;
  flows.guarantees.has = "count limit, byte limit, priorities, weights, statistics";
  flows.guarantees.lacks = "lock-freedom";
  return {weir_contender("weir", make_subject<WeirAdapter<Payload, Queue>>, kOneOrder),
          weir_contender("weir-lanes", make_subject<WeirAdapter<Payload, LaneQueue>>,
                         kOrderPerProducer),
          weir_contender("weir-shards", make_subject<ShardsAdapter<Payload>>, kOrderPerProducer),
          std::move(flows)};
}

}  // namespace weir::bench
