// The way into a LaneQueue. With credit in hand, a push is one CAS on its producer's own cache
// line.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "weir/internal/chain/chain.h"
#include "weir/internal/lane/lane_credit.h"

namespace weir::internal {

template <class T, class Sync>
class LaneCore final : public LaneCredit<T, Sync, Chain<T, Sync>> {
  using Base = LaneCredit<T, Sync, Chain<T, Sync>>;

 public:
  using Base::Base;
  using typename Base::LaneType;

  // Into `given`, or if that is null into the lane that goes with `key`.
  [[gnu::noinline]] Answer offer(CallerKey key, LaneType* given, T& message, std::uint64_t bytes,
                                 TimePoint deadline, Turn turn) noexcept {
    const Visit visit(callers_, key);
    Caller& me = visit.record.state;
    LaneType* const lane = given != nullptr ? given : me.lane.load(kRelaxed);
    if (WEIR_UNLIKELY(deadline != kNever)) this->note(Base::kHasDeadlines);
    if (WEIR_LIKELY(can_spend(me, bytes) && !hub_.pool.exists())) {
      if (WEIR_LIKELY(try_append(me, *lane, me.tail.place, message, bytes, deadline)))
        return announce(me, bytes);
      me.credit = {};
    } else if (me.pays_with_own && try_in_overload(visit.record, *lane, message, bytes, deadline)) {
      return {};
    }
    return keep_pushing(visit.record, key, given, message, bytes, deadline, turn);
  }

 private:
  using Base::admit;
  using Base::budget_;
  using Base::callers_;
  using Base::can_spend;
  using Base::hub_;
  using Base::settle;
  using Base::store_;
  using Base::undo;
  using typename Base::Caller;
  using typename Base::Payment;
  using typename Base::Record;
  using typename Base::Visit;

  [[gnu::noinline]] Answer keep_pushing(Record& record, CallerKey key, LaneType* given, T& message,
                                        std::uint64_t bytes, TimePoint deadline,
                                        Turn turn) noexcept {
    for (Caller& me = record.state;;) {
      Payment payment{given != nullptr ? given : me.lane.load(kRelaxed), me.tail.place};
      const Answer answer = admit(record, key, given, bytes, turn, payment);
      if (answer.status != PushStatus::kAccepted) {
        return hub_.turn_away(callers_, record, message, bytes, answer, payment.overflow, turn);
      }
      const Place before = me.tail.place;
      if (!try_append(me, *payment.lane, payment.flagged, message, bytes, deadline)) {
        undo(me, bytes, payment);
        continue;
      }
      if (payment.is_fresh) settle(record, *payment.lane, before);
      if (is_steady(me)) store_.widen();
      announce(me, bytes);
      if (payment.is_fresh) this->keep_to_limits(record);
      return {};
    }
  }

  [[gnu::noinline]] bool try_in_overload(Record& record, LaneType& lane, T& message,
                                         std::uint64_t bytes, TimePoint deadline) noexcept {
    Caller& me = record.state;
    if (!this->pay_with_own(record, lane, bytes)) return false;
    if (!try_append(me, lane, me.tail.place, message, bytes, deadline)) {
      me.pays_with_own = false;
      return budget_.give({1, bytes}), false;
    }
    me.credit = {};
    announce(me, bytes);
    this->keep_to_limits_in_overload(record);
    return true;
  }

  // Whether a lane has carried many messages between a few threads.
  bool is_steady(const Caller& me) const noexcept {
    constexpr Position kMany = (Sync::kFirstPosition + 1024) * kOneStep;
    return (me.era & Base::kShared) != 0 && is_before(kMany, me.tail.level.position()) &&
           callers_.count() <= NodeStore<T, Sync>::kThreadsToWiden;
  }

  // False if the tail has changed, and then the message is the caller's again.
  [[gnu::always_inline]] bool try_append(Caller& me, LaneType& lane, Place flagged, T& message,
                                         std::uint64_t bytes, TimePoint deadline) noexcept {
    Node<T, Sync>& node = *me.cursor.node;
    const Level level = me.tail.level.then(bytes);
    const Place place = flagged.then(me.cursor.ref);
    node.fill(message);
    node.write(level, me.tail.place.node(), deadline);
    if (WEIR_UNLIKELY(!lane.chain.swap_tail(me.tail.place, place)))
      return node.give_back(message), false;
    std::exchange(me.tail, {place, &node, level}).node->link(me.cursor.ref);
    me.credit = me.credit - Load{1, bytes};
    return true;
  }

  [[gnu::always_inline]] Answer announce(Caller& me, std::uint64_t bytes) noexcept {
    this->count_push(me, bytes);
    hub_.arrivals.announce_one();
    store_.advance(me.cursor);
    return {};
  }
};

}  // namespace weir::internal
