// A queue's ready messages: weir's queue, and ahead of it the requeued ones in order of position.
//
// It has no limits of its own, since RabbitMQ's rules let a queue pass them.
// Threads: one at a time.
#pragma once

#include <cstdint>
#include <new>
#include <optional>
#include <utility>

#include "absl/container/btree_map.h"
#include "rabbitmq/moment.h"
#include "weir/queue.h"
#include "weir/rabbitmq/message.h"

namespace weir::rabbitmq::internal {

// One queue's copy of a message.
struct Entry {
  Message message;
  TimePoint deadline = kNoDeadline;
  std::uint64_t position = 0;
  std::uint64_t returns = 0;  // The requeues that count toward the delivery limit.
  bool requeued = false;
  bool delivery_failed = false;  // See Messages. Never set in a classic queue.
};

class ReadyList {
 public:
  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }
  [[nodiscard]] std::uint64_t bytes() const noexcept { return bytes_; }
  [[nodiscard]] bool empty() const noexcept { return count_ == 0; }
  [[nodiscard]] std::uint64_t memory_bytes() const noexcept {
    return fresh_.memory_bytes() + requeued_.size() * sizeof(Entry);
  }

  void push_back(Entry&& entry) {
    const std::uint64_t size = entry.message.bytes();
    const TimePoint deadline = entry.deadline;
    if (!fresh_.try_push(std::move(entry), size).accepted()) throw std::bad_alloc();
    add(size, deadline);
  }

  void requeue(Entry&& entry) {
    const std::uint64_t position = entry.position;
    const Entry& stored = requeued_.emplace(position, std::move(entry)).first->second;
    add(stored.message.bytes(), stored.deadline);
  }

  // The list must not be empty.
  Entry pop() {
    Entry entry = take_head();
    --count_;
    bytes_ -= entry.message.bytes();
    with_deadline_ -= entry.deadline != kNoDeadline ? 1 : 0;
    return entry;
  }

  TimePoint head_deadline() {
    if (with_deadline_ == 0) [[likely]] {
      return kNoDeadline;
    }
    if (!requeued_.empty()) return requeued_.begin()->second.deadline;
    if (!peeked_) peeked_ = fresh_.try_pop();
    return peeked_->deadline;
  }

  void shrink() noexcept { fresh_.shrink(); }

 private:
  void add(std::uint64_t size, TimePoint deadline) noexcept {
    ++count_;
    bytes_ += size;
    with_deadline_ += deadline != kNoDeadline ? 1 : 0;
  }

  Entry take_head() {
    if (!requeued_.empty()) [[unlikely]] {
      return std::move(requeued_.extract(requeued_.begin()).mapped());
    }
    return peeked_ ? *std::exchange(peeked_, std::nullopt) : *fresh_.try_pop();
  }

  std::uint64_t count_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t with_deadline_ = 0;
  absl::btree_map<std::uint64_t, Entry> requeued_;
  // The oldest of the fresh ones, taken out to read its deadline. The broker decides when it
  // expires: it may first be trimmed, or wait behind a requeued message.
  std::optional<Entry> peeked_;
  Queue<Entry> fresh_{{.single_producer = true, .single_consumer = true}};
};

}  // namespace weir::rabbitmq::internal
