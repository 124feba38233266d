// The queue's contract for one thread, written to be plainly right rather than fast.
// It is a value, so that a checker can branch by copying it, and it needs no test library.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "weir/options.h"
#include "weir/results.h"
#include "weir/stats.h"

namespace weir::test {

class SequentialQueue {
 public:
  struct Message {
    std::uint64_t id = 0;
    std::uint64_t bytes = 0;
    std::optional<TimePoint> deadline{};
    friend bool operator==(const Message&, const Message&) = default;
  };

  // A call of the sink.
  struct Loss {
    std::uint64_t id = 0;
    DropReason reason = DropReason::kEvicted;
    friend auto operator<=>(const Loss&, const Loss&) = default;
  };

  explicit SequentialQueue(const Limits& limits = {}) : limits_(limits) {}

  PushStatus try_push(const Message& message) {
    const PushStatus status = admission(message.bytes);
    if (status != PushStatus::kAccepted) {
      ++counters_.rejected;
      ++counters_.rejections[static_cast<std::size_t>(status)];
      counters_.rejected_bytes += message.bytes;
      if (limits_.overflow == Overflow::kDropIncoming) {
        ++counters_.dropped;
        counters_.dropped_bytes += message.bytes;
        lose(message, DropReason::kRefused);
      }
      return status;
    }
    messages_.push_back(message);
    ++counters_.accepted;
    counters_.accepted_bytes += message.bytes;
    trim();
    if (over_limit()) ++counters_.accepted_over_limit;
    counters_.peak_count = std::max(counters_.peak_count, count());
    counters_.peak_bytes = std::max(counters_.peak_bytes, bytes());
    return status;
  }

  std::optional<Message> try_pop() {
    const std::vector<Message> taken = try_pop_batch({.max_count = 1});
    return taken.empty() ? std::nullopt : std::optional(taken.front());
  }

  std::vector<Message> try_pop_batch(Budget budget) {
    std::vector<Message> taken;
    const std::uint64_t most = std::min(budget.max_count, count());
    for (std::uint64_t bytes = 0; taken.size() < most && bytes <= budget.max_bytes;) {
      expire();
      if (messages_.empty()) break;
      bytes += messages_.front().bytes;
      if (bytes > budget.max_bytes && !taken.empty()) break;
      taken.push_back(remove_head(counters_.delivered, counters_.delivered_bytes));
    }
    return taken;
  }

  // Lent messages keep their room, and their place in the order.
  std::vector<Message> take(Budget budget) {
    std::vector<Message> taken;
    for (std::uint64_t bytes = 0; taken.size() < budget.max_count && bytes <= budget.max_bytes;) {
      expire();
      if (messages_.empty()) break;
      bytes += messages_.front().bytes;
      if (bytes > budget.max_bytes && !taken.empty()) break;
      taken.push_back(messages_.front());
      lent_.push_back(messages_.front());
      messages_.erase(messages_.begin());
    }
    return taken;
  }

  // These two need ids that grow in the order of the pushes.
  void commit(std::uint64_t id) {
    ++counters_.delivered;
    counters_.delivered_bytes += end_loan(id).bytes;
  }
  void give_back(std::uint64_t id) {
    messages_.insert(std::ranges::upper_bound(messages_, id, {}, &Message::id), end_loan(id));
  }

  std::size_t expire() {
    std::size_t count = 0;
    for (; head_is_overdue(); ++count) {
      lose(remove_head(counters_.expired, counters_.expired_bytes), DropReason::kExpired);
    }
    return count;
  }

  // A batch that was lent while the limits were lowered is trimmed by the next push or change.
  void set_limits(const Limits& limits) {
    limits_ = limits;
    trim();
  }

  void close() { closed_ = true; }
  void set_time(TimePoint now) { now_ = now; }

  [[nodiscard]] const std::vector<Message>& messages() const { return messages_; }
  [[nodiscard]] const std::vector<Loss>& losses() const { return losses_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] bool closed() const { return closed_; }

  [[nodiscard]] Stats stats() const {
    Stats stats = counters_;
    stats.count = count();
    stats.bytes = bytes();
    stats.excess_count = excess(stats.count, limits_.max_count);
    stats.excess_bytes = excess(bytes(), limits_.max_bytes);
    return stats;
  }

 private:
  static constexpr std::uint64_t kMostBytes = (std::uint64_t{1} << 62) - 1;

  static bool exceeds(std::uint64_t amount, std::optional<std::uint64_t> limit) {
    return amount > std::min(limit.value_or(kMostBytes), kMostBytes);
  }

  static std::uint64_t excess(std::uint64_t amount, std::optional<std::uint64_t> limit) {
    return limit && amount > *limit ? amount - *limit : 0;
  }

  static std::uint64_t bytes_of(const std::vector<Message>& messages) {
    std::uint64_t total = 0;
    for (const Message& message : messages) total += message.bytes;
    return total;
  }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_of(messages_) + bytes_of(lent_); }
  [[nodiscard]] std::uint64_t count() const { return messages_.size() + lent_.size(); }

  Message end_loan(std::uint64_t id) {
    const auto lent = std::ranges::find(lent_, id, &Message::id);
    const Message message = *lent;
    lent_.erase(lent);
    return message;
  }

  [[nodiscard]] bool over_limit() const {
    return exceeds(count(), limits_.max_count) || exceeds(bytes(), limits_.max_bytes);
  }

  [[nodiscard]] bool head_is_overdue() const {
    return !messages_.empty() && messages_.front().deadline && *messages_.front().deadline <= now_;
  }

  [[nodiscard]] PushStatus room_for(std::uint64_t size) const {
    if (exceeds(count() + 1, limits_.max_count)) return PushStatus::kCountLimit;
    if (exceeds(bytes() + size, limits_.max_bytes)) return PushStatus::kByteLimit;
    return PushStatus::kAccepted;
  }

  PushStatus admission(std::uint64_t size) {
    if (closed_) return PushStatus::kClosed;
    if (size > kMostBytes) return PushStatus::kTooLarge;
    if (limits_.overflow == Overflow::kGrow) {
      if (bytes() + size > kMostBytes) expire();
      return bytes() + size > kMostBytes ? PushStatus::kByteLimit : PushStatus::kAccepted;
    }
    if (limits_.max_count == 0U || exceeds(size, limits_.max_bytes)) return PushStatus::kTooLarge;
    if (room_for(size) != PushStatus::kAccepted) expire();
    if (limits_.overflow != Overflow::kDropOldest) return room_for(size);
    if (exceeds(lent_.size() + 1, limits_.max_count)) return PushStatus::kCountLimit;
    return exceeds(bytes_of(lent_) + size, limits_.max_bytes) ? PushStatus::kByteLimit
                                                              : PushStatus::kAccepted;
  }

  void trim() {
    while (limits_.overflow == Overflow::kDropOldest && over_limit() && !messages_.empty()) {
      lose(remove_head(counters_.evicted, counters_.evicted_bytes), DropReason::kEvicted);
    }
  }

  Message remove_head(std::uint64_t& count, std::uint64_t& bytes) {
    const Message head = messages_.front();
    messages_.erase(messages_.begin());
    ++count;
    bytes += head.bytes;
    return head;
  }

  void lose(const Message& message, DropReason reason) { losses_.push_back({message.id, reason}); }

  Limits limits_;
  std::vector<Message> messages_;
  std::vector<Message> lent_;
  std::vector<Loss> losses_;
  Stats counters_;
  TimePoint now_{};
  bool closed_ = false;
};

}  // namespace weir::test
