// The store of a FlowQueue: its policy, under the queue's mutex. flow_push.h has the push.
#pragma once

#include "weir/internal/flows/flow_directory.h"
#include "weir/internal/flows/flow_push.h"
#include "weir/internal/track/value_cells.h"

namespace weir::internal {

template <class T, class SyncType>
class Flows {
 public:
  using Sync = SyncType;
  using Input = T;
  using Inlet = Flow<T, Sync>;
  using Push = FlowPush<Flows>;
  using Cells = ValueCells<T, Sync>;
  static constexpr bool kMayBeShard = false;

  struct State {
    void on_new_thread() noexcept {}
    // For its next pop, or null if its last left no message. Relaxed: it is only prefetched.
    NativeAtomic<const void*> likely_line{nullptr};
  };
  struct Garbage {};
  using HubType = Hub<T, State, Sync>;
  using Source = typename HubType::Source;
  using Receipt = typename HubType::Receipt;
  using VisitType = Visit<HubType>;
  using OfferType = Offer<T, Inlet>;
  using Hand = typename HubType::LoansType::Hand;
  using Section = FlowSection<HubType>;

  Flows(const typename HubType::Setup& setup, Serving serving)
      : policy(serving), hub(setup, removers_, &policy.mutex), directory(policy) {}
  WEIR_COLD void reserve(std::uint64_t messages) {
    for (reserved_ = messages + 1; policy.nodes.size() < reserved_;) {
      if (messages > kMostReserved || !policy.nodes.grow()) fail_with<std::bad_alloc>();
    }
  }
  WEIR_COLD ~Flows() {
    while (Inlet* const flow = policy.next_served())
      hub.refund(policy.remove_first(*flow, [](T&) {}));
  }

  // Throws std::invalid_argument or std::bad_alloc.
  Inlet& open(std::string_view name, const FlowOptions& options) {
    const Locked locked(&mutex());
    return directory.open(name, options);
  }
  auto& mutex() noexcept { return policy.mutex; }

  // It does everything under the lock, and so needs no mark.
  WEIR_INLINE bool try_pop_plainly(std::optional<T>& out) noexcept {
    Level cost;
    State& me = hub.callers.find_or_add(Side::kConsumer).state;
    // To look first would fetch the mutex's cache line twice.
    if (const void* const line = me.likely_line.load(kRelaxed)) {
      prefetch_for_write(line);
    } else {
      if (policy.queued.count() == 0) return false;
      prefetch_for_write(policy.likely_node());
      prefetch_for_write(policy.likely_flow());
    }
    return take_one(me, {}, out, cost) == Found::kMessage;
  }
  bool is_plainly_empty() noexcept {
    return hub.is_plainly_empty([this] { return policy.queued.count() == 0; });
  }

  // A batch pop takes one at a time, since its taker must run without the lock.
  template <class Taker>
  WEIR_INLINE Found remove(VisitType& visit, const Request& request, Taker& taker) {
    if (policy.queued.count() == 0) return Found::kNothing;
    if constexpr (Taker::kLends) return lend(request, taker);
    taker.prepare(1, false);
    if constexpr (Taker::kMayThrow) StoreLender<Flows>::link(*this);  // It repairs hands too.
    Hand hand(hub.own.loans, mutex());
    std::optional<T> message;
    Level cost;
    const Found found = Taker::kMayThrow ? take_one(visit.me().state, request, message, cost, &hand)
                                         : take_one(visit.me().state, request, message, cost);
    if (found == Found::kMessage)
      taker(std::move(*message), Receipt{cost.bytes}), taker.count(cost);
    return found;
  }

  std::size_t expire(VisitType& visit) noexcept {
    for (std::size_t count = 0;;) {
      for (Section section(hub, &visit, DropReason::kExpired); !section.is_full(); ++count) {
        Inlet* const flow = policy.first_to_expire();
        if (flow == nullptr || !hub.own.timing.is_overdue(flow->first->deadline)) return count;
        count_exit(*flow, Exit::kExpired,
                   policy.remove_first(*flow, [&](T& first) { section.lose(first); }));
      }
    }
  }

  // Returns what it has evicted.
  WEIR_INLINE Level evict_first(Section& section, Inlet& flow) noexcept {
    section.has_evicted = true;
    if (WEIR_UNLIKELY(flow.shelved.count() != 0)) return evict_shelved(section, flow);
    Level cost = policy.remove_first(flow, [&](T& first) { section.lose(first); });
    policy.prefetch_for_eviction(flow);
    count_exit(flow, Exit::kEvicted, cost);
    return cost;
  }

