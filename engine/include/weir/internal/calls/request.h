// What a consumer asks of the front of a queue, and what it is told.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <stdexcept>

#include "weir/clock.h"
#include "weir/internal/budget/load.h"
#include "weir/internal/platform/cpu.h"
#include "weir/options.h"

namespace weir::internal {

// How far an answer of "nothing" has to be true.
enum class Proof : std::uint8_t {
  kNone,     // A waiting pop gives no answer while it spins, so it can leave the producers alone.
  kAnswer,   // As far as the type of queue promises of try_pop.
  kForSleep  // Any push that it misses will see that the consumer waits. It tells "drained" too.
};

struct Request {
  std::uint64_t max_bytes = kUnlimited;  // A larger first message stays.
  Proof proof = Proof::kAnswer;
  bool on_loan = false;       // The message goes on counting toward the limits.
  bool only_overdue = false;  // Any other stays.

  // Then the receipt need only give the bytes.
  [[nodiscard, gnu::always_inline]] bool is_plain() const noexcept {
    return max_bytes == kUnlimited && !on_loan && !only_overdue;
  }
};

enum class Found : std::uint8_t {
  kMessage,
  kKept,  // There is one, but not as requested.
  kNothing,
  kDrained,  // Nothing, and closed.
  kUnsure,   // Nothing, but a message may come without being announced.
  // The first message was overdue. On loan, it is lent like any other. For `only_overdue`, it has
  // gone to the sink. Any other request goes on to the next.
  kOverdue,
  kLostRace,  // Ask again. Only a chain answers this, or a Queue to a request on loan.
};

// The queue, shard, lane or flow that a message came from.
class Source {};

// What is known of a message that has been taken out.
struct Receipt {
  std::uint64_t bytes = 0;
  TimePoint deadline = kNever;
  Source* source = nullptr;
  std::uint64_t disk_bytes = 0;  // Which a loan goes on holding.
};

inline std::optional<MessageInfo> describe(const std::optional<Receipt>& receipt) noexcept {
  if (!receipt) return std::nullopt;
  return MessageInfo{receipt->bytes,
                     receipt->deadline != kNever ? std::optional(receipt->deadline) : std::nullopt};
}

// A queue's clock and its time to live.
template <class Sync>
class Timing {
 public:
  // Throws std::invalid_argument.
  explicit Timing(const Options& options)
      : clock_(options.clock), ttl_(options.ttl.value_or(Duration::max())) {
    if (ttl_ < Duration::zero()) throw std::invalid_argument("weir: ttl is negative");
  }

  [[nodiscard]] TimePoint now() const noexcept {
    return clock_ != nullptr ? clock_->now() : Sync::steady_now();
  }

  [[nodiscard, gnu::always_inline]] TimePoint deadline_for(const Expiry& expiry) const noexcept {
    const bool lasts = !expiry.ttl && !expiry.deadline && ttl_ == Duration::max();
    return WEIR_LIKELY(lasts) ? kNever : earliest(Expiry(expiry));
  }

  [[nodiscard, gnu::always_inline]] bool is_overdue(TimePoint deadline) const noexcept {
    return WEIR_UNLIKELY(deadline != kNever) && deadline <= now();
  }

  // When to look again, by the steady clock, for a message with this deadline to have expired.
  [[nodiscard]] TimePoint wake_up_for(TimePoint deadline) const noexcept {
    constexpr std::chrono::milliseconds kOtherClockPoll{5};
    return deadline == kNever || clock_ == nullptr ? deadline
                                                   : Sync::steady_now() + kOtherClockPoll;
  }

 private:
  // It is given a copy, so that a push with no deadline keeps no Expiry in memory.
  [[nodiscard, gnu::noinline]] TimePoint earliest(Expiry&& expiry) const noexcept {
    const Duration ttl = std::min<Duration>(expiry.ttl.value_or(ttl_), ttl_);
    const TimePoint stated = expiry.deadline.value_or(kNever);
    return ttl == Duration::max() ? stated : std::min(stated, saturating_add(now(), ttl));
  }

  const Clock* const clock_;
  const Duration ttl_;
};

}  // namespace weir::internal
