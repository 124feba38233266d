// The store of a Queue: one shared track. ordered_push.h has the push, and this has the rest.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "weir/internal/core/fullest.h"
#include "weir/internal/ordered/back_off.h"
#include "weir/internal/ordered/ordered_push.h"
#include "weir/internal/ordered/shared_track.h"

namespace weir::internal {

template <class T, class SyncType>
class Ordered {
 public:
  using Sync = SyncType;
  using Input = T;
  using Inlet = void;
  using Push = OrderedPush<Ordered>;
  static constexpr bool kMayBeShard = true;

  struct State {
    void on_new_thread() noexcept {}

    std::uint64_t seen = kNeverSeen;  // The attention under which first tries may go on.
    Level ceiling;
    std::uint64_t last = 0;    // Where its last push left the tail.
    std::uint8_t rivalry = 0;  // Calls for which to expect that another thread has the lines.
    bool refuses = false;      // The general path has refused a push, and nothing else was unusual.
    BackOff<Sync> back_off;
    const void* likely_cell = nullptr;
    std::uint64_t edition = ~std::uint64_t{0};  // Of `rules` and `ceiling`.
    Rules rules;
  };
  using HubType = Hub<T, State, Sync>;
  using Caller = typename HubType::Caller;
  using Source = typename HubType::Source;
  using VisitType = Visit<HubType>;
  using OfferType = Offer<T, void>;
  using Track = SharedTrack<T, Sync>;
  using Cells = typename Track::Cells;
  using View = typename Track::View;
  using Leave = Leaving<Cells, HubType>;
  using Garbage = typename Blocks<Cells, Sync>::Spares;

  explicit Ordered(const typename HubType::Setup& setup)
      : hub(setup, removers_), track(hub.attention) {
    source_.lender = &hub.lender;
    if (setup.parent != nullptr) hub.only_source = &source_;
    track.blocks.reserve(setup.options.reserve, kPartlyUsedBlocks);
  }
  ~Ordered() { hub.refund(Leave::clear(track.head, track.blocks)); }

  // The first try of a pop: one CAS of the head.
  WEIR_INLINE bool try_pop_plainly(std::optional<T>& out) noexcept {
    Caller* me = nullptr;
    if (WEIR_UNLIKELY(!hub.callers.find(Side::kConsumer, me) || me->pops_left <= 0)) return false;
    me->enter();
    Sync::light_fence();  // Pairs with the heavy fence of shrink().
    Level taken;
    if (WEIR_LIKELY((hub.attention.load() & kStopsPops) == 0)) {
      if (me->state.rivalry != 0) prefetch_for_write(&track.head);
      // The second look pairs with the heavy fence of a skipper.
      taken = track.head.try_take_one([this] { return !hub.attention.has(kStopsPops); },
                                      [&out](T&& message) { out.emplace(std::move(message)); });
    }
    if (WEIR_LIKELY(taken.count != 0)) {
      --me->pops_left;
      me->state.ceiling += taken;
      me->delivered->add_alone(taken);
      hub.note_exit(taken);
    }
    me->leave();
    return taken.count != 0;
  }

  // The second try, for a consumer that polls. It reads no block, and so needs no mark.
  WEIR_INLINE bool is_plainly_empty() const noexcept {
    const std::uint64_t oldest = track.head.level.count();
    return track.tail.level.count() == oldest &&
           (hub.attention.load() & (kShelved | kWatched)) == 0;
  }

  // The rest is the general path. See core.h.

  template <class Taker>
  WEIR_INLINE Found remove(VisitType& visit, Request request, Taker& taker) {
    constexpr bool kIsSingle = !Taker::kLends && !Taker::kMayThrow;
    Caller* const me = visit.is_guest() ? nullptr : &visit.me();
    if (me != nullptr) me->state.back_off.begin_call();
    for (View view; track.find_first(view, request.needs_answer);) {
      if (Taker::kLends && !fits_beside_loans(view, request)) return Found::kUnsure;
      if (me != nullptr && me->pops_left <= 0) renew_pops(visit);
      Level taken;
      const Found found = Leave::take(visit, source_, track.head, view, request, taker, taken);
      if (me != nullptr && (!Taker::kMayThrow || (visit.is_at_home() && &visit.me() == me)))
        me->pops_left -= static_cast<std::int64_t>(taken.count);
      if (kIsSingle && me != nullptr) {
        me->state.ceiling += taken;
        if (found == Found::kLostRace) me->state.back_off.lose_race();
        if (found != Found::kLostRace && me->state.back_off.has_lost()) time_the_gap(*me);
      }
      if (found != Found::kLostRace) return found;
    }
    return Found::kNothing;
  }

