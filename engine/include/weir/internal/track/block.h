// A block of cells. The cells lie before this header, and a mark for each lies after it.
//
// A cell is known by its index, which counts down to 0 at the block's last. A block is only ever
// reused as a block, so a late reader sees stale words, and the CAS that it makes next fails.
#pragma once

#include "weir/internal/platform/level.h"

namespace weir::internal {

// A cell's word is its message's size, above these two bits. It is published by taking its block's
// parity, which flips at each use, so that nothing has to be cleared.
inline constexpr std::uint64_t kParityBit = 1;
inline constexpr std::uint64_t kHasDeadline = 2;
inline constexpr int kSizeShift = 2;

template <class Cells, class Sync>
struct Track;

// `Cells` says what a cell holds beside its word, and what a block holds beside its cells.
template <class Cells, class Sync>
struct Block {
  using Word = Atomic<Sync, std::uint64_t>;
  using Mark = Atomic<Sync, std::uint8_t>;
  struct Cell {
    Word word{0};
    [[no_unique_address]] typename Cells::Stored stored;
  };

  static constexpr std::uint64_t kNoEnd = ~std::uint64_t{0};
  static constexpr std::size_t kAlignment = std::max(kLineBytes, alignof(Cell));

  // Null if there is no memory.
  static Block* make(std::uint64_t cells, unsigned size_class) noexcept {
    auto* const memory = static_cast<std::byte*>(Sync::allocate(bytes_for(cells), kAlignment));
    if (memory == nullptr) return nullptr;
    auto* const block = ::new (memory + bytes_before(cells)) Block(cells, size_class);
    for (std::uint64_t i = 0; i < cells; ++i) {
      ::new (&block->cell(i)) Cell;
      ::new (&block->left(i)) Mark{0};
    }
    return block;
  }
  // Returns the bytes that it has freed.
  std::size_t free() noexcept {
    std::size_t bytes = bytes_for(capacity) + area.release();
    for (auto* const side : {&deadlines, &verdicts}) {
      if (Word* const words = side->load(kRelaxed)) {
        bytes += capacity * sizeof(Word);
        Sync::deallocate(words, alignof(Word));
      }
    }
    Sync::deallocate(reinterpret_cast<std::byte*>(this) - bytes_before(capacity), kAlignment);
    return bytes;
  }
  static constexpr std::size_t bytes_for(std::uint64_t cells) noexcept {
    return bytes_before(cells) + sizeof(Block) + cells * sizeof(Mark);
  }

  Block(std::uint64_t cells, unsigned of_class) noexcept
      : capacity(cells), size_class(static_cast<std::uint8_t>(of_class)) {
    link.store({kNoEnd, 0});
  }

  WEIR_INLINE Cell& cell(std::uint64_t index) noexcept {
    return *(reinterpret_cast<Cell*>(this) + static_cast<std::ptrdiff_t>(~index));
  }
  // The block's parity, once that cell's message has gone. Only takers write here.
  WEIR_INLINE Mark& left(std::uint64_t index) noexcept {
    return reinterpret_cast<Mark*>(this + 1)[index];
  }
  // Relaxed: a new parity is published with the block, and a stale one is used in a CAS that fails.
  WEIR_INLINE std::uint64_t current_parity() const noexcept { return parity.load(kRelaxed); }

  // Relaxed: the cell's word, which says that it has one, orders these.
  WEIR_INLINE TimePoint deadline(std::uint64_t index, std::uint64_t word) noexcept {
    if (WEIR_LIKELY((word & kHasDeadline) == 0)) return kNever;
    return TimePoint(Duration(deadlines.load(kRelaxed)[index].load(kRelaxed)));
  }
  // Returns the bit for the cell's word.
  WEIR_INLINE std::uint64_t set_deadline(std::uint64_t index, TimePoint time) noexcept {
    if (time == kNever) return 0;
    const auto ticks = static_cast<std::uint64_t>(time.time_since_epoch().count());
    deadlines.load(kRelaxed)[index].store(ticks, kRelaxed);
    return kHasDeadline;
  }

  // [begun] release; pairs with [pending].
  WEIR_INLINE void begin_at(Track<Cells, Sync>& its_track, std::uint64_t position) noexcept {
    track.store(&its_track, kRelease);
    origin.store(position, kRelease);
  }
  WEIR_INLINE std::uint64_t position_of(std::uint64_t index) const noexcept {
    return origin.load(kRelaxed) + (capacity - 1 - index);
  }

  Pair<Sync> link;  // The position at which it ends, and the block that begins there.
  const std::uint64_t capacity;
  Atomic<Sync, Word*> deadlines{nullptr};  // A word beside each cell, once one has needed it.
  Atomic<Sync, std::uint8_t> parity{1};
  const std::uint8_t size_class;
  bool is_garbage = false;
  std::uint32_t used = 0;  // Cells, once it has been retired.
  [[no_unique_address]] typename Cells::Area area;
  // These come last, since in a block of records they share a cache line with the marks.
  Atomic<Sync, Track<Cells, Sync>*> track{nullptr};
  Atomic<Sync, std::uint64_t> origin{0};  // The position of its first cell.
  Atomic<Sync, Block*> next_spare{nullptr};
  Atomic<Sync, Word*> verdicts{nullptr};  // Like `deadlines`. See ordered/late_cells.h.
  Block* older = nullptr;                 // Among all that the queue has.

 private:
  static constexpr std::size_t bytes_before(std::uint64_t cells) noexcept {
    return round_up(cells * sizeof(Cell), kAlignment);
  }
};

}  // namespace weir::internal
