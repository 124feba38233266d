// AnyQueue and AnyBatch over a type of queue.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tests/engine/family/producer_face.h"

namespace weir::test {

template <class RealBatch>
class BatchFace final : public AnyBatch {
 public:
  explicit BatchFace(RealBatch batch) : batch_(std::move(batch)) {}

  std::vector<int> values() const override {
    std::vector<int> all;
    for (const auto& message : batch_) all.push_back(value_of(message));
    return all;
  }
  int at(std::size_t index) const override { return value_of(batch_[index]); }
  std::size_t size() const override { return batch_.size(); }
  bool empty() const override { return batch_.empty(); }
  std::uint64_t bytes() const override { return batch_.bytes(); }
  void commit(std::size_t count) override { batch_.commit(count); }
  void give_back() override { batch_.give_back(); }
  void assign_empty() override { batch_ = {}; }

 private:
  RealBatch batch_;
};

// `Parts` also has a member `queue`.
template <class Parts>
class QueueFace final : public ProducerFace<AnyQueue, Parts> {
  using Base = ProducerFace<AnyQueue, Parts>;
  using Base::kHasRecords;
  using Base::parts;

 public:
  using Base::Base;

  std::unique_ptr<AnyProducer> producer() override {
    if constexpr (requires { parts.queue.producer(); }) {
      return face_of_handle(parts.queue.producer());
    } else if constexpr (requires { parts.flows_made; }) {
      return face_of_handle(parts.queue.flow(std::to_string(++parts.flows_made)));
    } else {
      lacks_the_call();
    }
  }

  std::optional<int> try_pop() override {
    std::optional<int> value;
    if constexpr (kHasRecords) {
      const bool found = parts.queue.try_pop(reader(value));
      return found ? value.value() : value;
    } else {
      if (const auto message = parts.queue.try_pop()) value = message->value;
      return value;
    }
  }
  PopResult<int> pop(const std::stop_token& stop) override {
    return waiting([&](auto... read) { return parts.queue.pop(read..., stop); });
  }
  PopResult<int> pop_for(Duration timeout, const std::stop_token& stop) override {
    return waiting([&](auto... read) { return parts.queue.pop_for(read..., timeout, stop); });
  }
  PopResult<int> pop_until(TimePoint deadline) override {
    return waiting([&](auto... read) { return parts.queue.pop_until(read..., deadline); });
  }
  std::size_t try_pop_batch(Budget budget, const std::function<void(int)>& consume) override {
    return parts.queue.try_pop_batch(budget, [&](auto&& message) { consume(value_of(message)); });
  }

  std::unique_ptr<AnyBatch> take(Budget budget) override {
    return face_of_batch(parts.queue.take(budget));
  }
  std::unique_ptr<AnyBatch> wait_batch(Budget budget, std::chrono::milliseconds linger,
                                       const std::stop_token& stop) override {
    return face_of_batch(parts.queue.wait_batch(budget, linger, stop));
  }
  std::unique_ptr<AnyBatch> wait_batch_for(Budget budget, Duration linger,
                                           Duration timeout) override {
    return face_of_batch(parts.queue.wait_batch_for(budget, linger, timeout));
  }

  std::size_t expire() override { return parts.queue.expire(); }
  int ready_fd() override { return parts.queue.ready_fd(); }
  int room_fd() override { return parts.queue.room_fd(); }
  bool flush(const std::stop_token& stop) override { return parts.queue.flush(stop); }
  bool flush_for(Duration timeout) override { return parts.queue.flush_for(timeout); }
  bool flush_until(TimePoint deadline) override { return parts.queue.flush_until(deadline); }
  void close() override { parts.queue.close(); }
  void set_limits(const Limits& limits) override { parts.queue.set_limits(limits); }
  void shrink() override { parts.queue.shrink(); }

  std::optional<MessageInfo> front() const override {
    if constexpr (Base::kSpills) {
      lacks_the_call();
    } else {
      return parts.queue.front();
    }
  }
  Limits limits() const override { return parts.queue.limits(); }
  std::size_t size() const override { return parts.queue.size(); }
  bool empty() const override { return parts.queue.empty(); }
  bool closed() const override { return parts.queue.closed(); }
  Stats stats() const override { return parts.queue.stats(); }
  std::size_t memory_bytes() const override { return parts.queue.memory_bytes(); }
  void* real_queue() override { return &parts.queue; }

 private:
  template <class Handle>
  struct HandleParts {
    Handle& inlet() { return handle; }
    Handle handle;
  };

  template <class Handle>
  static std::unique_ptr<AnyProducer> face_of_handle(Handle handle) {
    return std::make_unique<ProducerFace<AnyProducer, HandleParts<Handle>>>(std::in_place,
                                                                            std::move(handle));
  }
  template <class RealBatch>
  static std::unique_ptr<AnyBatch> face_of_batch(RealBatch batch) {
    return std::make_unique<BatchFace<RealBatch>>(std::move(batch));
  }

  static auto reader(std::optional<int>& value) {
    return [&value](std::span<const std::byte> record) { value = value_of(record); };
  }

  template <class Call>
  static PopResult<int> waiting(Call call) {
    PopResult<int> result;
    if constexpr (kHasRecords) {
      result.status = call(reader(result.value));
    } else {
      auto popped = call();
      result.status = popped.status;
      if (popped) result.value = popped->value;
    }
    return result;
  }
};

}  // namespace weir::test
