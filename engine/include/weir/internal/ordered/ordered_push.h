// The whole of a push into a Queue: one CAS of the tail, and a plain store.
//
// A message has its room until it is counted as gone, so a lent one simply is not gone yet. Each
// producer remembers a ceiling for the tail: the limit, on top of what it last saw gone. An
// evicting push publishes first and trims afterwards, so no pop finds its victims gone and it not
// there.
#pragma once

#include "weir/internal/core/admission.h"
#include "weir/internal/track/leaving.h"

namespace weir::internal {

template <class Store>
class OrderedPush {
  using Sync = typename Store::Sync;
  using T = typename Store::Input;
  using Cells = typename Store::Cells;
  using State = typename Store::State;
  using Caller = typename Store::HubType::Caller;
  using VisitType = typename Store::VisitType;
  using OfferType = typename Store::OfferType;
  using Track = typename Store::TrackType;
  using View = typename Track::View;

 public:
  // The first try.
  WEIR_INLINE static PushStatus push(Store& store, void* /*handle*/, T& message,
                                     std::uint64_t bytes, const Terms& terms) noexcept {
    Caller* me = nullptr;
    if (WEIR_UNLIKELY(!store.hub.callers.find(Side::kProducer, me) ||
                      bytes / (kMostLevel.bytes + 1) != 0))
      return search_and_push(store, message, bytes, terms);
    Level tail = me->state.rivalry == 0 ? store.track.tail.level.load() : Level{~me->state.last, 0};
    if (WEIR_UNLIKELY(tail.count != me->state.last ||
                      !(tail + Level{1, bytes}).is_within(me->state.ceiling)))
      return refuse_or_push_again(store, *me, message, bytes, terms);
    me->enter();
    Sync::light_fence();  // Pairs with the heavy fence of shrink().
    View view;
    if (WEIR_UNLIKELY(!try_claim(store, me->state, tail, bytes, view))) {
      me->leave();
      return push_again(store, *me, message, bytes, terms);
    }
    if (WEIR_UNLIKELY(publish(store, view, message, bytes, 0) != me->state.seen.unwatched))
      return finish_first_try(store, *me, *view.block, view.index);
    me->leave();
    return PushStatus::kAccepted;
  }

  // Queues as many as have room in the tail's block, with one CAS, and returns how many.
  static std::size_t push_run(Store& store, void* /*handle*/, T* messages,
                              std::span<const std::uint64_t> sizes) noexcept {
    VisitType visit(store.hub, Side::kProducer);
    State& me = visit.me().state;
    View view = store.track.tail.view();
    if (store.hub.attention.peek() != me.seen.word || !view.has_cell() ||
        !view.level.is_within(me.ceiling))
      return 0;
    Level room = me.ceiling - view.level;
    Level amount = prefix_within(sizes, {std::min(room.count, view.index + 1), room.bytes});
    if (amount.count == 0 || !store.track.tail.level.swap(view.level, view.level + amount))
      return 0;
    me.last = view.level.count + amount.count;
    Claim claim{view, amount.count};
    for (std::size_t i = 0; i < amount.count; ++i)
      fill(store, claim, messages[i], sizes[i], kNever);
    finish(store, visit, claim, amount.count, std::nullopt);
    return amount.count;
  }

  // The general path. See admission.h.
  [[gnu::noinline]] static PushStatus put(Store& store, VisitType& visit,
                                          OfferType& offer) noexcept {
    if (visit.is_guest()) return PushStatus::kNoMemory;
    State& me = adopt_rules(store, visit.me().state, offer);
    Track& track = store.track;
    for (int patience = Sync::kLooksAtAStall;;) {
      const std::uint64_t replaced = track.late.replaced();
      View view = track.tail.view();
      if (view.level.count & Track::kClosedTail) return PushStatus::kClosed;
      if (edition_of(store.hub.attention.load()) != edition_of(me.adopted)) return kTryAgain;
      Level lacking = lacking_for(store, visit.me(), view.level, offer.bytes);
      if (lacking != Level{}) {
        const PushStatus refusal = judge(store, offer, lacking);
        me.refuses = offer.rules.refuses() && (offer.word & (kDeadlines | kRoomWatched)) == 0;
        // A push that was skipped has two places for a moment, while it takes its new one.
        if (refusal != PushStatus::kAccepted && track.late.abandoned() != replaced &&
            patience-- > 0)
          continue;
        if (refusal != PushStatus::kAccepted) return refusal;
      }
      if (!view.has_cell()) {
        if (!track.extend(view)) return PushStatus::kNoMemory;
        continue;
      }
      if (!track.has_room_for(view, offer.deadline)) return PushStatus::kNoMemory;
      Level to = view.level + offer.cost();
      if (!track.tail.level.swap(view.level, to)) continue;
      me.last = to.count;
      if (lacking != Level{} && offer.rules.grows())
        visit.me().tally.count(visit.me().tally.over_limit, 1);
      Claim claim{view, 1};
      fill(store, claim, offer.message, offer.bytes, offer.deadline);
      finish(store, visit, claim, 1, lacking != Level{} ? std::optional(to) : std::nullopt);
      return PushStatus::kAccepted;
    }
  }

