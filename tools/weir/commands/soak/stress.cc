#include "tools/weir/commands/soak/stress.h"

#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "weir/flow_queue.h"
#include "weir/lane_queue.h"
#include "weir/queue.h"
#include "weir/sharded_queue.h"
#include "weir/spill.h"

namespace weir::tool::soak {
namespace {

class Flows : public FlowQueue<HeapMessage> {
 public:
  using FlowQueue::FlowQueue;

  // Any further producers share these flows.
  Flow inlet_of(std::size_t producer) {
    constexpr std::array kFlows{FlowOptions{}, FlowOptions{.weight = 3},
                                FlowOptions{.priority = 1}};
    const std::size_t index = producer % kFlows.size();
    return flow(std::to_string(index), kFlows[index]);
  }
};

class Shards : public ShardedQueue<HeapMessage> {
 public:
  Shards(const Options& options, Sink<HeapMessage> sink, bool total)
      : ShardedQueue(
            total ? Sharding{kCount, options.max_count, options.max_bytes} : Sharding{kCount},
            total ? without_limits(options) : options, std::move(sink)) {}

  struct Key {
    PushResult try_push(HeapMessage&& message, std::uint64_t bytes, const Expiry& expiry) {
      return queue.try_push(name, std::move(message), bytes, expiry);
    }
    PushResult push(HeapMessage&& message, std::uint64_t bytes, const Expiry& expiry) {
      return queue.push(name, std::move(message), bytes, expiry);
    }
    PushResult push_for(HeapMessage&& message, std::uint64_t bytes, Duration timeout,
                        const Expiry& expiry) {
      return queue.push_for(name, std::move(message), bytes, timeout, expiry);
    }
    template <class SizeOf>
    BatchResult push_batch(std::span<HeapMessage> batch, SizeOf size_of, const Expiry& expiry) {
      return queue.push_batch(name, batch, size_of, expiry);
    }

    Shards& queue;
    std::string name;
  };

  Key inlet_of(std::size_t producer) { return {*this, std::to_string(producer)}; }

 private:
  static constexpr std::size_t kCount = 3;

  static Options without_limits(Options options) {
    options.max_count = options.max_bytes = std::nullopt;
    return options;
  }
};

struct HeapCodec {
  static void encode(const HeapMessage& message, SpillWriter& out) {
    out.write(message.get(), sizeof(Id));
  }
  static std::optional<HeapMessage> decode(std::string_view bytes) {
    if (bytes.size() != sizeof(Id)) return std::nullopt;
    auto message = std::make_unique<Id>();
    std::memcpy(message.get(), bytes.data(), sizeof(Id));
    return message;
  }
};

class Spill : public SpillQueue<HeapMessage, HeapCodec> {
 public:
  Spill(const Options& options, Sink<HeapMessage> sink, DiskBuffer& disk)
      : SpillQueue(disk, options, std::move(sink)) {}
};

template <template <class...> class AnyQueue>
Evidence run_with_either_payload(const Phase& phase) {
  return phase.heap_payload ? Stress<AnyQueue<HeapMessage>>(phase).run()
                            : Stress<AnyQueue<Id>>(phase).run();
}

}  // namespace

Evidence run_phase(const Phase& phase) {
  switch (phase.type) {
    case Type::kQueue:
      return run_with_either_payload<Queue>(phase);
    case Type::kLanes:
      return run_with_either_payload<LaneQueue>(phase);
    case Type::kRecords:
      return Stress<Records>(phase).run();
    case Type::kFlows:
      return Stress<Flows>(phase, Serving{phase.by_priority, phase.by_turns}).run();
    case Type::kShards:
      return Stress<Shards>(phase, phase.shard_total).run();
    case Type::kSpill: {
      // Small, so that messages reach the file and the disk's limit is met.
      DiskBuffer disk({.max_bytes = 1U << 18, .io_bytes = 4096});
      return Stress<Spill>(phase, disk).run();
    }
  }
  return {};
}

}  // namespace weir::tool::soak
