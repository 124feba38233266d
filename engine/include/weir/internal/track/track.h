// A track is a list of blocks. Each end of it is a level, and the block that it is in.
//
// Messages leave in one way: a taker reads a run of cells, claims it with one CAS of the head, and
// then empties it. The head only moves on, so a CAS that succeeds proves that what was read is
// true.
#pragma once

#include "weir/internal/core/loans.h"
#include "weir/internal/track/blocks.h"

namespace weir::internal {

template <class Cells, class Sync>
class End {
 public:
  using BlockType = Block<Cells, Sync>;

  // Any of it may be stale.
  struct View {
    WEIR_INLINE bool has_cell() const noexcept { return index < block->capacity; }
    // The cells of its block before this one.
    WEIR_INLINE std::uint64_t used() const noexcept { return block->capacity - (index + 1); }
    WEIR_INLINE std::uint64_t parity() const noexcept { return place & kParityBit; }
    // A cell's word, with the parity bit clear if it is published.
    // [observed] acquire; pairs with [published].
    WEIR_INLINE std::uint64_t read(std::uint64_t at) const noexcept {
      return block->cell(at).word.load(kAcquire) ^ parity();
    }
    WEIR_INLINE bool is_published() const noexcept {
      return has_cell() && (read(index) & kParityBit) == 0;
    }

    Level level;
    BlockType* block;
    std::uint64_t index;
    std::uint64_t place;
  };

  WEIR_INLINE View view() const noexcept { return view_from(level.load()); }
  WEIR_INLINE View view_from(Level at) const noexcept {
    Level in = place_.load();
    return {at, reinterpret_cast<BlockType*>(in.bytes), (in.count >> 1) - at.count - 1, in.count};
  }

  // Only to prefetch. It reads no block, and so needs no visit.
  WEIR_INLINE const void* likely_cell() const noexcept {
    const View now = view();
    return ahead_of(now.block, ~now.index * sizeof(typename BlockType::Cell));
  }

  // The start of a block, whose first cell is at that level.
  WEIR_INLINE static View view_of(BlockType& block, Level at) noexcept {
    return {at, &block, block.capacity - 1,
            (at.count + block.capacity) << 1 | block.current_parity()};
  }

  // These two are for when no other thread can see this end.
  void move_to(const View& view) noexcept { place_.store(place_in(view)); }
  void start(BlockType& block) noexcept { move_to(view_of(block, level.load())); }

  // True for the one caller that moves this end on from `view`, where its block ends.
  WEIR_INLINE bool step_into(const View& view, BlockType& next) noexcept {
    return place_.swap(place_in(view), place_in(view_of(next, view.level)));
  }
  // Null unless the block of `view` ends there.
  WEIR_INLINE static BlockType* next_block(const View& view) noexcept {
    Level link = view.block->link.load();
    return link.count == view.level.count ? reinterpret_cast<BlockType*>(link.bytes) : nullptr;
  }
  WEIR_INLINE bool is_in_place(const View& view) const noexcept {
    return place_.load() == place_in(view);
  }
  WEIR_INLINE bool is_at(const View& view) const noexcept {
    return is_in_place(view) && level.count() == view.level.count;
  }

  Pair<Sync> level;

 private:
  WEIR_INLINE static Level place_in(const View& view) noexcept {
    return {view.place, reinterpret_cast<std::uintptr_t>(view.block)};
  }

  Pair<Sync> place_;  // The position after the block's last cell, above its parity; and the block.
};

template <class Cells, class Sync>
class Head : public End<Cells, Sync> {
 public:
  using typename End<Cells, Sync>::View;
  using BlocksType = Blocks<Cells, Sync>;

  // The whole of a plain pop. `is_sound()` is asked between reading the cell and claiming it.
  // Returns what it took, which is nothing for an empty track and for anything unusual.
  template <class IsSound, class Use>
  WEIR_INLINE Level try_take_one(IsSound is_sound, Use use) noexcept {
    View view = this->view();
    if (WEIR_UNLIKELY(!view.has_cell())) return {};
    const std::uint64_t word = view.read(view.index);
    Level amount{1, word >> kSizeShift};
    if (WEIR_UNLIKELY((word & (kParityBit | kHasDeadline)) != 0 || !is_sound() ||
                      !claim(view, amount)))
      return {};
    Cells::hand(*view.block, view.index, view.parity(), view.level.bytes, amount.bytes, use);
    return amount;
  }

  // False only if the track was empty at some moment of the call.
  WEIR_INLINE bool may_hold() const noexcept {
    View view = this->view();
    return view.is_published() || this->next_block(view) != nullptr || !this->is_at(view);
  }

  // Steps over the end of a block. False if the first cell is not published.
  WEIR_INLINE bool find_first(BlocksType& blocks, View& view) noexcept {
    view = this->view();
    if (WEIR_LIKELY(view.is_published())) return true;
    View found;
    return find_first_slowly(blocks, found) && (view = found, true);
  }
  [[gnu::noinline]] bool find_first_slowly(BlocksType& blocks, View& view) noexcept {
    for (; !(view = this->view()).is_published(); try_step(blocks, view)) {
      if (this->next_block(view) == nullptr && this->is_at(view)) return false;
    }
    return true;
  }
  // Moves the head on, if the block of `view` ends there.
  WEIR_INLINE void try_step(BlocksType& blocks, const View& view) noexcept {
    auto* const next = this->next_block(view);
    if (next != nullptr && this->step_into(view, *next)) blocks.retire(*view.block, view.used());
  }

