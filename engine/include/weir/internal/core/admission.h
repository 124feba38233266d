// The general path of every push: the rules, the pool and the total, expiry, refusal and waiting.
//
// What differs between the types of queue is in their store, and in its Push:
//   put() queues the message, evicting if the offer may, or says which limit is in the way. It has
//     no value if the offer's rules are out of date.
//   would_refuse() gives the same answer, with nothing done.
//   evictable() and evict_one() make room in an account. The second evicts nothing if it loses a
//     race, and has no value if there is no victim.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "weir/internal/core/request.h"
#include "weir/internal/core/visit.h"
#include "weir/internal/waiting/hold.h"
#include "weir/internal/waiting/wait.h"

namespace weir::internal {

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
std::size_t expire_all(Store& store, typename Store::VisitType& visit) noexcept {
  auto& hub = store.hub;
  if ((hub.attention.load() & kDeadlines) == 0) return 0;
  std::size_t count = 0;
  if (hub.shelved.count() != 0) count = expire_shelved(hub.top.loans, hub.only_source, hub.timing);
  visit.resume_after_callback();
  return count + store.expire(visit);
}

template <class Store>
TimePoint first_deadline(Store& store) noexcept {
  auto& hub = store.hub;
  if ((hub.attention.load() & kDeadlines) == 0) return kNever;
  const typename Store::VisitType visit(hub, Side::kOther);
  TimePoint first = store.first_deadline();
  const Locked locked(&hub.top.loans.mutex);
  hub.top.loans.find_first(hub.only_source, [&first](const auto& receipt) {
    return first = std::min(first, receipt.deadline), false;
  });
  return first;
}

template <class Store>
class Admission {
  using Sync = typename Store::Sync;
  using Push = typename Store::Push;
  using VisitType = typename Store::VisitType;
  using OfferType = typename Store::OfferType;

 public:
  WEIR_INLINE Admission(Store& store, const OfferType& offer, const Terms& terms) noexcept
      : store_(store), hub_(store.hub), offer_(offer), terms_(terms) {}

  WEIR_INLINE PushStatus run() {
    const PushStatus status = try_once(terms_.may_wait ? PushStatus::kAccepted : kOwnAnswer);
    return WEIR_LIKELY(short_of_ == Shortage::kNone) ? status : wait(status);
  }

  template <class Act>
  void for_each_attention(Act act) noexcept {
    act(hub_.attention);
  }

 private:
  enum class Shortage : std::uint8_t { kNone, kOwnRoom, kTotal, kPool };
  static constexpr PushStatus kOwnAnswer = PushStatus::kCountLimit;
  static constexpr int kBeatsBetweenTries = 16;

  // The charges that a message has in hand. Unless they are kept, they are given back.
  struct Charges {
    ~Charges() {
      if (pool) hub.pool->refund(hub.price.of(cost));
      if (total) hub.top.total->account.refund(cost);
    }
    typename Store::HubType& hub;
    Level cost;
    bool pool = false;
    bool total = false;
  };

  // If a push is blocked, `if_blocked` is kAccepted for it to wait, and then short_of_ says for
  // what.
  [[gnu::noinline]] PushStatus try_once(PushStatus if_blocked) {
    VisitType visit(hub_, Side::kProducer);
    offer_.deadline = hub_.timing.deadline_for(terms_.expiry);
    if (offer_.deadline != kNever && (visit.word & kDeadlines) == 0) hub_.note_deadline();
    std::optional<PushStatus> status;
    for (bool has_expired = false; !(status = decide(visit, has_expired));) {
    }
    if (WEIR_LIKELY(status == PushStatus::kAccepted)) return *status;
    return turn_away(visit, *status, if_blocked);
  }

  WEIR_INLINE std::optional<PushStatus> decide(VisitType& visit, bool& has_expired) {
    short_of_ = Shortage::kNone;
    offer_.word = hub_.attention.load();
    offer_.rules = hub_.rules.load();
    if (offer_.word & kClosed) return PushStatus::kClosed;
    if (WEIR_UNLIKELY(is_too_large())) return PushStatus::kTooLarge;
    if (offer_.rules.overflow == Overflow::kBlock && !is_first_in_line_) {
      const PushStatus reason = hub_.line.reason();
      if (reason != PushStatus::kAccepted) return short_of_ = Shortage::kOwnRoom, reason;
    }
    // Overdue messages go before anything is refused or evicted.
    const bool may_expire = !has_expired && hub_.may_have_deadlines(offer_.word);
    offer_.may_evict = offer_.rules.evicts() && !may_expire;
    const std::optional<PushStatus> status =
        offer_.word & kCharged ? charge_and_put(visit, !may_expire) : put(visit);
    if (WEIR_LIKELY(short_of_ == Shortage::kNone) || !may_expire) return status;
    has_expired = true;
    expire_all(store_, visit);
    if (short_of_ == Shortage::kTotal) hub_.top.total->expire();
    visit.resume_after_callback();
    return std::nullopt;
  }

