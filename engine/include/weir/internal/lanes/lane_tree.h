// The lanes of a queue, and which of them are ready, so that consumers pass the idle ones by.
//
// A group has slots for lanes and for further groups, and a bit for each that says whether anything
// there is ready. Setting a bit always changes the word, and clearing one needs a word that was
// read before the slot was found idle. So a ready lane is never hidden, not even for a moment.
#pragma once

#include <array>
#include <bit>

#include "weir/internal/platform/lambdas.h"
#include "weir/internal/platform/sync.h"

namespace weir::internal {

template <class Lane, class Sync>
class LaneTree {
 public:
  struct Group;

  // Where a lane or a group hangs. A Lane has one as its member `seat`.
  struct Seat {
    Group* group = nullptr;
    unsigned slot = 0;
  };

  // Half of the slots are for lanes.
  static constexpr unsigned kWidth = Sync::kLanesInAGroup;

  struct Group {
    Atomic<Sync, std::uint64_t> ready{0};  // A count of its changes, above a bit for each slot.
    Seat seat;
    std::array<Atomic<Sync, Lane*>, kWidth> lanes{};
    std::array<Atomic<Sync, Group*>, kWidth> groups{};
  };

  LaneTree() = default;
  LaneTree(const LaneTree&) = delete;
  LaneTree& operator=(const LaneTree&) = delete;
  ~LaneTree() {
    keep_only([](Lane& /*each*/) { return false; });
  }

  // Null if there is no memory.
  WEIR_COLD Lane* add() noexcept {
    Lane* const lane = create<Lane, Sync>();
    if (lane != nullptr && plant(*lane, count_.fetch_add(1, kRelaxed))) return lane;
    destroy<Sync>(lane);
    return nullptr;
  }

  // While no call is in progress: frees the lanes that are not kept, and leaves none ready.
  WEIR_COLD void keep_only(FunctionRef<bool, Lane&> keeps) noexcept {
    const std::uint32_t old_count = count();
    std::uint32_t kept = 0;
    for (std::uint32_t index = 0; index < old_count; ++index) {
      Group* const group = group_of(index / kWidth, false);
      if (group == nullptr) continue;
      group->ready.store(0, kRelaxed);
      Lane* const lane = group->lanes[index % kWidth].exchange(nullptr, kRelaxed);
      if (lane != nullptr && !keeps(*lane))
        destroy<Sync>(lane);
      else if (lane != nullptr)
        while (!plant(*lane, kept++)) {
        }
    }
    count_.store(kept, kRelaxed);
    for (std::uint32_t number = old_count / kWidth; number > 0 && number * kWidth >= kept;
         --number) {
      if (Group* const parent = group_of((number - 1) / kWidth, false))
        destroy<Sync>(parent->groups[(number - 1) % kWidth].exchange(nullptr, kRelaxed));
    }
  }

  // Relaxed: it is only a statistic.
  [[nodiscard]] std::uint32_t count() const noexcept { return count_.load(kRelaxed); }

  [[gnu::noinline]] void for_each(FunctionRef<void, Lane&> act) noexcept {
    for (std::uint32_t number = 0; number * kWidth < count(); ++number) {
      Group* const group = group_of(number, false);
      for (unsigned slot = 0; group != nullptr && slot < kWidth; ++slot) {
        if (Lane* const lane = read(group->lanes[slot])) act(*lane);
      }
    }
  }

  [[gnu::noinline]] static void mark_ready(const Lane& lane) noexcept {
    for (Seat seat = lane.seat; seat.group != nullptr; seat = seat.group->seat) {
      for (std::uint64_t seen = read(seat.group->ready);
           !swap(*seat.group, seen, (seen | bit(seat.slot)) + kOneChange);) {
      }
    }
  }

  // Clears the lane's bit if `is_idle()`. A thread that ends that state calls mark_ready()
  // afterwards.
  template <class IsIdle>
  static void unmark(const Lane& lane, IsIdle is_idle) noexcept {
    const Group* below = nullptr;
    for (Seat seat = lane.seat; seat.group != nullptr; below = seat.group, seat = below->seat) {
      for (std::uint64_t seen = read(seat.group->ready);; seen = read(seat.group->ready)) {
        if (below == nullptr ? !is_idle() : read(below->ready) % kOneChange != 0) return;
        if (swap(*seat.group, seen, seen & ~bit(seat.slot))) break;
      }
    }
  }

