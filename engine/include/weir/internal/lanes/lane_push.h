// The whole of a push into a lane. With room it has no locked instruction, and reads no line that
// another thread writes.
//
// A producer shows what it is about to spend, and then checks that the attention word is as it was.
// A thread that recalls credit, closes the queue or shrinks it changes that word, makes a heavy
// fence, and then reads what is being spent. So one of the two sees the other.
#pragma once

#include "weir/internal/core/admission.h"
#include "weir/internal/lanes/victims.h"
#include "weir/internal/track/leaving.h"

namespace weir::internal {

template <class Store>
class LanePush {
  using Sync = typename Store::Sync;
  using Cells = typename Store::Cells;
  using Input = typename Store::Input;
  using LaneType = typename Store::LaneType;
  using Caller = typename Store::Caller;
  using View = typename Store::View;
  using VisitType = typename Store::VisitType;
  using OfferType = typename Store::OfferType;

 public:
  // The first try. `handle` is null for the calling thread's lane.
  template <class Message>
  WEIR_INLINE static PushStatus push(Store& store, LaneType* handle, Message& message,
                                     std::uint64_t bytes, const Terms& terms) {
    LaneType* lane = handle;
    if (handle == nullptr && WEIR_UNLIKELY(!store.hub.callers.recall(Side::kProducer, lane)))
      return find_lane_and_push(store, nullptr, Cells::to_input(message), bytes, terms);
    return push_into(store, *lane, message, bytes, terms);
  }
  template <class Message>
  WEIR_INLINE static PushStatus push_into(Store& store, LaneType& lane, Message& message,
                                          std::uint64_t bytes, const Terms& terms) {
    if (WEIR_UNLIKELY(!is_free(lane)))
      return push_again(store, lane.as_handle(), Cells::to_input(message), bytes, terms);
    Level tail = lane.tail.load_own();
    if (WEIR_UNLIKELY(tail.count == lane.stop.count || bytes > lane.stop.bytes - tail.bytes ||
                      !announce(store, lane, tail + Level{1, bytes}))) {
      return store.if_full(lane.if_full)(store, lane, Cells::to_input(message), bytes, terms);
    }
    publish(store, lane, message, tail.bytes, bytes, 0);
    finish(store, lane, tail + Level{1, bytes}, 1);
    return PushStatus::kAccepted;
  }

  // Queues as many as the lane has paid for in its block, and returns how many.
  static std::size_t push_run(Store& store, LaneType* handle, Input* messages,
                              std::span<const std::uint64_t> sizes) noexcept {
    LaneType* const lane = handle != nullptr ? handle : find_lane(store);
    if (lane == nullptr) return 0;
    Level tail = lane->tail.load_own();
    Level amount = prefix_within(sizes, lane->stop - tail);
    if (amount.count == 0 || !announce(store, *lane, tail + amount)) return 0;
    for (std::size_t i = 0; i < amount.count; ++i)
      publish(store, *lane, messages[i], 0, sizes[i], 0);
    finish(store, *lane, tail + amount, amount.count);
    return amount.count;
  }

  // The general path. See admission.h.
  [[gnu::noinline]] static PushStatus put(Store& store, VisitType& visit, OfferType& offer) {
    for (int patience = Sync::kLooksAtAStall;;) {
      // Its handle's lane or its thread's. If that is busy, it has one for the occasion.
      LaneType* const own = offer.inlet != nullptr ? offer.inlet : store.thread_lane(visit);
      LaneType* const chosen = own == nullptr || is_free(*own) ? own : store.acquire();
      if (chosen == nullptr) return PushStatus::kNoMemory;
      LaneType& lane = *chosen;
      const OnExit release([&] { chosen != own ? store.release(lane) : void(); });
      if (!has_block(store, lane, offer)) return PushStatus::kNoMemory;
      const std::uint64_t lots = store.budget.lots();
      Level lacking = pay(store, lane, offer, offer.rules.limit);
      if (lacking == Level{}) return commit(store, visit, lane, offer, false);
      if (is_recalled(store, lane)) return abandon(store, lane), kTryAgain;
      if (!store.budget.had_no_lots(lots)) {
        store.budget.recall_lots();
        continue;
      }
      note_shortage(store, lane);
      if (offer.rules.grows()) {
        Level beyond_all = pay(store, lane, offer, kMostLevel);
        return beyond_all == Level{} ? commit(store, visit, lane, offer, true)
                                     : refusal_for(beyond_all);
      }
      if (!offer.may_evict) return refusal_for(lacking);
      Level beside_batches = store.hub.lacking_beside_batches(offer.cost(), offer.rules.limit);
      if (beside_batches != Level{}) return refusal_for(beside_batches);
      if (store.evict_for(store, visit, lane, offer, lacking)) continue;
      // Calls in progress hold the room, and soon they will have freed it or be victims.
      if (patience-- == 0) return refusal_for(lacking);
      patience % 64 == 0 ? Sync::yield() : Sync::spin(1);
    }
  }

