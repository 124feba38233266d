// All that a Queue holds, and how messages leave it: by delivery, by expiry and by eviction.
#pragma once

#include <cstdint>
#include <new>
#include <optional>
#include <utility>

#include "weir/internal/budget/striped_budget.h"
#include "weir/internal/calls/hub.h"
#include "weir/internal/calls/tally.h"
#include "weir/internal/chain/back_off.h"
#include "weir/internal/platform/callers.h"
#include "weir/internal/queue/backlog.h"

namespace weir::internal {

// A budget that several Queues share, and how room is made in it.
template <class Sync>
struct Total : StripedBudget<Sync> {
  using StripedBudget<Sync>::StripedBudget;

  // Removes one overdue message from any of them, if there is one.
  virtual bool expire_one() noexcept = 0;
  virtual TimePoint first_deadline() noexcept = 0;
  // Evicts one message and returns its credit, unless no evictions could make the room.
  virtual std::optional<Load> evict_from_fullest(Load missing) noexcept = 0;

 protected:
  ~Total() = default;
};

// The larger queue that a Queue is part of, if any.
template <class T, class Sync>
struct Parent {
  Outlet<T, Sync>* outlet = nullptr;
  Total<Sync>* total = nullptr;
};

// What a Queue keeps for one caller, so that most pushes read neither the head nor the rules.
template <class T, class Sync>
struct QueueCaller {
  static constexpr std::uint32_t kUnknown = ~std::uint32_t{0};

  BackOff<Sync> back_off;
  std::uint32_t era = kUnknown;  // The rest holds while the queue's era is this.
  Cursor<T, Sync> cursor;
  typename Chain<T, Sync>::Stop tail;
  Level base;  // The head only moves on, so an old one is safe for accepting.
  Load limit;
  Load safe;  // A load within this needs no look at the head, not even for the peaks.
  Overflow overflow = Overflow::kReject;
  bool takes_any = false;    // Any message that is not too large is accepted.
  std::uint8_t rivalry = 0;  // For this many more pushes, another producer is taken to be at work.
  bool evicting = false;
  std::uint8_t samples = 0;  // Of the peaks, modulo 256.
  Tally<Sync> tally;
  PendingLosses<Sync> pending{0};
};

template <class T, class Sync>
class QueueState : public Lender<T, Sync> {
 public:
  QueueState(const Options& options, Sink<T> sink, Parent<T, Sync> parent)
      : parent_(parent),
        producer_key_(options.single_producer ? kTheProducer : kEachThread),
        consumer_key_(options.single_consumer ? kTheConsumer : kEachThread),
        has_charges_(options.pool != nullptr || parent.total != nullptr),
        hub_(options, std::move(sink),
             parent.total != nullptr ? &parent.total->shared.room : nullptr),
        backlog_(Rules::from(options)) {
    Rules::checked("reserve", options.reserve);
    if (!backlog_.store.reserve(options.reserve)) throw std::bad_alloc();
  }

  Hub<T, Sync>& hub() noexcept { return hub_; }
  Loans<T, Sync>& loans() noexcept {
    return parent_.outlet != nullptr ? parent_.outlet->loans : hub_.loans;
  }
  Lender<T, Sync>* lender() noexcept { return this; }

  [[gnu::always_inline]] Found pop(Request request, std::optional<T>& out,
                                   Receipt& receipt) noexcept {
    if (request.is_plain()) return pop_plainly(request.proof, out, receipt.bytes);
    return pop_as_requested(request, out, receipt);
  }

  void await_stragglers() noexcept {
    hub_.await_stragglers();
    callers_.await_stragglers();
  }

  // For room in a pool or a budget. Returns the victim's load.
  std::optional<Load> evict_one(Refund refund) noexcept {
    const Visit visit(callers_, kEachThread);
    return evict_one(visit.record, refund);
  }

  // The load that eviction could remove.
  Load evictable() noexcept {
    const Visit visit(callers_);
    return evictable(backlog_.view());
  }

