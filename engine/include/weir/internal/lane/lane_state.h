// All that a queue of lanes holds, and how its consumers go round them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <new>
#include <optional>
#include <utility>

#include "weir/internal/budget/purse.h"
#include "weir/internal/calls/era.h"
#include "weir/internal/calls/hub.h"
#include "weir/internal/lane/lane.h"
#include "weir/internal/platform/callers.h"

namespace weir::internal {

// `ChainType` holds one lane's messages, as Chain does.
template <class T, class Sync, class ChainType>
class LaneState {
 public:
  using LaneType = Lane<T, Sync, ChainType, LaneState>;

  LaneState(const Options& options, Sink<T> sink)
      : budget_(Rules::from(options).limit),
        hub_(options, std::move(sink), &budget_.room),
        era_(Rules::from(options)),
        consumer_key_(options.single_consumer ? kTheConsumer : kEachThread) {
    Rules::checked("reserve", options.reserve);
    if (!store_.reserve(options.reserve)) throw std::bad_alloc();
  }

  // What PopCalls needs.
  Hub<T, Sync>& hub() noexcept { return hub_; }
  Loans<T, Sync>& loans() noexcept { return hub_.loans; }
  Lender<T, Sync>* lender() noexcept { return nullptr; }
  [[nodiscard]] bool has_returns() const noexcept { return hub_.loans.has_returns(); }

  [[nodiscard]] std::uint64_t count_up_to(std::uint64_t most) noexcept {
    std::uint64_t count = lent_count_.load(kRelaxed);
    lanes_.find_ready(nullptr, [&](LaneType& lane) {
      const Position last = lane.chain.tail().position();
      const Position first = lane.chain.head().position();
      count += is_before(first, last) ? (last - first) >> kPositionShift : 0;
      return count >= most;
    });
    return std::min(count, budget_.out().count);  // The lanes are not read at one moment.
  }

  [[gnu::always_inline]] Found pop(Request request, std::optional<T>& out,
                                   Receipt& receipt) noexcept {
    if (request.is_plain()) return pop_plainly(request.proof, out, receipt.bytes);
    const Visit visit(callers_, request.only_overdue ? kEachThread : consumer_key_);
    return go_round(visit.record, first_choice(visit.record.state), request, out, receipt);
  }

  // What a lane passes on.
  void end_loan(Load load, Exit exit, Refund refund) noexcept {
    const Visit visit(callers_);
    add_lent(Load{} - load);
    count_exit(visit.record.state, load, exit, refund);
  }
  void lose(T& message, DropReason reason) noexcept {
    const Visit visit(callers_);
    hub_.discard(callers_, visit.record, message, reason);
  }

 protected:
  // What the queue keeps for one thread, or for one producer's handle.
  struct Caller {
    std::uint32_t era = 0;     // `credit` is good while the queue's era is this,
    std::uint32_t serial = 0;  // and the thread is this.
    Load credit;
    typename ChainType::Stop tail;
    typename ChainType::CursorType cursor;
    Atomic<Sync, LaneType*> lane{nullptr};

    LaneType* serving = nullptr;
    LaneType* last_victim = nullptr;
    std::uint16_t pops = 0;
    std::uint8_t run_left = 0;
    std::uint8_t own_turns = 0;
    bool saw_more = false;
    bool is_noisy = false;
    bool pays_with_own = false;  // Its last push evicted from its own lane, under plain rules.
    bool is_tight = false;       // Its last push found the budget spent.
    Atomic<Sync, std::uint32_t> lane_serial{0};  // Of the thread that last asked for `lane`.

    Tally<Sync> tally;
    PendingLosses<Sync> pending{0};
  };
  using CallersType = Callers<Caller, Sync>;
  using Record = typename CallersType::Record;
  using Visit = typename CallersType::Visit;

