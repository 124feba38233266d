// A queue's limits and strategy once they have been checked, and its clock and time to live.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>

#include "weir/clock.h"
#include "weir/internal/checked.h"
#include "weir/internal/library.h"
#include "weir/internal/platform/level.h"
#include "weir/options.h"
#include "weir/results.h"

namespace weir::internal {

// The most of `count` and `bytes`, which may be any numbers, that a level can hold.
WEIR_INLINE Level level_of(std::uint64_t count, std::uint64_t bytes) noexcept {
  return {std::min(count, kMostLevel.count), std::min(bytes, kMostLevel.bytes)};
}

// The answer to a push for which `lacking` is not to be had.
WEIR_INLINE PushStatus refusal_for(Level lacking) noexcept {
  return lacking.count != 0   ? PushStatus::kCountLimit
         : lacking.bytes != 0 ? PushStatus::kByteLimit
                              : PushStatus::kAccepted;
}

struct Rules {
  Level limit;
  Overflow overflow = Overflow::kReject;

  // Throws std::invalid_argument, naming the option.
  WEIR_INLINE static Rules from(const Limits& limits) {
    if (limits.overflow > Overflow::kGrow)
      bad_option("weir: overflow is %d, which is not a strategy",
                 static_cast<int>(limits.overflow));
    return {level_of(checked_size("max_count", limits.max_count),
                     checked_size("max_bytes", limits.max_bytes)),
            limits.overflow};
  }

  bool operator==(const Rules&) const = default;
  [[nodiscard]] bool evicts() const noexcept { return overflow == Overflow::kDropOldest; }
  [[nodiscard]] bool refuses() const noexcept {
    return overflow == Overflow::kReject || overflow == Overflow::kDropIncoming;
  }
  [[nodiscard]] bool grows() const noexcept { return overflow == Overflow::kGrow; }
  // What the queue may hold, which under kGrow is more than its limit.
  [[nodiscard]] Level most() const noexcept { return grows() ? kMostLevel : limit; }
  // Without the messages whose push has yet to evict.
  WEIR_INLINE Level trimmed(Level load) const noexcept {
    return evicts() ? load.at_most(limit) : load;
  }
  [[nodiscard]] bool is_too_large(std::uint64_t bytes) const noexcept {
    return most().count == 0 || bytes > most().bytes;
  }
};

// Rules that any thread may read while another changes them.
template <class Sync>
class SharedRules {
 public:
  explicit SharedRules(Rules rules) noexcept { pair_.store(pack(rules)); }

  // The second read of the count rules out a mixture of old rules and new.
  WEIR_INLINE Rules load() const noexcept {
    Level words = pair_.load();
    while (WEIR_UNLIKELY(pair_.count() != words.count)) words = pair_.load();
    return {{words.count / kStrategies, words.bytes},
            static_cast<Overflow>(words.count % kStrategies)};
  }
  // Needs the lock.
  void store(Rules rules) noexcept { pair_.swap(pair_.load_own(), pack(rules)); }

 private:
  static constexpr std::uint64_t kStrategies = 8;
  static Level pack(Rules rules) noexcept {
    return {rules.limit.count * kStrategies + static_cast<unsigned>(rules.overflow),
            rules.limit.bytes};
  }

  Pair<Sync> pair_;
};

template <class Sync>
class Timing {
 public:
  explicit Timing(const Options& options) noexcept
      : clock_(options.clock), ttl_(options.ttl.value_or(Duration::max())) {}

  [[nodiscard, gnu::noinline]] TimePoint now() const noexcept {
    return clock_ != nullptr ? clock_->now() : Sync::steady_now();
  }

  WEIR_INLINE TimePoint deadline_for(const Expiry& expiry) const noexcept {
    const Duration ttl = std::min<Duration>(expiry.ttl.value_or(ttl_), ttl_);
    const TimePoint stated = expiry.deadline.value_or(kNever);
    return ttl == Duration::max() ? stated : std::min(stated, saturating_add(now(), ttl));
  }

  WEIR_INLINE bool is_overdue(TimePoint deadline) const noexcept {
    return deadline != kNever && deadline <= now();
  }

  // When a producer looks again, by the steady clock, for a message to have expired. It never waits
  // long, since a take() or a push in progress can bring an earlier deadline to the front unseen.
  [[nodiscard]] TimePoint wake_up_for(TimePoint first_deadline) const noexcept {
    constexpr std::chrono::milliseconds kOtherClockPoll{5};
    constexpr std::chrono::milliseconds kLongestWait{250};
    const TimePoint now = Sync::steady_now();
    if (clock_ != nullptr && first_deadline != kNever) return now + kOtherClockPoll;
    return std::min(first_deadline, now + kLongestWait);
  }

 private:
  const Clock* const clock_;
  const Duration ttl_;
};

}  // namespace weir::internal
