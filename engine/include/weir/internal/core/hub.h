// What every type of queue has around its messages.
#pragma once

#include "weir/internal/core/callers.h"
#include "weir/internal/core/discard.h"
#include "weir/internal/core/outlet.h"
#include "weir/internal/waiting/attention.h"
#include "weir/internal/waiting/pace.h"
#include "weir/internal/waiting/waiting_line.h"
#include "weir/memory_pool.h"

namespace weir::internal {

// `State` is what one type of queue keeps for each caller.
template <class T, class State, class SyncType>
struct Hub {
  using Value = T;
  using Sync = SyncType;
  using LoansType = Loans<T, Sync>;
  using Source = typename LoansType::Source;
  using Receipt = typename LoansType::Receipt;

  struct Record {
    void on_new_thread() noexcept { state.on_new_thread(); }
    void on_lost_call() noexcept {
      tally.pending_losses.store(0, kRelaxed);
      runs.store(0, kRelaxed);
    }

    State state;
    std::int64_t pops_left = 0;       // First tries, before the general path has a look.
    Pair<Sync>* delivered = nullptr;  // Set by its first pop.
    Pace<Sync> pace;
    Atomic<Sync, std::uint64_t> runs{0};  // Those it has claimed, and would shelve after a throw.
    Tally<Sync> tally;
  };
  using Caller = typename Callers<Record, Sync>::Caller;

  struct Setup {
    const Options& options;  // They have been checked.
    Rules rules;
    std::uint64_t flags;  // For the attention.
    Sink<T>& sink;
    Outlet<T, Sync>* parent;
  };

  WEIR_COLD Hub(const Setup& setup, Removers<Sync>& stores_removers,
                typename Sync::Mutex* stores_mutex = nullptr) noexcept
      : attention(setup.flags),
        callers(setup.options.single_producer, setup.options.single_consumer),
        removers(stores_removers),
        limits{setup.options.max_count, setup.options.max_bytes, setup.options.overflow},
        rules(setup.rules),
        pool(setup.options.pool != nullptr ? &setup.options.pool->account_ : nullptr),
        price{pool != nullptr ? setup.options.pool->options().per_message_overhead : 0,
              setup.options.pool_counts_bytes},
        sink(setup.sink),
        top(setup.parent != nullptr ? *setup.parent : own),
        own(setup.options, stores_mutex),
        line(top.mutex) {
    most_ever.store(setup.rules.most());
    callers.common.tally.is_shared = true;
  }

  // The shelf is seen first, or else a push, and then the pop of a given-back message, could both
  // be missed.
  WEIR_INLINE bool is_plainly_empty(auto has_none) const noexcept {
    return (attention.load() & (kShelved | kWatched)) == 0 && has_none();
  }

  // `word` is the attention as it was after the messages were published.
  WEIR_INLINE void announce_arrival(std::uint64_t word, std::uint64_t messages) noexcept {
    if (WEIR_UNLIKELY(word & (kHolds | kWatched))) announce(messages);
  }
  [[gnu::noinline]] void announce(std::uint64_t messages) noexcept {
    __builtin_prefetch(&top.arrivals);
    Sync::full_fence();  // Pairs with those of a sleeper, and of a watch on the descriptor.
    own.arrivals.announce(messages);
    if (&top != &own) top.arrivals.announce(messages);
  }
  [[gnu::noinline]] void announce_full() noexcept {
    own.arrivals.announce_full();
    if (&top != &own && !top.spills) top.arrivals.announce_full();
  }

  // Once messages have been counted as gone: frees their charges, and wakes a blocked producer.
  WEIR_INLINE void note_exit(Level amount) noexcept {
    Sync::light_fence();  // Pairs with the heavy fence of a blocked producer.
    if (WEIR_UNLIKELY(attention.has(kFenced | kCharged | kHolds | kRoomWatched)))
      after_exit(amount);
  }
  [[gnu::noinline]] void after_exit(Level amount) noexcept {
    refund(amount);
    const std::uint64_t word = attention.load_after_stores();
    attention.note_traffic(word);
    if (word & kRoomWatched) announce_room_(*this);
    if ((word & kHolds) == 0) return;
    Sync::full_fence();  // Pairs with that of a sleeper.
    room.wake_all();
  }
  // For whatever else may let a push in.
  WEIR_COLD void announce_room() noexcept {
    if (attention.load_after_stores() & kRoomWatched) announce_room_(*this);
  }
  void watch_room() noexcept {
    announce_room_.link([](Hub& hub) noexcept {
      Sync::full_fence();  // Pairs with that of a watch on the descriptor.
      hub.own.arrivals.room.announce();
      if (&hub.top != &hub.own) hub.top.arrivals.room.announce();
    });
    attention.fence_everyone(attention.set(kRoomWatched));
  }
  Watchers<Sync>* pools_watchers() const noexcept {
    if constexpr (std::is_same_v<Sync, NativeSync>)
      return pool != nullptr ? &pool->watchers : nullptr;
    return nullptr;
  }

