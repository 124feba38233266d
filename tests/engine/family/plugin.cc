#include "tests/engine/family/plugin.h"

#include "tests/engine/family/message.h"
#include "weir/flow_queue.h"
#include "weir/lane_queue.h"
#include "weir/record_queue.h"
#include "weir/sharded_queue.h"

bool weir_plugin_push(weir::test::Kind kind, void* queue, const char* key, int value) {
  using weir::test::Kind;
  using weir::test::Message;
  constexpr std::size_t kBytes = sizeof value;
  const auto fill = [value](std::span<std::byte> room) { weir::test::write_record(value, room); };
  switch (kind) {
    case Kind::kQueue:
      return static_cast<weir::Queue<Message>*>(queue)->push(Message(value), kBytes).accepted();
    case Kind::kLanes:
      return static_cast<weir::LaneQueue<Message>*>(queue)->push(Message(value), kBytes).accepted();
    case Kind::kRecords:
      return static_cast<weir::RecordQueue*>(queue)->push(kBytes, fill).accepted();
    case Kind::kFlows: {
      auto flow = static_cast<weir::FlowQueue<Message>*>(queue)->flow(key);
      return flow.push(Message(value), kBytes).accepted();
    }
    case Kind::kShards:
    case Kind::kShardTotal: {
      auto& shards = *static_cast<weir::ShardedQueue<Message>*>(queue);
      return shards.push(key, Message(value), kBytes).accepted();
    }
    case Kind::kSpill:
      break;
  }
  return false;
}
