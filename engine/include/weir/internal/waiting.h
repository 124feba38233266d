// The waiting calls: try a few times, then sleep until something changes.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "weir/internal/core.h"
#include "weir/internal/inflow.h"
#include "weir/internal/upkeep.h"

namespace weir::internal {

inline constexpr unsigned kBeatsBetweenTries = 64;

// Saturates, so that hours::max() means for ever.
template <class Rep, class Period>
Duration to_duration(std::chrono::duration<Rep, Period> duration) noexcept {
  const std::chrono::duration<double> seconds = duration;
  constexpr std::chrono::duration<double> kLongest{9e9};
  if (seconds >= kLongest) return Duration::max();
  return seconds > -kLongest ? std::chrono::ceil<Duration>(duration) : Duration::min();
}

template <class Sync, class Rep, class Period>
TimePoint deadline_after(std::chrono::duration<Rep, Period> timeout) noexcept {
  return saturating_add(Sync::steady_now(), std::max(to_duration(timeout), Duration::zero()));
}

// Another clock's deadline is converted once, so a later change of that clock is not followed.
template <class Sync, class OtherClock, class OtherDuration>
TimePoint steady_deadline(std::chrono::time_point<OtherClock, OtherDuration> deadline) noexcept {
  const TimePoint stated(std::max(to_duration(deadline.time_since_epoch()), Duration::zero()));
  if (std::is_same_v<OtherClock, std::chrono::steady_clock> || stated == kNever) return stated;
  const TimePoint left = saturating_add(stated, -to_duration(OtherClock::now().time_since_epoch()));
  return saturating_add(Sync::steady_now(), left.time_since_epoch());
}

template <class Sync>
bool has_passed(TimePoint deadline) noexcept {
  return deadline != kNever && Sync::steady_now() >= deadline;
}

// `try_pop(drained)` is one attempt. Leased pushes wake no one, so `end_leases` is to stop them.
template <class T, class Sync, class EndLeases, class TryPop>
PopResult<T> pop_or_wait(EventCount<Sync>& arrivals, TimePoint deadline, EndLeases end_leases,
                         TryPop try_pop) noexcept {
  for (int tries = 0;; tries = std::min(tries + 1, Sync::kTriesBeforeSleep)) {
    const bool may_sleep = tries == Sync::kTriesBeforeSleep;
    const auto ticket = may_sleep ? arrivals.take_ticket() : 0;
    if (may_sleep) end_leases();
    bool drained = false;
    PopResult<T> result{PopStatus::kDelivered, try_pop(drained)};
    if (result) return result;
    if (drained) return {PopStatus::kClosed};
    if (has_passed<Sync>(deadline)) return {PopStatus::kTimedOut};
    if (may_sleep) {
      arrivals.sleep(ticket, deadline);
      tries = -1;
    } else {
      Sync::spin(kBeatsBetweenTries);
    }
  }
}

// When expiry will make room, by the steady clock. Nothing announces that.
template <class T, class Sync>
TimePoint next_expiry(const Core<T, Sync>& core) noexcept {
  if (!core.has_deadlines()) return kNever;
  const std::optional<MessageInfo> front = describe_front(core);
  if (!front || !front->deadline) return kNever;
  constexpr std::chrono::milliseconds kOtherClockPoll{5};
  return core.clock == nullptr ? *front->deadline : Sync::steady_now() + kOtherClockPoll;
}

// For a message that `answer` has told to wait. Returns the final answer, which it has counted.
template <class T, class Sync>
[[gnu::noinline]] Answer wait_to_push(Core<T, Sync>& core, T& message, std::uint64_t bytes,
                                      const Expiry& expiry, TimePoint deadline,
                                      Answer answer) noexcept {
  if (!has_passed<Sync>(deadline)) {
    // [line-joined] seq_cst; pairs with [line-seen].
    core.detours.fetch_add(kOneWaiter, kSeqCst);
    core.end_tail_lease();  // Leased pushes would pass the line.
    std::optional<typename WaitingLine<Sync>::Waiter> new_place;
    auto* const old_place = core.line.own_waiter();  // Behind that it would wait for ever.
    auto& waiter = old_place != nullptr ? *old_place : new_place.emplace(core.line, answer.status);
    bool first = false;
    for (int tries = 0;; tries = std::min(tries + 1, Sync::kTriesBeforeSleep)) {
      const auto turn = first ? 0 : waiter.turn().take_ticket();
      first = first || waiter.is_first();
      const bool may_sleep = tries == Sync::kTriesBeforeSleep;
      const auto room = first && may_sleep ? core.room.take_ticket() : 0;
      if (first && may_sleep) core.end_head_lease();
      answer = core.call_with_cursor([&](Caller<Sync>& record) {
        return Inflow(core, record).offer(message, bytes, core.deadline_for(expiry), first);
      });
      if (!answer.must_wait() || has_passed<Sync>(deadline)) break;
      if (!may_sleep) {
        Sync::spin(kBeatsBetweenTries);
        continue;
      }
      if (first) {
        core.room.sleep(room, std::min(deadline, next_expiry(core)));
      } else {
        waiter.turn().sleep(turn, deadline);
      }
      tries = -1;
    }
    core.detours.fetch_sub(kOneWaiter, kRelaxed);
  }
  if (answer.status == PushStatus::kAccepted) return answer;
  if (answer.must_wait()) answer.status = PushStatus::kTimedOut;
  core.call([&](Caller<Sync>& record) { Inflow(core, record).refuse(message, bytes, answer); });
  return answer;
}

}  // namespace weir::internal
