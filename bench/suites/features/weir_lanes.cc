// The two queues that give each producer a lane.
#include "bench/suites/features/weir_queue.h"
#include "weir/lane_queue.h"
#include "weir/record_queue.h"

namespace weir::bench {
namespace {

class Records final : public WeirQueue<RecordQueue, std::span<const std::byte>> {
 public:
  using WeirQueue::WeirQueue;

  bool push(const Key& /*key*/, MessageId id) override {
    const auto fill = [id](std::span<std::byte> room) { TextPayload::write(id, room); };
    return queue().push(stated_bytes(id), fill).accepted();
  }
  std::size_t push_batch(const Key& /*key*/, std::span<MessageId> ids) override {
    const auto fill = [](MessageId id, std::span<std::byte> room) { TextPayload::write(id, room); };
    return queue().try_push_batch(ids, kSizeOf, fill).count;
  }
};

}  // namespace

std::unique_ptr<AnyQueue> make_lane_queue(const Setup& setup) {
  return std::make_unique<UnkeyedQueue<LaneQueue<MessageId>>>(setup);
}

std::unique_ptr<AnyQueue> make_record_queue(const Setup& setup) {
  return std::make_unique<Records>(setup);
}

}  // namespace weir::bench