  // While lots are out it cannot tell, and leaves that to put().
  static PushStatus would_refuse(Store& store, VisitType& /*visit*/, OfferType& offer) noexcept {
    Level limit = offer.rules.limit;
    if (offer.may_evict) return refusal_for(store.hub.lacking_beside_batches(offer.cost(), limit));
    const std::uint64_t lots = store.budget.lots();
    if (offer.rules.grows() || !store.budget.had_no_lots(lots)) return PushStatus::kAccepted;
    Level lacking = (store.budget.used() + offer.cost()).beyond(limit);
    return store.budget.had_no_lots(lots) ? refusal_for(lacking) : PushStatus::kAccepted;
  }
  static void note_refusal(Store& /*store*/, const OfferType& /*offer*/,
                           PushStatus /*why*/) noexcept {}

  // An overloaded queue does little else, so a refusal and an eviction each have a try of their
  // own.
  WEIR_INLINE static void link(Store& store, Overflow overflow) noexcept {
    store.if_full(Overflow::kBlock).link(&go_on);
    if (overflow == Overflow::kGrow) store.if_full(overflow).link(&go_on);
    if (Rules{{}, overflow}.refuses()) store.if_full(overflow).link(&refuse);
    if (overflow != Overflow::kDropOldest) return;
    store.if_full(overflow).link(&barter);
    store.evict_for.link(&evict_for);
  }

 private:
  static constexpr PushStatus kStartOver{254};  // With the first try.
  static constexpr std::uint64_t kLargestBarter = 512 * Sync::kMostCells;

  // Null if the calling thread has none yet.
  static LaneType* find_lane(Store& store) noexcept {
    Caller* const me = store.hub.callers.search(Side::kProducer);
    LaneType* const lane = me != nullptr ? me->state.lane.load(kRelaxed) : nullptr;
    return store.hub.callers.memorize(Side::kProducer, lane);
  }
  [[gnu::noinline]] static PushStatus find_lane_and_push(Store& store, LaneType* handle,
                                                         Input& message, std::uint64_t bytes,
                                                         const Terms& terms) {
    LaneType* const lane = handle != nullptr ? handle : find_lane(store);
    return lane != nullptr ? push_into(store, *lane, message, bytes, terms)
                           : Admission<Store>::run(store, nullptr, message, bytes, terms);
  }
  WEIR_INLINE static Caller* caller_of(Store& store, const LaneType& lane) noexcept {
    auto* me = static_cast<Caller*>(lane.caller);
    return WEIR_LIKELY(me != nullptr) || store.hub.callers.find(Side::kProducer, me) ? me : nullptr;
  }
  // A record's `fill` may push, or leave its thread to another fiber that does.
  WEIR_INLINE static bool is_free(const LaneType& lane) noexcept {
    return !Cells::kEndsEarly || !lane.is_busy();
  }

  WEIR_INLINE static void show(LaneType& lane, Level spent) noexcept {
    if constexpr (Cells::kEndsEarly) lane.filler.store(Sync::thread_pointer(), kRelaxed);
    lane.spent.store(spent);
  }
  WEIR_INLINE static void withdraw(LaneType& lane) noexcept {
    lane.spent.store(lane.tail.load_own());
  }

  // True if the lane's credit is still its own, and then the message is accepted.
  WEIR_INLINE static bool announce(Store& store, LaneType& lane, Level spent) noexcept {
    show(lane, spent);
    Sync::light_fence();  // Pairs with the heavy fences of a recall, close() and shrink().
    if (WEIR_LIKELY(store.hub.attention.peek() == lane.seen.word)) return true;
    withdraw(lane);
    return false;
  }

  template <class Message>
  WEIR_INLINE static void publish(Store& store, LaneType& lane, Message& message,
                                  std::uint64_t position, std::uint64_t bytes, std::uint64_t flag) {
    bool is_written = false;
    const OnExit if_thrown([&]() WEIR_INLINE_LAMBDA {
      if (WEIR_UNLIKELY(!is_written)) abandon(store, lane);
    });
    auto* const cell = lane.cell;
    assert(cell <= &lane.block->cell(0) && (cell->word.load(kRelaxed) & kParityBit) != lane.parity);
    assert(lane.spent.load_own().is_within(lane.ceiling.load_own()));
    Cells::write(*lane.block, cell->stored, position, bytes, message);
    is_written = true;
    lane.cell = cell + 1;
    // [published] release; pairs with [observed].
    cell->word.store((bytes << kSizeShift) + flag + lane.parity, kRelease);
  }

