// The flows of one priority, and which of them comes first in each of four rankings. Lock-free.
//
// A group has slots for eight flows and eight further groups. For each ranking it keeps a word for
// each slot, with a bound that no key in or below that slot is above. A key of 0 means "empty".
//
// Whoever raises a key must raise its bounds. Whoever lowers one need do nothing: a search that
// meets a bound which is too high lowers it, and looks again. So pops do not write the rankings
// that choose victims, and evictions do not write the one that chooses what to deliver.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "weir/internal/platform/sync.h"

namespace weir::internal {

enum Ranking : std::uint8_t { kNextToServe, kMostMessages, kMostBytes, kFirstToExpire, kRankings };

using Key = std::uint64_t;
inline constexpr int kKeyBits = 52;
inline constexpr Key kHighestKey = (Key{1} << kKeyBits) - 1;

// A Member has a `seat`, `prefetch_to_remove()`, and `unlist()`, which is called before its bound
// becomes 0.
template <class Member, class Sync>
class Tier {
 public:
  // Tests make groups tiny, to have a deep tree.
  static constexpr unsigned kWidth = Sync::kMaxBlockNodes < 8 ? 2 : 8;

  struct Group;
  struct Seat {
    Group* group = nullptr;
    unsigned slot = 0;
  };
  struct alignas(kLineBytes) Group {
    // A key, above a count of the word's changes.
    std::array<std::array<Atomic<Sync, std::uint64_t>, 2 * kWidth>, kRankings> bounds{};
    std::array<Atomic<Sync, Member*>, kWidth> members{};
    std::array<Atomic<Sync, Group*>, kWidth> groups{};
    Seat seat;
  };

  explicit Tier(int own_priority) noexcept : priority(own_priority) {}
  Tier(const Tier&) = delete;
  Tier& operator=(const Tier&) = delete;
  ~Tier() { destroy_below(root_); }

  // These two are for one thread at a time. False if there is no memory.
  bool add(Member& member) noexcept {
    for (;; ++first_vacant_) {
      Group* const group = group_of(first_vacant_ / kWidth);
      if (group == nullptr) return false;
      member.seat = {group, first_vacant_ % kWidth};
      if (read(group->members[member.seat.slot]) != nullptr) continue;
      group->members[member.seat.slot].store(&member, kSeqCst);  // [tier-written]
      return true;
    }
  }
  void remove(Member& member) noexcept {
    member.seat.group->members[member.seat.slot].store(nullptr, kSeqCst);  // [tier-written]
    first_vacant_ = 0;
  }

  // A search that is lowering a bound at this moment may hide the key until it has looked again.
  [[gnu::always_inline]] static void raise(Ranking ranking, Seat seat, Key key) noexcept {
    for (; seat.group != nullptr; seat = seat.group->seat) {
      std::uint64_t seen = read(bound(ranking, seat));
      do {
        if (key_in(seen) >= key) return;
      } while (!swap(bound(ranking, seat), seen, key));
    }
  }

  // This changes every word up to the root, so that any such search fails, and hides nothing.
  static void insist(Ranking ranking, Seat seat, Key key) noexcept {
    for (; seat.group != nullptr; seat = seat.group->seat) {
      std::uint64_t seen = read(bound(ranking, seat));
      while (!swap(bound(ranking, seat), seen, std::max(key, key_in(seen)))) {
      }
    }
  }

  [[nodiscard]] Key top(Ranking ranking) const noexcept { return key_in(highest(ranking, root_)); }

  // The member with the highest key, or null. The last call of `key_of` was for that member.
  template <class KeyOf>
  Member* first(Ranking ranking, KeyOf key_of) noexcept {
    for (;;) {
      Seat seat{&root_, 0};
      std::uint64_t best = highest(ranking, root_);
      const Key key = key_in(best);
      if (key == 0) return nullptr;
      while (key_in(best) >= key && (seat.slot = best & kChanges) >= kWidth) {
        seat.group = read(seat.group->groups[seat.slot - kWidth]);
        __builtin_prefetch(&seat.group->members);
        __builtin_prefetch(&seat.group->seat);
        best = highest(ranking, *seat.group);
      }
      if (key_in(best) < key) {
        lower_above(ranking, seat.group);
        continue;
      }
      if (Member* const member = read(seat.group->members[seat.slot])) {
        member->prefetch_to_remove(ranking);
        if (key_of(*member) >= key_in(best)) return member;
      }
      refresh(ranking, seat, key_of);
    }
  }

  // Brings a member's bounds down to its key.
  template <class KeyOf>
  static void refresh(Ranking ranking, Seat seat, KeyOf key_of) noexcept {
    const auto key_now = [&]() -> Key {
      Member* const member = read(seat.group->members[seat.slot]);
      if (member == nullptr) return 0;
      const Key key = key_of(*member);
      return key != 0 ? key : (member->unlist(), key_of(*member));
    };
    if (lower(ranking, seat, key_now)) lower_above(ranking, seat.group);
  }