  static PushStatus would_refuse(Store& store, VisitType& visit, OfferType& offer) noexcept {
    if (visit.is_guest()) return PushStatus::kAccepted;
    adopt_rules(store, visit.me().state, offer);
    Level lacking = lacking_for(store, visit.me(), store.track.tail_level(), offer.bytes);
    return lacking == Level{} ? PushStatus::kAccepted : judge(store, offer, lacking);
  }
  static void note_refusal(Store& /*store*/, const OfferType& /*offer*/,
                           PushStatus /*why*/) noexcept {}
  WEIR_INLINE static void link_options(Store& store) noexcept {
    store.try_with_options.link(&try_with_options);
  }

 private:
  static constexpr std::uint8_t kCallsOfRivalry = 16;

  // The cells that a call has claimed and not yet filled.
  struct Claim {
    View view;
    std::uint64_t cells = 0;
    std::optional<Level> moved_to{};  // The tail, if a cell was skipped and it has claimed another.
  };

  // The attention is read after the tail, so a CAS that succeeds proves that the rules still stood.
  WEIR_INLINE static bool try_claim(Store& store, State& me, Level tail, std::uint64_t bytes,
                                    View& view) noexcept {
    if (store.hub.attention.peek() != me.seen.word) return false;
    view = store.track.tail.view_from(tail);
    if (!view.has_cell() || !store.track.tail.level.swap(tail, tail + Level{1, bytes}))
      return false;
    ++me.last;
    prefetch_for_write(ahead_of(&view.block->cell(view.index), 3 * kLineBytes));
    return true;
  }

  // Returns the attention as it is afterwards.
  WEIR_INLINE static std::uint64_t publish(Store& store, const View& view, T& message,
                                           std::uint64_t bytes, std::uint64_t flag) noexcept {
    auto& cell = view.block->cell(view.index);
    assert(view.has_cell() && (cell.word.load(kRelaxed) & kParityBit) != view.parity());
    Cells::write(*view.block, cell.stored, 0, bytes, message);
    // [published] release; pairs with [observed].
    cell.word.store((bytes << kSizeShift) + flag + view.parity(), kRelease);
    Sync::light_fence();  // Pairs with the heavy fences of a skipper and of a sleeper.
    return store.hub.attention.peek();
  }

  // An overloaded queue does little else, so a refusal has a try of its own.
  [[gnu::noinline]] static PushStatus refuse_or_push_again(Store& store, Caller& me, T& message,
                                                           std::uint64_t bytes,
                                                           const Terms& terms) noexcept {
    if (me.state.refuses && bytes <= me.state.rules.limit.bytes) {
      Level to = store.track.tail.level.load() + Level{1, bytes};
      if (!to.is_within(me.state.ceiling)) {
        Level lacking = to.beyond(store.gone() + me.state.rules.limit);
        if (lacking != Level{} && store.hub.attention.peek() == me.state.seen.word)
          return Admission<Store>::refuse(store, me, me.state.rules.overflow, refusal_for(lacking),
                                          message, bytes);
      }
    }
    return push_again(store, me, message, bytes, terms);
  }

  [[gnu::noinline]] static PushStatus search_and_push(Store& store, T& message, std::uint64_t bytes,
                                                      const Terms& terms) noexcept {
    Caller* const me = store.hub.callers.search(Side::kProducer);
    return me != nullptr ? push_again(store, *me, message, bytes, terms)
                         : Admission<Store>::run(store, nullptr, message, bytes, terms);
  }