  void end_loan(std::uint64_t count, const Receipt& sum, Exit exit, Refund refund) noexcept final {
    const Visit visit(callers_);
    const Load load{count, sum.bytes};
    backlog_.end_loan(load);
    count_exit(visit.record.state, load, exit, refund);
  }
  void lose(T& message, DropReason reason) noexcept final {
    const Visit visit(callers_);
    hub_.discard(callers_, visit.record, message, reason);
  }
  void announce_return() noexcept final { announce_message(); }

 protected:
  using Caller = QueueCaller<T, Sync>;
  using CallersType = Callers<Caller, Sync>;
  using Record = typename CallersType::Record;
  using Visit = typename CallersType::Visit;
  using BacklogType = Backlog<T, Sync>;
  using View = typename BacklogType::View;
  using Front = typename BacklogType::Front;
  using Run = typename Chain<T, Sync>::Run;
  using Walk = typename Chain<T, Sync>::Walk;
  using Rest = typename Chain<T, Sync>::Rest;

  // In era_. Above them it counts laps of the positions, so that no old head is taken for a new
  // one.
  static constexpr std::uint32_t kHasDeadlines = 1;
  static constexpr std::uint32_t kHasLoans = 2;
  static constexpr std::uint32_t kOneLap = 4;

  ~QueueState() {
    const Load lent = backlog_.front().lent;
    const Load left = lent + backlog_.chain.destroy_messages(backlog_.store);
    if (hub_.pool.exists()) hub_.pool.refund(left);
  }

  // Relaxed: what makes a flag matter is published after it, by the tail or the head.
  [[nodiscard, gnu::always_inline]] std::uint32_t era() const noexcept {
    return era_.load(kRelaxed);
  }
  [[gnu::always_inline]] void note(std::uint32_t flag) noexcept {
    if ((era() & flag) == 0) era_.fetch_or(flag, kRelaxed);
  }

  [[gnu::always_inline]] void announce_message() noexcept {
    hub_.arrivals.announce_one();
    if (WEIR_UNLIKELY(parent_.outlet != nullptr)) parent_.outlet->arrivals.announce_one();
  }

  [[gnu::noinline]] void refund_charges(Load load, Refund refund) noexcept {
    if (hub_.pool.exists() && refund != Refund::kNotThePool) hub_.pool.refund(load);
    if (parent_.total != nullptr && refund != Refund::kNotTheBudget) parent_.total->refund(load);
  }

  [[nodiscard]] Load evictable(const View& view) const noexcept {
    return view.tail.level.since(view.front.head.level) + this->returned();
  }

  std::optional<Load> evict_one(Record& record, Refund refund) noexcept {
    if (const auto load = drop_returned(record, Exit::kEvicted, refund, [](auto&) { return true; }))
      return load;
    std::optional<T> victim;
    Receipt receipt;
    const Found found = remove_any(record.state, {}, victim, receipt);
    if (!victim) return std::nullopt;
    drop(record, victim, receipt, found == Found::kOverdue ? Exit::kExpired : Exit::kEvicted,
         refund);
    return Load{1, receipt.bytes};
  }

  // Removes one overdue message from the front, if there is one.
  bool expire_first(Record& record) noexcept {
    const auto overdue = [this](const Receipt& first) {
      return hub_.timing.is_overdue(first.deadline);
    };
    if (this->has_returns())
      return drop_returned(record, Exit::kExpired, Refund::kAll, overdue).has_value();
    std::optional<T> message;
    Receipt receipt;
    if (remove_any(record.state, {.only_overdue = true}, message, receipt) != Found::kOverdue)
      return false;
    drop(record, message, receipt, Exit::kExpired, Refund::kAll);
    return true;
  }

