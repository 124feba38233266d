// How a push into a lane comes by its credit, and what becomes of that if the push has to try
// again.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "weir/internal/lane/lane_upkeep.h"

namespace weir::internal {

template <class T, class Sync, class ChainType>
class LaneCredit : public LaneUpkeep<T, Sync, ChainType> {
  using Base = LaneUpkeep<T, Sync, ChainType>;
  using Store = typename ChainType::Store;

 public:
  using Base::Base;
  using typename Base::LaneType;

 protected:
  using Base::budget_;
  using Base::callers_;
  using Base::hub_;
  using Base::store_;
  using typename Base::Caller;
  using typename Base::Record;
  using typename Base::Visit;
  ~LaneCredit() = default;

  // Large, because a push that fetches one waits for the budget's cache line, and that is its tail.
  static constexpr std::uint64_t kLotMessages =
      Sync::kMaxLotMessages < 8 ? Sync::kMaxLotMessages : 2048;

  struct Payment {
    LaneType* lane;
    Place flagged;          // The tail, with the flags that the push will leave.
    bool is_fresh = false;  // The credit is in this call's hands, and not yet in the lane.
    Overflow overflow = Overflow::kReject;
  };

  // Whether what the caller remembers still holds.
  [[gnu::always_inline]] bool is_current(const Caller& me) const noexcept {
    return Store::is_ready(me.cursor) && me.era == this->era() &&
           me.serial == Sync::thread_serial();
  }
  [[gnu::always_inline]] bool can_spend(const Caller& me, std::uint64_t bytes) const noexcept {
    return Load{1, bytes}.is_within(me.credit) && is_current(me) && !hub_.line.may_have_waiters();
  }

  [[gnu::noinline]] Answer admit(Record& record, CallerKey key, LaneType* given,
                                 std::uint64_t bytes, Turn turn, Payment& payment) noexcept {
    Caller& me = record.state;
    if (me.is_tight) budget_.prefetch();
    me.pays_with_own = false;
    if ((this->era() & Base::kShared) == 0) this->note_thread();
    // A lane is made before the era is read, so that either close() sees it or it sees close().
    LaneType* const lane = given != nullptr ? given : this->lane_of(record, key);
    const bool has_credit = lane == payment.lane && can_spend(me, bytes);
    const Rules rules = this->era_.rules(me.era);
    me.serial = Sync::thread_serial();
    payment.lane = lane;
    payment.overflow = rules.overflow;
    if (!has_credit) me.credit = {};
    if ((me.era & Base::kClosed) != 0) return me.credit = {}, Answer{PushStatus::kClosed};
    if (rules.is_too_large(bytes)) return {PushStatus::kTooLarge};
    if (const Answer line = hub_.check_line(rules.overflow, turn);
        line.status != PushStatus::kAccepted)
      return line;
    if (lane == nullptr || !store_.make_ready(me.cursor, callers_.count()))
      return {PushStatus::kNoMemory};
    if (!has_credit) lane->give_up_credit(store_, budget_);
    const Answer answer = this->pay(record, *lane, bytes, rules, has_credit);
    if (answer.status != PushStatus::kAccepted || has_credit) return answer;
    me.pays_with_own =
        me.is_tight && me.is_noisy && rules.evicts() && !record.is_spare() && !hub_.pool.exists();
    payment.is_fresh = true;
    me.credit = {1, bytes};
    // The sink may have pushed into this lane, but from a spare record, which leaves no credit
    // there.
    do {
      lane->give_up_credit(store_, budget_);
      me.tail = lane->chain.read(store_, lane->chain.tail());
    } while (me.tail.place.has(kHasCredit) || me.tail.level.position() != me.tail.place.position());
    payment.flagged = {me.tail.place.word | kAwake};
    if (me.tail.place.has(Place::kClosed))
      return undo(me, bytes, payment), Answer{PushStatus::kClosed};
    if (const Load lot =
            record.is_spare() || me.is_tight ? Load{} : budget_.admit_holder(bytes, kLotMessages);
        lot.count != 0) {
      me.credit += budget_.lend(lot);
      lane->set_ceiling(me.tail.level, me.credit);
      payment.flagged.word |= kHasCredit;
    }
    return answer;
  }

  // The first try of a noisy lane in a spent budget: it pays with its own oldest messages. Only
  // what they are short of or over goes through the budget, so that every answer stays exact.
  [[gnu::always_inline]] bool pay_with_own(Record& record, LaneType& lane,
                                           std::uint64_t bytes) noexcept {
    budget_.prefetch();
    Caller& me = record.state;
    const Load cost{1, bytes};
    const Load limit = budget_.limit();
    if (!this->is_current(me) || (me.era & Base::kHasDeadlines) != 0 || !cost.is_within(limit) ||
        hub_.loans.is_open())
      return false;
    Load in_hand;
    for (PushStatus status; !cost.is_within(in_hand);) {
      if (budget_.has_holders()) return budget_.give(in_hand), false;
      if ((status = budget_.take(cost.beyond(in_hand))) == PushStatus::kAccepted) break;
      const Load held = me.tail.level.since(lane.chain.read_head(store_).level) + cost;
      const std::uint64_t sharers = this->sharers_.load(kRelaxed);
      const bool is_noisy = status == PushStatus::kCountLimit
                                ? held.count * sharers > nearly(limit.count)
                                : held.bytes * sharers > nearly(limit.bytes);
      std::optional<T> victim;
      Receipt receipt;
      if (!is_noisy || this->template remove_first<true>(me, lane, {.proof = Proof::kNone}, victim,
                                                         receipt) != Found::kMessage) {
        return budget_.give(in_hand), false;
      }
      in_hand += {1, receipt.bytes};
      this->count_exit(me, {1, receipt.bytes}, Exit::kEvicted, Refund::kNotTheBudget);
      hub_.discard(callers_, record, *victim, DropReason::kEvicted);
    }
    budget_.give(in_hand.beyond(cost));
    return true;
  }

  // The tail has changed: its credit was taken back, or it was parked, closed or moved.
  [[gnu::noinline]] void undo(Caller& me, std::uint64_t bytes, const Payment& payment) noexcept {
    const Load credit = std::exchange(me.credit, {});
    if (hub_.pool.exists()) hub_.pool.refund({1, bytes});
    if (!payment.is_fresh) return;
    payment.flagged.has(kHasCredit) ? budget_.recall(credit) : budget_.give(credit);
  }

  [[gnu::noinline]] void settle(Record& record, LaneType& lane, Place before) noexcept {
    // Exiting threads share a lane, and one of them may have woken it and not yet marked it.
    if (!before.has(kAwake) || record.is_spare()) lane.wake();
    if (record.state.tail.place.has(kHasCredit) && !budget_.may_keep())
      lane.give_up_credit(store_, budget_);
  }

  // The last thing in a push that paid afresh. A trim that ran while it held its credit could not
  // count its message.
  [[gnu::noinline]] void keep_to_limits(Record& record) noexcept {
    if (budget_.out().is_within(budget_.limit()) || !this->rules().evicts()) return;
    this->note(Base::kWasOverLimit);
    this->trim(record);
  }
  // The same after pay_with_own(), which spares itself the budget's cache line if no trim has run.
  [[gnu::always_inline]] void keep_to_limits_in_overload(Record& record) noexcept {
    if (WEIR_UNLIKELY(this->era() != (record.state.era & ~Base::kWasOverLimit)))
      keep_to_limits(record);
  }
};

}  // namespace weir::internal
