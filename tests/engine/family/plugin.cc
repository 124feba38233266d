#include "tests/engine/family/plugin.h"

#include "tests/engine/family/message.h"
#include "weir/flow_queue.h"
#include "weir/lane_queue.h"
#include "weir/record_queue.h"
#include "weir/sharded_queue.h"

namespace weir::test {
namespace {

constexpr std::size_t kBytes = sizeof(int);

bool push(auto& queue, const char* /*key*/, int value, const Expiry& expiry) {
  return queue.push(Message(value), kBytes, expiry).accepted();
}
bool push(RecordQueue& queue, const char* /*key*/, int value, const Expiry& expiry) {
  const auto fill = [value](std::span<std::byte> room) { write_record(value, room); };
  return queue.push(kBytes, fill, expiry).accepted();
}
bool push(FlowQueue<Message>& queue, const char* key, int value, const Expiry& expiry) {
  return queue.flow(key).push(Message(value), kBytes, expiry).accepted();
}
bool push(ShardedQueue<Message>& queue, const char* key, int value, const Expiry& expiry) {
  return queue.push(key, Message(value), kBytes, expiry).accepted();
}

bool call(auto& queue, PluginCall what, const char* key, int value) {
  switch (what) {
    case PluginCall::kPush:
      return push(queue, key, value, {});
    case PluginCall::kPushOverdue:
      return push(queue, key, value, Expiry::after(Duration::zero()));
    case PluginCall::kTakeAndGiveBack:
      return !queue.take().empty();
    case PluginCall::kDropIncoming:
      return queue.set_limits({.max_count = value, .overflow = Overflow::kDropIncoming}), true;
    case PluginCall::kReadyFd:
      return queue.ready_fd() >= 0;
  }
  return false;
}

}  // namespace
}  // namespace weir::test

bool weir_plugin_call(weir::test::Kind kind, void* queue, weir::test::PluginCall what,
                      const char* key, int value) {
  using weir::test::call;
  using weir::test::Kind;
  using weir::test::Message;
  switch (kind) {
    case Kind::kQueue:
      return call(*static_cast<weir::Queue<Message>*>(queue), what, key, value);
    case Kind::kLanes:
      return call(*static_cast<weir::LaneQueue<Message>*>(queue), what, key, value);
    case Kind::kRecords:
      return call(*static_cast<weir::RecordQueue*>(queue), what, key, value);
    case Kind::kFlows:
      return call(*static_cast<weir::FlowQueue<Message>*>(queue), what, key, value);
    case Kind::kShards:
    case Kind::kShardTotal:
      return call(*static_cast<weir::ShardedQueue<Message>*>(queue), what, key, value);
    case Kind::kSpill:
      break;
  }
  return false;
}
