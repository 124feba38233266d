#include "bench/suites/features/port.h"

#include <poll.h>

#include <array>
#include <utility>

namespace weir::bench {
namespace {

// Accepts everything, and always has a full batch.
class NullQueue final : public AnyQueue {
 public:
  bool push(const Key& /*key*/, MessageId /*id*/) override { return true; }
  std::size_t push_batch(const Key& /*key*/, std::span<MessageId> ids) override {
    return ids.size();
  }
  bool pop(MessageId& /*out*/) override { return true; }
  std::size_t pop_batch(std::span<MessageId> out) override { return out.size(); }
  std::size_t take(std::span<MessageId> out) override { return out.size(); }
  std::size_t wait_batch(std::span<MessageId> out) override { return out.size(); }
  int ready_fd() override { return -1; }
};

class FeaturePort final : public Port {
 public:
  FeaturePort(AnyQueue& queue, Calls calls, const PortSpec& spec)
      : Port(spec),
        queue_(queue),
        calls_(calls),
        keys_(spec.keys.empty() ? std::span(&kNoKey, 1) : spec.keys),
        ready_fd_(calls.receive == Receive::kWhenReady ? queue.ready_fd() : -1) {}

  std::uint64_t push(std::uint64_t count, bool persist) override {
    std::uint64_t done = 0;
    for (; count > 0; --count) {
      const Key& key = keys_[pushes_ & (keys_.size() - 1)];
      if (calls_.push_batch ? push_batch(key) : push_one(key)) {
        ++pushes_;
        done += calls_.push_batch ? kFeatureBatch : 1;
      } else {
        ++sender().rejected;
        if (!persist) break;
      }
    }
    return done;
  }

  std::uint64_t pop(std::uint64_t count) override {
    std::uint64_t done = 0;
    while (done < count && note_received(queue_.pop(ids_[0]) ? 1 : 0)) ++done;
    return done;
  }

  bool wait() override {
    switch (calls_.receive) {
      case Receive::kPop:
        return pop(1) == 1;
      case Receive::kPopBatch:
        return pop_batch();
      case Receive::kTake:
        return note_received(queue_.take(ids_));
      case Receive::kWaitBatch:
        return note_received(queue_.wait_batch(ids_));
      case Receive::kWhenReady:
        break;
    }
    return empty_when_ready();
  }

  std::uint64_t pairs(std::uint64_t count) override {
    std::uint64_t done = 0;
    while (done < count && push(1, false) > 0 && wait()) ++done;
    return done;
  }

 private:
  static constexpr Key kNoKey{};

  // Order holds only within a key's shard, so each shard is a lane of the audit.
  static MessageId next_id(const Sender& out, const Key& key) {
    return out.next() + (key.shard << kLaneShift);
  }

  bool push_one(const Key& key) {
    const MessageId id = next_id(sender(), key);
    if (!queue_.push(key, id)) return false;
    sender().sent(id);
    return true;
  }

  // After a refusal, the next call offers only what is left of the batch.
  bool push_batch(const Key& key) {
    const std::span<MessageId> left =
        std::span(ids_).subspan(sender().accepted.count % ids_.size());
    Sender ahead = sender();
    for (MessageId& id : left) ahead.sent(id = next_id(ahead, key));
    const std::size_t accepted = queue_.push_batch(key, left);
    for (const MessageId id : left.first(accepted)) sender().sent(id);
    return accepted == left.size();
  }

  bool pop_batch() { return note_received(queue_.pop_batch(ids_)); }

  bool empty_when_ready() {
    pollfd ready{ready_fd_, POLLIN, 0};
    if (poll(&ready, 1, kFeaturePatience.count()) != 1 || !pop_batch()) return false;
    while (pop_batch()) {
    }
    return true;
  }

  bool note_received(std::size_t count) {
    for (const MessageId id : std::span(ids_).first(count)) receiver().received(id);
    return count > 0;
  }

  AnyQueue& queue_;
  Calls calls_;
  std::span<const Key> keys_;
  int ready_fd_;
  std::uint64_t pushes_ = 0;
  std::array<MessageId, kFeatureBatch> ids_{};
};

class FeatureSubject final : public Subject {
 public:
  FeatureSubject(std::unique_ptr<AnyQueue> queue, Calls calls)
      : queue_(std::move(queue)), calls_(calls) {}

  std::unique_ptr<Port> open(const PortSpec& spec) override {
    return std::make_unique<FeaturePort>(*queue_, calls_, spec);
  }

  [[nodiscard]] std::unique_ptr<Port> open_without_queue() const override {
    Calls calls = calls_;
    // The poll is a part of what a descriptor costs.
    if (calls.receive == Receive::kWhenReady) calls.receive = Receive::kPopBatch;
    return std::make_unique<FeaturePort>(nothing_, calls, PortSpec{});
  }

  [[nodiscard]] std::optional<OwnCounts> own_counts() const override {
    return queue_->own_counts();
  }

 private:
  std::unique_ptr<AnyQueue> queue_;
  Calls calls_;
  mutable NullQueue nothing_;
};

}  // namespace

std::unique_ptr<Subject> subject_of(std::unique_ptr<AnyQueue> queue, Calls calls) {
  return std::make_unique<FeatureSubject>(std::move(queue), calls);
}

}  // namespace weir::bench
