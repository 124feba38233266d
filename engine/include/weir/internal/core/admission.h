// The general path of every push: the rules, the pool and the total, expiry, refusal and waiting.
//
// What differs between the types of queue is in their store, and in its Push:
//   put() queues the message, evicting if the offer may, or says which limit is in the way. It
//     says kTryAgain if the offer's rules are out of date.
//   would_refuse() gives the same answer, with nothing done.
//   evictable() and evict_one() are for Account::charge_by_evicting().
#pragma once

#include "weir/internal/core/expiry.h"
#include "weir/internal/waiting/hold.h"
#include "weir/internal/waiting/wait.h"

namespace weir::internal {

// The answer of a try that has not decided. It never leaves the engine.
inline constexpr PushStatus kTryAgain{255};

// All that a push is given beside its message.
struct Terms {
  bool may_wait = false;
  Wait wait{};
  Expiry expiry{};
};
inline constexpr Terms kTryOnce{};
inline constexpr Terms kWaitIfBlocked{true};

template <class Input, class Inlet>
struct Offer {
  Input& message;
  std::uint64_t bytes;
  Inlet* inlet;  // The producer's handle, if it has one.
  TimePoint deadline = kNever;
  std::uint64_t word = 0;  // The attention, as it was before the rules were read.
  Rules rules{};
  bool may_evict = false;

  [[nodiscard]] Level cost() const noexcept { return {1, bytes}; }
};

template <class Store>
class Admission {
  using Sync = typename Store::Sync;
  using Push = typename Store::Push;
  using VisitType = typename Store::VisitType;
  using OfferType = typename Store::OfferType;
  static constexpr bool kIsNothrow = Features<Store>::kIsNothrow;

 public:
  [[gnu::noinline]] static PushStatus run(Store& store, typename Store::Inlet* inlet,
                                          typename Store::Input& message, std::uint64_t bytes,
                                          const Terms& terms) noexcept(kIsNothrow) {
    Admission push(store, {message, bytes, inlet}, terms);
    const PushStatus status = push.try_once(terms.may_wait ? PushStatus::kAccepted : kTryAgain);
    if (WEIR_LIKELY(push.short_of_ == Shortage::kNone)) return status;
    return store.features.block(push, status);
  }

  // For a store's own try, which has found the queue full and nothing else unusual.
  WEIR_INLINE static PushStatus refuse(Store& store, typename Store::HubType::Caller& me,
                                       Overflow overflow, PushStatus why,
                                       typename Store::Input& message, std::uint64_t bytes) {
    me.tally.reject(why, bytes);
    if (overflow == Overflow::kDropIncoming) visit_and_drop(store, message, bytes);
    return why;
  }

  WEIR_INLINE static void link_options(Store& store, std::uint64_t flags) noexcept {
    if constexpr (requires { Push::link_options(store); }) {
      if (flags != 0) Push::link_options(store);
    }
    if (flags & kTtl) Expiring<Store>::link(store);
    if ((flags & kCharged) == 0) return;
    store.hub.link_refunds();
    store.features.charge.link([](Admission& push, VisitType& visit, bool is_last) noexcept(
                                   kIsNothrow) { return push.charge_and_put(visit, is_last); });
  }
  WEIR_INLINE static void link(Store& store, Overflow overflow) noexcept {
    if (overflow == Overflow::kBlock) {
      store.features.block.link([](Admission& push, PushStatus status) noexcept(kIsNothrow) {
        const typename Presence<Sync>::Stay stay(push.hub_.own.arrivals.waiting);
        status = push.wait(status);
        return push.hub_.announce_room(), status;  // The line may have kept others out.
      });
    }
    if (overflow == Overflow::kDropIncoming) store.features.drop.link(&drop);
    if constexpr (requires { Push::link(store, overflow); }) Push::link(store, overflow);
  }

  static void link_room_watch(Store& store) noexcept {
    store.features.watch_room.link(
        [](Admission& push, VisitType& visit, PushStatus status) noexcept(kIsNothrow) {
          return push.watch_room(visit, status);
        });
  }

  void for_each_attention(auto act) noexcept { act(hub_.attention); }

 private:
  enum class Shortage : std::uint8_t { kNone, kOwnRoom, kTotal, kPool };

