// The way into a FlowQueue: pay, link, and then raise the flow's bounds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <optional>

#include "weir/internal/flow/flow_admission.h"

namespace weir::internal {

template <class T, class Sync>
class FlowIntake : public FlowAdmission<T, Sync> {
  using Base = FlowAdmission<T, Sync>;

 public:
  using Base::Base;
  using typename Base::FlowType;

  [[gnu::noinline]] Answer offer(FlowType& flow, T& message, std::uint64_t bytes,
                                 TimePoint deadline, Turn turn) noexcept {
    const Visit visit(callers_, this->producer_key_);
    flow.messages.prefetch_tail();
    if ((this->era() & Base::kKeepsLoads) != 0) {
      flow.messages.prefetch_to_measure();
      flow.messages.prefetch_last_node(store_);
    }
    Caller& me = visit.record.state;
    if (WEIR_UNLIKELY(deadline != kNever)) this->note(Base::kept(kFirstToExpire));
    const Rules rules = this->era_.rules();
    const Push push{visit.record, flow, message, bytes, deadline, rules};
    Answer answer = check(push, turn);
    if (WEIR_LIKELY(answer.status == PushStatus::kAccepted))
      answer = flow.keeps_latest() ? replace(push) : append(push);
    if (answer.status == PushStatus::kAccepted) {
      Sync::add_alone(me.accepted, 1);
      Sync::add_alone(me.accepted_bytes, bytes);
      return answer;
    }
    answer = hub_.turn_away(callers_, visit.record, message, bytes, answer, rules.overflow, turn);
    if (answer.waits_for == Shortage::kNone) flow.counts.reject(answer.status, bytes);
    return answer;
  }

  // It may be a few microseconds early.
  [[nodiscard]] TimePoint first_deadline() noexcept {
    if ((this->era() & Base::kept(kFirstToExpire)) == 0) return kNever;
    const TimePoint returned = hub_.loans.first(nullptr).value_or(Receipt{}).deadline;
    const Visit visit(callers_);
    Key top = 0;
    for (TierType* tier = flows_.lowest(); tier != nullptr; tier = flows_.above(tier)) {
      top = std::max(top, tier->top(kFirstToExpire));
    }
    return std::min(returned, earliest_deadline_with(top));
  }

 protected:
  using Base::budget_;
  using Base::callers_;
  using Base::flows_;
  using Base::hub_;
  using Base::store_;
  using typename Base::Caller;
  using typename Base::Front;
  using typename Base::Record;
  using typename Base::TierType;
  using typename Base::Visit;
  ~FlowIntake() = default;

 private:
  struct Push {
    Record& record;
    FlowType& flow;
    T& message;
    std::uint64_t bytes;
    TimePoint deadline;
    const Rules& rules;
  };

  [[gnu::always_inline]] Answer check(const Push& push, Turn turn) noexcept {
    if ((this->era() & Base::kClosed) != 0) return {PushStatus::kClosed};
    if (push.rules.is_too_large(push.bytes)) return {PushStatus::kTooLarge};
    const Answer line = hub_.check_line(push.rules.overflow, turn);
    if (line.status != PushStatus::kAccepted) return line;
    auto& cursor = push.record.state.cursor;
    if (cursor.left == 0 && !store_.refill(cursor, callers_.count()))
      return {PushStatus::kNoMemory};
    return {};
  }

  [[gnu::always_inline]] Answer append(const Push& push) noexcept {
    FlowType& flow = push.flow;
    const Load cost{1, push.bytes};
    const Answer answer =
        this->pay(push.record, flow, {flow.priority}, cost, push.bytes, push.rules);
    if (answer.status != PushStatus::kAccepted) return answer;
    prefetch_for_write(&this->numbers_);
    auto& cursor = push.record.state.cursor;
    cursor.node->fill(push.message);
    std::uint64_t number = 0;
    if (WEIR_UNLIKELY(!flow.messages.append(store_, cursor, push.bytes, push.deadline,
                                            [&] { return number = number_for(flow); }))) {
      cursor.node->give_back(push.message);
      refund(cost, push.bytes);
      return {PushStatus::kClosed};
    }
    publish(push, number);
    return {};
  }