  // Evicts just enough for the messages up to `newest` to be within `limit`. The push or the change
  // of limits that asks for this takes effect when the head gets there, whoever moves it.
  // The victims in the chain go into `victims`, for finish(). Returns the new front.
  [[gnu::noinline]] Front trim(Record& record, Level newest, Load limit, Run& victims) noexcept {
    for (Walk last;;) {
      // First, since another thread's eviction of a given-back message changes the room.
      if (this->has_returns() && trim_returned(record, newest, limit)) continue;
      const Front front = backlog_.front();
      // What is lent changes the room, so an earlier walk may have gone too far.
      if (BacklogType::has_lent(front.head.place)) last = {};
      if (backlog_.chain.try_trim(backlog_.store, front.head.place, last, newest, front.room(limit),
                                  victims)) {
        return {{{}, nullptr, last.level}, front.lent};
      }
    }
  }

  template <bool kFirstTry>
  [[gnu::always_inline]] void finish(Record& record, const Run& victims) noexcept {
    if (victims.load.count == 0) return;
    count_exit(record.state, victims.load, Exit::kEvicted, Refund::kAll);
    backlog_.chain.template finish<kFirstTry>(
        backlog_.store, victims, &record.state.cursor,
        [&](T& message) { hub_.discard(callers_, record, message, DropReason::kEvicted); });
  }

  // Does the evicting of any push or change of limits that has yet to do its own.
  [[gnu::noinline]] void settle_evictions(Record& record, Level newest,
                                          const Rules& rules) noexcept {
    Run victims;
    if (rules.evicts()) trim(record, newest, rules.limit, victims);
    finish<false>(record, victims);
  }

  const Parent<T, Sync> parent_;
  Atomic<Sync, std::uint32_t> era_{0};
  const std::uint8_t producer_key_;
  const std::uint8_t consumer_key_;
  const bool has_charges_;
  Hub<T, Sync> hub_;
  BacklogType backlog_;
  CallersType callers_;

 private:
  // Relaxed: it only tells Intake::note_peak() whether to sample.
  [[gnu::always_inline]] void note_consumer() noexcept {
    backlog_.chain.head_note.store(Sync::thread_id(), kRelaxed);
  }

  // Only a hint, since the tail is not checked.
  [[nodiscard]] bool evicts() const noexcept {
    return backlog_.rules_at(backlog_.chain.tail()).evicts();
  }

  [[gnu::noinline]] Found pop_plainly(Proof proof, std::optional<T>& out,
                                      std::uint64_t& bytes) noexcept {
    const Visit visit(callers_, consumer_key_);
    Caller& me = visit.record.state;
    Found found = Found::kUnsure;
    if (Receipt receipt; WEIR_LIKELY(!me.back_off.is_timing())) {
      found = remove_first<true>(me, {.proof = proof}, out, receipt);
      bytes = receipt.bytes;
    }
    if (WEIR_LIKELY(found == Found::kMessage)) {
      count_exit(me, {1, bytes}, Exit::kDelivered, Refund::kAll);
    } else if (found == Found::kUnsure || found == Found::kLostRace) {
      Receipt receipt;
      found = keep_popping(visit.record, {.proof = proof}, out, receipt, found == Found::kLostRace);
      bytes = receipt.bytes;
    }
    return found;
  }

  [[gnu::noinline]] Found pop_as_requested(Request request, std::optional<T>& out,
                                           Receipt& receipt) noexcept {
    const Visit visit(callers_, request.only_overdue ? kEachThread : consumer_key_);
    return request.on_loan ? lend(visit.record, request, out, receipt)
                           : keep_popping(visit.record, request, out, receipt, false);
  }

  [[gnu::noinline]] Found keep_popping(Record& record, Request request, std::optional<T>& out,
                                       Receipt& receipt, bool lost) noexcept {
    Caller& me = record.state;
    me.back_off.begin_call();
    for (bool paused = false;;) {
      // To stand aside for an evicting producer would lose messages.
      if (lost && !std::exchange(paused, true) && me.back_off.may_pause() && !evicts())
        me.back_off.pause();
      const Found found = remove_first<false>(me, request, out, receipt);
      lost = lost || found == Found::kLostRace;
      if (found == Found::kMessage)
        count_exit(me, {1, receipt.bytes}, Exit::kDelivered, Refund::kAll);
      if (found == Found::kOverdue) drop(record, out, receipt, Exit::kExpired, Refund::kAll);
      if (found == Found::kLostRace || (found == Found::kOverdue && !request.only_overdue))
        continue;
      if (lost) me.back_off.end_lost_call();
      return found;
    }
  }