  [[nodiscard]] bool is_too_large() const noexcept {
    const Total<Sync>* const total = hub_.top.total;
    return offer_.rules.is_too_large(offer_.bytes) ||
           (total != nullptr &&
            Rules{total->account.limit, offer_.rules.overflow}.is_too_large(offer_.bytes));
  }

  WEIR_INLINE std::optional<PushStatus> put(VisitType& visit) {
    const std::optional<PushStatus> status = Push::put(store_, visit, offer_);
    if (status == PushStatus::kCountLimit || status == PushStatus::kByteLimit)
      short_of_ = Shortage::kOwnRoom;
    return status;
  }

  [[gnu::noinline]] std::optional<PushStatus> charge_and_put(VisitType& visit, bool is_last_try) {
    if (const PushStatus own = Push::would_refuse(store_, visit, offer_);
        own != PushStatus::kAccepted)
      return short_of_ = Shortage::kOwnRoom, own;
    Charges charges{hub_, offer_.cost()};
    bool is_over_total = false;
    if constexpr (Store::kMayBeShard) {
      if (Total<Sync>* const total = hub_.top.total) {
        charges.total = charge_total(visit, *total);
        if (!charges.total && offer_.rules.grows()) {
          is_over_total = !store_.is_short(offer_);  // Or else the store counts it.
          charges.total = total->account.try_charge_up_to(charges.cost, kMostLevel);
        }
        if (!charges.total) return short_of_ = Shortage::kTotal, total->refusal_of(charges.cost);
      }
    }
    if (hub_.pool != nullptr && !(charges.pool = charge_pool(visit))) {
      if (is_last_try) hub_.pool->note_shortage();
      const bool could_fit = hub_.price.of(charges.cost).is_within(hub_.pool->limit);
      if (could_fit) short_of_ = Shortage::kPool;
      return PushStatus::kBackPressure;
    }
    const std::optional<PushStatus> status = put(visit);
    if (status != PushStatus::kAccepted) return status;
    charges.pool = charges.total = false;
    if (is_over_total) visit.me().tally.count(visit.me().tally.over_limit, 1);
    return status;
  }

  bool charge_total(VisitType& visit, Total<Sync>& total) noexcept {
    const auto is_short = [&] { return !total.account.has_room(offer_.cost()); };
    const auto evict = [&] {
      // A shard that is at its own limit has to evict anyway, and that may be enough.
      if (store_.is_short(offer_)) return store_.evict_one(visit, offer_, {}, is_short);
      const std::optional<Level> evicted = total.evict_for(offer_.cost());
      visit.resume_after_callback();
      return evicted;
    };
    const auto evictable = [&] { return total.evictable(); };
    return charge(total.account, {}, evictable, evict);
  }

  bool charge_pool(VisitType& visit) noexcept {
    const auto is_short = [&] { return !hub_.pool->has_room(hub_.price.of(offer_.cost())); };
    return charge(
        *hub_.pool, hub_.price, [&] { return store_.evictable(offer_); },
        [&] { return store_.evict_one(visit, offer_, hub_.price.for_shortage({}), is_short); });
  }

  // It evicts only if that can make the room. A message that has freed as much as it costs gets in
  // even while the account is refusing.
  template <class AnyAccount, class Evictable, class Evict>
  bool charge(AnyAccount& account, Price price, Evictable evictable, Evict evict) noexcept {
    Level cost = price.of(offer_.cost());
    if (WEIR_LIKELY(account.try_charge(cost))) return true;
    if (!offer_.may_evict || !cost.is_within(account.limit)) return false;
    Level most = account.limit.at_least(account.used());
    // A count that spans a stall can be too low, so it is taken twice.
    const auto is_hopeless = [&] {
      return !account.lacking(cost).is_within(price.of(evictable()));
    };
    if (is_hopeless() && is_hopeless()) return account.try_charge(cost);
    hub_.announce_full();
    for (Level freed; !account.try_charge(cost);) {
      if (cost.is_within(freed) && account.try_charge_up_to(cost, most)) break;
      const std::optional<Level> evicted = evict();
      if (!evicted) return account.try_charge(cost);
      freed += price.of(*evicted);
    }
    return true;
  }