  // The flags of era_.
  static constexpr std::uint32_t kShared = 1;  // More than one thread has called.
  static constexpr std::uint32_t kHasDeadlines = 2;
  static constexpr std::uint32_t kClosed = 4;
  static constexpr std::uint32_t kSealed = 8;  // And so is every lane.
  static constexpr std::uint32_t kShrinking = 16;
  static constexpr std::uint32_t kHasSharedLane = 32;  // An exiting thread has pushed.
  static constexpr std::uint32_t kWasOverLimit = 64;
  static constexpr std::uint32_t kOneEdition = 128;

  ~LaneState() {
    hub_.await_stragglers();
    callers_.await_stragglers();
    Load left = lent();
    lanes_.for_each([&](LaneType& lane) { left += lane.chain.destroy_messages(store_); });
    if (hub_.pool.exists()) hub_.pool.refund(left);
  }

  // With [era-changed] and [planted], a new lane's producer sees that the queue is closed, or
  // close() sees the lane.
  [[nodiscard, gnu::always_inline]] std::uint32_t era() const noexcept { return era_.now(); }
  void note(std::uint32_t flag) noexcept { era_.raise(flag); }

  // Relaxed: these count what the budget already holds.
  [[nodiscard]] Load lent() const noexcept {
    return {lent_count_.load(kRelaxed), lent_bytes_.load(kRelaxed)};
  }

  void empty_holders() noexcept {
    for (Stripe& stripe : stripes_) stripe.purse.empty_into(budget_);
    lanes_.for_each_ready([this](LaneType& lane) { lane.give_up_credit(store_, budget_); });
  }

  // What is queued in the lanes, with what has been given back.
  [[nodiscard]] Load evictable() noexcept {
    Load sum;
    lanes_.for_each_ready([&](LaneType& lane) { sum += lane.load(store_); });
    return sum;
  }
  [[nodiscard]] Load load() noexcept {
    Load sum = lent();
    lanes_.for_each_ready([&](LaneType& lane) {
      Load own;
      lane.chain.measure(store_, own);
      sum += own;
    });
    return sum.at_most(budget_.out());  // The lanes are not read at one moment.
  }

  // While one thread makes all calls, it keeps the load in one place, and the peaks are exact.
  // False for any other thread. Relaxed: they are only statistics.
  [[gnu::always_inline]] bool note_thread() noexcept {
    const std::uint32_t serial = Sync::thread_serial();
    return WEIR_LIKELY(serial != 0 && only_thread_.load(kRelaxed) == serial) || note_new_thread();
  }
  [[gnu::noinline]] bool note_new_thread() noexcept {
    Sync::assign_thread_id();
    std::uint32_t only = only_thread_.load(kRelaxed);
    const bool is_only = only == Sync::thread_serial() ||
                         (only == 0 && only_thread_.compare_exchange_strong(
                                           only, Sync::thread_serial(), kRelaxed, kRelaxed));
    if (!is_only) note(kShared);
    return is_only;
  }
  [[gnu::always_inline]] Load add_alone(Load load) noexcept {
    Sync::add_alone(count_alone_, load.count);
    Sync::add_alone(bytes_alone_, load.bytes);
    return {count_alone_.load(kRelaxed), bytes_alone_.load(kRelaxed)};
  }
  // The era is read afresh, since the push may have got room that another thread has just freed.
  [[gnu::always_inline]] void count_push(Caller& me, std::uint64_t bytes) noexcept {
    if ((era() & kShared) == 0) me.tally.raise_peak(add_alone({1, bytes}));
  }

  template <bool kFirstTry = false>
  [[gnu::always_inline]] Found remove_first(Caller& me, LaneType& lane, Request request,
                                            std::optional<T>& out, Receipt& receipt) noexcept {
    const auto unmarked = [](Place head, std::uint64_t /*bytes*/) { return head; };
    for (typename ChainType::Rest rest;;) {
      const Found found = lane.chain.template pop<kFirstTry>(
          store_, request, hub_.timing, &me.cursor, unmarked, out, receipt, rest);
      if (!kFirstTry && found == Found::kLostRace) continue;
      me.saw_more = rest.has_more;
      // Relaxed: it is only a hint.
      if (!rest.has_more && out && WEIR_UNLIKELY(sharers_.load(kRelaxed) != 0))
        sharers_.store(0, kRelaxed);
      return found;
    }
  }

