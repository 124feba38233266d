// The messages that wait for one subscriber in one shard: a Queue, or a SpillQueue where the shard
// has a disk buffer. Its session's lock guards every call.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "mqtt/shard.h"
#include "weir/clock.h"
#include "weir/mqtt/results.h"

namespace weir::mqtt::internal {

// Told of each message that leaves a queue other than by pop().
class QueueOwner {
 public:
  virtual void on_dropped(const Message& message, LossReason reason) noexcept = 0;
  virtual void on_corrupt(std::uint64_t count) noexcept = 0;

 protected:
  ~QueueOwner() = default;
};

class ShardQueue {
 public:
  // Keeps at most `length` messages, if that is set, by dropping the oldest.
  static std::unique_ptr<ShardQueue> make(const Shard& shard, std::optional<std::uint64_t> length,
                                          const Clock& clock, QueueOwner& owner);

  // What one copy of a message takes of a disk buffer.
  static std::uint64_t disk_bytes_for(const Message& message);

  ShardQueue(const ShardQueue&) = delete;
  ShardQueue& operator=(const ShardQueue&) = delete;
  virtual ~ShardQueue() = default;

  // Goes to disk if `to_disk` or spilling(). False if there was no room; then nothing changed.
  virtual bool push(const Message& message, bool to_disk) = 0;
  // The first message that is not overdue. Empty only if that leaves the queue empty.
  virtual Message pop() = 0;
  virtual void expire() = 0;

  [[nodiscard]] std::uint64_t count() const { return count_; }
  // From a first spilled message until the queue is empty, order requires the disk for all.
  [[nodiscard]] bool spilling() const { return spilled_ && count_ > 0; }

  bool watched = false;  // Whether its shard visits it to drop overdue messages.

 protected:
  explicit ShardQueue(QueueOwner& owner) : owner_(owner) {}

  QueueOwner& owner_;
  std::uint64_t count_ = 0;
  bool spilled_ = false;
};

}  // namespace weir::mqtt::internal
