// All that a FlowQueue holds, and how messages leave it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <new>
#include <optional>
#include <utility>

#include "weir/internal/budget/striped_budget.h"
#include "weir/internal/calls/era.h"
#include "weir/internal/calls/hub.h"
#include "weir/internal/flow/flow.h"
#include "weir/internal/flow/flow_directory.h"
#include "weir/internal/platform/callers.h"

namespace weir::internal {

template <class T, class Sync>
class FlowState {
 public:
  using FlowType = Flow<T, Sync, FlowState>;

  FlowState(const Options& options, Sink<T> sink, Serving serving)
      : budget_(Rules::from(options).limit),
        hub_(options, std::move(sink), &budget_.shared.room),
        era_(Rules::from(options)),
        serving_(serving),
        producer_key_(options.single_producer ? kTheProducer : kEachThread),
        consumer_key_(options.single_consumer ? kTheConsumer : kEachThread),
        pool_ranking_(options.pool_counts_bytes ? kMostBytes : kMostMessages) {
    Rules::checked("reserve", options.reserve);
    if (!store_.reserve(options.reserve)) throw std::bad_alloc();
  }

  // What PopCalls needs.
  Hub<T, Sync>& hub() noexcept { return hub_; }
  Loans<T, Sync>& loans() noexcept { return hub_.loans; }
  Lender<T, Sync>* lender() noexcept { return nullptr; }
  [[nodiscard]] bool has_returns() const noexcept { return hub_.loans.has_returns(); }
  [[nodiscard]] std::uint64_t count_up_to(std::uint64_t /*most*/) const noexcept {
    return budget_.used().count;
  }

  [[gnu::noinline]] Found pop(Request request, std::optional<T>& out, Receipt& receipt) noexcept {
    const Visit visit(callers_, request.only_overdue ? kEachThread : consumer_key_);
    const bool sealed = (era() & kSealed) != 0;
    if (request.only_overdue && expire_one(visit.record)) return Found::kOverdue;
    for (Front front;;) {
      FlowType* const flow = next_to_serve(front);
      if (flow == nullptr) {
        return sealed && request.proof == Proof::kForSleep ? Found::kDrained : Found::kNothing;
      }
      const bool overdue = hub_.timing.is_overdue(front.deadline);
      if (!overdue && (request.only_overdue || front.bytes > request.max_bytes))
        return Found::kKept;
      if (!take(visit.record.state, *flow, front, out)) continue;
      if (serving_.by_turns && !overdue) count_turn(*flow);
      TierType::refresh(kNextToServe, flow->seat,
                        [this](FlowType& own) { return serving_key(own, own.front(store_)); });
      receipt = {front.bytes, front.deadline, flow};
      if (WEIR_UNLIKELY(request.on_loan)) {
        // take() holds the lock, and has just drawn this loan's ticket.
        if (front.in_slot) flow->latest_loan.store(hub_.loans.next_ticket() - 1, kRelaxed);
        return overdue ? Found::kOverdue : Found::kMessage;
      }
      count_exit(visit.record.state, *flow, {1, front.bytes},
                 overdue ? Exit::kExpired : Exit::kDelivered, Refund::kAll);
      if (WEIR_LIKELY(!overdue)) return Found::kMessage;
      hub_.discard(callers_, visit.record, *out, DropReason::kExpired);
      out.reset();
      if (request.only_overdue) return Found::kOverdue;
    }
  }

  // What a flow passes on.
  void end_loan(FlowType& flow, Load load, Exit exit, Refund refund) noexcept {
    const Visit visit(callers_);
    count_exit(visit.record.state, flow, load, exit, refund);
  }
  void lose(T& message, DropReason reason) noexcept {
    const Visit visit(callers_);
    hub_.discard(callers_, visit.record, message, reason);
  }
  void announce_return(FlowType& flow) noexcept {
    const Visit visit(callers_);
    rank_load(flow, era(), TierType::insist);
    hub_.arrivals.announce_one();
  }