  [[gnu::always_inline]] void count_exit(Caller& me, Load load, Exit exit, Refund refund) noexcept {
    me.tally.leave(exit, load);
    if ((era() & kShared) == 0 && note_thread()) add_alone(Load{} - load);
    if (WEIR_UNLIKELY(hub_.pool.exists()) && refund != Refund::kNotThePool) hub_.pool.refund(load);
    if (refund == Refund::kNotTheBudget) return;
    stripes_[Sync::thread_id() / sizeof(ProcessId) % stripes_.size()].purse.refund(budget_, load);
  }

  // Removes a lane's oldest message, or only an overdue one, and returns its load.
  std::optional<Load> drop_first(Record& record, LaneType& lane, Exit exit,
                                 Refund refund) noexcept {
    const auto lose = [&](T& message) {
      hub_.discard(callers_, record, message, reason_for(exit));
    };
    if (lane.has_returns()) {
      const auto wanted = [&](const Receipt& first) {
        return exit == Exit::kEvicted || hub_.timing.is_overdue(first.deadline);
      };
      const std::optional<Load> load = hub_.loans.drop_first(&lane, exit, refund, wanted, lose);
      if (load || exit == Exit::kExpired) return load;
    }
    std::optional<T> message;
    Receipt receipt;
    const Request request{.proof = Proof::kForSleep, .only_overdue = exit == Exit::kExpired};
    if (remove_first(record.state, lane, request, message, receipt) == Found::kOverdue)
      exit = Exit::kExpired;
    if (!message) return std::nullopt;
    count_exit(record.state, {1, receipt.bytes}, exit, refund);
    lose(*message);
    return Load{1, receipt.bytes};
  }

  SharedBudget<Sync> budget_;
  Hub<T, Sync> hub_;
  Era<Sync, kOneEdition> era_;
  // How many lanes hold messages, as last counted; 0 if one may have been emptied since.
  Atomic<Sync, std::uint32_t> sharers_{0};
  const std::uint8_t consumer_key_;
  typename ChainType::Store store_;
  typename LaneType::Tree lanes_;
  CallersType callers_;

 private:
  // A consumer stays with a lane for this many messages, and with its own for this many runs of
  // one.
  static constexpr std::uint8_t kRunLength = 64;
  static constexpr unsigned kTurnsAtHome = 128;
  static constexpr unsigned kPopsPerSample = 4096;

  struct alignas(kLineBytes) Stripe {
    Purse<Sync> purse;
  };

  // A thread that also pushes finds its own messages in its own cache.
  [[gnu::always_inline]] static LaneType* first_choice(Caller& me) noexcept {
    if (me.run_left > 0) return me.serving;
    return ++me.own_turns % kTurnsAtHome != 0 ? me.lane.load(kRelaxed) : nullptr;
  }
  [[gnu::always_inline]] static void note_run(Caller& me) noexcept {
    if (me.run_left > 0) me.run_left = me.saw_more ? me.run_left - 1 : 0;
    if (me.saw_more) me.own_turns = kTurnsAtHome - 1;  // With a backlog it is like any other.
  }

  [[gnu::noinline]] Found pop_plainly(Proof proof, std::optional<T>& out,
                                      std::uint64_t& bytes) noexcept {
    const Visit visit(callers_, consumer_key_);
    Caller& me = visit.record.state;
    LaneType* const first = first_choice(me);
    if (Receipt receipt;
        WEIR_LIKELY(first != nullptr && remove_first<true>(me, *first, {.proof = Proof::kNone}, out,
                                                           receipt) == Found::kMessage)) {
      bytes = receipt.bytes;
      note_run(me);
      count_pop(me, *first, receipt.bytes, Exit::kDelivered);
      return Found::kMessage;
    }
    Receipt receipt;
    const Found found = go_round(visit.record, first, {.proof = proof}, out, receipt);
    bytes = receipt.bytes;
    return found;
  }

