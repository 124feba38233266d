// Finds the item with the highest key, when keys rise and fall far more often than anyone asks.
//
// The heap holds upper bounds. A key that rises must be reported; one that falls is corrected only
// when it comes to the top. Until the first search nothing is kept in order at all.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "weir/internal/platform/cpu.h"

namespace weir::internal {

inline constexpr std::int64_t kUnranked = std::numeric_limits<std::int64_t>::min();

// An item knows its place here as `slots[kSlot]`.
template <class Item, int kSlot>
class Ranking {
 public:
  // Throws std::bad_alloc. After it, add() needs no memory.
  void make_room() {
    if (heap_.size() == heap_.capacity()) heap_.reserve(heap_.size() + heap_.size() / 2 + 4);
  }
  void add(Item& item) noexcept {
    heap_.push_back({});
    put(heap_.size() - 1, {kUnranked, &item});
  }
  void remove(Item& item) noexcept {
    const std::size_t slot = item.slots[kSlot];
    const Entry last = heap_.back();
    heap_.pop_back();
    if (slot == heap_.size()) return;
    last.bound > heap_[slot].bound ? sift_up(slot, last) : sift_down(slot, last);
  }

  template <class KeyOf>
  WEIR_INLINE void note_rise(Item& item, KeyOf key_of) noexcept {
    if (!is_in_use_) return;
    const Entry entry{key_of(item), &item};
    if (entry.bound > heap_[item.slots[kSlot]].bound) sift_up(item.slots[kSlot], entry);
  }

  // Null if every key is kUnranked.
  template <class KeyOf>
  WEIR_INLINE Item* top(KeyOf key_of) noexcept {
    if (WEIR_UNLIKELY(!is_in_use_)) start(key_of);
    while (!heap_.empty() && heap_[0].bound != kUnranked) {
      const Entry first{key_of(*heap_[0].item), heap_[0].item};
      if (first.bound != heap_[0].bound) sift_down(0, first);
      if (heap_[0].item == first.item && first.bound != kUnranked) return first.item;
    }
    return nullptr;
  }

  void shrink() noexcept { heap_.shrink_to_fit(); }
  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    return heap_.capacity() * sizeof(Entry);
  }

 private:
  static constexpr std::size_t kChildren = 4;  // One cache line.

  struct Entry {
    std::int64_t bound;
    Item* item;
  };

  template <class KeyOf>
  [[gnu::noinline]] void start(KeyOf key_of) noexcept {
    is_in_use_ = true;
    for (std::size_t slot = heap_.size(); slot-- > 0;)
      sift_down(slot, {key_of(*heap_[slot].item), heap_[slot].item});
  }

  WEIR_INLINE void put(std::size_t slot, Entry entry) noexcept {
    heap_[slot] = entry;
    entry.item->slots[kSlot] = static_cast<std::uint32_t>(slot);
  }
  void sift_up(std::size_t slot, Entry entry) noexcept {
    for (; slot > 0 && heap_[(slot - 1) / kChildren].bound < entry.bound;
         slot = (slot - 1) / kChildren)
      put(slot, heap_[(slot - 1) / kChildren]);
    put(slot, entry);
  }
  void sift_down(std::size_t slot, Entry entry) noexcept {
    for (std::size_t first = 0; (first = slot * kChildren + 1) < heap_.size();) {
      std::size_t best = first;
      std::int64_t highest = heap_[first].bound;
      for (std::size_t child = first + 1; child < std::min(first + kChildren, heap_.size());
           ++child) {
        best = heap_[child].bound > highest ? child : best;
        highest = std::max(highest, heap_[child].bound);
      }
      if (highest <= entry.bound) break;
      put(slot, heap_[best]);
      slot = best;
    }
    put(slot, entry);
  }

  std::vector<Entry> heap_;
  bool is_in_use_ = false;
};

}  // namespace weir::internal
