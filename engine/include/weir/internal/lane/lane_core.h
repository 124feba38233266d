// The way into a LaneQueue. With credit in hand, a push is one CAS on its producer's own cache
// line.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "weir/internal/chain/chain.h"
#include "weir/internal/lane/lane_upkeep.h"

namespace weir::internal {

template <class T, class Sync>
class LaneCore final : public LaneUpkeep<T, Sync, Chain<T, Sync>> {
  using Base = LaneUpkeep<T, Sync, Chain<T, Sync>>;

 public:
  using Base::Base;
  using typename Base::LaneType;

  // Into `given`, or if that is null into the lane that goes with `key`.
  [[gnu::noinline]] Answer offer(CallerKey key, LaneType* given, T& message, std::uint64_t bytes,
                                 TimePoint deadline, Turn turn) noexcept {
    const Visit visit(callers_, key);
    Caller& me = visit.record.state;
    if (WEIR_UNLIKELY(deadline != kNever)) this->note(Base::kHasDeadlines);
    for (;;) {
      Payment payment{given != nullptr ? given : me.lane.load(kRelaxed), me.tail.place};
      if (WEIR_UNLIKELY(!can_spend(me, bytes) || hub_.pool.exists())) {
        const Answer answer = admit(visit.record, key, given, bytes, turn, payment);
        if (answer.status != PushStatus::kAccepted) {
          return hub_.turn_away(callers_, visit.record, message, bytes, answer, payment.overflow,
                                turn);
        }
      }
      Node<T, Sync>& node = *me.cursor.node;
      const Level level = me.tail.level.then(bytes);
      const Place place = payment.flagged.then(me.cursor.ref);
      node.fill(message);
      node.write(level, me.tail.place.node(), deadline);
      if (WEIR_UNLIKELY(!payment.lane->chain.swap_tail(me.tail.place, place))) {
        node.give_back(message);
        undo(me, bytes, payment);
        continue;
      }
      const auto before = std::exchange(me.tail, {place, &node, level});
      before.node->link(me.cursor.ref);
      me.credit = me.credit - Load{1, bytes};
      if (WEIR_UNLIKELY(payment.is_fresh)) settle(visit.record, *payment.lane, before.place);
      if ((me.era & Base::kShared) == 0) me.tally.raise_peak(this->add_alone({1, bytes}));
      hub_.arrivals.announce_one();
      store_.advance(me.cursor);
      return {};
    }
  }

 private:
  using Base::budget_;
  using Base::callers_;
  using Base::hub_;
  using Base::store_;
  using typename Base::Caller;
  using typename Base::Record;
  using typename Base::Visit;

  // Large, because a push that fetches one waits for the budget's cache line, and that is its tail.
  static constexpr std::uint64_t kLotMessages =
      Sync::kMaxLotMessages < 8 ? Sync::kMaxLotMessages : 2048;

  struct Payment {
    LaneType* lane;
    Place flagged;          // The tail, with the flags that the push will leave.
    bool is_fresh = false;  // The credit is in this call's hands, and not yet in the lane.
    Overflow overflow = Overflow::kReject;
  };

  [[gnu::always_inline]] bool can_spend(const Caller& me, std::uint64_t bytes) const noexcept {
    return Load{1, bytes}.is_within(me.credit) && me.cursor.left != 0 && me.era == this->era() &&
           me.serial == Sync::thread_serial() && !hub_.line.may_have_waiters();
  }

  [[gnu::noinline]] Answer admit(Record& record, CallerKey key, LaneType* given,
                                 std::uint64_t bytes, Turn turn, Payment& payment) noexcept {
    Caller& me = record.state;
    if (me.is_tight) budget_.prefetch();
    if ((this->era() & Base::kShared) == 0) this->note_thread();
    // A lane is made before the era is read, so that either close() sees it or it sees close().
    LaneType* const lane = given != nullptr ? given : this->lane_of(record, key);
    const bool has_credit = lane == payment.lane && can_spend(me, bytes);
    const Rules rules = this->rules_in(me.era);
    me.serial = Sync::thread_serial();
    payment.lane = lane;
    payment.overflow = rules.overflow;
    if (!has_credit) me.credit = {};
    if ((me.era & Base::kClosed) != 0) return me.credit = {}, Answer{PushStatus::kClosed};
    if (rules.is_too_large(bytes)) return {PushStatus::kTooLarge};
    if (const Answer line = hub_.check_line(rules.overflow, turn);
        line.status != PushStatus::kAccepted)
      return line;
    if (lane == nullptr || (me.cursor.left == 0 && !store_.refill(me.cursor, callers_.count())))
      return {PushStatus::kNoMemory};
    if (!has_credit) lane->give_up_credit(store_, budget_);
    const Answer answer = this->pay(record, *lane, bytes, rules, has_credit);
    if (answer.status != PushStatus::kAccepted || has_credit) return answer;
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
};

}  // namespace weir::internal