  // The first ready lane after `lane`, or of all if that is null. Null at the end.
  WEIR_INLINE Lane* next_ready(const Lane* lane) noexcept {
    Seat seat = lane != nullptr ? Seat{lane->seat.group, lane->seat.slot + 1} : Seat{&root_, 0};
    while (seat.group != nullptr) {
      const std::uint64_t ready = read(seat.group->ready) % kOneChange & -bit(seat.slot);
      if (ready == 0) {
        seat = {seat.group->seat.group, seat.group->seat.slot + 1};
        continue;
      }
      const auto slot = static_cast<unsigned>(std::countr_zero(ready));
      if (slot < kWidth) return read(seat.group->lanes[slot]);
      seat = {read(seat.group->groups[slot - kWidth]), 0};
    }
    return nullptr;
  }

  // Offers each ready lane to `ends`, starting after `after` and going round, until it says true.
  // Some may be offered twice.
  template <class Ends>
  WEIR_INLINE Lane* find_ready(Lane* after, Ends ends) noexcept {
    bool wrapped = after == nullptr;
    for (Lane* lane = after;;) {
      lane = next_ready(lane);
      if (lane == nullptr ? std::exchange(wrapped, true) : ends(*lane)) return lane;
      if (lane != nullptr && lane == after) return nullptr;
    }
  }

  // The same from the first lane on, for calls that are not in a hurry.
  [[gnu::noinline]] Lane* find_ready(FunctionRef<bool, Lane&> ends) noexcept {
    return find_ready(nullptr, ends);
  }
  void for_each_ready(auto act) noexcept {
    find_ready([&act](Lane& lane) { return act(lane), false; });
  }

  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    const std::size_t lanes = count();
    return lanes * sizeof(Lane) + (lanes > 0 ? (lanes - 1) / kWidth : 0) * sizeof(Group);
  }

 private:
  static constexpr std::uint64_t kOneChange = std::uint64_t{1} << 2 * kWidth;
  static std::uint64_t bit(unsigned slot) noexcept { return std::uint64_t{1} << slot; }

  // [slot-read] seq_cst; pairs with [planted] and [ready-changed]. With the lanes' states, of a
  // thread that pushes and one that parks, closes or goes to sleep, one sees the other.
  template <class Word>
  WEIR_INLINE static auto read(const Word& word) noexcept {
    return word.load(kSeqCst);
  }
  static bool swap(Group& group, std::uint64_t& seen, std::uint64_t word) noexcept {
    return group.ready.compare_exchange_strong(seen, word, kSeqCst, kRelaxed);  // [ready-changed]
  }

  WEIR_COLD bool plant(Lane& lane, std::uint32_t index) noexcept {
    Group* const group = group_of(index / kWidth, true);
    if (group == nullptr) return false;
    lane.seat = {group, index % kWidth};
    group->lanes[index % kWidth].store(&lane, kSeqCst);  // [planted]; pairs with [slot-read].
    return true;
  }

  // Groups are numbered level by level, from 0 for the root.
  WEIR_COLD Group* group_of(std::uint32_t number, bool may_add) noexcept {
    if (number == 0) return &root_;
    Group* const parent = group_of((number - 1) / kWidth, may_add);
    if (parent == nullptr) return nullptr;
    auto& link = parent->groups[(number - 1) % kWidth];
    if (Group* const group = read(link); group != nullptr || !may_add) return group;
    Group* const added = create<Group, Sync>();
    if (added == nullptr) return nullptr;
    added->seat = {parent, kWidth + (number - 1) % kWidth};
    Group* none = nullptr;
    if (!link.compare_exchange_strong(none, added, kSeqCst, kRelaxed))
      destroy<Sync>(added);  // [planted]
    return read(link);
  }

  alignas(kLineBytes) Group root_;
  Atomic<Sync, std::uint32_t> count_{0};
};

}  // namespace weir::internal
