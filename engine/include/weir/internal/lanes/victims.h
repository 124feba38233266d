// Which lane loses a message under kDropOldest: one that is over its share, or else the fullest.
//
// A share is the limit divided by the number of lanes that hold messages. Counting those reads
// every lane, so all producers share one count, until enough messages have left for it to be too
// high.
#pragma once

#include "weir/internal/core/fullest.h"
#include "weir/internal/lanes/lane_budget.h"

namespace weir::internal {

template <class LaneType, class Sync>
class Victims {
 public:
  using Victim = Fullest<LaneType>;

  WEIR_INLINE Victims(LaneSet<LaneType, Sync>& lanes, LaneBudget<LaneType, Sync>& budget) noexcept
      : lanes_(lanes), budget_(budget) {}

  // A lane that has been over its share pays for its own pushes until it is a 16th below.
  WEIR_INLINE bool pays_for_itself(LaneType& lane, Level held, Level lacking) noexcept {
    if (lanes_.awake() == 1) return true;
    const std::uint64_t holders = known_holders();
    Level limit = lane.rules.limit - (lane.is_noisy ? lane.rules.limit / 16 : Level{});
    return holders != 0 && (lane.is_noisy = is_over_share(held, limit, holders, lacking));
  }

  // What an evicting lane may keep of the room that it has made and not used.
  WEIR_INLINE static Level change_for(Level held) noexcept {
    if (held.count < 4 * Sync::kRunLength) return {};
    return {std::min(held.count / 64, Sync::kMostLot), held.bytes / 64};
  }

  // For a push of `cost` into `own`, which is null if there is none. There is no part if no lane
  // has a message, or if `is_short()` says that room has come free.
  Victim choose(LaneType* own, Level cost, Level lacking, IsShort is_short) noexcept {
    const Price price = Price{}.for_shortage(lacking);
    if (own != nullptr) {
      if (known_holders() == 0) count(own, price);
      Victim victim = weigh(*own, price);
      if (victim.part == nullptr || !pays_for_itself(*own, victim.held + cost, lacking))
        victim = probe(*own, price, lacking);
      if (victim.part != nullptr) return victim;
    }
    const Victim fullest = Victim::find([&] { return count(own, price); }, is_short);
    if (own != nullptr) own->last_victim = fullest.part;
    return fullest;
  }

  // Finds the fullest lane, and renews the count of holders. A lane that has been drained since it
  // kept some change has that recalled.
  [[gnu::noinline]] Victim count(LaneType* own, Price price) noexcept {
    const std::uint64_t departed = departures();
    Victim fullest;
    std::uint64_t holders = 0;
    std::uint64_t small = 0;
    std::uint64_t fewest = kLongestValidity + 1;
    bool has_stale_change = false;
    lanes_.tree.for_each_ready([&](LaneType& lane) WEIR_INLINE_LAMBDA {
      const Victim each = weigh(lane, price);
      if (own != nullptr && &lane != own)
        has_stale_change = has_stale_change || keeps_too_much(lane, each.held);
      if (each.part == nullptr) return lanes_.pass_by(lane);
      fullest.add(lane, each.head, each.held, price);
      ++holders;
      small += each.held.count <= kShortValidity ? 1 : 0;
      fewest = std::min(fewest, each.held.count);
    });
    // Where a few of many lanes hold little, a count that leaves them out lasts longer.
    const std::uint64_t left_out =
        holders > 32 * std::min(small, kShortValidity) ? std::min(small, kShortValidity) : 0;
    remember(holders - left_out, departed + (left_out > 0 ? kShortValidity : fewest - 1));
    if (has_stale_change) budget_.recall();
    return has_stale_change ? Victim::stale() : fullest;
  }

  // For messages that leave a lane other than to a consumer, and may leave it empty.
  void note_departures(std::uint64_t count) noexcept {
    lanes_.other_departures.fetch_add(count, kRelaxed);
  }
  // They need no note if their lane has enough left to outlast the count of holders.
  void note_departures(LaneType& lane, std::uint64_t count) noexcept {
    if (lane.load().count <= validity_left()) note_departures(count);
  }

 private:
  static constexpr int kHolderBits = 24;
  static constexpr std::uint64_t kShortValidity = Sync::kLeastLot;
  static constexpr std::uint64_t kLongestValidity = 16 * Sync::kRunLength;
  static constexpr int kProbes = 16;

  WEIR_INLINE static bool is_over_share(Level held, Level limit, std::uint64_t holders,
                                        Level lacking) noexcept {
    std::uint64_t even = 0;
    return __builtin_mul_overflow(lacking.count != 0 ? held.count : held.bytes, holders, &even) ||
           even > (lacking.count != 0 ? limit.count : limit.bytes);
  }

  // These are relaxed: the head's CAS fails for a victim that was chosen on stale figures.
  WEIR_INLINE std::uint64_t departures() const noexcept {
    return budget_.delivered().count + lanes_.other_departures.load(kRelaxed);
  }
  void remember(std::uint64_t holders, std::uint64_t until) noexcept {
    const std::uint64_t most = (std::uint64_t{1} << kHolderBits) - 1;
    lanes_.holders.store(until << kHolderBits | std::clamp<std::uint64_t>(holders, 1, most),
                         kRelaxed);
  }
  // It is huge once the count has lapsed.
  std::uint64_t validity_left() const noexcept {
    return (lanes_.holders.load(kRelaxed) - (departures() << kHolderBits)) >> kHolderBits;
  }
  // No more than there are, or 0 if that is not known.
  WEIR_INLINE std::uint64_t known_holders() const noexcept {
    const std::uint64_t word = lanes_.holders.load(kRelaxed);
    const bool is_valid = word - (departures() << kHolderBits) < (kLongestValidity + 1)
                                                                     << kHolderBits;
    return is_valid ? word % (std::uint64_t{1} << kHolderBits) : 0;
  }

  // The head is read first, so a victim whose head has not moved holds no less than it did.
  [[gnu::noinline]] static Victim weigh(LaneType& lane, Price price) noexcept {
    Victim victim;
    Level head = lane.head.level.load();
    Level tail = lane.tail.load();
    victim.add(lane, head, (tail.count > head.count ? tail - head : Level{}) + lane.shelved.load(),
               price);
    return victim;
  }

  // Most evictions from another lane find one that is over its share without a count.
  Victim probe(LaneType& own, Price price, Level lacking) noexcept {
    LaneType* lane = own.last_victim;
    for (int tries = 0; tries < kProbes; ++tries, lane = lanes_.tree.next_ready(lane)) {
      if (lane == nullptr) continue;
      const Victim each = weigh(*lane, price);
      own.last_victim = lane;
      if (each.part != nullptr &&
          is_over_share(each.held, own.rules.limit, known_holders(), lacking))
        return each;
    }
    return {};
  }

  static bool keeps_too_much(LaneType& lane, Level held) noexcept {
    LaneState state = lane.state();
    Level ceiling = lane.ceiling.load();
    return state.is(LaneState::kHot) && !state.is(LaneState::kHasLot) &&
           !ceiling.beyond(lane.spent.load()).is_within(held / 32) &&
           lane.state().words == state.words;
  }

  LaneSet<LaneType, Sync>& lanes_;
  LaneBudget<LaneType, Sync>& budget_;
};

}  // namespace weir::internal
