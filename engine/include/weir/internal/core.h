// The state of one queue, and the way into a call. Outflow, Inflow and Upkeep work on it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <new>
#include <optional>
#include <stdexcept>
#include <utility>

#include "weir/clock.h"
#include "weir/internal/callers.h"
#include "weir/internal/chain.h"
#include "weir/internal/event_count.h"
#include "weir/internal/holder.h"
#include "weir/internal/pool_charges.h"
#include "weir/internal/rules.h"
#include "weir/internal/sync.h"
#include "weir/internal/waiting_line.h"
#include "weir/options.h"
#include "weir/results.h"

namespace weir::internal {

// The deadline of a message that has none, and of a wait without one.
inline constexpr TimePoint kNever = TimePoint::max();

inline TimePoint saturating_add(TimePoint time, Duration by) noexcept {
  Duration::rep ticks = 0;
  if (!__builtin_add_overflow(time.time_since_epoch().count(), by.count(), &ticks)) {
    return TimePoint(Duration(ticks));
  }
  return by > Duration::zero() ? TimePoint::max() : TimePoint::min();
}

// Reasons for a call to leave the express path.
inline constexpr std::uint32_t kDeadlines = 1;  // Some message has had one.
inline constexpr std::uint32_t kTakingCursors = 2;
inline constexpr std::uint32_t kOneWaiter = 4;  // The bits from here up count waiting producers.

template <class T, class Sync>
struct Core {
  using Record = Caller<Sync>;
  using Leaving = typename Callers<Sync>::Leaving;

  Core(const Options& options, Sink<T> sink_to_use, EventCount<Sync>* shared_arrivals)
      : Core(options, Rules::from({options.max_count, options.max_bytes, options.overflow}),
             std::move(sink_to_use), shared_arrivals) {}
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;

  ~Core() {
    const Stop head = chain.head();
    Stop last = head;
    while (!last.link.is_end()) {
      chain.read(last.link.next(), last);
      chain.store().node(last.place.node()).clear();
    }
    PoolCharges::Memo account = nullptr;
    pool.credit(account, head.load_up_to(last.place.position(), last.total));
  }

  // Runs `act` with a record for this call.
  template <class Act>
  auto call(Act act) {
    if (Record* const record = callers.find_or_add(); callers.enter(record, Sync::thread_id())) {
      const Leaving leaving{*record};
      return act(*record);
    }
    return call_as_guest(act);
  }

  // The same for a call that uses the record's cursor, which shrink() may be taking away.
  template <class Act>
  auto call_with_cursor(Act act) {
    if (Record* const record = callers.find_or_add(); callers.enter(record, Sync::thread_id())) {
      const Leaving leaving{*record};
      // [cursors-kept] acquire; pairs with [cursors-given-back].
      if ((detours.load(kAcquire) & kTakingCursors) == 0) return act(*record);
    }
    return call_as_guest(act);
  }

  // Relaxed: [link-swap] publishes it with the first message that has a deadline.
  [[nodiscard, gnu::always_inline]] bool has_deadlines() const noexcept {
    return (detours.load(kRelaxed) & kDeadlines) != 0;
  }

  // Relaxed: it is set before the rules that it tells of, and [link-swap] publishes both.
  [[nodiscard]] bool may_evict() const noexcept { return has_evicting_rules.load(kRelaxed); }

  // The books for messages that a swap of the head has just taken.
  [[gnu::always_inline]] void settle(Record& record, Exit exit, Load load) noexcept {
    record.tally.leave(exit, load);
    pool.credit(record.pool_account, load);
    room.announce();
  }

  // For a push that has evicted nothing, and has left a `load` beyond the safe one.
  [[gnu::always_inline]] void note_growth(Record& record, Load load) noexcept {
    if (!load.is_within(record.known.limit)) {
      record.tally.accept_over_limit();
      if (load.is_within(record.tally.peak()) && load.count <= chain.store().sure_capacity())
        return;
    }
    note_peak(record, load);
  }

  [[gnu::noinline]] void note_peak(Record& record, Load load) noexcept {
    record.tally.raise_peak(load);
    chain.store().prepare_for(load.count);
    record.update_safe_load(chain.store().sure_capacity());
  }

  [[gnu::always_inline]] void drop_evicted(Node<T, Sync>& node) const noexcept {
    if (sink) sink(std::move(node.message()), DropReason::kEvicted);
    node.clear();
  }

  // A declared side passes from one thread to the next without a fence.
  void take_turn_at_tail(const Record& record) const noexcept {
    chain.tail_lease().take_turn(record.claims.tail, [] { return false; });
  }
  void take_turn_at_head(const Record& record) const noexcept {
    chain.head_lease().take_turn(record.claims.head, [this] { return may_evict(); });
  }

  void end_tail_lease() const noexcept {
    chain.tail_lease().end_for_answer(callers.own_claims().tail);
  }
  void end_head_lease() const noexcept {
    chain.head_lease().end_for_answer(callers.own_claims().head);
  }

  void back_off_from_tail(Record& record) const noexcept {
    if (chain.back_off_from_tail(record.claims, record.free_losses))
      chain.tail_lease().ask_for_turn();
  }
  void back_off_from_head(Record& record) const noexcept {
    chain.back_off_from_head(record.claims, record.free_losses);
  }