  // The published messages from `view` on that have no deadline, and at most `most` of them.
  WEIR_INLINE static Level measure_plain(const View& view, std::uint64_t most) noexcept {
    const auto* const first = &view.block->cell(view.index);
    const std::uint64_t cells = std::min(most, view.index + 1);
    const std::uint64_t parity = view.parity();
    std::uint64_t words = 0;
    std::uint64_t count = 0;
    const auto add_cells = [&](std::uint64_t at_once) WEIR_INLINE_LAMBDA {
      std::uint64_t flags = 0;
      std::uint64_t sum = 0;
#pragma GCC unroll 4
      for (std::uint64_t i = 0; i < at_once; ++i) {
        const std::uint64_t word = first[count + i].word.load(kAcquire) ^ parity;  // [observed]
        flags |= word;
        sum += word;
      }
      if ((flags & (kParityBit | kHasDeadline)) != 0) return false;
      return words += sum, count += at_once, true;
    };
    while (count < cells / 4 * 4 && add_cells(4)) {
    }
    while (count < cells && add_cells(1)) {
    }
    return {count, words >> kSizeShift};
  }
  // The published messages from `view` on, while `wanted(those before, size, deadline)`.
  template <class Wanted>
  WEIR_INLINE static Level measure(const View& view, Wanted wanted) noexcept {
    Level amount;
    for (std::uint64_t index = view.index; index != ~std::uint64_t{0}; --index) {
      const std::uint64_t word = view.read(index);
      if ((word & kParityBit) != 0) break;
      if (!wanted(amount, word >> kSizeShift, view.block->deadline(index, word))) break;
      amount += {1, word >> kSizeShift};
    }
    return amount;
  }
  // The fewest that make up `enough`, and at least one, as far as they are published in this block.
  WEIR_INLINE static Level measure_enough(const View& view, Level enough) noexcept {
    Level amount;
    std::uint64_t index = view.index;
    do {
      const std::uint64_t word = view.read(index);
      if ((word & kParityBit) != 0) break;
      amount += {1, word >> kSizeShift};
    } while (!enough.is_within(amount) && index-- != 0);
    return amount;
  }

  // Where a block can end early, the head can leave it with its level unchanged.
  WEIR_INLINE bool claim(const View& view, Level amount) noexcept {
    __builtin_prefetch(ahead_of(&view.block->cell(view.index), 3 * kLineBytes));
    return (!Cells::kEndsEarly || this->is_in_place(view)) &&
           this->level.swap(view.level, view.level + amount);
  }

  // While no call is in progress, and the track is empty: gives up all its blocks.
  WEIR_COLD void release(BlocksType& blocks) noexcept {
    View view = this->view();
    std::uint64_t used = view.used();
    for (auto* block = view.block; block != nullptr; used = 0) {
      auto* const next = reinterpret_cast<decltype(block)>(block->link.load().bytes);
      blocks.retire(*std::exchange(block, next), used);
    }
  }

  // While no call is in progress: the last block, and the level after the last published cell.
  WEIR_COLD View walk_to_end() const noexcept {
    for (View view = this->view();;) {
      if (view.has_cell()) {
        Level amount = measure_enough(view, kMostLevel);
        view.level += amount;
        view.index -= amount.count;
      }
      auto* const next = this->next_block(view);
      if (next == nullptr) return view;
      view = this->view_of(*next, view.level);
    }
  }
};

// What consumers know of a track.
template <class Cells, class Sync>
struct Track : Loans<typename Cells::Value, Sync>::Source {
  Head<Cells, Sync> head;
  std::uint64_t forked_at = 0;  // The takers of the cells before this may have vanished.
};

// The first of `sizes` that fit in `room` together.
inline Level prefix_within(std::span<const std::uint64_t> sizes, Level room) noexcept {
  Level sum;
  for (const std::uint64_t size : sizes) {
    if (sum.count == room.count || size > room.bytes - sum.bytes) break;
    sum += {1, size};
  }
  return sum;
}

// The cells that one taker has claimed and has yet to empty.
template <class Cells, class Sync>
class Run {
 public:
  WEIR_INLINE Run(const typename End<Cells, Sync>::View& view, std::uint64_t count) noexcept
      : block_(view.block),
        index_(view.index),
        end_(view.index - count),
        parity_(view.parity()),
        position_(view.level.bytes) {}

  WEIR_INLINE bool is_empty() const noexcept { return index_ == end_; }
  WEIR_INLINE std::uint64_t next_position() const noexcept { return block_->position_of(index_); }

  // Calls `use(message, size, deadline_of)` for the next, which is gone even if that throws.
  template <class Use>
  WEIR_INLINE void hand_next(Use use) {
    const std::uint64_t index = index_--;
    const std::uint64_t word =
        block_->cell(index).word.load(kRelaxed);  // It was [observed] before.
    assert(index < block_->capacity && (word & kParityBit) == parity_);
    const std::uint64_t size = word >> kSizeShift;
    Cells::hand(*block_, index, parity_, std::exchange(position_, position_ + size), size,
                [&](typename Cells::Value&& message) WEIR_INLINE_LAMBDA {
                  use(message, size, [&] { return block_->deadline(index, word); });
                });
  }

 private:
  Block<Cells, Sync>* block_;
  std::uint64_t index_;
  std::uint64_t end_;
  std::uint64_t parity_;
  std::uint64_t position_;
};

}  // namespace weir::internal