  WEIR_INLINE Admission(Store& store, const OfferType& offer, const Terms& terms) noexcept
      : store_(store), hub_(store.hub), offer_(offer), terms_(terms) {}

  // `if_blocked` is the answer under kBlock where there is no room. With kTryAgain it is the limit
  // that is in the way. With kAccepted the push is to wait, and short_of_ says for what.
  [[gnu::noinline]] PushStatus try_once(PushStatus if_blocked) noexcept(kIsNothrow) {
    VisitType visit(hub_, Side::kProducer);
    offer_.deadline = Expiring<Store>::deadline_for(store_, terms_.expiry);
    PushStatus status = decide(visit);
    if (WEIR_UNLIKELY(short_of_ != Shortage::kNone) && (offer_.word & kRoomWatched) != 0)
      status = store_.features.watch_room(*this, visit, status);
    if (WEIR_LIKELY(status == PushStatus::kAccepted)) return status;
    return turn_away(visit, status, if_blocked);
  }

  WEIR_INLINE PushStatus decide(VisitType& visit) {
    PushStatus status = kTryAgain;
    for (bool has_expired = false; status == kTryAgain;) status = decide(visit, has_expired);
    return status;
  }

  WEIR_INLINE PushStatus decide(VisitType& visit, bool& has_expired) {
    const Total<Sync>* const total = Store::kMayBeShard ? hub_.top.total : nullptr;
    short_of_ = Shortage::kNone;
    offer_.word = hub_.attention.load();
    offer_.rules = hub_.rules.load();
    if (offer_.word & kClosed) return PushStatus::kClosed;
    if (WEIR_UNLIKELY(offer_.rules.is_too_large(offer_.bytes)) ||
        (total && Rules{total->account.limit, offer_.rules.overflow}.is_too_large(offer_.bytes)))
      return PushStatus::kTooLarge;
    if (offer_.rules.overflow == Overflow::kBlock && !is_first_in_line_) {
      if (const PushStatus reason = hub_.line.reason(); reason != PushStatus::kAccepted)
        return note(reason);
    }
    // Overdue messages go before anything is refused or evicted.
    const bool may_expire = !has_expired && has_deadlines(offer_.word);
    offer_.may_evict = offer_.rules.evicts() && !may_expire;
    const PushStatus status = offer_.word & kCharged
                                  ? store_.features.charge(*this, visit, !may_expire)
                                  : note(Push::put(store_, visit, offer_));
    if (WEIR_LIKELY(short_of_ == Shortage::kNone) || !may_expire) return status;
    has_expired = true;
    Expiring<Store>::expire(store_, visit);
    if (Store::kMayBeShard && short_of_ == Shortage::kTotal) hub_.top.total->expire();
    visit.resume_after_callback();
    return kTryAgain;
  }

  WEIR_INLINE bool has_deadlines(std::uint64_t word) const noexcept {
    return (word & kDeadlines) != 0 || (Store::kMayBeShard && hub_.top.total != nullptr &&
                                        hub_.top.total->has_deadlines.load(kRelaxed));
  }

  // For the store's own answer.
  WEIR_INLINE PushStatus note(PushStatus status) noexcept {
    if (status != PushStatus::kAccepted && status != kTryAgain && status != PushStatus::kClosed &&
        status != PushStatus::kNoMemory)
      short_of_ = Shortage::kOwnRoom;
    return status;
  }

  WEIR_INLINE PushStatus charge_and_put(VisitType& visit, bool is_last_try) {
    PushStatus status = note(Push::would_refuse(store_, visit, offer_));
    if (status != PushStatus::kAccepted) return status;
    const Level cost = offer_.cost();
    bool in_pool = false;
    bool in_total = false;
    const OnExit refund([&] {
      if (in_pool) hub_.pool->refund(hub_.price.of(cost));
      if (in_total) hub_.top.total->account.refund(cost);
    });
    bool is_over_total = false;
    if constexpr (Store::kMayBeShard) {
      if (Total<Sync>* const total = hub_.top.total) {
        in_total =
            total->account.try_charge(cost) || squeeze_into_total(visit, *total, is_over_total);
        if (!in_total) return short_of_ = Shortage::kTotal, total->refusal_of(cost);
      }
    }
    in_pool = hub_.pool != nullptr &&
              (hub_.pool->try_charge(hub_.price.of(cost)) || squeeze_into_pool(visit, is_last_try));
    if (hub_.pool != nullptr && !in_pool) return PushStatus::kBackPressure;
    if ((status = note(Push::put(store_, visit, offer_))) != PushStatus::kAccepted) return status;
    in_pool = in_total = false;
    if (is_over_total) visit.me().tally.count(visit.me().tally.over_limit, 1);
    return status;
  }