 protected:
  using TierType = typename FlowType::TierType;
  using Front = typename FlowType::Front;

  // What the queue keeps for one thread.
  struct Caller {
    typename FlowType::Messages::CursorType cursor;
    Atomic<Sync, std::uint64_t> accepted{0};
    Atomic<Sync, std::uint64_t> accepted_bytes{0};
    Tally<Sync> tally;
    PendingLosses<Sync> pending{0};
  };
  using CallersType = Callers<Caller, Sync>;
  using Record = typename CallersType::Record;
  using Visit = typename CallersType::Visit;

  // The flags of era_. A ranking costs nothing until it is kept.
  static constexpr std::uint32_t kept(Ranking ranking) noexcept { return 1U << ranking; }
  static constexpr std::uint32_t complete(Ranking ranking) noexcept { return 16U << ranking; }
  static constexpr std::uint32_t kKeepsLoads = 1U << kMostMessages | 1U << kMostBytes;
  static constexpr std::uint32_t kClosed = 256;
  static constexpr std::uint32_t kSealed = 512;  // And so is every flow.
  static constexpr std::uint32_t kOneEdition = 1024;

  ~FlowState() {
    hub_.await_stragglers();
    callers_.await_stragglers();
    if (hub_.pool.exists()) hub_.pool.refund(budget_.used());
  }

  // With [era-changed], a push sees that a ranking is kept, or the thread that completes the
  // ranking sees the push.
  [[nodiscard, gnu::always_inline]] std::uint32_t era() const noexcept { return era_.now(); }
  void note(std::uint32_t flag) noexcept { era_.raise(flag); }

  // Relaxed: one word's changes follow happens-before, which is all the order that is promised.
  std::uint64_t next_number() noexcept { return numbers_.fetch_add(1, kRelaxed); }
  // seq_cst, to stay on its side of the reads under [tier-read] and [credit].
  [[nodiscard]] std::uint64_t numbers_drawn() const noexcept { return numbers_.load(kSeqCst); }

  [[nodiscard, gnu::always_inline]] Key serving_key(FlowType& flow, const Front& front) noexcept {
    if (!front.exists) return 0;
    return key_of_number(serving_.by_turns ? flow.turn.load(kRelaxed) : front.arrival);
  }
  [[nodiscard]] Key expiry_key(FlowType& flow) noexcept {
    const Front front = flow.front(store_);
    return front.exists ? key_of_deadline(front.deadline) : 0;
  }

  // `lift` is TierType's raise or insist.
  template <class Lift>
  [[gnu::always_inline]] void rank_load(FlowType& flow, std::uint32_t era, Lift lift) noexcept {
    if ((era & kKeepsLoads) == 0) return;
    const Load load = flow.load(store_);
    for (const Ranking ranking : {kMostMessages, kMostBytes}) {
      if ((era & kept(ranking)) != 0) lift(ranking, flow.seat, flow.key_of_load(ranking, load));
    }
  }

  // The flow whose `front` is to be delivered, or null.
  [[gnu::always_inline]] FlowType* next_to_serve(Front& front) noexcept {
    for (FlowType* flow = nullptr;;) {
      TierType* best = nullptr;
      Key top = 0;
      for (TierType* tier = flows_.lowest(); tier != nullptr; tier = flows_.above(tier)) {
        const Key key = tier->top(kNextToServe);
        if (key > (serving_.by_priority ? 0 : top)) best = tier, top = key;
      }
      // This look came after the message was seen, so it shows all that was pushed before that.
      if (flow != nullptr && serving_key(*flow, front) >= top &&
          (!serving_.by_priority || best == nullptr || best->priority == flow->priority)) {
        return flow;
      }
      if (best == nullptr) return nullptr;
      flow = best->first(kNextToServe, [&](FlowType& each) {
        return serving_key(each, front = each.front(store_));
      });
    }
  }