  // The second try, for a rival, the end of a block, a stale ceiling, eviction and growth.
  [[gnu::noinline]] static PushStatus push_again(Store& store, Caller& me, T& message,
                                                 std::uint64_t bytes, const Terms& terms) noexcept {
    if (WEIR_LIKELY(me.state.seen.word != kNeverSeen && bytes <= me.state.rules.limit.bytes)) {
      VisitType visit(store.hub, me);
      if (WEIR_LIKELY(try_again(store, visit, message, bytes))) return PushStatus::kAccepted;
    } else if (me.state.has_only_options && bytes <= me.state.rules.limit.bytes &&
               store.try_with_options && store.try_with_options(store, me, message, bytes)) {
      return PushStatus::kAccepted;
    }
    return Admission<Store>::run(store, nullptr, message, bytes, terms);
  }

  WEIR_INLINE static bool try_again(Store& store, VisitType& visit, T& message,
                                    std::uint64_t bytes) noexcept {
    Track& track = store.track;
    State& me = visit.me().state;
    const bool evicts =
        me.rules.evicts() && (me.seen.word & kDeadlines) == 0 && store.hub.lent.count() == 0;
    if (me.rivalry != 0) expect_rival(track, me);
    for (;;) {
      // As in try_claim(), and no block is read before it has been seen that shrink() is away.
      Level tail = track.tail.level.load();
      if (WEIR_UNLIKELY(store.hub.attention.load() != me.seen.word)) return false;
      Level lacking = evicts ? Level{} : lacking_for(store, visit.me(), tail, bytes);
      if (lacking != Level{} && !lacking.is_within(me.rules.most() - me.rules.limit)) return false;
      View view = track.tail.view_from(tail);
      if (WEIR_UNLIKELY(!view.has_cell())) {
        if (!track.extend(View(view))) return false;
      } else if (WEIR_LIKELY(track.tail.level.swap(tail, tail + Level{1, bytes}))) {
        if (lacking != Level{}) visit.me().tally.count(visit.me().tally.over_limit, 1);
        return finish_second_try(store, visit, view, message, bytes), true;
      }
    }
  }

  // For a push that has room in a queue with a pool, a total or a time to live.
  [[gnu::noinline]] static bool try_with_options(Store& store, Caller& caller, T& message,
                                                 std::uint64_t bytes) noexcept {
    auto& hub = store.hub;
    Track& track = store.track;
    State& me = caller.state;
    if (me.rivalry != 0) prefetch_for_write(&track.tail);
    VisitType visit(hub, caller);
    if (hub.attention.peek() != me.adopted) return false;
    const TimePoint deadline = hub.own.timing.deadline_for({});
    Level cost{1, bytes};
    for (bool is_charged = false;; is_charged = true) {
      View view = track.tail.view();
      if (WEIR_UNLIKELY(hub.attention.load() != me.adopted || !view.has_cell() ||
                        lacking_for(store, caller, view.level, bytes) != Level{} ||
                        !track.has_room_for(view, deadline) ||
                        !(is_charged || hub.try_charge(cost)))) {
        if (is_charged) hub.refund(cost);
        return false;
      }
      if (WEIR_UNLIKELY(!track.tail.level.swap(view.level, view.level + cost))) continue;
      me.rivalry = std::exchange(me.last, view.level.count + 1) != view.level.count;
      Claim claim{view, 1};
      fill(store, claim, message, bytes, deadline);
      return finish(store, visit, claim, 1, std::nullopt), true;
    }
  }

  // A locked instruction waits for the stores before it, so ask for all the lines at once.
  WEIR_INLINE static void expect_rival(Track& track, State& me) noexcept {
    me.back_off.begin_call();
    if (--me.rivalry == 0) me.back_off.note_calm();
    prefetch_for_write(&track.tail);
    if (!me.rules.evicts()) return;
    prefetch_for_write(&track.head);
    prefetch_for_write(me.likely_cell);
  }