  // The new message is paid for as far as it is larger than the old.
  [[gnu::noinline]] Answer replace(const Push& push) noexcept {
    FlowType& flow = push.flow;
    for (std::optional<T> old;;) {
      const Front front = flow.front(store_);
      if (front.from.place.has(Place::kClosed)) return {PushStatus::kClosed};
      const std::optional<Receipt> returned = front.exists ? std::nullopt : hub_.loans.first(&flow);
      const Load before = returned       ? Load{1, returned->bytes}
                          : front.exists ? Load{1, front.bytes}
                                         : Load{};
      const Load after{1, push.bytes};
      const Load cost = after.beyond(before);
      const Answer answer =
          this->pay(push.record, flow, {flow.priority, &flow}, cost, push.bytes, push.rules);
      if (answer.status != PushStatus::kAccepted) return answer;
      const bool replaced =
          returned ? replace_returned(push, before.bytes, old) : replace_in_slot(push, front, old);
      if (replaced) flow.counts.accept(after);
      if (!replaced) refund(cost, push.bytes);
      if (old) {
        this->count_exit(push.record.state, flow, before, Exit::kEvicted, Refund::kNotTheBudget);
        if (const Load over = replaced ? before.beyond(after) : before; over != Load{})
          budget_.refund(over);
        hub_.discard(callers_, push.record, *old, DropReason::kEvicted);
        old.reset();
      }
      if (!replaced) continue;
      // A batch that came back during this push may have brought an older one.
      while (flow.has_returns() && flow.messages.has_latest() &&
             this->drop_returned(push.record, &flow, Exit::kEvicted, Refund::kAll)) {
      }
      return {};
    }
  }

  bool replace_in_slot(const Push& push, const Front& front, std::optional<T>& old) noexcept {
    auto& cursor = push.record.state.cursor;
    const std::uint64_t number = front.exists ? front.arrival : number_for(push.flow);
    cursor.node->fill(push.message);
    if (!push.flow.messages.replace(store_, front, cursor, push.bytes, push.deadline, number, old))
      return cursor.node->give_back(push.message), false;
    push.flow.latest_loan.store(0, kRelaxed);
    publish(push, number);
    return true;
  }

  // Without memory, it removes the old one all the same.
  bool replace_returned(const Push& push, std::uint64_t old_bytes, std::optional<T>& old) noexcept {
    const std::lock_guard lock(hub_.loans.mutex);
    const auto is_same = [&](const Receipt& first) { return first.bytes == old_bytes; };
    Loan loan;
    hub_.loans.open_batch();  // So that a closed queue does not seem drained meanwhile.
    bool replaced = hub_.loans.take_first(&push.flow, is_same, old, loan) == Found::kMessage;
    loan.receipt = {push.bytes, push.deadline, &push.flow};
    replaced = replaced && hub_.loans.put(push.message, loan);
    if (replaced) push.flow.announce_return();
    hub_.loans.close_batch();
    return replaced;
  }

  // When flows take turns, one that was empty joins the back of the line. Relaxed, as count_turn().
  [[gnu::always_inline]] std::uint64_t number_for(FlowType& flow) noexcept {
    const std::uint64_t number = this->next_number();
    if (this->serving_.by_turns && flow.messages.load(store_, flow.keeps_latest()).count == 0) {
      flow.served.store(0, kRelaxed);
      flow.turn.store(number, kRelaxed);
    }
    return number;
  }

  [[gnu::always_inline]] void publish(const Push& push, std::uint64_t number) noexcept {
    FlowType& flow = push.flow;
    const std::uint32_t era = this->era();
    if (const std::uint64_t listing = flow.listing(); (listing & FlowType::kListed) == 0) {
      TierType::insist(kNextToServe, flow.seat, key_of_number(number));
      this->rank_load(flow, era, TierType::insist);
      flow.list(listing);
    } else {
      this->rank_load(flow, era, [](auto... all) { TierType::raise(all...); });
    }
    if (WEIR_UNLIKELY(push.deadline != kNever))
      TierType::raise(kFirstToExpire, flow.seat, key_of_deadline(push.deadline));
    hub_.arrivals.announce_one();
    store_.advance(push.record.state.cursor);
  }

  [[gnu::noinline]] void refund(Load cost, std::uint64_t bytes) noexcept {
    if (cost != Load{}) budget_.refund(cost);
    if (hub_.pool.exists()) hub_.pool.refund({1, bytes});
  }
};

}  // namespace weir::internal