  WEIR_INLINE static void finish(Store& store, LaneType& lane, Level tail,
                                 std::uint64_t messages) noexcept {
    Sync::light_fence();  // Pairs with the heavy fences of a sleeper and of set_limits().
    if (WEIR_LIKELY(store.hub.attention.peek() == lane.seen.unwatched))
      return lane.tail.store(tail);
    finish_slowly(store, lane, messages);
  }

  [[gnu::noinline]] static void finish_slowly(Store& store, LaneType& lane,
                                              std::uint64_t messages) noexcept {
    VisitType visit(store.hub, Side::kProducer, VisitType::IfPaused::kGoOn);
    finish_visit(store, visit, lane, messages);
  }
  [[gnu::noinline]] static void finish_visit(Store& store, VisitType& visit, LaneType& lane,
                                             std::uint64_t messages) noexcept {
    const std::uint64_t edition = lane.edition;
    lane.tail.store(lane.spent.load_own());
    const std::uint64_t word = store.hub.attention.load_after_stores();
    store.hub.attention.note_traffic(word);
    store.hub.announce_arrival(word, messages);
    // The limits may have been lowered while this message could not be evicted.
    if (WEIR_UNLIKELY(edition_of(word) != edition) && store.features.apply_rules)
      store.features.apply_rules(store, visit);
  }

  // A push that has been paid for does not go in after all.
  WEIR_COLD static void abandon(Store& store, LaneType& lane) noexcept {
    VisitType visit(store.hub, Side::kProducer, VisitType::IfPaused::kGoOn);
    lane.seen = {};
    store.budget.settle(lane, 0);
    withdraw(lane);
    visit.count_exit(Exit::kEvicted, {});  // A blocked producer may have room now.
  }

  static PushStatus go_on(Store& store, LaneType& lane, Input& message, std::uint64_t bytes,
                          const Terms& terms) noexcept(!Cells::kEndsEarly) {
    return push_again(store, lane.as_handle(), message, bytes, terms);
  }

  static PushStatus refuse(Store& store, LaneType& lane, Input& message, std::uint64_t bytes,
                           const Terms& terms) noexcept(!Cells::kEndsEarly) {
    Level room;
    if (store.budget.find_room(lane.rules.limit, room) &&
        store.hub.attention.peek() == lane.seen.word && bytes <= lane.rules.limit.bytes) {
      Caller* const me = caller_of(store, lane);
      const bool by_count = static_cast<std::int64_t>(room.count) <= 0;
      if (me != nullptr && (by_count || static_cast<std::int64_t>(room.bytes - bytes) < 0)) {
        const PushStatus why = by_count ? PushStatus::kCountLimit : PushStatus::kByteLimit;
        return Admission<Store>::refuse(store, *me, lane.if_full, why, message, bytes);
      }
    }
    return push_again(store, lane.as_handle(), message, bytes, terms);
  }

  // A lane that is over its share pays with its own oldest messages, and writes no shared line.
  static PushStatus barter(Store& store, LaneType& lane, Input& message, std::uint64_t bytes,
                           const Terms& terms) noexcept(!Cells::kEndsEarly) {
    LaneType* const handle = lane.as_handle();
    PushStatus status = kTryAgain;
    // The victims keep their memory until the message is in, which a large record cannot afford.
    if (Cells::kEndsEarly && bytes > kLargestBarter)
      return push_again(store, handle, message, bytes, terms);
    if (Caller* const me = caller_of(store, lane)) {
      VisitType visit(store.hub, *me);
      if (WEIR_LIKELY(store.hub.attention.peek() == lane.seen.word &&
                      bytes <= lane.rules.limit.bytes))
        status = try_barter(store, visit, lane, message, bytes);
    }
    if (WEIR_LIKELY(status == PushStatus::kAccepted)) return status;
    return status == kStartOver ? find_lane_and_push(store, handle, message, bytes, terms)
                                : push_again(store, handle, message, bytes, terms);
  }

