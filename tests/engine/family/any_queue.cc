#include "tests/engine/family/any_queue.h"

#include <atomic>
#include <string_view>

#include "tests/engine/family/queue_face.h"
#include "weir/flow_queue.h"
#include "weir/lane_queue.h"
#include "weir/spill.h"

namespace weir::test {
namespace {

template <class AnySink>
AnySink adapt(Sink<int> sink) {
  if (!sink) return {};
  return [sink = std::move(sink)](auto&& lost, DropReason why) { sink(value_of(lost), why); };
}

template <class RealQueue>
struct PlainParts {
  template <class... Arguments>
  explicit PlainParts(const Arguments&... arguments) : queue(arguments...) {}
  RealQueue& inlet() { return queue; }

  RealQueue queue;
};

struct FlowParts {
  FlowParts(const Options& options, const Sink<Message>& sink) : queue(options, sink) {
    flow.emplace(queue.flow(kKey));
  }
  FlowQueue<Message>::Flow& inlet() { return *flow; }

  // It outlives the queue, whose destructor waits for a push that may still be using it.
  std::optional<FlowQueue<Message>::Flow> flow;
  FlowQueue<Message> queue;
  std::atomic<int> flows_made = 0;
};

struct MessageCodec {
  static void encode(const Message& message, SpillWriter& out) {
    out.write(&message.value, sizeof message.value);
  }
  static std::optional<Message> decode(std::string_view bytes) {
    return Message(value_of(std::as_bytes(std::span(bytes))));
  }
};

struct SpillParts {
  SpillParts(const DiskOptions& room, const Options& options, const Sink<Message>& sink)
      : disk(room), queue(disk, options, sink) {}
  auto& inlet() { return queue; }

  DiskBuffer disk;
  SpillQueue<Message, MessageCodec> queue;
};

template <class Parts, class... Arguments>
std::unique_ptr<AnyQueue> make_face(const Arguments&... arguments) {
  return std::make_unique<QueueFace<Parts>>(std::in_place, arguments...);
}

std::unique_ptr<AnyQueue> make_shards(Kind kind, Options options, const Sink<Message>& sink) {
  Sharding sharding{3};
  if (kind == Kind::kShardTotal) {
    std::swap(sharding.total_count, options.max_count);
    std::swap(sharding.total_bytes, options.max_bytes);
  }
  return make_face<PlainParts<ShardedQueue<Message>>>(sharding, options, sink);
}

std::unique_ptr<AnyQueue> make_spill(Options options, const Sink<Message>& sink) {
  DiskOptions disk{.io_bytes = 4096};
  if (options.max_count || options.max_bytes || options.pool != nullptr) {
    disk.max_bytes = 0;
  } else {
    options.max_count = 2;
  }
  return make_face<SpillParts>(disk, options, sink);
}

}  // namespace

std::unique_ptr<AnyQueue> make_queue(Kind kind, const Options& options, Sink<int> sink) {
  const auto messages = adapt<Sink<Message>>(sink);
  switch (kind) {
    case Kind::kQueue:
      return make_face<PlainParts<Queue<Message>>>(options, messages);
    case Kind::kLanes:
      return make_face<PlainParts<LaneQueue<Message>>>(options, messages);
    case Kind::kRecords:
      return make_face<PlainParts<RecordQueue>>(options, adapt<RecordSink>(std::move(sink)));
    case Kind::kFlows:
      return make_face<FlowParts>(options, messages);
    case Kind::kShards:
    case Kind::kShardTotal:
      return make_shards(kind, options, messages);
    case Kind::kSpill:
      return make_spill(options, messages);
  }
  return nullptr;
}

}  // namespace weir::test