  [[gnu::noinline]] bool squeeze_into_total(VisitType& visit, Total<Sync>& total,
                                            bool& is_over) noexcept {
    const Level cost = offer_.cost();
    if (offer_.rules.grows()) {
      is_over = !store_.is_short(offer_);  // Or else the store counts it.
      return total.account.try_charge_up_to(cost, kMostLevel);
    }
    const auto evict = [&] {
      const auto is_short = [&] { return !total.account.has_room(cost); };
      // A shard that is at its own limit has to evict anyway, and that may be enough.
      const std::optional<Level> evicted = store_.is_short(offer_)
                                               ? store_.evict_one(visit, offer_, {}, is_short)
                                               : total.evict_for(cost);
      return visit.resume_after_callback(), evicted;
    };
    if (!offer_.may_evict) return false;
    hub_.announce_full();
    return total.account.charge_by_evicting(
        cost, {}, [&] { return total.evictable(); }, evict);
  }

  WEIR_COLD bool squeeze_into_pool(VisitType& visit, bool is_last_try) noexcept {
    const Level cost = hub_.price.of(offer_.cost());
    const auto evictable = [&] { return store_.evictable(offer_); };
    const auto evict = [&] {
      const auto is_short = [&] { return !hub_.pool->has_room(cost); };
      return store_.evict_one(visit, offer_, hub_.price.for_shortage({}), is_short);
    };
    const bool could_fit = cost.is_within(hub_.pool->limit);
    if (could_fit && offer_.may_evict &&
        hub_.pool->charge_by_evicting(cost, hub_.price, evictable, evict))
      return true;
    if (is_last_try) hub_.pool->note_shortage();
    if (could_fit) short_of_ = Shortage::kPool;
    return false;
  }

  // For a push that has found no room. It clears room_fd(), and then looks again, since room that
  // came meanwhile has raised nothing.
  PushStatus watch_room(VisitType& visit, PushStatus status) {
    if (hub_.top.spills) return status;
    const auto for_each_descriptor = [this](auto act) {
      if (auto* const own = hub_.own.arrivals.room.descriptor()) act(*own);
      if (auto* const top = hub_.top.arrivals.room.descriptor(); top && &hub_.top != &hub_.own)
        act(*top);
    };
    bool is_new = false;
    for_each_descriptor([&](auto& room) { is_new |= room.freed.clear(); });
    for (;; is_new = false) {
      for_each_descriptor([&](auto& room) {
        if (short_of_ == Shortage::kPool) is_new |= room.pool.ask();
        if (short_of_ == Shortage::kTotal) is_new |= room.other.ask();
      });
      if (!is_new) break;
      status = decide(visit);
    }
    if (short_of_ == Shortage::kNone) return hub_.announce_room(), status;
    const TimePoint expiry = next_expiry();
    for_each_descriptor([expiry](auto& room) { room.ring_by(expiry); });
    return status;
  }
  TimePoint next_expiry() noexcept {
    if (!has_deadlines(hub_.attention.load())) return kNever;
    return hub_.own.timing.wake_up_for(short_of_ == Shortage::kTotal
                                           ? hub_.top.total->first_deadline()
                                           : Expiring<Store>::first_deadline(store_));
  }

  PushStatus turn_away(VisitType& visit, PushStatus status, PushStatus if_blocked) {
    const bool is_blocked =
        short_of_ != Shortage::kNone && offer_.rules.overflow == Overflow::kBlock;
    if (short_of_ != Shortage::kNone) hub_.announce_full();
    if (is_blocked && if_blocked == PushStatus::kAccepted) return status;
    short_of_ = Shortage::kNone;
    if (status == PushStatus::kBackPressure) hub_.pool->count_refusal();
    if (is_blocked && if_blocked != kTryAgain) status = if_blocked;
    Tally<Sync>& tally = visit.me().tally;
    tally.count(tally.rejections[static_cast<std::size_t>(status) - 1], 1);
    tally.count(tally.rejected_bytes, offer_.bytes);
    Push::note_refusal(store_, offer_, status);
    if (offer_.rules.overflow == Overflow::kDropIncoming)
      store_.features.drop(visit, offer_.message, offer_.bytes);
    return status;
  }