  // These two make room in a pool.
  Level evictable(const OfferType& offer) noexcept {
    const Locked locked(&mutex());
    return policy.held_up_to(offer.inlet->options.priority);
  }
  std::optional<Level> evict_one(VisitType& visit, const OfferType& offer, Price price,
                                 IsShort is_short) noexcept {
    Section section(hub, &visit, DropReason::kEvicted);
    if (!is_short()) return Level{};
    Inlet* const victim =
        policy.victim(!price.counts_bytes, offer.inlet->options.priority, nullptr);
    return victim != nullptr ? std::optional(evict_first(section, *victim)) : std::nullopt;
  }

  std::optional<MessageInfo> front() noexcept {
    const Locked locked(&mutex());
    const Inlet* const flow = policy.next_served();
    return flow != nullptr ? std::optional(describe(flow->first->bytes, flow->first->deadline))
                           : std::nullopt;
  }
  TimePoint first_deadline() noexcept {
    const Locked locked(&mutex());
    const Inlet* const flow = policy.first_to_expire();
    return flow != nullptr ? flow->first->deadline : kNever;
  }

  bool find_pending(IsSought is_sought) {
    return policy.queued.count() != 0 && directory.any_of([&](Inlet& flow) {
      return flow.first != nullptr &&
             is_sought({hub.own.loans.name_of(flow), flow.first_position(), flow.end_position()});
    });
  }

  WEIR_INLINE Level used() const noexcept { return policy.queued.load() + hub.lent.load(); }
  std::uint64_t count() noexcept { return hub.rules.load().trimmed(policy.queued.load()).count; }
  // Every count changes under the lock, so those that have been accepted follow from the rest.
  Level add_to(Stats& stats) noexcept {
    add_level(delivered_, stats.delivered, stats.delivered_bytes);
    add_level(policy.evicted, stats.evicted, stats.evicted_bytes);
    add_level(expired_, stats.expired, stats.expired_bytes);
    stats.accepted_over_limit = over_limit_;
    stats.accepted = stats.delivered + stats.evicted + stats.expired + used().count;
    stats.accepted_bytes =
        stats.delivered_bytes + stats.evicted_bytes + stats.expired_bytes + used().bytes;
    add_level(replaced_, stats.replaced, stats.replaced_bytes);
    return policy.queued.load();
  }
  void sample_peak() noexcept {}  // Each push has.

  WEIR_INLINE void count_exit(Inlet& flow, Exit exit, Level cost) noexcept {
    flow.total_of(exit) += cost;
    (exit == Exit::kDelivered ? delivered_
     : exit == Exit::kEvicted ? policy.evicted
                              : expired_) += cost;
    hub.note_exit(cost);
  }
  void count_over_limit(Inlet& flow) noexcept { ++over_limit_, ++flow.rare.accepted_over_limit; }
  void count_replaced(Inlet& flow, Level cost) noexcept {
    replaced_ += cost;
    add_level(cost, flow.rare.replaced, flow.rare.replaced_bytes);
  }

  void end_loan(Source& source, Level amount, Exit exit) noexcept {
    flow_of(source).in_batches -= amount;
    flow_of(source).total_of(exit) += amount;
  }
  void note_shelf(Source& source, Level change) noexcept {
    flow_of(source).in_batches -= change;
    policy.note_shelved(flow_of(source), change);
  }
  bool was_replaced(const Receipt& receipt) noexcept {
    Inlet& flow = flow_of(*receipt.source);
    if (!flow.keeps_latest || receipt.ticket == flow.newest_ticket) return false;
    return count_replaced(flow, {1, receipt.bytes}), true;
  }

  // A push reads the attention and the rules under the lock.
  void seal(std::uint64_t /*word*/) noexcept { const Locked locked(&mutex()); }
  void void_ceilings() noexcept {}
  void apply_rules(VisitType& visit) noexcept {
    for (;;) {
      for (Section section(hub, &visit, DropReason::kEvicted); !section.is_full();) {
        Rules rules = hub.rules.load();
        Level excess = rules.evicts() ? used().beyond(rules.limit) : Level{};
        Inlet* const victim =
            excess != Level{} ? policy.victim(excess.count != 0, INT_MAX, nullptr) : nullptr;
        if (victim == nullptr) return;
        evict_first(section, *victim);
      }
    }
  }
  [[nodiscard]] bool is_finished() const noexcept { return policy.queued.count() == 0; }

