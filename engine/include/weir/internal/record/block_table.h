// Gives blocks of memory small numbers, and keeps stacks of those numbers. Lock-free, apart from
// allocation.
//
// The links of the stacks are here and not in the blocks, so a block can be freed while a slow
// thread still looks at a stack that it was on.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "weir/internal/platform/sync.h"

namespace weir::internal {

using BlockRef = std::uint32_t;
inline constexpr int kBlockRefBits = 22;
inline constexpr BlockRef kNoBlock = 0;

template <class Sync>
class BlockTable {
 public:
  using Stack = Atomic<Sync, std::uint64_t>;  // A count of its changes, above its first block.

  BlockTable() = default;
  BlockTable(const BlockTable&) = delete;
  BlockTable& operator=(const BlockTable&) = delete;
  ~BlockTable() {
    for (auto& row : rows_) {
      if (Slot* const slots = row.load(kRelaxed)) Sync::deallocate(slots, alignof(Slot));
    }
  }

  // Relaxed: whatever passes a number on publishes its block.
  [[nodiscard, gnu::always_inline]] void* at(BlockRef ref) const noexcept {
    return slot(ref).block.load(kRelaxed);
  }

  // kNoBlock if there is no memory, or no number left.
  BlockRef add(void* block) noexcept {
    BlockRef ref = pop(vacant_);
    if (ref == kNoBlock) ref = new_number();
    if (ref != kNoBlock) slot(ref).block.store(block, kRelaxed);
    return ref;
  }
  void remove(BlockRef ref) noexcept { push(vacant_, ref); }

  // The links are relaxed: the stack publishes them, and a stale one fails its CAS.
  void push(Stack& stack, BlockRef ref) noexcept {
    std::uint64_t seen = stack.load(kRelaxed);
    do {
      slot(ref).link.store(seen & kRefMask, kRelaxed);
      // [stacked] release; pairs with [unstacked].
    } while (!stack.compare_exchange_strong(seen, with_top(seen, ref), kRelease, kRelaxed));
  }
  BlockRef pop(Stack& stack) noexcept {
    for (;;) {
      std::uint64_t seen = stack.load(kAcquire);  // [unstacked]; pairs with [stacked].
      const BlockRef ref = seen & kRefMask;
      if (ref == kNoBlock) return kNoBlock;
      const std::uint64_t rest = with_top(seen, slot(ref).link.load(kRelaxed));
      if (stack.compare_exchange_strong(seen, rest, kRelaxed, kRelaxed)) return ref;
    }
  }

  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    std::size_t bytes = 0;
    for (unsigned row = 0; row < rows_.size(); ++row) {
      if (rows_[row].load(kRelaxed) != nullptr) bytes += length_of(row) * sizeof(Slot);
    }
    return bytes;
  }

 private:
  struct Slot {
    Atomic<Sync, void*> block{nullptr};
    Atomic<Sync, BlockRef> link{kNoBlock};
  };

  static constexpr BlockRef kRefMask = (BlockRef{1} << kBlockRefBits) - 1;
  // Each row is twice as long as the last, and begins at the number that is its length.
  static constexpr unsigned kFirstShift = 3;

  static BlockRef length_of(unsigned row) noexcept { return BlockRef{1} << (row + kFirstShift); }
  [[gnu::always_inline]] static unsigned row_of(BlockRef ref) noexcept {
    return (31U ^ static_cast<unsigned>(__builtin_clz(ref))) - kFirstShift;
  }
  static std::uint64_t with_top(std::uint64_t stack, BlockRef top) noexcept {
    return (stack | kRefMask) + 1 + top;
  }

  // Relaxed: the number was made after its row, by new_number().
  [[nodiscard, gnu::always_inline]] Slot& slot(BlockRef ref) const noexcept {
    return rows_[row_of(ref)].load(kRelaxed)[ref - length_of(row_of(ref))];
  }

  BlockRef new_number() noexcept {
    for (BlockRef ref = next_.load(kRelaxed); ref <= kRefMask && ensure_row(row_of(ref));) {
      if (next_.compare_exchange_strong(ref, ref + 1, kRelaxed, kRelaxed)) return ref;
    }
    return kNoBlock;
  }

  bool ensure_row(unsigned row) noexcept {
    // [row-seen] acquire; pairs with [row-added].
    while (rows_[row].load(kAcquire) == nullptr) {
      auto* const slots =
          static_cast<Slot*>(Sync::allocate(length_of(row) * sizeof(Slot), alignof(Slot)));
      if (slots == nullptr) return false;
      std::uninitialized_default_construct_n(slots, length_of(row));
      Slot* none = nullptr;
      // [row-added] release; pairs with [row-seen].
      if (!rows_[row].compare_exchange_strong(none, slots, kRelease, kRelaxed))
        Sync::deallocate(slots, alignof(Slot));
    }
    return true;
  }

  alignas(kLineBytes) std::array<Atomic<Sync, Slot*>, kBlockRefBits - kFirstShift> rows_{};
  alignas(kLineBytes) Stack vacant_{0};
  Atomic<Sync, BlockRef> next_{BlockRef{1} << kFirstShift};
};

}  // namespace weir::internal