  [[gnu::noinline]] Found go_round(Record& record, LaneType* first, Request request,
                                   std::optional<T>& out, Receipt& receipt) noexcept {
    Caller& me = record.state;
    const std::uint32_t era = this->era();
    // A push that has returned has stored its link, so only a sleeper need look at a tail. But
    // that link is out of the head's reach while shrink() moves the lane to its sentinel, or while
    // an earlier push into a shared lane is stalled.
    if (request.proof == Proof::kAnswer && (era & (kShrinking | kHasSharedLane)) == 0)
      request.proof = Proof::kNone;
    Found found = Found::kNothing;
    bool kept = false;
    bool unsure = false;
    const auto ends_with = [&](LaneType& lane) {
      found = pop_from(record, lane, request, out, receipt);
      if (ChainType::kLinksLate && found == Found::kUnsure) return unsure = true, false;
      kept = kept || found == Found::kKept;
      return found == Found::kKept ? !request.only_overdue : found != Found::kNothing;
    };
    if (first != nullptr && ends_with(*first)) return note_run(me), found;
    me.run_left = 0;
    if (LaneType* const lane = lanes_.find_ready(me.serving, ends_with)) {
      me.serving = lane;
      me.run_left = me.saw_more ? kRunLength - 1 : 0;
      return found;
    }
    if (kept) return Found::kKept;
    if (unsure) return Found::kUnsure;
    return (era & kSealed) != 0 && request.proof == Proof::kForSleep ? Found::kDrained
                                                                     : Found::kNothing;
  }

  [[gnu::always_inline]] void count_pop(Caller& me, LaneType& lane, std::uint64_t bytes,
                                        Exit exit) noexcept {
    lane.note_message();
    if (WEIR_UNLIKELY(++me.pops % kPopsPerSample == 0)) sample_peak(me);
    count_exit(me, {1, bytes}, exit, Refund::kAll);
  }
  [[gnu::noinline]] void sample_peak(Caller& me) noexcept { me.tally.raise_peak(load()); }

  [[gnu::always_inline]] Found pop_from(Record& record, LaneType& lane, Request request,
                                        std::optional<T>& out, Receipt& receipt) noexcept {
    Caller& me = record.state;
    for (;;) {
      const Found found = remove_first(me, lane, request, out, receipt);
      if (found == Found::kNothing || found == Found::kDrained) {
        lane.note_empty(store_, budget_);
        return Found::kNothing;
      }
      if (WEIR_UNLIKELY(found == Found::kKept)) return found;
      if (ChainType::kLinksLate && found == Found::kUnsure) return found;
      if (WEIR_UNLIKELY(request.on_loan)) {
        lane.note_message();
        receipt.source = &lane;
        add_lent({1, receipt.bytes});
        return found;
      }
      const bool overdue = found == Found::kOverdue;
      count_pop(me, lane, receipt.bytes, overdue ? Exit::kExpired : Exit::kDelivered);
      if (WEIR_LIKELY(!overdue)) return found;
      hub_.discard(callers_, record, *out, DropReason::kExpired);
      out.reset();
      if (request.only_overdue) return found;
    }
  }

  void add_lent(Load load) noexcept {
    lent_count_.fetch_add(load.count, kRelaxed);
    lent_bytes_.fetch_add(load.bytes, kRelaxed);
  }

  std::array<Stripe, 4> stripes_{};  // Where consumers put the credit of what they have taken.
  Atomic<Sync, std::uint64_t> lent_count_{0};
  Atomic<Sync, std::uint64_t> lent_bytes_{0};
  Atomic<Sync, std::uint64_t> count_alone_{0};
  Atomic<Sync, std::uint64_t> bytes_alone_{0};
  Atomic<Sync, std::uint32_t> only_thread_{0};
};

}  // namespace weir::internal