  // Offers `ends` each member whose bound is at least `least`, until it says true.
  template <class Ends>
  bool find(Ranking ranking, Key least, Ends ends) noexcept {
    return find_below(root_, ranking, least, ends);
  }
  template <class Act>
  void for_each(Act act) noexcept {
    find(kNextToServe, 0, [&act](Member& member) { return act(member), false; });
  }

  [[gnu::always_inline]] static void prefetch(Ranking ranking, Seat seat) noexcept {
    prefetch_for_write(&bound(ranking, seat));
  }

  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    return sizeof(Tier) + added_groups_ * sizeof(Group);
  }

  // [tier-read] seq_cst; pairs with [tier-written]. With the flows' own words: of a thread that
  // changes a key and one that lowers its bound, or goes to sleep, one sees the other.
  template <class Word>
  [[gnu::always_inline]] static auto read(const Word& word) noexcept {
    return word.load(kSeqCst);
  }

  const int priority;
  Atomic<Sync, Tier*> higher{nullptr};

 private:
  using Word = Atomic<Sync, std::uint64_t>;
  static constexpr std::uint64_t kChanges = ~std::uint64_t{0} >> kKeyBits;

  static Key key_in(std::uint64_t word) noexcept { return word >> (64 - kKeyBits); }
  static Word& bound(Ranking ranking, Seat seat) noexcept {
    return seat.group->bounds[ranking][seat.slot];
  }
  static bool swap(Word& word, std::uint64_t& seen, Key key) noexcept {
    const std::uint64_t next = key << (64 - kKeyBits) | ((seen + 1) & kChanges);
    return word.compare_exchange_strong(seen, next, kSeqCst, kRelaxed);  // [tier-written]
  }

  // The highest key, above its slot.
  [[gnu::always_inline]] static std::uint64_t highest(Ranking ranking,
                                                      const Group& group) noexcept {
    std::uint64_t best = 0;
    const auto scan = [&](unsigned from) {
#pragma GCC unroll 8
      for (unsigned i = 0; i < kWidth; ++i) {
        best = std::max(best, (read(group.bounds[ranking][from + i]) & ~kChanges) + from + i);
      }
    };
    scan(0);
    if (read(group.groups[0]) != nullptr) scan(kWidth);
    return best;
  }

  // False if the bound was right.
  template <class KeyNow>
  static bool lower(Ranking ranking, Seat seat, KeyNow key_now) noexcept {
    std::uint64_t seen = read(bound(ranking, seat));
    const Key key = key_now();
    if (key >= key_in(seen)) return false;
    // The second look is for raise(), and for a count of changes that has gone right round.
    if (swap(bound(ranking, seat), seen, key) && (ranking != kNextToServe || key == 0))
      raise(ranking, seat, key_now());
    return true;
  }
  static void lower_above(Ranking ranking, Group* group) noexcept {
    while (group->seat.group != nullptr &&
           lower(ranking, group->seat, [&] { return key_in(highest(ranking, *group)); })) {
      group = group->seat.group;
    }
  }

  template <class Ends>
  static bool find_below(Group& group, Ranking ranking, Key least, Ends& ends) noexcept {
    for (unsigned slot = 0; slot < 2 * kWidth; ++slot) {
      if (key_in(read(group.bounds[ranking][slot])) < least) continue;
      if (slot < kWidth) {
        if (Member* const member = read(group.members[slot]); member != nullptr && ends(*member))
          return true;
      } else if (Group* const below = read(group.groups[slot - kWidth])) {
        if (find_below(*below, ranking, least, ends)) return true;
      }
    }
    return false;
  }

  // Groups are numbered level by level, and are added in that order.
  Group* group_of(std::uint32_t number) noexcept {
    if (number == 0) return &root_;
    Group* const parent = group_of((number - 1) / kWidth);
    auto& link = parent->groups[(number - 1) % kWidth];
    if (Group* const group = read(link)) return group;
    Group* const added = create<Group, Sync>();
    if (added == nullptr) return nullptr;
    added->seat = {parent, kWidth + (number - 1) % kWidth};
    ++added_groups_;
    link.store(added, kSeqCst);  // [tier-written]
    return added;
  }

  static void destroy_below(Group& group) noexcept {
    for (auto& link : group.groups) {
      if (read(link) != nullptr) destroy_below(*read(link));
      destroy<Sync>(read(link));
    }
  }

  std::uint32_t first_vacant_ = 0;
  std::uint32_t added_groups_ = 0;
  Group root_;
};

}  // namespace weir::internal