  template <bool kFirstTry>
  [[gnu::always_inline]] Found remove_first(Caller& me, Request request, std::optional<T>& out,
                                            Receipt& receipt) noexcept {
    bool has_lent = false;
    const auto mark = [&has_lent](Place head, std::uint64_t /*bytes*/) {
      has_lent = BacklogType::has_lent(head);
      return head;
    };
    Rest rest;
    const Found found = backlog_.chain.template pop<kFirstTry>(
        backlog_.store, request, hub_.timing, &me.cursor, mark, out, receipt, rest);
    if (WEIR_LIKELY(found == Found::kMessage || found == Found::kOverdue)) {
      note_consumer();
      if (WEIR_LIKELY(!has_lent)) me.base = rest.level;
    }
    return found;
  }

  [[gnu::noinline]] Found remove_any(Caller& me, Request request, std::optional<T>& out,
                                     Receipt& receipt) noexcept {
    Found found = Found::kLostRace;
    while (found == Found::kLostRace) found = remove_first<false>(me, request, out, receipt);
    return found;
  }

  // The caller has the loans' lock.
  [[gnu::noinline]] Found lend(Record& record, Request request, std::optional<T>& out,
                               Receipt& receipt) noexcept {
    note(kHasLoans);
    receipt.source = this;
    note_consumer();
    for (Rest rest;;) {
      // Beyond the limits lie pushes that have yet to evict. If one were lent, it never could.
      Load room = kNoLimit;
      if (evicts()) {
        const View view = backlog_.view();
        if (view.rules.evicts()) room = view.front.room(view.rules.limit);
      }
      bool fits = true;
      const auto mark = [&](Place head, std::uint64_t bytes) {
        fits = Load{1, bytes}.is_within(room);
        return fits ? std::optional(backlog_.lend(head, bytes)) : std::nullopt;
      };
      const Found found = backlog_.chain.pop(backlog_.store, request, hub_.timing,
                                             &record.state.cursor, mark, out, receipt, rest);
      if (!fits) return evict_unlocked(record);
      if (found != Found::kLostRace) return found;
    }
  }

  // A take may not pass over a message as good as evicted, since a commit could still save it.
  // The sink runs without the loans' lock, so the take then starts again.
  Found evict_unlocked(Record& record) noexcept {
    loans().mutex.unlock();
    const View view = backlog_.view();
    settle_evictions(record, view.tail.level, view.rules);
    loans().mutex.lock();
    return Found::kLostRace;
  }

  [[gnu::always_inline]] void count_exit(Caller& me, Load load, Exit exit, Refund refund) noexcept {
    me.tally.leave(exit, load);
    if (WEIR_UNLIKELY(has_charges_)) refund_charges(load, refund);
    hub_.room.wake_all();
  }

  [[gnu::noinline]] void drop(Record& record, std::optional<T>& message, const Receipt& receipt,
                              Exit exit, Refund refund) noexcept {
    count_exit(record.state, {1, receipt.bytes}, exit, refund);
    hub_.discard(callers_, record, *message, reason_for(exit));
    message.reset();
  }

  template <class Wanted>
  std::optional<Load> drop_returned(Record& record, Exit exit, Refund refund,
                                    Wanted wanted) noexcept {
    if (!this->has_returns()) return std::nullopt;
    return loans().drop_first(this, exit, refund, wanted, [&](T& message) {
      hub_.discard(callers_, record, message, reason_for(exit));
    });
  }

  // Given-back messages are the oldest. True if it evicted one.
  [[gnu::noinline]] bool trim_returned(Record& record, Level newest, Load limit) noexcept {
    const auto is_over = [&](const Receipt& /*first*/) {
      return !backlog_.front().load_up_to(newest).is_within(limit);
    };
    return drop_returned(record, Exit::kEvicted, Refund::kAll, is_over).has_value();
  }
};

}  // namespace weir::internal
