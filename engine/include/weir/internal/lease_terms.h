// Who is given a lease. This decides speed only: any answer would be safe.
//
// A lease goes to a thread that has had an end to itself for a quick run of calls. Taking one back
// from a thread that has stopped calling costs microseconds, and interrupts the process's other
// cores. So each such loss puts off the next lease, for longer if losses come close together.
#pragma once

#include <algorithm>
#include <cstdint>

#include "weir/clock.h"
#include "weir/internal/link.h"
#include "weir/internal/sync.h"

namespace weir::internal {

// What one thread has moved at one end since it last asked for the lease. All three wrap around.
struct Streak {
  std::uint16_t length = 0;
  std::uint16_t start = 0;     // A position.
  std::uint32_t began_ns = 0;  // By the steady clock.
};

// Every access is relaxed: these are only advice.
template <class Sync>
class LeaseTerms {
 public:
  // A queue that sees little traffic never has a lease, unless it was promised one.
  explicit LeaseTerms(bool promised) noexcept
      : resume_(Sync::kFirstPosition + (promised ? 0 : 4 * kShortestBan)) {}

  // Ends a streak that has brought its end to `position`, and starts the next.
  bool earns_lease(Streak& streak, Position position, bool promised) const noexcept {
    const Streak ended = streak;
    streak = {.start = static_cast<std::uint16_t>(position)};
    if (is_banned_at(position)) return false;
    const bool unbroken = static_cast<std::uint16_t>(streak.start - ended.start) == ended.length;
    if (promised) return unbroken;
    streak.began_ns = static_cast<std::uint32_t>(Sync::steady_now().time_since_epoch().count());
    return unbroken && streak.began_ns - ended.began_ns <= ended.length * kSlowestCallNs;
  }

  void note_loss(Position position) noexcept {
    const bool soon = distance(resume_.load(kRelaxed), position) < std::int64_t{kShortestBan};
    const std::uint32_t ban =
        soon ? std::clamp(2 * ban_.load(kRelaxed), kShortestBan, kLongestBan) : 0;
    ban_.store(ban, kRelaxed);
    resume_.store(position + ban, kRelaxed);
  }

  // Or else the next lease could come before the thread that ended this one has had its answer.
  void leave_a_gap(Position position) noexcept {
    if (!is_banned_at(position)) resume_.store(position + kShortestBan / 2, kRelaxed);
  }

 private:
  [[nodiscard]] bool is_banned_at(Position position) const noexcept {
    return ((resume_.load(kRelaxed) - position - 1) & kPositionMask) < kLongestBan;
  }

  static constexpr std::uint32_t kSlowestCallNs = 200;
  // In messages.
  static constexpr std::uint32_t kShortestBan = Sync::kShortestLeaseBan;
  static constexpr std::uint32_t kLongestBan = 512 * kShortestBan;

  Atomic<Sync, Position> resume_;
  Atomic<Sync, std::uint32_t> ban_{0};
};

}  // namespace weir::internal
