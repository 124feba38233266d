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
      if (WEIR_UNLIKELY(payment.is_fresh)) this->keep_to_limits(visit.record);
      return {};
    }
  }

 private:
  using Base::admit;
  using Base::callers_;
  using Base::can_spend;
  using Base::hub_;
  using Base::settle;
  using Base::store_;
  using Base::undo;
  using typename Base::Caller;
  using typename Base::Payment;
  using typename Base::Visit;
};

}  // namespace weir::internal
