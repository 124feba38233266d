// One queue: a store, and all that is the same whichever store it is.
//
// The store has the messages and their first tries. Around it this adds the shelf, expiry, loans,
// the observers, closing, new limits, shrink() and the repair after a fork.
#pragma once

#include "weir/internal/core/admission.h"
#include "weir/internal/core/flush.h"

namespace weir::internal {

template <class StoreType>
class Core {
 public:
  using Store = StoreType;
  using Sync = typename Store::Sync;
  using Value = typename Store::HubType::Value;
  using Inlet = typename Store::Inlet;
  using VisitType = typename Store::VisitType;
  static constexpr bool kMayThrow = false;

  // It is inline, and reads the options before it calls anything. So the compiler can check those
  // that are constants, and drop the code that they do not ask for. A part leaves forks to its
  // parent. Throws std::invalid_argument or std::bad_alloc.
  template <class... More>
  WEIR_INLINE Core(const Options& options, Sink<Value>&& sink, Outlet<Value, Sync>* parent,
                   const More&... more)
      : Core(Wanted{flags_for(options, parent), static_cast<bool>(sink),
                    Rules::from({options.max_count, options.max_bytes, options.overflow}),
                    checked_size("reserve", options.reserve)},
             options, sink, parent, more...) {}
  WEIR_COLD ~Core() {
    await_stragglers();
    repair_.stop();
    if (store.hub.shelved.count() != 0)
      store.features.clear_shelf(outlet().shelf, store.hub.only_source);
  }
  // A queue may be destroyed as soon as the effect of another thread's last call has been seen.
  WEIR_COLD void await_stragglers() noexcept {
    store.hub.own.arrivals.waiting.await_absence();
    while (!store.is_at_rest() || !store.hub.callers.are_idle()) Sync::nap();
    const Locked locked(&mutex());
  }

  // What PopCalls needs.

  WEIR_INLINE bool try_pop_plainly(std::optional<Value>& out) noexcept {
    return store.try_pop_plainly(out);
  }
  WEIR_INLINE bool is_plainly_empty() noexcept { return store.is_plainly_empty(); }

  // Gives one run of messages to `taker`. Overdue ones at the front go to the sink first.
  template <class Taker>
  [[gnu::noinline]] Found pop(const Request& request, Taker& taker) {
    VisitType visit(store.hub, Side::kConsumer);
    if (!kTakesOne<Taker> && request.is_first) visit.me().pace.fall_back();
    for (;;) {
      const Found found = try_once(visit, request, taker);
      if (WEIR_LIKELY(found < Found::kNothing)) return found;
      if (found == Found::kOverdue) {
        Expiring<Store>::expire(store, visit);
      } else if (Taker::kLends && found == Found::kOverLimit) {
        if constexpr (requires { store.trim_for_loan(visit); }) store.trim_for_loan(visit);
      } else if (found == Found::kLostRace) {
        continue;
      } else if (const std::uint64_t word = store.hub.attention.load(); (word & kShelved) == 0) {
        return (word & kClosed) == 0                      ? Found::kNothing
               : is_drained(word, visit.me().calls() > 1) ? Found::kDrained
                                                          : Found::kUnsure;
      }
    }
  }

  [[gnu::noinline]] std::size_t expire() noexcept {
    if ((store.hub.attention.load() & kDeadlines) == 0) return 0;
    VisitType visit(store.hub, Side::kEvictor);
    return Expiring<Store>::expire(store, visit);
  }

  // With the loans. A closed queue is not empty while a message is still on its way in.
  [[gnu::noinline]] std::uint64_t size() noexcept {
    const VisitType visit(store.hub, Side::kOther);
    const bool is_arriving =
        (visit.word & kClosed) != 0 && !((visit.word & kSealed) != 0 && store.is_finished());
    std::uint64_t count = store.count();
    if (store.hub.lent.count() != 0) {
      const Locked locked(&mutex());
      count = store.count() + store.hub.lent.count();
    }
    return std::clamp<std::uint64_t>(count, is_arriving,
                                     std::max<std::uint64_t>(store.hub.most_ever.count(), 1));
  }

  // Even if it is overdue.
  [[gnu::noinline]] std::optional<MessageInfo> front() noexcept {
    const VisitType visit(store.hub, Side::kOther);
    const auto given_back =
        visit.word & kShelved ? outlet().shelf.front(store.hub.only_source) : std::nullopt;
    return given_back ? given_back : store.front();
  }

  bool may_have_message() noexcept { return closed() || front().has_value(); }
  // Whether a batch that waits for more would only keep a push out.
  bool is_full() noexcept {
    const Rules rules = store.hub.rules.load();
    if (store.hub.line.reason() != PushStatus::kAccepted) return true;
    const Stats now = stats();
    return !rules.grows() &&
           (now.count >= rules.limit.count || (now.bytes >= rules.limit.bytes && now.bytes > 0));
  }

