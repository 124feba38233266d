// The limits of all lanes together. What has been granted to lanes, less what consumers have
// delivered, stays within the limit. A lent message is simply not delivered yet.
//
// A lane pays from a lot, with plain stores; with one CAS here, when the queue is too full for
// lots; or with its own oldest messages. A push that lacks room recalls the other lanes' lots
// first.
#pragma once

#include "weir/internal/core/tally.h"
#include "weir/internal/lanes/lane_set.h"

namespace weir::internal {

template <class LaneType, class Sync>
class LaneBudget {
 public:
  LaneBudget(Attention<Sync>& attention, LaneSet<LaneType, Sync>& lanes) noexcept
      : attention_(attention), lanes_(lanes) {}

  WEIR_INLINE Level delivered() const noexcept { return removers.template sum<Exit::kDelivered>(); }
  // Never too high, if lots are left aside.
  WEIR_INLINE Level used() const noexcept {
    Level granted = granted_.load();
    return granted - delivered();
  }
  void refund(Level credit) noexcept {
    if (credit != Level{}) granted_.add(Level{} - credit);
  }

  // A number of changes, above a count of lots. If it is the same before and after a failure to
  // buy, and the count is 0, no lane had any credit to give back. [lots] seq_cst; pairs with
  // itself.
  WEIR_INLINE std::uint64_t lots() const noexcept { return lots_.load(kSeqCst); }
  WEIR_INLINE bool had_no_lots(std::uint64_t before) const noexcept {
    return lots() == before && (before % kOneChange == 0 || before == given_up_at_.load(kRelaxed));
  }

  // For a push that expects the queue to be full. False if lanes may have lots to give back.
  WEIR_INLINE bool find_room(Level limit, Level& room) noexcept {
    if (lots() % kOneChange != 0) return false;
    room = limit - used();
    note_shortage();
    return lots() % kOneChange == 0;
  }

  // Raises the lane's ceiling to `need`, or says what the budget lacks for that.
  [[gnu::noinline]] Level buy(LaneType& lane, Level need, Level limit) noexcept {
    for (;;) {
      Level granted = granted_.load();
      Level room = limit + delivered() - granted;
      Level missing = need.beyond(lane.ceiling.load_own());
      if (WEIR_LIKELY(!lane.has_lot) && !missing.is_within(room)) return missing.beyond(room);
      if (try_buy(lane, need, granted, room)) return {};
    }
  }

  // For a lane that has paid with its own messages, and so has too much or too little. False if the
  // rest is not to be had. Counts drift as sizes differ, so while they are plentiful it takes some.
  bool even_up(LaneType& lane, Level freed, Level change) noexcept {
    Level need = lane.spent.load_own();
    Level kept = freed.at_most((need + change).beyond(lane.ceiling.load_own()));
    lane.ceiling.add_alone(kept);
    refund(freed - kept);
    if (kept.count != freed.count && change.count != 0) settle(lane, LaneState::kHot);
    if (need.is_within(lane.ceiling.load_own())) return true;
    const bool is_plentiful = (lane.rules.limit - used()).count > 4 * change.count;
    return buy(lane, need + Level{is_plentiful ? change.count / 2 : 0, 0}, lane.rules.limit) ==
           Level{};
  }

  // The producer gives back all that it has not published, and sets the lane's state.
  [[gnu::noinline]] void settle(LaneType& lane, std::uint64_t flags) noexcept {
    Level tail = lane.tail.load();
    Level unspent = lane.ceiling.load_own() - tail;
    lane.ceiling.store(tail);  // First, so that a recall cuts nothing more from the new state.
    lane.stop = tail;
    const bool is_orphan = (flags & LaneState::kOrphan) != 0;
    lane.is_hot = (flags & LaneState::kHot) != 0;
    lane.has_lot = (flags & LaneState::kHasLot) != 0;
    if (lane.has_lot) count_lots(1);
    LaneState seen = lane.state();
    const std::uint64_t edition = lane.edition;
    while (!lane.change(
        seen, seen.as(is_orphan && seen.is(LaneState::kParked) ? flags | LaneState::kParked : flags,
                      edition)))
      seen = lane.state();
    assert(seen.cut().is_within(unspent));
    refund(unspent - seen.cut());
    if (seen.is(LaneState::kHasLot)) count_lots(-1);
    lanes_.note_change(lane, seen, is_orphan);
  }

  // Takes back every lane's unspent credit. After the fence, each producer has either shown what it
  // spends, or will see the new edition.
  WEIR_COLD void recall() noexcept {
    const std::uint64_t word = attention_.add(kOneEdition);
    attention_.fence_everyone(word);
    lanes_.tree.for_each_ready([&](LaneType& lane) { cut(lane, edition_of(word)); });
  }
  // For a lane whose producer can no longer spend under an edition before `edition`.
  WEIR_COLD void cut(LaneType& lane, std::uint64_t edition) noexcept {
    LaneState seen = lane.state();
    const bool is_older = static_cast<std::int64_t>((seen.edition() - edition) * kOneEdition) < 0;
    if (!seen.is(LaneState::kHot) || !is_older) return;
    Level ceiling = lane.ceiling.load();
    Level unspent = ceiling.beyond(lane.spent.load()).at_most({kMostCut, kMostLevel.bytes});
    if (!lane.change(seen, seen.as_cut(unspent))) return;
    refund(unspent);
    if (seen.is(LaneState::kHasLot)) count_lots(-1);
  }