  std::size_t expire(VisitType& visit) noexcept {
    std::size_t count = 0;
    for (View view; source_.shelved.count() == 0 && track.find_first(view, true);) {
      Level overdue = Leave::measure_overdue(hub, view);
      if (overdue.count == 0 && track.head.is_at(view)) break;
      sample_peak();
      if (overdue.count != 0 && claim(visit, view, overdue, Exit::kExpired)) {
        Leave::lose(visit, {view, overdue.count}, Exit::kExpired);
        count += overdue.count;
      }
    }
    return count;
  }

  // Under kDropOldest, evicts until what lies before `tail` fits beside the loans.
  [[gnu::noinline]] void trim(VisitType& visit, Rules rules, Level tail) noexcept {
    while (rules.evicts()) {
      View view;
      Level amount;
      {
        // The loans are read after the head, so none that has passed it is missed.
        Level head = track.head.level.load();
        const bool has_loans = hub.lent.count() != 0;
        const Locked locked(has_loans ? &hub.top.loans.mutex : nullptr);
        Level from = has_loans ? track.head.level.load() : head;
        Level lent = has_loans ? hub.lent.load() : Level{};
        Level ahead = tail.count > from.count ? tail.beyond(from) : Level{};
        Level enough = (ahead + lent).beyond(rules.limit);
        if (enough == Level{}) return;
        if (!has_loans || source_.shelved.count() == 0) {
          if (ahead.count == 0 || !track.find_first(view, true)) return;
          if (view.level.count != from.count) continue;
          amount = victims(view, enough, ahead.count, rules.limit - lent);
          if (amount.count == 0 && track.head.is_at(view)) return;
          if (amount.count == 0 || !claim(visit, view, amount, Exit::kEvicted)) continue;
        }
      }
      if (amount.count != 0) {
        Leave::lose(visit, {view, amount.count}, Exit::kEvicted);
      } else {
        Leave::evict_shelved(visit, source_, [&] {
          return !(tail.beyond(track.head.level.load()) + hub.lent.load()).is_within(rules.limit);
        });
      }
    }
  }

  // These four make room in a pool, or in the total of all shards.
  bool is_short(const OfferType& offer) noexcept {
    return !(track.load() + hub.lent.load() + offer.cost()).is_within(offer.rules.limit);
  }
  Level evictable(const OfferType& /*offer*/) noexcept { return track.load() + hub.shelved.load(); }
  void weigh(Fullest<Ordered>& fullest, Price price) noexcept {
    Level head = track.head.level.load();
    fullest.add(*this, head, track.tail_level().beyond(head) + hub.shelved.load(), price);
  }
  template <class IsShort>
  std::optional<Level> evict_one(VisitType& visit, const OfferType& /*offer*/, Price /*price*/,
                                 IsShort is_short) noexcept {
    return evict_at(visit, track.head.level.load(), is_short);
  }
  // It evicts nothing if the head has moved on from `head`.
  template <class IsShort>
  std::optional<Level> evict_at(VisitType& visit, Level head, IsShort is_short) noexcept {
    sample_peak();
    if (hub.shelved.count() != 0) return Leave::evict_shelved(visit, source_, is_short);
    View view;
    if (!track.find_first(view, true)) return std::nullopt;
    Level amount = track.head.measure_enough(view, {});
    if (view.level.count != head.count || amount.count == 0 || !is_short() ||
        !claim(visit, view, amount, Exit::kEvicted)) {
      return Level{};
    }
    Leave::lose(visit, {view, amount.count}, Exit::kEvicted);
    return amount;
  }

  std::optional<MessageInfo> front() noexcept {
    for (View view; track.find_first(view, true);) {
      if (const auto info = Leave::describe_first(track.head, view)) return info;
    }
    return std::nullopt;
  }
  TimePoint first_deadline() noexcept {
    if (source_.shelved.count() != 0) return kNever;
    return front().value_or(MessageInfo{}).deadline.value_or(kNever);
  }

  // Cells that are still being filled count only beside one that a pop would find.
  std::uint64_t count() noexcept {
    View view;
    return track.find_first(view, true)
               ? std::max<std::uint64_t>(hub.rules.load().trimmed(track.load()).count, 1)
               : 0;
  }
  // The highest count of accepted messages is kept, since one that is skipped leaves it for a
  // while.
  Level add_to(Stats& stats) noexcept {
    Level tail = track.tail_level();
    stats.accepted = raise_to(accepted_, tail.count - track.late.abandoned());
    stats.accepted_bytes = tail.bytes;
    return track.snapshot();
  }
  void sample_peak() noexcept {
    Level lent = hub.lent.load();
    hub.raise_peak(hub.rules.load().trimmed(track.load()) + lent);
  }

