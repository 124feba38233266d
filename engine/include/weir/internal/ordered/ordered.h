// The store of a Queue: one shared track. ordered_push.h has the push, and this has the rest.
#pragma once

#include "weir/internal/core/fullest.h"
#include "weir/internal/ordered/back_off.h"
#include "weir/internal/ordered/ordered_push.h"
#include "weir/internal/ordered/shared_track.h"
#include "weir/internal/track/pending_cells.h"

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

    Seen seen;
    Level ceiling;
    std::uint64_t last = 0;    // Where its last push left the tail.
    std::uint8_t rivalry = 0;  // Calls for which to expect that another thread has the lines.
    bool refuses = false;      // The general path has refused a push, and nothing else was unusual.
    bool has_only_options = false;  // Nothing else in `adopted` stops a try.
    BackOff<Sync> back_off;
    const void* likely_cell = nullptr;
    std::uint64_t adopted = ~std::uint64_t{0};  // The attention behind `rules` and `ceiling`.
    Rules rules;
  };
  using HubType = Hub<T, State, Sync>;
  using Caller = typename HubType::Caller;
  using Source = typename HubType::Source;
  using VisitType = Visit<HubType>;
  using OfferType = Offer<T, void>;
  using TrackType = SharedTrack<T, Sync>;
  using Cells = typename TrackType::Cells;
  using View = typename TrackType::View;
  using Leave = Leaving<Ordered>;
  using Garbage = typename Blocks<Cells, Sync>::Spares;

  explicit Ordered(const typename HubType::Setup& setup)
      : hub(setup, removers_), track(hub.attention) {
    if (setup.parent != nullptr) hub.only_source = &track;
  }
  void reserve(std::uint64_t messages) { track.blocks.reserve(messages, kPartlyUsedBlocks); }
  WEIR_COLD ~Ordered() { hub.refund(Leave::clear(track.head, track.blocks)); }

  // The first try of a pop: one CAS of the head.
  WEIR_INLINE bool try_pop_plainly(std::optional<T>& out) noexcept {
    Caller* me = nullptr;
    if (WEIR_UNLIKELY(!hub.callers.find(Side::kConsumer, me))) return false;
    return Leave::try_pop(hub, *me, [&]() WEIR_INLINE_LAMBDA {
      if (me->state.rivalry != 0) prefetch_for_write(&track.head);
      // The second look pairs with the heavy fence of a skipper.
      Level taken = track.head.try_take_one([this] { return !hub.attention.has(kStopsPops); },
                                            [&out](T&& first) { out.emplace(std::move(first)); });
      if (WEIR_LIKELY(taken.count != 0)) me->state.ceiling += taken;
      return taken;
    });
  }

  // The second try, for a consumer that polls. It reads no block, and so needs no mark.
  WEIR_INLINE bool is_plainly_empty() noexcept {
    if (Caller* me = nullptr; hub.callers.find(Side::kConsumer, me))
      me->state.back_off.begin_call();
    return hub.is_plainly_empty([this]() WEIR_INLINE_LAMBDA {
      const std::uint64_t oldest = track.head.level.count();
      return track.tail.level.count() == oldest;
    });
  }

  // The rest is the general path. See core.h.

  template <class Taker>
  WEIR_INLINE Found remove(VisitType& visit, Request request, Taker& taker) {
    Caller* const me = visit.is_guest() ? nullptr : &visit.me();
    if (me != nullptr) me->state.back_off.begin_call();
    bool has_lost = false;
    for (View view; track.find_first(view, request.needs_answer); has_lost = true) {
      if (Taker::kLends && !fits_beside_loans(view, request))
        return request.is_first ? Found::kOverLimit : Found::kKept;
      if (me != nullptr && me->pops_left <= 0) renew_pops(visit);
      Level taken;
      const Found found = Leave::take(*this, visit, track, view, request, taker, taken);
      if (found == Found::kLostRace) continue;
      if (me == nullptr || (Taker::kMayThrow && (!visit.is_at_home() || &visit.me() != me)))
        return found;
      me->pops_left -= static_cast<std::int64_t>(taken.count);
      if (kTakesOne<Taker>) me->state.ceiling += taken;
      if (kTakesOne<Taker> && has_lost) end_contested_call(*me);
      return found;
    }
    return Found::kNothing;
  }

  WEIR_INLINE bool find_first(TrackType& /*only*/, View& view) noexcept {
    return track.find_first_slowly(view, true);
  }
  void note_claim(VisitType& visit, TrackType& /*only*/, Level /*amount*/) noexcept {
    removers_.enlist(visit.me().tally);
  }
  std::size_t expire(VisitType& visit) noexcept {
    std::size_t count = 0;
    return Leave::expire(*this, visit, track, count), count;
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
        const Locked locked(has_loans ? &hub.top.mutex : nullptr);
        Level from = has_loans ? track.head.level.load() : head;
        Level lent = has_loans ? hub.lent.load() : Level{};
        Level ahead = tail.count > from.count ? tail.beyond(from) : Level{};
        Level enough = (ahead + lent).beyond(rules.limit);
        if (enough == Level{}) return;
        if (!has_loans || track.shelved.count() == 0) {
          if (ahead.count == 0 || !find_first(track, view)) return;
          if (view.level.count != from.count) continue;
          amount = victims(view, enough, ahead.count, rules.limit - lent);
          if (amount.count == 0 && track.head.is_at(view)) return;
          if (!Leave::claim(*this, visit, track, view, amount, Exit::kEvicted)) continue;
        }
      }
      if (amount.count != 0) {
        Leave::lose(visit, {view, amount.count}, Exit::kEvicted);
      } else {
        Leave::evict_shelved(*this, visit, track, [&] {
          return !(tail.beyond(track.head.level.load()) + hub.lent.load()).is_within(rules.limit);
        });
      }
    }
  }

  WEIR_COLD void trim_for_loan(VisitType& visit) noexcept {
    Level tail = track.tail_level();
    trim(visit, {most_to_lend(), Overflow::kDropOldest}, tail);
  }

  // These five make room in a pool, or in the total of all shards.
  bool is_short(const OfferType& offer) noexcept {
    return !(track.load() + hub.lent.load() + offer.cost()).is_within(offer.rules.limit);
  }
  Level evictable(const OfferType& /*offer*/) noexcept { return track.load() + hub.shelved.load(); }
  void weigh(Fullest<Ordered>& fullest, Price price) noexcept {
    Level head = track.head.level.load();
    fullest.add(*this, head, track.tail_level().beyond(head) + hub.shelved.load(), price);
  }
  std::optional<Level> evict_one(VisitType& visit, const OfferType& offer, Price /*price*/,
                                 IsShort is_short) noexcept {
    const Level head = track.head.level.load();
    if (evictable(offer).count == 0) return std::nullopt;
    return evict_at(visit, head, is_short);
  }
  Level evict_at(VisitType& visit, Level head, IsShort is_short) noexcept {
    sample_peak();
    return Leave::evict(*this, visit, track, head, {}, is_short);
  }

  std::optional<MessageInfo> front() noexcept { return Leave::front(*this, track); }
  TimePoint first_deadline() noexcept { return Leave::first_deadline(*this, track); }
  bool find_pending(IsSought is_sought) {
    return find_in_blocks(track.blocks, hub.top.loans, is_sought);
  }

  // Cells that are still being filled count only beside one that a pop would find.
  std::uint64_t count() noexcept {
    View view;
    return find_first(track, view)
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
  [[gnu::noinline]] void sample_peak() noexcept {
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
  // Its next call, of either kind, may have to leave the first try to judge the gap.
  WEIR_INLINE static void end_contested_call(Caller& me) noexcept {
    if (!me.state.back_off.end_contested_call()) return;
    me.state.rivalry |= 1;
    me.pops_left = std::min<std::int64_t>(me.pops_left, 0);
  }

  // The loans need nothing more than the hub does for them.
  void begin_loan(TrackType& /*only*/) noexcept {}
  void end_loan(Source& /*source*/, Level /*amount*/, Exit /*exit*/) noexcept {}
  void note_shelf(Source& /*source*/, Level /*change*/) noexcept {}
  bool was_replaced(const typename HubType::Receipt& /*receipt*/) noexcept { return false; }

  // A push claims its cell with a CAS, so these two need no heavy fence.
  void seal(std::uint64_t /*word*/) noexcept { track.close(); }
  void void_ceilings() noexcept { hub.attention.add(kOneEdition); }
  WEIR_COLD void apply_rules(VisitType& visit) noexcept {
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
  Features<Ordered> features;
  OnDemand<bool(Ordered&, Caller&, T&, std::uint64_t) noexcept, Sync> try_with_options;
  TrackType track;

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

  // A push that has yet to evict must not let take() lend more than the limit, even if the strategy
  // has changed since. Otherwise a queue may be over a limit that has been lowered.
  Level most_to_lend() noexcept {
    Rules rules = hub.rules.load();
    return rules.evicts() ? rules.limit : hub.most_ever.load();
  }
  bool fits_beside_loans(const View& view, Request& request) noexcept {
    Level room = most_to_lend() - hub.lent.load();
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

  alignas(kLineBytes) Removers<Sync> removers_;
  alignas(kLineBytes) Atomic<Sync, std::uint64_t> accepted_{0};
};

}  // namespace weir::internal
