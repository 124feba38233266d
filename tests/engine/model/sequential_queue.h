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
      if (limits_.overflow == Overflow::kDropIncoming) lose(message, DropReason::kRefused);
      return status;
    }
    messages_.push_back(message);
    ++counters_.accepted;
    counters_.accepted_bytes += message.bytes;
    trim();
    if (over_limit()) ++counters_.accepted_over_limit;
    counters_.peak_count = std::max<std::uint64_t>(counters_.peak_count, messages_.size());
    counters_.peak_bytes = std::max(counters_.peak_bytes, saturated(bytes()));
    return status;
  }

  std::optional<Message> try_pop() {
    const std::vector<Message> taken = try_pop_batch({.max_count = 1});
    return taken.empty() ? std::nullopt : std::optional(taken.front());
  }

  std::vector<Message> try_pop_batch(Budget budget) {
    std::vector<Message> taken;
    const std::uint64_t most = std::min<std::uint64_t>(budget.max_count, messages_.size());
    for (Wide bytes = 0; taken.size() < most && bytes <= budget.max_bytes;) {
      expire();
      if (messages_.empty()) break;
      bytes += messages_.front().bytes;
      if (bytes > budget.max_bytes && !taken.empty()) break;
      taken.push_back(remove_head(counters_.delivered, counters_.delivered_bytes));
    }
    return taken;
  }

  std::size_t expire() {
    std::size_t count = 0;
    for (; head_is_overdue(); ++count) {
      lose(remove_head(counters_.expired, counters_.expired_bytes), DropReason::kExpired);
    }
    return count;
  }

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
    stats.count = messages_.size();
    stats.bytes = static_cast<std::uint64_t>(bytes());
    stats.excess_count = excess(stats.count, limits_.max_count);
    stats.excess_bytes = excess(saturated(bytes()), limits_.max_bytes);
    return stats;
  }

 private:
  __extension__ using Wide = unsigned __int128;

  static bool exceeds(Wide amount, std::optional<std::uint64_t> limit) {
    return limit && amount > *limit;
  }

  static std::uint64_t saturated(Wide amount) {
    return static_cast<std::uint64_t>(std::min<Wide>(amount, UINT64_MAX));
  }

  static std::uint64_t excess(std::uint64_t amount, std::optional<std::uint64_t> limit) {
    return limit && amount > *limit ? amount - *limit : 0;
  }

  [[nodiscard]] Wide bytes() const {
    Wide total = 0;
    for (const Message& message : messages_) total += message.bytes;
    return total;
  }

  [[nodiscard]] bool over_limit() const {
    return exceeds(messages_.size(), limits_.max_count) || exceeds(bytes(), limits_.max_bytes);
  }

  [[nodiscard]] bool head_is_overdue() const {
    return !messages_.empty() && messages_.front().deadline && *messages_.front().deadline <= now_;
  }

  [[nodiscard]] PushStatus room_for(std::uint64_t size) const {
    if (exceeds(messages_.size() + 1, limits_.max_count)) return PushStatus::kCountLimit;
    if (exceeds(bytes() + size, limits_.max_bytes)) return PushStatus::kByteLimit;
    return PushStatus::kAccepted;
  }

  PushStatus admission(std::uint64_t size) {
    if (closed_) return PushStatus::kClosed;
    if (limits_.overflow == Overflow::kGrow) return PushStatus::kAccepted;
    if (limits_.max_count == 0U || exceeds(size, limits_.max_bytes)) return PushStatus::kTooLarge;
    if (room_for(size) != PushStatus::kAccepted) expire();
    return limits_.overflow == Overflow::kDropOldest ? PushStatus::kAccepted : room_for(size);
  }

  void trim() {
    while (limits_.overflow == Overflow::kDropOldest && over_limit()) {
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
  std::vector<Loss> losses_;
  Stats counters_;
  TimePoint now_{};
  bool closed_ = false;
};

}  // namespace weir::test
