// FlowQueue, with flows of one priority and weight.
#include <string>
#include <vector>

#include "bench/suites/features/weir_queue.h"
#include "weir/flow_queue.h"

namespace weir::bench {
namespace {

class Flows final : public WeirQueue<FlowQueue<MessageId>> {
 public:
  explicit Flows(const Setup& setup) : WeirQueue(setup) {
    for (std::size_t i = 0; i < setup.shards; ++i)
      flows_.push_back(queue().flow(std::to_string(i)));
  }

  bool push(const Key& key, MessageId id) override {
    return flows_[key.shard].push(MessageId{id}, stated_bytes(id)).accepted();
  }
  std::size_t push_batch(const Key& key, std::span<MessageId> ids) override {
    return flows_[key.shard].try_push_batch(ids, kSizeOf).count;
  }

 private:
  std::vector<FlowQueue<MessageId>::Flow> flows_;
};

}  // namespace

std::unique_ptr<AnyQueue> make_flow_queue(const Setup& setup) {
  return std::make_unique<Flows>(setup);
}

}  // namespace weir::bench