  // The messages that no longer take room, and the positions that never did.
  WEIR_INLINE Level gone() const noexcept {
    return removers_.template sum<Exit::kDelivered, Exit::kEvicted, Exit::kExpired>() +
           Level{track.late.replaced(), 0};
  }

  // A lone caller's peaks are exact. Its ceiling stops at the peak, and once it has gone past that,
  // its next pop takes a sample.
  WEIR_INLINE void expect_new_peak(Caller& me) noexcept {
    if (hub.callers.is_alone()) me.pops_left = 0;
  }
  // Its next call, of either kind, has to leave the first try to judge the gap.
  [[gnu::noinline]] static void time_the_gap(Caller& me) noexcept {
    if (!me.state.back_off.start_timing()) return;
    me.state.rivalry |= 1;
    me.pops_left = std::min<std::int64_t>(me.pops_left, 0);
  }

  // The loans need nothing more than the hub does for them.
  void begin_loan(Source& /*source*/, Level /*amount*/) noexcept {}
  void end_loan(Source& /*source*/, Level /*amount*/, Exit /*exit*/) noexcept {}
  void note_shelf(Source& /*source*/, Level /*change*/) noexcept {}
  bool was_replaced(const typename HubType::Receipt& /*receipt*/) noexcept { return false; }

  // A push claims its cell with a CAS, so these two need no heavy fence.
  void seal(std::uint64_t /*word*/) noexcept { track.close(); }
  void void_ceilings() noexcept { hub.attention.add(kOneEdition); }
  void apply_rules(VisitType& visit) noexcept {
    Level tail = track.tail_level();
    trim(visit, hub.rules.load(), tail);
  }
  // Messages that had left the track have come back, which no ceiling allows for.
  void keep_to_limits(VisitType& visit) noexcept {
    void_ceilings();
    apply_rules(visit);
  }
  [[nodiscard]] bool is_finished() const noexcept { return track.is_finished(); }

  [[nodiscard]] bool is_at_rest() const noexcept { return true; }  // Its pushes leave marks.
  void shrink(Garbage& garbage) noexcept {
    track.shrink();
    track.blocks.shrink(garbage);
  }
  void free(Garbage& garbage) noexcept { track.blocks.free_all(garbage); }
  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    return track.blocks.allocated_bytes();
  }

  void repair_messages() noexcept {
    track.repair_after_fork();
    accepted_.store(0, kRelaxed);
  }
  void repair_room() noexcept {}

  HubType hub;
  Track track;

 private:
  static constexpr std::uint64_t kPartlyUsedBlocks = 6;
  static constexpr auto kPopsPerSample = static_cast<std::int64_t>(4 * Sync::kRunLength);

  [[gnu::noinline]] void renew_pops(VisitType& visit) noexcept {
    Caller& me = visit.me();
    visit.total_of(Exit::kDelivered);
    me.pops_left = kPopsPerSample;
    sample_peak();
    if (hub.callers.is_alone())
      me.state.ceiling = me.state.ceiling.at_most(gone() + hub.peak.load());
  }

  // A push that has yet to evict must not let take() lend more than the limit.
  bool fits_beside_loans(const View& view, Request& request) noexcept {
    Rules rules = hub.rules.load();
    if (!rules.evicts()) return true;
    Level room = rules.limit - hub.lent.load();
    if (!track.head.measure_enough(view, {}).is_within(room) && track.head.is_at(view))
      return false;
    request.longest_run = room.beyond({});
    return true;
  }

  // The newest stays if it fits in `room` by itself. The bytes of a skipped cell can make it look
  // as if it did not, and their producer trims again.
  static Level victims(const View& view, Level enough, std::uint64_t ahead, Level room) noexcept {
    return Head<Cells, Sync>::measure(view, [&](Level before, std::uint64_t size, TimePoint) {
      return !enough.is_within(before) &&
             (before.count + 1 < ahead ||
              (before.count + 1 == ahead && !Level{1, size}.is_within(room)));
    });
  }

  bool claim(VisitType& visit, const View& view, Level amount, Exit exit) noexcept {
    if (!track.head.claim(view, amount)) return false;
    removers_.enlist(visit.me().tally);
    visit.count_exit(exit, amount);
    if (exit == Exit::kEvicted) hub.announce_full();
    return true;
  }

  alignas(kLineBytes) Removers<Sync> removers_;
  alignas(kLineBytes) Source source_;
  Atomic<Sync, std::uint64_t> accepted_{0};
};

}  // namespace weir::internal