  // Repeats the thread's last refusal if nothing has moved since. A lease begins with a CAS, so
  // none can hide that something has.
  [[gnu::always_inline]] bool refuse_again(Record& record, T& message,
                                           std::uint64_t bytes) const noexcept {
    LastRefusal<Sync>& last = record.last_refusal;
    const std::uint64_t head = last.head.load(kRelaxed);
    if (head == LastRefusal<Sync>::kNone) return false;
    if (WEIR_UNLIKELY(head != chain.head_place().word)) {
      // Or else every later push would take the head's cache line from the consumers.
      last.head.store(LastRefusal<Sync>::kNone, kRelaxed);
      return false;
    }
    if (WEIR_UNLIKELY(has_deadlines()) || bytes < last.least_bytes ||
        WEIR_UNLIKELY(bytes > record.known.limit.bytes) ||
        last.tail->link().word != last.end.word) {
      return false;
    }
    record.tally.reject(last.status, bytes);
    if (record.known.overflow == Overflow::kDropIncoming) drop_refused(message);
    return true;
  }

  void drop_refused(T& message) const noexcept {
    T refused(std::move(message));
    if (sink) sink(std::move(refused), DropReason::kRefused);
  }

  // For taking a block. `end` is an end link that this call has seen. The remembered head mostly
  // has the answer, and to read the real one would take its cache line from the consumers.
  [[nodiscard]] auto passed_test(const Record& record, Link end) const noexcept {
    const std::uint64_t base = record.known.base_end.load(kRelaxed);
    const bool recent = (end.word - base) >> kNodeRefBits == 0;
    return [this, base, recent](BlockState state) {
      return (recent && state.was_passed(base)) || state.is_passed(chain.head_place());
    };
  }

  void return_block(Cursor& cursor, Position beyond_tail = 0) noexcept {
    Sync::note_write(&cursor);
    if (cursor.owns_block())
      chain.store().return_block(cursor, chain.tail().position() + beyond_tail);
  }

  [[nodiscard]] TimePoint now() const noexcept {
    return clock != nullptr ? clock->now() : Sync::steady_now();
  }

  [[nodiscard]] TimePoint deadline_for(const Expiry& expiry) const noexcept {
    const Duration shortest = std::min(ttl, expiry.ttl.value_or(Duration::max()));
    const TimePoint stated = expiry.deadline.value_or(kNever);
    return shortest == Duration::max() ? stated : std::min(stated, saturating_add(now(), shortest));
  }

  // Relaxed: [link-swap] publishes it, and a stale value is found out by a failed swap.
  [[nodiscard]] TimePoint deadline_of(NodeRef node) const noexcept {
    if (!chain.store().header(node).has_deadline()) return kNever;
    return TimePoint(Duration(chain.store().deadline(node).load(kRelaxed)));
  }

  // Producers move the head too once they evict or expire, and must never wait for a declared
  // consumer.
  void share_head_for_good() noexcept { chain.head_lease().withdraw_if_blocking(); }

  Chain<T, Sync> chain;

  // Read by every call, and seldom written.
  alignas(kIsolationBytes) Holder<Sync> tail_holder;
  Holder<Sync> head_holder;
  RuleBook<Sync> rules;
  const PoolCharges pool;
  const Sink<T> sink;
  const Clock* const clock;
  const Duration ttl;
  EventCount<Sync> own_arrivals;
  EventCount<Sync> room;
  EventCount<Sync>& arrivals;
  Atomic<Sync, std::uint32_t> detours;
  Atomic<Sync, bool> has_evicting_rules;  // Or has ever had.

  WaitingLine<Sync> line;
  Callers<Sync> callers;

  // No push or pop takes either.
  typename Sync::Mutex rules_mutex;
  typename Sync::Mutex shrink_mutex;

 private:
  Core(const Options& options, const Rules& first_rules, Sink<T> sink_to_use,
       EventCount<Sync>* shared_arrivals)
      : chain(options.single_producer,
              options.single_consumer && !options.ttl && options.overflow != Overflow::kDropOldest,
              options.leases),
        rules(first_rules),
        pool(options),
        sink(std::move(sink_to_use)),
        clock(options.clock),
        ttl(options.ttl.value_or(Duration::max())),
        arrivals(shared_arrivals != nullptr ? *shared_arrivals : own_arrivals),
        detours(options.ttl ? kDeadlines : 0),
        has_evicting_rules(options.overflow == Overflow::kDropOldest) {
    if (ttl < Duration::zero()) throw std::invalid_argument("weir: ttl is negative");
    Rules::checked("reserve", options.reserve);
    if (!chain.store().reserve(options.reserve)) throw std::bad_alloc();
  }

  template <class Act>
  [[gnu::noinline]] auto call_as_guest(Act act) {
    struct Guest {
      ~Guest() {
        core.return_block(record.cursor);
        core.callers.absorb(record);
      }
      Core& core;
      Record record{};
    };
    const typename Callers<Sync>::Visit visit(callers);
    Guest guest{*this};
    return act(guest.record);
  }
};

}  // namespace weir::internal
