// Queue, and the two queues that are built on it.
#include <array>
#include <string_view>

#include "bench/suites/features/weir_queue.h"
#include "weir/queue.h"
#include "weir/sharded_queue.h"
#include "weir/spill.h"

namespace weir::bench {
namespace {

class Shards final : public WeirQueue<ShardedQueue<MessageId>> {
 public:
  using WeirQueue::WeirQueue;

  bool push(const Key& key, MessageId id) override {
    return queue().push(key.text, MessageId{id}, stated_bytes(id)).accepted();
  }
  std::size_t push_batch(const Key& key, std::span<MessageId> ids) override {
    return queue().try_push_batch(key.text, ids, kSizeOf).count;
  }
};

struct TextCodec {
  static void encode(MessageId id, SpillWriter& out) {
    std::array<std::byte, TextPayload::kLargest> text;
    TextPayload::write(id, std::span(text).first(stated_bytes(id)));
    out.write(text.data(), stated_bytes(id));
  }
  static std::optional<MessageId> decode(std::string_view text) {
    return TextPayload::read(std::as_bytes(std::span(text)));
  }
};

// A base, because the disk must be made before the queue.
struct OwnDisk {
  DiskBuffer disk;
};

class Spilling final : OwnDisk, public WeirQueue<SpillQueue<MessageId, TextCodec>> {
 public:
  explicit Spilling(const Setup& setup) : WeirQueue(setup, disk) {}

  bool push(const Key& /*key*/, MessageId id) override {
    return queue().push(MessageId{id}, stated_bytes(id)).accepted();
  }
  // SpillQueue has no such call.
  std::size_t push_batch(const Key& /*key*/, std::span<MessageId> /*ids*/) override { return 0; }
};

}  // namespace

std::unique_ptr<AnyQueue> make_queue(const Setup& setup) {
  return std::make_unique<UnkeyedQueue<Queue<MessageId>>>(setup);
}

std::unique_ptr<AnyQueue> make_sharded_queue(const Setup& setup) {
  Sharding sharding{.shards = setup.shards};
  if (setup.limits_in_total) sharding = {setup.shards, setup.max_count, setup.max_bytes};
  return std::make_unique<Shards>(setup, sharding);
}

std::unique_ptr<AnyQueue> make_spill_queue(const Setup& setup) {
  return std::make_unique<Spilling>(setup);
}

}  // namespace weir::bench