  WEIR_INLINE static void finish_second_try(Store& store, VisitType& visit, const View& view,
                                            T& message, std::uint64_t bytes) noexcept {
    Caller& caller = visit.me();
    State& me = caller.state;
    Level to = view.level + Level{1, bytes};
    const bool has_rival = std::exchange(me.last, to.count) != view.level.count;
    if (has_rival) me.rivalry = kCallsOfRivalry;
    me.likely_cell = ahead_of(&view.block->cell(view.index), 2 * sizeof(view.block->cell(0)));
    if (const std::uint64_t word = publish(store, view, message, bytes, 0);
        WEIR_UNLIKELY(word != me.seen.unwatched)) {
      if (word != me.seen.word) return recover(store, visit, *view.block, view.index, to);
      store.hub.announce(1);
    }
    if (!to.is_within(me.ceiling) && me.rules.evicts()) trim_quickly(store, visit, view.level, to);
    if (has_rival && &visit.me() == &caller) Store::end_contested_call(caller);
  }

  // Moves the head until what lies before `tail` fits, if one run will do and nothing is unusual.
  WEIR_INLINE static void trim_quickly(Store& store, VisitType& visit, Level before,
                                       Level tail) noexcept {
    auto& hub = store.hub;
    auto& head = store.track.head;
    State& me = visit.me().state;
    View view = head.view();
    Level enough = (tail - me.rules.limit).beyond(view.level);
    Level amount =
        enough != Level{} && view.has_cell() ? head.measure_enough(view, enough) : Level{};
    hub.raise_peak(before - view.level);
    store.expect_new_peak(visit.me());
    if (WEIR_UNLIKELY(!enough.is_within(amount) || hub.lent.count() != 0 ||
                      (amount.count != 0 &&
                       (view.level.count + amount.count >= tail.count ||
                        hub.attention.peek() != me.seen.word || !head.claim(view, amount))))) {
      me.ceiling = store.gone() + me.rules.limit;  // One that fell 2^63 behind would seem ahead.
      return store.trim(visit, me.rules, tail);
    }
    me.ceiling = view.level + amount + me.rules.limit;
    hub.removers.enlist(visit.me().tally);
    visit.total_of(Exit::kEvicted).add_alone(amount);
    Store::Leave::lose(visit, {view, amount.count}, Exit::kEvicted);
  }

  WEIR_COLD static PushStatus finish_first_try(Store& store, Caller& me,
                                               typename Track::BlockType& block,
                                               std::uint64_t index) noexcept {
    // Then there is only a descriptor to raise.
    if (store.hub.attention.peek() == me.state.seen.word)
      return store.hub.announce(1), me.leave(), PushStatus::kAccepted;
    VisitType visit(store.hub, Side::kProducer, VisitType::IfPaused::kGoOn);
    me.leave();
    recover(store, visit, block, index, {me.state.last, me.state.ceiling.bytes});
    return PushStatus::kAccepted;
  }

  // The attention has changed since this push claimed its cell, which took the tail to `to`.
  WEIR_COLD static void recover(Store& store, VisitType& visit, typename Track::BlockType& block,
                                std::uint64_t index, Level to) noexcept {
    Claim claim{{{to.count - 1, 0}, &block, index, block.current_parity()}, 1};
    keep(store, claim);
    finish(store, visit, claim, 1,
           to.is_within(visit.me().state.ceiling) ? std::nullopt : std::optional(to));
  }

  WEIR_INLINE static void fill(Store& store, Claim& claim, T& message, std::uint64_t bytes,
                               TimePoint deadline) noexcept {
    if (WEIR_UNLIKELY(claim.cells == 0)) claim_another(store, claim, deadline);
    const std::uint64_t flag = claim.view.block->set_deadline(claim.view.index, deadline);
    const std::uint64_t word = publish(store, claim.view, message, bytes, flag);
    const bool may_be_skipped = (word & (kHolds | kFenced)) != 0;
    WEIR_UNLIKELY(may_be_skipped) ? keep(store, claim) : pass_cell(claim);
  }
  WEIR_INLINE static void pass_cell(Claim& claim) noexcept {
    --claim.cells;
    --claim.view.index;
    ++claim.view.level.count;
  }

  // The cell that has just been published may have been skipped. Its message then goes into the
  // next of the claim, so a batch keeps its order, and the last of the batch needs a new one.
  [[gnu::noinline]] static void keep(Store& store, Claim& claim) noexcept {
    while (WEIR_UNLIKELY(store.track.late.was_skipped(claim.view))) {
      std::optional<T> message;
      MessageInfo info;
      Run<Cells, Sync>(claim.view, 1).hand_next([&](T& late, std::uint64_t size, auto deadline_of) {
        message.emplace(std::move(late));
        info = {size, deadline_of()};
      });
      pass_cell(claim);
      if (claim.cells == 0) claim_another(store, claim, *info.deadline);
      publish(store, claim.view, *message, info.bytes,
              claim.view.block->set_deadline(claim.view.index, *info.deadline));
    }
    pass_cell(claim);
  }