  [[nodiscard]] bool is_at_rest() const noexcept { return true; }  // Its pushes leave marks.
  void shrink(Garbage& /*none*/) noexcept {
    directory.sweep();
    policy.shrink(reserved_);
  }
  void free(Garbage& /*none*/) noexcept {}
  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    return policy.allocated_bytes() + directory.allocated_bytes();
  }

  // A fork waits for the lock.
  void repair_messages() noexcept {}
  void repair_room() noexcept {}

  FlowPolicy<T, Sync> policy;
  HubType hub;
  Features<Flows> features;
  FlowDirectory<T, Sync> directory;

 private:
  static Inlet& flow_of(Source& source) noexcept { return static_cast<Inlet&>(source); }

  // A pop that has a callback gives a hand.
  [[gnu::noinline]] Found take_one(State& me, const Request& request, std::optional<T>& out,
                                   Level& cost, auto... hand) noexcept {
    const Locked locked(&mutex());
    if (WEIR_UNLIKELY(hub.attention.has(kShelved))) return Found::kLostRace;
    policy.prefetch_for_pop();
    me.likely_line.store(nullptr, kRelaxed);
    Inlet* const flow = policy.next_served();
    if (const Found found = judge(flow, request); found != Found::kMessage) return found;
    (hand->take(*flow, flow->first_position()), ...);
    cost = policy.serve(*flow, [&out](T& first) { out.emplace(std::move(first)); });
    count_exit(*flow, Exit::kDelivered, cost);
    if (policy.queued.count() == 0) return Found::kMessage;
    // In overload the next in line is likely to be evicted first, so its lines are left alone.
    const bool is_calm = !flow->tier.is_ranked();
    me.likely_line.store(is_calm ? policy.likely_flow() : &mutex(), kRelaxed);
    if (is_calm) __builtin_prefetch(policy.likely_node());
    return Found::kMessage;
  }

  WEIR_INLINE Found judge(const Inlet* flow, const Request& request) const noexcept {
    if (flow == nullptr) return Found::kNothing;
    if (hub.own.timing.is_overdue(flow->first->deadline)) return Found::kOverdue;
    return request.admits(flow->first->bytes) ? Found::kMessage : Found::kKept;
  }

  // The caller has the lock.
  template <class Taker>
  Found lend(Request request, Taker& taker) {
    Level lent;
    Found found = Found::kMessage;
    taker.prepare(std::min({request.most.count, policy.queued.count(), Sync::kMostCells}), false);
    hub.lent.add_alone({1, 0});
    while (lent.count < std::min(request.most.count, Sync::kMostCells)) {
      Inlet* const flow = policy.next_served();
      if ((found = judge(flow, request)) != Found::kMessage) break;
      const Receipt receipt =
          hub.receipt_for(*flow, flow->first_position(), flow->first->bytes, flow->first->deadline);
      Level cost = policy.serve(*flow, [&](T& first) { taker(std::move(first), receipt); });
      prefetch_for_write(flow->first);  // Among several flows, its turn is some way off.
      flow->in_batches += cost;
      if (flow->keeps_latest) flow->newest_ticket = receipt.ticket;
      lent += cost;
      if (cost.bytes > request.most.bytes) break;
      request.most.bytes -= cost.bytes;
      request.is_first = false;
    }
    hub.lent.add_alone(lent - Level{1, 0});
    return lent.count != 0 ? Found::kMessage : found;
  }

  WEIR_COLD Level evict_shelved(Section& section, Inlet& flow) noexcept {
    const Receipt receipt = *hub.own.shelf.first(&flow);
    T message = hub.own.shelf.remove(receipt, Exit::kEvicted);
    section.lose(message);
    return {1, receipt.bytes};
  }

  alignas(kLineBytes) Removers<Sync> removers_;
  alignas(kLineBytes) Level delivered_;  // These two leave out the messages that were lent.
  Level expired_;
  alignas(kLineBytes) Level replaced_;
  std::uint64_t over_limit_ = 0;
  std::uint64_t reserved_ = 0;  // With a node for a push that has yet to evict.
};

}  // namespace weir::internal