  // For a push that lacks room while lots are out. One that a stalled call has in hand is waited
  // for briefly, and only once.
  WEIR_COLD void recall_lots() noexcept {
    if (lots() % kOneChange == 0) return;
    cooling_.store(ticks_from_now(), kRelaxed);
    recall();
    for (int looks = 0; looks < Sync::kLooksAtAStall && lots() % kOneChange != 0; ++looks)
      looks % 64 == 63 ? Sync::yield() : Sync::spin(1);
    const std::uint64_t left = lots();
    const auto has_lot = [](LaneType& lane) { return lane.state().is(LaneState::kHasLot); };
    if (lanes_.tree.find_ready(has_lot) == nullptr) given_up_at_.store(left, kRelaxed);
  }
  // The cooling words are relaxed: they only decide how a lane pays.
  WEIR_INLINE void note_shortage() noexcept {
    const std::int64_t until = cooling_.load(kRelaxed);
    if (WEIR_UNLIKELY(until != 0 && until % 2 == 0)) cooling_.store(until + 1, kRelaxed);
  }

  void repair_after_fork(Level held) noexcept {
    granted_.store(delivered() + held);
    lots_.store(0, kRelaxed);
  }

  // One cache line has all that a push into a full queue reads.
  alignas(kIsolationBytes) Removers<Sync> removers;

 private:
  static constexpr std::uint64_t kOneChange = std::uint64_t{1} << 32;
  static constexpr std::uint64_t kMostCut = (1 << 16) - 1;

  void count_lots(std::int64_t change) noexcept {
    lots_.fetch_add(kOneChange + static_cast<std::uint64_t>(change), kSeqCst);  // [lots]
  }

  // False if it has to look again.
  [[gnu::noinline]] bool try_buy(LaneType& lane, Level need, Level granted, Level room) noexcept {
    Level ceiling = lane.ceiling.load_own();
    Level missing = need.beyond(ceiling);
    if (falls_back(lane, need, room)) return false;
    Level lot = missing.is_within(room) ? lot_for(lane, need, room - missing) : Level{};
    if (lane.has_lot != (lot.count != 0)) {
      settle(lane, lane.has_lot ? LaneState::kHot : LaneState::kHot | LaneState::kHasLot);
      if (!lane.has_lot || lane.ceiling.load_own() != ceiling) return false;
    }
    Level amount = (need + lot).beyond(ceiling);
    if (!granted_.swap(granted, granted + amount)) return false;
    lane.ceiling.store(ceiling + amount);
    return true;
  }

  // True if it has waited for more room to gather, which a small limit would not allow.
  static bool falls_back(LaneType& lane, Level need, Level room) noexcept {
    constexpr std::uint64_t kLittle = 8 * Sync::kLeastLot;
    if (Level{kLittle, 0}.is_within(room) &&
        room.bytes / kLittle >= need.bytes - lane.tail.load_own().bytes)
      return false;
    if (lane.rules.limit.count < 4 * kLittle || lane.rules.evicts() ||
        need.count == lane.caught_up_at)
      return false;
    lane.pace.count(need.count - std::exchange(lane.caught_up_at, need.count));
    lane.pace.catch_up(24);
    return lane.pace.fall_back();
  }

  // Lots grow with a lane's traffic and shrink with the room. One is never over half of the limit.
  WEIR_INLINE Level lot_for(LaneType& lane, Level need, Level room) noexcept {
    const std::uint64_t size = need.bytes - lane.tail.load_own().bytes;
    if (!lane.is_hot || room.count < Sync::kLeastLot || room.bytes / Sync::kLeastLot < size)
      return {};
    const std::uint64_t lanes = lanes_.awake();
    Level lot = lanes == 1 ? room.at_most(lane.rules.limit / 2) : room / (2 * lanes);
    lot.count = std::min({lot.count, Sync::kMostLot, need.count - lane.born});
    lot.bytes =
        std::min(lot.bytes, lot.count * std::clamp<std::uint64_t>(4 * size, 4096, 1ULL << 40));
    const bool is_worthwhile = lot.count >= Sync::kLeastLot && lot.bytes / Sync::kLeastLot >= size;
    return is_worthwhile && !is_cooling(need.count) ? lot : Level{};
  }

  // After a recall there are no lots until the queue has gone a while without running short. So one
  // that hovers at its limit does not interrupt the process all day.
  bool is_cooling(std::uint64_t position) noexcept {
    const std::int64_t until = cooling_.load(kRelaxed);
    if (WEIR_LIKELY(until == 0)) return false;
    if (position % (2 * Sync::kLeastLot) != 0) return true;
    if (Sync::steady_now().time_since_epoch().count() < until) return true;
    cooling_.store(until % 2 != 0 ? ticks_from_now() : 0, kRelaxed);
    return until % 2 != 0;
  }
  static std::int64_t ticks_from_now() noexcept {
    return (Sync::steady_now() + Sync::kCooling).time_since_epoch().count() / 2 * 2;
  }

  Pair<Sync> granted_;
  Atomic<Sync, std::uint64_t> lots_{0};
  Atomic<Sync, std::int64_t> cooling_{0};  // When it ends; odd if there has been a shortage since.

  Atomic<Sync, std::uint64_t> given_up_at_{0};
  Attention<Sync>& attention_;
  LaneSet<LaneType, Sync>& lanes_;
};

}  // namespace weir::internal
