#include "mqtt/shard_queue.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "weir/queue.h"
#include "weir/spill.h"

namespace weir::mqtt::internal {
namespace {

class MemoryQueue final : public ShardQueue {
 public:
  MemoryQueue(std::optional<std::uint64_t> length, const Clock& clock, QueueOwner& owner)
      : ShardQueue(owner),
        queue_({.max_count = length,
                .overflow = length ? Overflow::kDropOldest : Overflow::kGrow,
                .clock = &clock,
                .single_producer = true,
                .single_consumer = true},
               [this](Message&& message, DropReason why) {
                 --count_;
                 const bool expired = why == DropReason::kExpired;
                 owner_.on_dropped(message, expired ? LossReason::kExpired : LossReason::kEvicted);
               }) {}

  bool push(const Message& message, bool /*to_disk*/) override {
    const std::uint64_t bytes = payload_of(message).size();
    const std::optional<TimePoint>& deadline = message.header().deadline;
    const PushResult result = deadline ? queue_.try_push(message, bytes, Expiry::at(*deadline))
                                       : queue_.try_push(message, bytes);
    if (result.accepted()) ++count_;
    return result.accepted();
  }

  Message pop() override {
    std::optional<Message> message = queue_.try_pop();
    if (!message) return {};
    --count_;
    return *std::move(message);
  }

  void expire() override { queue_.expire(); }

 private:
  Queue<Message> queue_;
};

// One queue's part of the padding on its disk.
class PaddingShare {
 public:
  explicit PaddingShare(PartitionDisk& disk) : disk_(disk) {}
  PaddingShare(const PaddingShare&) = delete;
  PaddingShare& operator=(const PaddingShare&) = delete;
  ~PaddingShare() { remove(bytes_); }

  void add(std::uint64_t bytes) {
    if (bytes == 0) return;
    bytes_ += bytes;
    disk_.padding += bytes;
  }
  void remove(std::uint64_t bytes) {
    bytes = std::min(bytes, bytes_);  // A record is decoded twice if memory ran out in between.
    if (bytes == 0) return;
    bytes_ -= bytes;
    disk_.padding -= bytes;
  }

 private:
  PartitionDisk& disk_;
  std::uint64_t bytes_ = 0;
};

// A record is a Prefix, then the topic, the payload and the tag.
struct MessageCodec {
  struct Prefix {
    TimePoint deadline;
    std::uint32_t topic_bytes;
    std::uint32_t payload_bytes;
  };
  // Set in `topic_bytes` if the record ends with the size of its padding.
  static constexpr std::uint32_t kPadded = 1U << 31;

  static void encode(const Message& message, SpillWriter& out) {
    const std::uint32_t padding = message.header().padding;
    const Prefix prefix{
        message.header().deadline.value_or(TimePoint::max()),
        static_cast<std::uint32_t>(topic_of(message).size()) | (padding > 0 ? kPadded : 0),
        static_cast<std::uint32_t>(payload_of(message).size())};
    out.write(&prefix, sizeof prefix);
    out.write(topic_of(message));
    out.write(payload_of(message));
    out.write(tag_of(message));
    if (padding > 0) out.write(&padding, sizeof padding);
  }

  [[nodiscard]] std::optional<Message> decode(std::string_view record) const {
    Prefix prefix{};
    std::memcpy(&prefix, record.data(), sizeof prefix);
    std::uint32_t padding = 0;
    if ((prefix.topic_bytes & kPadded) != 0) {
      std::memcpy(&padding, record.data() + record.size() - sizeof padding, sizeof padding);
      record.remove_suffix(sizeof padding);
      share->remove(unwritten(padding));
    }
    const std::string_view topic = record.substr(sizeof prefix, prefix.topic_bytes & ~kPadded);
    record.remove_prefix(sizeof prefix + topic.size());
    const std::string_view payload = record.substr(0, prefix.payload_bytes);
    std::optional<TimePoint> deadline;
    if (prefix.deadline != TimePoint::max()) deadline = prefix.deadline;
    return shard->make_message(topic, payload, record.substr(payload.size()),
                               shard->pool->lease(charge_for(payload, padding)), deadline, padding);
  }

  // The padding that a record does not account for by holding its size.
  static std::uint32_t unwritten(std::uint32_t padding) {
    return padding - std::min<std::uint32_t>(padding, sizeof padding);
  }

  const Shard* shard;
  PaddingShare* share;
};

// SpillQueue does not evict, so `length` is applied here, over memory and disk together.
class DiskBackedQueue final : public ShardQueue {
 public:
  DiskBackedQueue(const Shard& shard, std::optional<std::uint64_t> length, const Clock& clock,
                  QueueOwner& owner)
      : ShardQueue(owner),
        length_(length.value_or(kLargestLimit)),
        padding_(*shard.disk),
        queue_(
            shard.disk->buffer, {.clock = &clock},
            [this](Message&& message, DropReason) {
              --count_;
              owner_.on_dropped(message, LossReason::kExpired);
            },
            MessageCodec{&shard, &padding_}) {}

  bool push(const Message& message, bool to_disk) override {
    if (count_ >= length_) expire();
    spilled_ = spilling();
    to_disk = to_disk || spilled_;
    const std::uint64_t bytes = payload_of(message).size();
    const Expiry expiry{.deadline = message.header().deadline};
    const PushResult result =
        to_disk ? queue_.spill(message, bytes, expiry) : queue_.try_push(message, bytes, expiry);
    if (!result.accepted()) return false;
    spilled_ = to_disk;
    if (to_disk) padding_.add(MessageCodec::unwritten(message.header().padding));
    if (++count_ > length_) {
      if (const Message oldest = pop()) owner_.on_dropped(oldest, LossReason::kEvicted);
    }
    return true;
  }

  Message pop() override {
    if (std::optional<Message> message = queue_.try_pop()) {
      --count_;
      return *std::move(message);
    }
    owner_.on_corrupt(std::exchange(count_, 0));  // Whatever is unaccounted for was unreadable.
    return {};
  }

  void expire() override { queue_.expire(); }

 private:
  std::uint64_t length_;
  PaddingShare padding_;
  SpillQueue<Message, MessageCodec> queue_;
};

}  // namespace

std::unique_ptr<ShardQueue> ShardQueue::make(const Shard& shard,
                                             std::optional<std::uint64_t> length,
                                             const Clock& clock, QueueOwner& owner) {
  if (shard.disk != nullptr) return std::make_unique<DiskBackedQueue>(shard, length, clock, owner);
  return std::make_unique<MemoryQueue>(length, clock, owner);
}

std::uint64_t ShardQueue::disk_bytes_for(const Message& message) {
  const std::uint32_t padding = message.header().padding;
  return kSpillHeaderBytes + sizeof(MessageCodec::Prefix) + topic_of(message).size() +
         payload_of(message).size() + tag_of(message).size() +
         (padding > 0 ? sizeof padding + MessageCodec::unwritten(padding) : 0);
}

}  // namespace weir::mqtt::internal