  // The message has its room already, and so is accepted: even once closed, and it waits for
  // memory.
  WEIR_COLD static void claim_another(Store& store, Claim& claim, TimePoint deadline) noexcept {
    Track& track = store.track;
    track.late.begin_replacing();
    for (;;) {
      Level tail = track.tail.level.load();
      claim = {track.tail.view_from(Track::open_level(tail)), 1,
               Track::open_level(tail) + Level{1, 0}};
      if (claim.view.has_cell() ? !track.has_room_for(claim.view, deadline)
                                : !track.extend(claim.view))
        Sync::nap();
      else if (claim.view.has_cell() && track.tail.level.swap(tail, tail + Level{1, 0}))
        break;
    }
    track.late.end_replacing();
  }

  // `over` is where this push took the tail, if that may be past the limit.
  [[gnu::noinline]] static void finish(Store& store, VisitType& visit, const Claim& claim,
                                       std::uint64_t messages, std::optional<Level> over) noexcept {
    const std::uint64_t word = store.hub.attention.load_after_stores();
    const State& me = visit.me().state;
    // To apply rules that have not changed would evict for other pushes, which may yet be skipped.
    const bool has_new_rules = edition_of(word) != edition_of(me.adopted) &&
                               (store.hub.rules.load() != me.rules || store.hub.lent.count() != 0);
    store.hub.attention.note_traffic(word);
    store.hub.announce_arrival(word, messages);
    if (claim.moved_to || over)
      store.trim(visit, me.rules, claim.moved_to ? *claim.moved_to : *over);
    if (has_new_rules) store.apply_rules(visit);
  }

  WEIR_INLINE static State& adopt_rules(Store& store, State& me, const OfferType& offer) noexcept {
    if (edition_of(me.adopted) != edition_of(offer.word)) me.ceiling = store.track.tail_level();
    me.adopted = offer.word;
    me.rules = offer.rules;
    me.refuses = me.refuses && offer.word == me.seen.word;
    // With a limit of 0 every push is too large, which only the general path says.
    me.seen = me.rules.limit.count != 0 ? Seen::after(offer.word) : Seen{};
    // The general path sets kDeadlines before the first message gets one.
    me.has_only_options =
        (offer.word & kStopsPushes & ~kOptions) == 0 && (offer.word & (kTtl | kDeadlines)) != kTtl;
    return me;
  }

  // The tail only grows, so a message that does not fit on what is read after it did not fit then.
  WEIR_INLINE static Level lacking_for(Store& store, Caller& me, Level tail,
                                       std::uint64_t bytes) noexcept {
    Level to = tail + Level{1, bytes};
    if (to.is_within(me.state.ceiling)) return {};
    return raise_ceiling(store, me, tail, to);
  }
  [[gnu::noinline]] static Level raise_ceiling(Store& store, Caller& me, Level tail,
                                               Level to) noexcept {
    Level gone = store.gone();
    me.state.ceiling = gone + me.state.rules.limit;
    Level lacking = to.beyond(me.state.ceiling);
    // A queue that stays over its limit comes here at each push, and seldom has a new peak.
    if (lacking != Level{} && me.state.rules.grows()) {
      Level at_peak = gone + store.hub.peak.load();
      if (to.is_within(at_peak))
        return me.state.ceiling = me.state.ceiling.at_most(at_peak), lacking;
    }
    store.expect_new_peak(me);
    if (lacking != Level{}) store.hub.raise_peak(Track::open_level(tail) - gone);
    return lacking;
  }

  [[gnu::noinline]] static PushStatus judge(Store& store, const OfferType& offer,
                                            Level lacking) noexcept {
    if (offer.rules.grows()) return refusal_for(lacking.beyond(kMostLevel - offer.rules.limit));
    return refusal_for(offer.may_evict
                           ? store.hub.lacking_beside_batches(offer.cost(), offer.rules.limit)
                           : lacking);
  }
};

}  // namespace weir::internal