  WEIR_INLINE static PushStatus try_barter(Store& store, VisitType& visit, LaneType& lane,
                                           Input& message, std::uint64_t bytes) {
    Level room;
    if (WEIR_UNLIKELY(!store.budget.find_room(lane.rules.limit, room) || !Level{}.is_within(room)))
      return kTryAgain;
    Level need = lane.tail.load_own() + Level{1, bytes};
    Level ceiling = lane.ceiling.load_own();
    Level lacking = need.beyond(ceiling + room);
    View view = lane.head.view();
    if (WEIR_UNLIKELY(lacking == Level{} ||
                      !store.victims().pays_for_itself(lane, need - view.level, lacking)))
      return kTryAgain;
    Level freed = view.has_cell() ? lane.head.measure_enough(view, lacking) : Level{};
    if (WEIR_UNLIKELY(freed.count == 0 ||
                      (!Cells::kEndsEarly && need.count - 1 == lane.block_end.count)))
      return change_blocks(store, lane, bytes) ? kStartOver : kTryAgain;
    Level change = store.victims().change_for(need - view.level);
    // A run that its block cuts short is kept as change, toward the next try.
    const bool is_enough = lacking.is_within(freed);
    if (WEIR_UNLIKELY((!is_enough && !freed.is_within(change)) || !lane.head.claim(view, freed)))
      return kTryAgain;
    visit.me().tally.of(Exit::kEvicted).add_alone(freed);
    // The victims reach the sink once the message is in, or its `fill` has thrown.
    const OnExit lose([&visit, run = Run<Cells, Sync>(view, freed.count)]() WEIR_INLINE_LAMBDA {
      if (Cells::kEndsEarly) visit.resume_after_callback();
      Store::Leave::lose(visit, run, Exit::kEvicted);
    });
    if (WEIR_UNLIKELY(!is_enough)) return lane.ceiling.store(ceiling + freed), kStartOver;
    show(lane, need);
    if (WEIR_UNLIKELY(!need.is_within(ceiling + freed) ||
                      !(ceiling + freed).is_within(need + change) ||
                      (Cells::kEndsEarly && !lane.has_cell_for(bytes)))) {
      return even_up(store, lane, message, bytes, freed, change);
    }
    lane.ceiling.store(ceiling + freed);
    return try_put(store, lane, message, bytes) ? PushStatus::kAccepted : retreat(store, lane);
  }
  static bool change_blocks(Store& store, LaneType& lane, std::uint64_t bytes) noexcept {
    View view;
    return store.find_first(lane, view) && (Cells::kEndsEarly || has_cell(store, lane, bytes));
  }
  // The budget takes what is more than the lane may keep, and gives what the victims have not
  // freed.
  static PushStatus even_up(Store& store, LaneType& lane, Input& message, std::uint64_t bytes,
                            Level freed, Level change) {
    return store.budget.even_up(lane, freed, change) ? put_paid(store, lane, message, bytes)
                                                     : retreat(store, lane);
  }

  // The second try, for the end of a block or of a lot.
  [[gnu::noinline]] static PushStatus push_again(Store& store, LaneType* handle, Input& message,
                                                 std::uint64_t bytes, const Terms& terms) {
    PushStatus status = kTryAgain;
    {
      VisitType visit(store.hub, Side::kProducer);
      LaneType* const lane = handle != nullptr ? handle : visit.me().state.lane.load(kRelaxed);
      if (WEIR_LIKELY(lane != nullptr && is_free(*lane))) {
        Level need = lane->tail.load_own() + Level{1, bytes};
        const bool is_paid =
            visit.word == lane->seen.word && bytes <= lane->rules.limit.bytes &&
            (show(*lane, need), need.is_within(lane->ceiling.load_own()) ||
                                    store.budget.buy(*lane, need, lane->rules.limit) == Level{});
        status = is_paid ? put_paid(store, *lane, message, bytes) : give_way(store, *lane);
      }
    }
    return WEIR_LIKELY(status != kTryAgain)
               ? status
               : Admission<Store>::run(store, handle, message, bytes, terms);
  }

  [[gnu::noinline]] static PushStatus put_paid(Store& store, LaneType& lane, Input& message,
                                               std::uint64_t bytes) {
    return has_cell(store, lane, bytes) && try_put(store, lane, message, bytes)
               ? PushStatus::kAccepted
               : retreat(store, lane);
  }

  // For a message that the lane has shown and paid for.
  WEIR_INLINE static bool try_put(Store& store, LaneType& lane, Input& message,
                                  std::uint64_t bytes) {
    Sync::light_fence();  // As in announce().
    if (store.hub.attention.peek() != lane.seen.word) return false;
    Level tail = lane.tail.load_own();
    lane.aim();
    publish(store, lane, message, tail.bytes, bytes, 0);
    finish(store, lane, tail + Level{1, bytes}, 1);
    return true;
  }
  // The general path may refuse the message, so the lane must keep no credit for it. A recall that
  // saw it shown has left it some.
  [[gnu::noinline]] static PushStatus give_way(Store& store, LaneType& lane) noexcept {
    withdraw(lane);
    return lane.is_hot && is_recalled(store, lane) ? retreat(store, lane) : kTryAgain;
  }
  static bool is_recalled(Store& store, const LaneType& lane) noexcept {
    return edition_of(store.hub.attention.load_after_stores()) != lane.edition;
  }
  static PushStatus retreat(Store& store, LaneType& lane) noexcept {
    abandon(store, lane);
    return kTryAgain;
  }