  [[gnu::noinline]] PushStatus turn_away(VisitType& visit, PushStatus status,
                                         PushStatus if_blocked) {
    const bool is_blocked =
        short_of_ != Shortage::kNone && offer_.rules.overflow == Overflow::kBlock;
    if (short_of_ != Shortage::kNone) hub_.announce_full();
    if (is_blocked && if_blocked == PushStatus::kAccepted) return status;
    short_of_ = Shortage::kNone;
    if (status == PushStatus::kBackPressure) hub_.pool->count_refusal();
    if (is_blocked && if_blocked != kOwnAnswer) status = if_blocked;
    Tally<Sync>& tally = visit.me().tally;
    tally.count(tally.rejections[static_cast<std::size_t>(status) - 1], 1);
    tally.count(tally.rejected_bytes, offer_.bytes);
    Push::note_refusal(store_, offer_, status);
    if (offer_.rules.overflow != Overflow::kDropIncoming) return status;
    tally.count(tally.dropped, offer_.cost());
    if (!hub_.sink.exists()) return status;
    decltype(auto) message = Store::Cells::to_value(offer_.message, offer_.bytes);
    visit.resume_after_callback();
    visit.lose(message, DropReason::kRefused);
    return status;
  }

  // True if the push is still short of the same thing.
  bool try_again(Wait& wait, PushStatus& status) {
    const Shortage before = short_of_;
    status = try_once(!wait.is_over<Sync>() ? PushStatus::kAccepted
                      : wait.is_stopped()   ? PushStatus::kStopped
                                            : PushStatus::kTimedOut);
    return short_of_ == before;
  }

  [[gnu::noinline]] PushStatus wait(PushStatus status) {
    const typename Presence<Sync>::Stay stay(hub_.own.arrivals.waiting);
    Wait wait = terms_.wait.template started<Sync>();
    // The line sends every call down the general path, so a short wait does without it.
    for (int beats = 0; beats < Sync::kLooksBeforeSleep; beats += kBeatsBetweenTries) {
      if (hub_.line.reason() != PushStatus::kAccepted) break;
      Sync::spin(kBeatsBetweenTries);
      try_again(wait, status);
      if (short_of_ == Shortage::kNone) return status;
    }
    Hold<Admission, Sync> hold(*this);
    typename WaitingLine<Sync>::Waiter waiter(hub_.line, status);
    const auto stopper = wait.on_stop([this, &waiter] {
      waiter.turn.wake_one();
      hub_.wake_first_producer();
    });
    while (short_of_ != Shortage::kNone) {
      if (!is_first_in_line_) {
        typename Signal<Sync>::Sleeper sleeper(waiter.turn);
        is_first_in_line_ = waiter.is_first();
        if (try_again(wait, status) && !is_first_in_line_) sleeper.sleep(wait.deadline);
      } else if (short_of_ == Shortage::kPool) {
        sleep_for_room(hub_.pool->room, hold.latest_wake(), wait, status);
      } else {
        sleep_for_room(short_of_ == Shortage::kTotal ? hub_.top.total->account.room : hub_.room,
                       hold.latest_wake(), wait, status);
      }
    }
    return status;
  }

  template <class AnySignal>
  void sleep_for_room(AnySignal& room, TimePoint latest, Wait& wait, PushStatus& status) {
    typename AnySignal::Sleeper sleeper(room);
    Sync::full_fence();  // Pairs with that of a consumer that has made room.
    if (!try_again(wait, status)) return;
    const TimePoint expiry =
        short_of_ == Shortage::kTotal ? hub_.top.total->first_deadline() : first_deadline(store_);
    sleeper.sleep(std::min({latest, wait.deadline, hub_.timing.wake_up_for(expiry)}));
  }

  Store& store_;
  typename Store::HubType& hub_;
  OfferType offer_;
  const Terms& terms_;
  Shortage short_of_ = Shortage::kNone;
  bool is_first_in_line_ = false;
};

template <class Store>
[[gnu::noinline]] PushStatus admit(Store& store, typename Store::Inlet* inlet,
                                   typename Store::Input& message, std::uint64_t bytes,
                                   const Terms& terms) {
  return Admission<Store>(store, {message, bytes, inlet}, terms).run();
}

// The way into a store: by a producer's handle or flow, or with null as the calling thread.
template <class Store>
struct Way {
  template <class Message>
  WEIR_INLINE PushStatus push(Message& message, std::uint64_t bytes, const Expiry& expiry,
                              const Terms& terms) const {
    if (WEIR_LIKELY(!expiry.ttl && !expiry.deadline))
      return Store::Push::push(store, inlet, message, bytes, terms);
    return admit(store, inlet, Store::Cells::to_input(message), bytes,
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
