// What a consumer asks of a queue, and what it is told.
//
// With a request comes a taker, which has
//   kLends: the messages go on counting toward the limits, and the queue's mutex is held.
//   kMayThrow: from a call, after which the rest of the run go on the shelf.
//   prepare(count, is_all), before that many messages are claimed. They may be known to be all that
//     the queue has. It may throw.
//   operator()(T&& message, const Receipt& receipt), which may be called on a copy.
//   count(amount), after messages that were not lent have been handed over.
#pragma once

#include "weir/internal/platform/level.h"
#include "weir/results.h"

namespace weir::internal {

struct Request {
  Level most{1, kMostLevel.bytes};
  Level longest_run = kMostLevel;  // That one CAS may claim, though a run has at least one message.
  bool is_first = true;            // Then a first message is taken even if it is over the bytes.
  // A waiting pop gives no answer while it spins, so it can leave the producers' lines alone.
  bool needs_answer = true;
  bool is_of_a_part = false;       // Then other parts may have more.
  std::uint64_t after_ticket = 0;  // A batch stays in order, so an older message ends it.

  [[nodiscard]] bool admits(std::uint64_t bytes) const noexcept {
    return is_first || bytes <= most.bytes;
  }
};

enum class Found : std::uint8_t {
  kMessage,
  kKept,  // There is one, but not as requested.
  kNothing,
  kDrained,  // Nothing, and closed.
  kUnsure,   // Nothing, and closed, but a message may still arrive or come back.
  // These three never leave the core.
  kOverdue,
  kOverLimit,  // The first is one that another call has yet to evict.
  kLostRace,
};

constexpr bool is_nothing(Found found) noexcept {
  return found == Found::kNothing || found == Found::kUnsure;
}

inline MessageInfo describe(std::uint64_t bytes, TimePoint deadline) noexcept {
  return {bytes, deadline != kNever ? std::optional(deadline) : std::nullopt};
}

// The taker of a single pop.
template <class T>
struct Into {
  static constexpr bool kLends = false;
  static constexpr bool kMayThrow = false;
  void prepare(std::uint64_t /*count*/, bool /*is_all*/) const noexcept {}
  void count(Level /*amount*/) const noexcept {}
  WEIR_INLINE void operator()(T&& message, const auto& /*receipt*/) const noexcept {
    out.emplace(std::move(message));
  }

  std::optional<T>& out;
};

template <class Taker>
inline constexpr bool kTakesOne = !Taker::kLends && !Taker::kMayThrow;

}  // namespace weir::internal