  [[gnu::noinline]] static void visit_and_drop(Store& store, typename Store::Input& refused,
                                               std::uint64_t bytes) {
    VisitType visit(store.hub, Side::kProducer);
    store.features.drop(visit, refused, bytes);
  }
  static void drop(VisitType& visit, typename Store::Input& refused,
                   std::uint64_t bytes) noexcept(kIsNothrow) {
    visit.me().tally.count(visit.me().tally.dropped, {1, bytes});
    if (!visit.hub.sink.exists()) return;
    decltype(auto) message = Store::Cells::to_value(refused, bytes);
    visit.resume_after_callback();
    visit.lose(message, DropReason::kRefused);
  }

  // True if the push is still short of the same thing.
  WEIR_COLD bool try_again(const Wait& wait, PushStatus& status) {
    const Shortage before = short_of_;
    status = try_once(!wait.is_over<Sync>() ? PushStatus::kAccepted
                      : wait.is_stopped()   ? PushStatus::kStopped
                                            : PushStatus::kTimedOut);
    return short_of_ == before;
  }

  [[gnu::cold]] PushStatus wait(PushStatus status) {
    const Wait wait = terms_.wait.template started<Sync>();
    // The line sends every call down the general path, so a short wait does without it.
    // Each look slows the consumer, so behind a long backlog there are fewer.
    const auto pause = static_cast<int>(std::clamp<std::uint64_t>(hub_.peak.count() / 16, 16, 64));
    for (int beats = 0; beats < Sync::kLooksBeforeSleep; beats += pause) {
      if (hub_.line.reason() != PushStatus::kAccepted) break;
      Sync::spin(static_cast<unsigned>(pause));
      try_again(wait, status);
      if (short_of_ == Shortage::kNone) return status;
    }
    Hold<Admission, Sync> hold(*this, hub_.own.arrivals.waiting);
    typename WaitingLine<Sync>::Waiter waiter(hub_.line, status);
    const auto look = [&] {
      return try_again(wait, status) ? std::min(wait.deadline, next_expiry()) : kStayAwake;
    };
    const auto stand_in_line = [&] {
      while (short_of_ != Shortage::kNone) {
        if (!is_first_in_line_) {
          typename Signal<Sync>::Sleeper sleeper(waiter.turn);
          is_first_in_line_ = waiter.is_first();
          if (try_again(wait, status) && !is_first_in_line_) sleeper.sleep(wait.deadline);
        } else if (short_of_ == Shortage::kPool) {
          hold.sleep(hub_.pool->room, look);
        } else {
          hold.sleep(short_of_ == Shortage::kTotal ? hub_.top.total->account.room : hub_.room,
                     look);
        }
      }
    };
    wait.run(stand_in_line, [&] { waiter.turn.wake_one(), hub_.wake_first_producer(); });
    return status;
  }

  Store& store_;
  typename Store::HubType& hub_;
  OfferType offer_;
  const Terms& terms_;
  Shortage short_of_ = Shortage::kNone;
  bool is_first_in_line_ = false;
};

// The way into a store: by a producer's handle or flow, or with null as the calling thread.
template <class Store>
struct Way {
  template <class Message>
  WEIR_INLINE PushStatus push(Message& message, std::uint64_t bytes, const Expiry& expiry,
                              const Terms& terms) const {
    if (WEIR_LIKELY(!expiry.ttl && !expiry.deadline))
      return Store::Push::push(store, inlet, message, bytes, terms);
    Expiring<Store>::link_late(store);
    return Admission<Store>::run(store, inlet, Store::Cells::to_input(message), bytes,
                                 {terms.may_wait, terms.wait, expiry});
  }
  // Queues those at the start that have plain room, and returns how many.
  std::size_t push_run(typename Store::Input* messages,
                       std::span<const std::uint64_t> sizes) const noexcept {
    return Store::Push::push_run(store, inlet, messages, sizes);
  }

  Store& store;
  typename Store::Inlet* inlet = nullptr;
};

}  // namespace weir::internal