  // Charges the total and the pool, or neither.
  WEIR_INLINE bool try_charge(Level cost) noexcept {
    if (top.total != nullptr && !top.total->account.try_charge(cost)) return false;
    if (pool == nullptr || pool->try_charge(price.of(cost))) return true;
    if (top.total != nullptr) top.total->account.refund(cost);
    return false;
  }
  WEIR_INLINE void refund(Level amount) noexcept {
    if (refund_) refund_(*this, amount);
  }
  // If it has a pool or a total.
  WEIR_INLINE void link_refunds() noexcept {
    refund_.link([](Hub& hub, Level amount) noexcept {
      if (hub.pool != nullptr) hub.pool->refund(hub.price.of(amount));
      if (hub.top.total != nullptr) hub.top.total->account.refund(amount);
    });
  }

  // Needs the lock, which orders the lender.
  WEIR_INLINE Receipt receipt_for(Source& source, std::uint64_t position, std::uint64_t bytes,
                                  TimePoint deadline) noexcept {
    // Only once, since a batch reads it without the lock.
    if (WEIR_UNLIKELY(source.lender == nullptr)) source.lender = lender.load(kRelaxed);
    return {bytes, deadline, &source, top.loans.next_ticket(), position};
  }

  // Any thread may count here.
  void count_in_common(Exit exit, Level amount) noexcept {
    removers.enlist(callers.common.tally);
    callers.common.tally.of(exit).add(amount);
  }

  // The first in line looks again, whatever it waits for.
  WEIR_COLD void wake_first_producer() noexcept {
    announce_room();
    room.wake_all();
    if (top.total != nullptr) top.total->account.room.wake_all();
    if (pool != nullptr) pool->room.wake_all();
  }

  // What stands in the way of `cost`, even if all that is not in a batch were evicted.
  Level lacking_beside_batches(Level cost, Level limit) noexcept {
    if (lent.count() == 0) return {};
    const Locked locked(&top.mutex);
    return (lent.load() - shelved.load() + cost).beyond(limit);
  }

  // Parts are read one after another, and a push may have yet to evict, so a sum can be too high.
  WEIR_INLINE void raise_peak(Level load) noexcept {
    if (WEIR_UNLIKELY(!load.is_within(peak.load()))) set_peak(load);
  }
  [[gnu::noinline]] void set_peak(Level load) noexcept {
    peak.raise(load.at_most(most_ever.load()));
  }

  // All that a first try reads of this is in these two.
  alignas(kIsolationBytes) Attention<Sync> attention;
  Callers<Record, Sync> callers;

  Removers<Sync>& removers;
  Limits limits;  // As they were given. Under the lock.
  SharedRules<Sync> rules;
  Pair<Sync> most_ever;  // That the rules have allowed.
  Pair<Sync> peak;
  Account<NativeSync>* const pool;
  const Price price;
  Discard<T, Sync> sink;
  Atomic<Sync, typename LoansType::Lender*> lender{nullptr};  // From the first batch.
  Source* only_source = nullptr;  // Set in a part, which serves no other part's shelf.
  bool has_forked = false;        // Then threads may have vanished with cells in hand.
  Outlet<T, Sync>& top;
  Signal<Sync> room;

  Outlet<T, Sync> own;
  // Both are written under the lock. `lent` includes the shelf, and its count is one too high while
  // take() is claiming, so that nobody sees those messages gone and not lent.
  Pair<Sync> lent;
  Pair<Sync> shelved;
  WaitingLine<Sync> line;

 private:
  OnDemand<void(Hub&, Level) noexcept, Sync> refund_;
  OnDemand<void(Hub&) noexcept, Sync> announce_room_;
};

}  // namespace weir::internal