  WEIR_INLINE static bool has_cell(Store& store, LaneType& lane, std::uint64_t bytes) noexcept {
    if (WEIR_LIKELY(lane.has_cell_for(bytes))) return true;
    const std::uint64_t lanes = store.lanes.awake();
    if constexpr (Cells::kEndsEarly) {
      return lane.next_block(store.blocks, lanes) && lane.make_area(store.blocks, bytes, lanes);
    } else {
      return lane.next_block(store.blocks, lanes);
    }
  }

  // This comes before any eviction. A record's area comes after, so that it can be a victim's.
  static bool has_block(Store& store, LaneType& lane, const OfferType& offer) noexcept {
    return (lane.has_cell_for(offer.bytes) || lane.next_block(store.blocks, store.lanes.awake())) &&
           (offer.deadline == kNever ||
            store.blocks.has_side_words(*lane.block, lane.block->deadlines));
  }

  // Returns what is lacking. If nothing is, the push has been shown.
  [[gnu::noinline]] static Level pay(Store& store, LaneType& lane, const OfferType& offer,
                                     Level limit) noexcept {
    Level need = lane.tail.load_own() + offer.cost();
    show(lane, need);
    const bool is_new = lane.edition != edition_of(offer.word);
    lane.edition = edition_of(offer.word);
    lane.rules = offer.rules;
    if (offer.word != lane.seen.word) lane.if_full = Overflow::kBlock;
    if (is_new || !lane.is_hot)
      store.budget.settle(lane, need.count > lane.hot_from.load(kRelaxed) ? LaneState::kHot : 0);
    // With a limit of 0 every push is too large, which only the general path says.
    const bool may_try = lane.is_hot && offer.rules.limit.count != 0;
    lane.seen = may_try ? Seen::after(offer.word) : Seen{};
    if (need.is_within(lane.ceiling.load_own())) return {};
    Level lacking = store.budget.buy(lane, need, limit);
    if (lacking != Level{}) withdraw(lane);
    return lacking;
  }

  [[gnu::noinline]] static PushStatus commit(Store& store, VisitType& visit, LaneType& lane,
                                             OfferType& offer, bool is_over_limit) {
    if (!has_cell(store, lane, offer.bytes)) return abandon(store, lane), PushStatus::kNoMemory;
    const std::uint64_t word = store.hub.attention.load_after_stores();  // As in announce().
    if (edition_of(word) != lane.edition || (word & kClosed) != 0)
      return abandon(store, lane), kTryAgain;
    lane.aim();
    const auto index = static_cast<std::uint64_t>(&lane.block->cell(0) - lane.cell);
    publish(store, lane, offer.message, lane.tail.load_own().bytes, offer.bytes,
            lane.block->set_deadline(index, offer.deadline));
    if (Cells::kEndsEarly) visit.resume_after_callback();
    if (is_over_limit) visit.me().tally.count(visit.me().tally.over_limit, 1);
    finish_visit(store, visit, lane, 1);
    return PushStatus::kAccepted;
  }

  static void note_shortage(Store& store, LaneType& lane) noexcept {
    store.budget.note_shortage();
    if ((lane.seen.word & (kDeadlines | kShelved | kRoomWatched)) == 0)
      lane.if_full = lane.rules.overflow;
    // A sample reads every lane.
    const std::uint64_t lanes = store.lanes.awake();
    if (lane.shortages++ % (Sync::kRunLength * lanes) == 0 || lanes <= 2) store.sample_peak();
  }

  // False if there is no victim.
  static bool evict_for(Store& store, VisitType& visit, LaneType& lane, const OfferType& offer,
                        Level lacking) noexcept {
    Level missing = (lane.tail.load_own() + offer.cost()).beyond(lane.ceiling.load_own());
    const auto is_short = [&] {
      return (store.budget.used() + missing).beyond(offer.rules.limit) != Level{};
    };
    const auto victim = store.victims().choose(&lane, offer.cost(), lacking, is_short);
    if (victim.part == nullptr) return victim.is_stale();
    Store::Leave::evict(store, visit, *victim.part, victim.head, {}, is_short);
    return true;
  }
};

}  // namespace weir::internal