  Arrivals<Sync>& arrivals() noexcept { return store.hub.own.arrivals; }
  auto& outlet() noexcept { return store.hub.top; }
  void for_each_attention(auto act) noexcept { act(store.hub.attention); }

  // What UpkeepCalls needs.

  [[nodiscard]] bool closed() const noexcept { return (store.hub.attention.load() & kClosed) != 0; }
  WEIR_COLD void close() noexcept {
    const VisitType visit(store.hub, Side::kOther);
    const std::uint64_t word = store.hub.attention.set(kClosed);
    if (word & kSealed) return;
    store.seal(word);
    store.hub.attention.set(kSealed);
    store.hub.announce(kMostLevel.count);
    store.hub.wake_first_producer();
  }

  bool flush(const Wait& wait) { return Flush<Sync>().run(*this, wait); }
  // A message goes from the store to the outlet under the lock, and never back.
  bool find_pending(IsSought is_sought) {
    const VisitType visit(store.hub, Side::kOther);
    const Locked locked(&mutex());
    return store.find_pending(is_sought) || outlet().find_pending(store.hub.only_source, is_sought);
  }

  int room_fd() {
    Total<Sync>* const total = outlet().total;
    return arrivals().room.open(*this, store.hub.pools_watchers(),
                                total != nullptr ? &total->account.watchers : nullptr);
  }
  void watch_room() noexcept {
    store.hub.own.maker.keep_caller_loaded();
    Admission<Store>::link_room_watch(store);
    store.hub.watch_room();
  }

  [[nodiscard]] Limits limits() noexcept {
    const Locked locked(&mutex());
    return store.hub.limits;
  }
  WEIR_COLD void set_limits(const Limits& limits) {
    const Rules rules = Rules::from(limits);
    auto& hub = store.hub;
    hub.own.maker.keep_caller_loaded();
    Admission<Store>::link(store, limits.overflow);
    store.features.apply_rules.link(
        [](Store& each, VisitType& visit) noexcept { each.apply_rules(visit); });
    VisitType visit(hub, Side::kEvictor);
    store.sample_peak();
    {
      const Locked locked(&mutex());
      hub.limits = limits;
      hub.most_ever.raise(rules.most());
      hub.rules.store(rules);
    }
    store.void_ceilings();
    store.apply_rules(visit);
    Sync::full_fence();  // Pairs with that of a blocked producer.
    hub.wake_first_producer();
    hub.line.wake_everyone();
  }

  [[gnu::noinline]] Stats stats() noexcept {
    auto& hub = store.hub;
    const VisitType visit(hub, Side::kOther);
    const Locked locked(&mutex());
    Stats stats = counters();
    const Rules rules = hub.rules.load();
    const Level lent = hub.lent.load();
    const Level queued = rules.trimmed(Level{stats.count, stats.bytes} - lent);
    const Level load = (queued + lent).at_most(hub.most_ever.load());
    const Level excess = load.beyond(rules.limit);
    const Level peak = hub.peak.raise(load);
    stats.count = stats.bytes = 0;
    add_level(load, stats.count, stats.bytes);
    add_level(excess, stats.excess_count, stats.excess_bytes);
    add_level(peak, stats.peak_count, stats.peak_bytes);
    return stats;
  }

  [[nodiscard]] std::size_t allocated_bytes() noexcept {
    const Locked locked(&mutex());
    return store.allocated_bytes() + store.hub.callers.allocated_bytes() +
           store.hub.own.shelf.allocated_bytes();
  }

  // It pauses the other calls, so that it has the queue to itself. A call that is stuck makes it
  // give up, and the others wait only a millisecond or two at a time.
  WEIR_COLD void shrink() noexcept {
    auto& hub = store.hub;
    if (const auto& me = hub.callers.find_or_add(Side::kOther);
        &me != &hub.callers.common && me.calls() != 0)
      return;
    const typename Presence<Sync>::Stay stay(hub.own.arrivals.waiting);
    for (int tries = 0; tries < kShrinkTries; ++tries) {
      if (tries > 0) await([] { return false; });
      if (hub.attention.set(kPaused) & kPaused) continue;
      hub.attention.fence_everyone(hub.attention.add(kOneEdition));
      // In this order, since a push takes up a mark before it leaves its lane at rest.
      const bool is_alone = await([&] { return store.is_at_rest() && hub.callers.are_idle(); });
      typename Store::Garbage garbage;
      if (is_alone) {
        const Locked locked(&mutex());
        store.shrink(garbage);
      }
      hub.attention.clear(kPaused);
      store.free(garbage);
      if (is_alone) return;
    }
  }

