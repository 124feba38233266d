// Finds the item with the highest key, by a tournament in groups of eight. So a few items are one
// cache line of keys. Until the first search nothing is kept in order at all.
//
// Entries are numbered through the groups, and entry `n` holds the winner of group `n + 1`. Those
// that are left over hold the items.
#pragma once

#include <limits>
#include <tuple>
#include <vector>

#include "weir/internal/platform/cpu.h"
#include "weir/internal/platform/failure.h"

namespace weir::internal {

inline constexpr std::int64_t kUnranked = std::numeric_limits<std::int64_t>::min();

// An item has key(kOrder), and knows its entry here as `slots[kOrder]`.
template <class Item, int kOrder>
class Ranking {
 public:
  // Throws std::bad_alloc. After it, add() needs no memory.
  void make_room() {
    if (groups_.empty() || end_ == groups_.size() * kWidth) resize(2 * size());
  }
  void add(Item& item) noexcept { item_at(item.slots[kOrder] = end_++) = &item; }
  // Its key must be kUnranked.
  void remove(Item& item) noexcept {
    Item& last = *item_at(--end_);
    set(last, kUnranked);
    item_at(last.slots[kOrder] = item.slots[kOrder]) = &last;
    update(last);
  }

  // After any change of its key.
  WEIR_INLINE void update(Item& item) noexcept {
    if (is_in_use()) set(item, item.key(kOrder));
  }

  // Null if every key is kUnranked.
  WEIR_INLINE Item* top() noexcept {
    if (WEIR_UNLIKELY(!is_in_use()) && !start()) return nullptr;
    const auto [key, item] = groups_[0].winner();
    return key != kUnranked ? item : nullptr;
  }
  Item* top_beside(Item& spared) noexcept {
    top();
    set(spared, kUnranked);
    Item* const other = top();
    return update(spared), other;
  }

  // These two need no lock.
  WEIR_INLINE bool is_in_use() const noexcept { return root_.load(kRelaxed) != nullptr; }
  WEIR_INLINE void prefetch() const noexcept {
    if (const Group* const root = root_.load(kRelaxed)) prefetch_for_write(root);
  }

  // Without memory, it stays as it is.
  void shrink() noexcept {
    has_memory_for([this] { resize(size()); });
  }
  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    return groups_.size() * sizeof(Group);
  }

 private:
  static constexpr std::uint32_t kWidth = 8;

  struct alignas(kLineBytes) Group {
    // The keys are often nearly equal, so this must not branch.
    WEIR_INLINE std::pair<std::int64_t, Item*> winner() const noexcept {
      std::int64_t highest = keys[0];
      std::uint64_t best = 0;
#pragma GCC unroll 8
      for (std::uint64_t i = 1; i < kWidth; ++i) {
        best = scalar(scalar(keys[i]) > highest ? i : best);
        highest = std::max(highest, keys[i]);
      }
      return {highest, items[best]};
    }

    std::int64_t keys[kWidth];
    Item* items[kWidth];
  };

  WEIR_INLINE std::int64_t& key_at(std::size_t n) noexcept {
    return groups_[n / kWidth].keys[n % kWidth];
  }
  WEIR_INLINE Item*& item_at(std::size_t n) noexcept {
    return groups_[n / kWidth].items[n % kWidth];
  }
  [[nodiscard]] std::size_t size() const noexcept { return end_ - begin_; }

  WEIR_INLINE void set(Item& item, std::int64_t key) noexcept {
    std::size_t entry = item.slots[kOrder];
    key_at(entry) = key;
    for (std::size_t group = entry / kWidth; group != 0; group = entry / kWidth) {
      entry = group - 1;
      if (key > key_at(entry)) {
        key_at(entry) = key, item_at(entry) = &item;
      } else if (item_at(entry) == &item) {
        std::tie(key_at(entry), item_at(entry)) = groups_[group].winner();
      } else {
        break;
      }
    }
  }

  // False if it has never had an item.
  WEIR_COLD bool start() noexcept {
    for (std::size_t entry = groups_.size() * kWidth; entry-- > 0;) {
      if (entry < begin_) std::tie(key_at(entry), item_at(entry)) = groups_[entry + 1].winner();
      if (entry >= begin_) key_at(entry) = entry < end_ ? item_at(entry)->key(kOrder) : kUnranked;
    }
    root_.store(groups_.data(), kRelaxed);
    return !groups_.empty();
  }

  void resize(std::size_t items) {
    Ranking resized;
    resized.groups_.resize(std::max<std::size_t>((items + kWidth - 3) / (kWidth - 1), 1));
    resized.begin_ = resized.end_ = static_cast<std::uint32_t>(resized.groups_.size() - 1);
    for (std::size_t entry = begin_; entry < end_; ++entry) resized.add(*item_at(entry));
    groups_.swap(resized.groups_);
    begin_ = resized.begin_;
    end_ = resized.end_;
    root_.store(nullptr, kRelaxed);
  }

  std::vector<Group> groups_;
  std::uint32_t begin_ = 0;  // The entries that hold items.
  std::uint32_t end_ = 0;
  // Null while it is not in order. Relaxed: without the lock it is only used to prefetch.
  NativeAtomic<const Group*> root_{nullptr};
};

}  // namespace weir::internal