  // Removes a flow's oldest message, or only an overdue one, and returns its load.
  std::optional<Load> drop_first(Record& record, FlowType& flow, Exit exit,
                                 Refund refund) noexcept {
    if (WEIR_UNLIKELY(flow.has_returns()) && exit == Exit::kEvicted) {
      if (const auto load = drop_returned(record, &flow, exit, refund)) return load;
    }
    std::optional<T> message;
    for (;;) {
      Front front = flow.front(store_);
      const bool overdue = front.exists && hub_.timing.is_overdue(front.deadline);
      if (!front.exists || (exit == Exit::kExpired && !overdue)) return std::nullopt;
      if (!take(record.state, flow, front, message)) continue;
      if (overdue) exit = Exit::kExpired;
      count_exit(record.state, flow, {1, front.bytes}, exit, refund);
      hub_.discard(callers_, record, *message, reason_for(exit));
      return Load{1, front.bytes};
    }
  }

  std::optional<Load> drop_returned(Record& record, FlowType* only, Exit exit,
                                    Refund refund) noexcept {
    const auto wanted = [&](const Receipt& first) {
      return exit == Exit::kEvicted || hub_.timing.is_overdue(first.deadline);
    };
    return hub_.loans.drop_first(only, exit, refund, wanted, [&](T& message) {
      hub_.discard(callers_, record, message, reason_for(exit));
    });
  }

  // Expires the first message of some flow, if any is overdue.
  bool expire_one(Record& record) noexcept {
    if ((era() & kept(kFirstToExpire)) == 0) return false;
    const auto expires = [&](FlowType& flow) {
      if (drop_first(record, flow, Exit::kExpired, Refund::kAll)) return true;
      TierType::refresh(kFirstToExpire, flow.seat,
                        [this](FlowType& own) { return expiry_key(own); });
      return false;
    };
    const Key due = key_of_deadline(hub_.timing.now());
    for (TierType* tier = flows_.lowest(); tier != nullptr; tier = flows_.above(tier)) {
      if (tier->find(kFirstToExpire, due, expires)) return true;
    }
    return false;
  }

  [[gnu::always_inline]] void count_exit(Caller& me, FlowType& flow, Load load, Exit exit,
                                         Refund refund) noexcept {
    me.tally.leave(exit, load);
    flow.counts.leave(exit, load);
    if (WEIR_UNLIKELY(hub_.pool.exists()) && refund != Refund::kNotThePool) hub_.pool.refund(load);
    if (refund != Refund::kNotTheBudget) budget_.refund(load);
  }

  StripedBudget<Sync> budget_;
  Hub<T, Sync> hub_;
  Era<Sync, kOneEdition> era_;
  const Serving serving_;
  const CallerKey producer_key_;
  const CallerKey consumer_key_;
  const Ranking pool_ranking_;
  // Blocks of one node, since in a larger one a message that stays would pin other flows' nodes.
  typename FlowType::Store store_{1};
  FlowDirectory<FlowType, Sync> flows_{store_};
  CallersType callers_;
  alignas(kIsolationBytes) Atomic<Sync, std::uint64_t> numbers_{0};

 private:
  [[gnu::always_inline]] bool take(Caller& me, FlowType& flow, const Front& front,
                                   std::optional<T>& out) noexcept {
    if (!flow.messages.take(store_, front, &me.cursor, out)) return false;
    // The next message may have an earlier deadline.
    if (WEIR_UNLIKELY((era() & kept(kFirstToExpire)) != 0))
      TierType::raise(kFirstToExpire, flow.seat, expiry_key(flow));
    return true;
  }

  // Relaxed: consumers that race may make a turn longer or shorter, and that is all.
  void count_turn(FlowType& flow) noexcept {
    if (flow.served.fetch_add(1, kRelaxed) < flow.weight() - 1) return;
    flow.served.store(0, kRelaxed);
    flow.turn.store(next_number(), kRelaxed);
  }
};

}  // namespace weir::internal