  void repair_after_fork() noexcept {
    repair_calls_after_fork();
    if (store.features.repair_loans) store.features.repair_loans(store);
  }
  // What the vanished calls had claimed counts as delivered, as it will be in the parent.
  WEIR_COLD void repair_calls_after_fork() noexcept {
    auto& hub = store.hub;
    hub.has_forked = true;
    hub.attention.repair_after_fork();
    hub.line.repair_after_fork();
    hub.own.arrivals.repair_after_fork();
    if constexpr (Store::Cells::kEndsEarly) store.forget_readers();
    if (!hub.callers.repair_after_fork() && store.is_at_rest()) return;
    hub.removers.repair_after_fork(hub.callers);
    store.repair_messages();
    if (hub.attention.load() & kClosed) store.seal(kSettled);
    const Stats s = counters();
    hub.count_in_common(
        Exit::kDelivered,
        {s.accepted - s.delivered - s.evicted - s.expired - s.count,
         s.accepted_bytes - s.delivered_bytes - s.evicted_bytes - s.expired_bytes - s.bytes});
    store.repair_room();
  }

  // For a message that has not been in the store.
  void lose(Value& message, DropReason reason) noexcept {
    VisitType(store.hub, Side::kEvictor).lose(message, reason);
  }

  Store store;

 private:
  using Setup = typename Store::HubType::Setup;
  static constexpr int kShrinkTries = 12;
  static constexpr int kNapsPerTry = 16;

  struct Wanted {
    std::uint64_t flags;
    bool has_sink;
    Rules rules;
    std::uint64_t reserve;
  };
  WEIR_INLINE static std::uint64_t flags_for(const Options& options,
                                             const Outlet<Value, Sync>* parent) {
    const Duration::rep ttl = options.ttl ? options.ttl->count() : INT64_MAX;
    if (ttl < 0) bad_option("weir: %s is negative", "ttl");
    const bool is_charged =
        options.pool != nullptr || (parent != nullptr && parent->total != nullptr);
    return (is_charged ? kCharged : 0) | (ttl != INT64_MAX ? kTtl : 0);
  }

  template <class... More>
  WEIR_INLINE Core(Wanted wanted, const Options& options, Sink<Value>& sink,
                   Outlet<Value, Sync>* parent, const More&... more)
      : Core(Setup{options, wanted.rules, wanted.flags, sink, parent}, more...) {
    Admission<Store>::link_options(store, wanted.flags);
    if (wanted.has_sink) store.hub.sink.link();
    Admission<Store>::link(store, wanted.rules.overflow);
    if (wanted.reserve != 0) store.reserve(wanted.reserve);
  }
  template <class... More>
  WEIR_COLD explicit Core(const Setup& setup, const More&... more) noexcept
      : store(setup, more...) {
    if (setup.parent == nullptr) repair_.start(*this, &mutex());
  }

  auto& mutex() noexcept { return outlet().mutex; }

  template <class Taker>
  WEIR_INLINE Found try_once(VisitType& visit, const Request& request, Taker& taker) {
    auto& hub = store.hub;
    if constexpr (Taker::kLends) StoreLender<Store>::link(store);
    Locked locked(Taker::kLends ? &mutex() : nullptr);
    if (WEIR_UNLIKELY(hub.attention.load() & kShelved)) {
      Found found = Found::kNothing;
      if constexpr (kTakesOne<Taker>) {
        found = store.features.pop_shelved(outlet().shelf, hub.only_source, request, taker);
      } else {
        found = outlet().shelf.pop(hub.only_source, request, taker);
      }
      if (found != Found::kNothing) return found;
    }
    return store.remove(visit, request, taker);
  }

  // A run is counted before its claim and until it is on the shelf, and a loan until it ends. So
  // they are read in this order. A call from a callback does not wait for runs: one may be its own.
  WEIR_COLD bool is_drained(std::uint64_t word, bool is_nested) noexcept {
    if ((word & kSealed) == 0 || !store.is_finished()) return false;
    std::uint64_t runs = 0;
    // [runs-read] acquire; pairs with [run-ended].
    store.hub.callers.for_each([&runs](auto& each) { runs |= each.runs.load(kAcquire); });
    return (runs == 0 || is_nested) && store.hub.lent.count() == 0;
  }

  // Needs the lock.
  Stats counters() noexcept {
    Stats stats;
    add_level(store.hub.removers.first.load(), stats.delivered, stats.delivered_bytes);
    store.hub.callers.for_each([&stats](auto& each) { each.tally.add_to(stats); });
    add_level(store.add_to(stats) + store.hub.lent.load(), stats.count, stats.bytes);
    return stats;
  }

  template <class Done>
  static bool await(Done is_done) noexcept {
    for (int naps = 0; naps < kNapsPerTry; ++naps, Sync::nap()) {
      if (is_done()) return true;
    }
    return false;
  }

  typename Sync::Repair repair_;
};

}  // namespace weir::internal
