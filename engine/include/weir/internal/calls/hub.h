// What every type of queue has around its messages, and how a push that cannot go in is answered.
#pragma once

#include <cstdint>
#include <utility>

#include "weir/internal/calls/discard.h"
#include "weir/internal/calls/loans.h"
#include "weir/internal/calls/pool_share.h"
#include "weir/internal/calls/request.h"
#include "weir/internal/waiting/arrivals.h"
#include "weir/internal/waiting/presence.h"
#include "weir/internal/waiting/waiting_line.h"

namespace weir::internal {

// What a push is short of.
enum class Shortage : std::uint8_t { kNone, kOwnRoom, kBudget, kPool };

// How a push stands under kBlock.
struct Turn {
  enum class IfFull : std::uint8_t { kRefuse, kWait, kTimeOut, kStop };
  IfFull if_full = IfFull::kRefuse;
  bool first_in_line = false;
};

struct Answer {
  PushStatus status = PushStatus::kAccepted;
  Shortage waits_for = Shortage::kNone;  // If any, the answer is not final, and was not counted.
};

// The consumers' part.
template <class T, class Sync>
struct Outlet {
  explicit Outlet(const Options& options) : timing(options) {}

  void await_stragglers() const noexcept {
    waiting.await_absence();
    loans.presence.await_absence();
  }

  const Timing<Sync> timing;
  Arrivals<Sync> arrivals;
  Presence<Sync> waiting;
  Loans<T, Sync> loans;
};

template <class T, class Sync>
struct Hub : Outlet<T, Sync> {
  Hub(const Options& options, Sink<T> sink, Signal<Sync>* budgets)
      : Outlet<T, Sync>(options), pool(options), budget_room(budgets), discard(std::move(sink)) {}

  // For a push that has failed with `why`. It is told to wait, or its refusal is counted.
  template <class AnyCallers>
  [[gnu::noinline]] Answer turn_away(AnyCallers& callers, typename AnyCallers::Record& record,
                                     T& message, std::uint64_t bytes, Answer why, Overflow overflow,
                                     Turn turn) noexcept {
    if (why.waits_for == Shortage::kPool && !pool.could_fit(bytes)) why.waits_for = Shortage::kNone;
    const bool blocks = overflow == Overflow::kBlock && why.waits_for != Shortage::kNone;
    if (blocks && turn.if_full == Turn::IfFull::kWait) return why;
    if (why.status == PushStatus::kBackPressure) pool.count_refusal();
    if (blocks && turn.if_full == Turn::IfFull::kTimeOut) why.status = PushStatus::kTimedOut;
    if (blocks && turn.if_full == Turn::IfFull::kStop) why.status = PushStatus::kStopped;
    record.state.tally.reject(why.status, bytes);
    if (overflow == Overflow::kDropIncoming)
      discard(callers, record, message, DropReason::kRefused);
    return {why.status};
  }

  // A push may not pass the producers that wait.
  [[nodiscard]] Answer check_line(Overflow overflow, Turn turn) const noexcept {
    if (overflow != Overflow::kBlock || turn.first_in_line) return {};
    const PushStatus reason = line.reason();
    return {reason, reason == PushStatus::kAccepted ? Shortage::kNone : Shortage::kOwnRoom};
  }

  // Calls `act` with the signal that announces the end of a shortage.
  template <class Act>
  void with_signal(Shortage shortage, Act act) noexcept {
    if (shortage == Shortage::kPool) return act(pool.room());
    act(shortage == Shortage::kBudget ? *budget_room : room);
  }

  // The first in line looks again, whatever it waits for. It takes no lock.
  void wake_first_producer() noexcept {
    room.wake_all();
    if (budget_room != nullptr) budget_room->wake_all();
    if (pool.exists()) pool.room().wake_all();
  }

  void announce_closed() noexcept {
    this->arrivals.announce_all();
    wake_first_producer();
  }
  void announce_new_limits() noexcept {
    wake_first_producer();
    line.wake_everyone();
  }

  WaitingLine<Sync> line;
  Signal<Sync> room;
  const PoolShare pool;
  Signal<Sync>* const budget_room;
  const Discard<T, Sync> discard;
};

}  // namespace weir::internal
