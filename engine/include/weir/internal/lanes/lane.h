// A track with one producer, whose tail is private, and the credit that the producer may spend.
#pragma once

#include "weir/internal/core/rules.h"
#include "weir/internal/lanes/area_sizer.h"
#include "weir/internal/lanes/lane_tree.h"
#include "weir/internal/track/track.h"
#include "weir/internal/waiting/attention.h"
#include "weir/internal/waiting/pace.h"

namespace weir::internal {

// What other threads may do to a lane. Every change is a CAS that raises the serial number.
//
// A hot lane's producer pushes with plain stores, so only a heavy fence can take its credit back;
// that leaves it cold. A cold lane's producer changes this at each push, so anyone can park it.
struct LaneState {
  static constexpr std::uint64_t kHot = 1;
  static constexpr std::uint64_t kHasLot = 2;  // It is counted among the budget's lots.
  static constexpr std::uint64_t kParked = 4;  // It is empty, and consumers pass it by.
  static constexpr std::uint64_t kOrphan = 8;  // It has no producer.

  [[nodiscard]] bool is(std::uint64_t flags) const noexcept { return (words.count & flags) != 0; }
  // The attention's, when it became hot.
  [[nodiscard]] std::uint64_t edition() const noexcept { return words.bytes; }
  // What has been taken back from its ceiling.
  [[nodiscard]] Level cut() const noexcept {
    return is(kHot) ? Level{} : Level{words.count % kOneChange / kOneCut, words.bytes};
  }

  [[nodiscard]] LaneState as(std::uint64_t flags, std::uint64_t edition) const noexcept {
    return {{next_serial() | flags, (flags & kHot) != 0 ? edition : 0}};
  }
  [[nodiscard]] LaneState as_cut(Level unspent) const noexcept {
    return {{next_serial() | unspent.count * kOneCut, unspent.bytes}};
  }
  [[nodiscard]] LaneState as_parked() const noexcept {
    return {{(words.count + kOneChange) | kParked, words.bytes}};
  }

  Level words;

 private:
  static constexpr std::uint64_t kOneCut = 16;
  static constexpr std::uint64_t kOneChange = kOneCut << 16;
  [[nodiscard]] std::uint64_t next_serial() const noexcept {
    return words.count - words.count % kOneChange + kOneChange;
  }
};

template <class CellsType, class Sync>
struct Lane : Track<CellsType, Sync> {
  using Cells = CellsType;
  using BlockType = Block<Cells, Sync>;
  using BlocksType = Blocks<Cells, Sync>;
  using Track<Cells, Sync>::head;

  Lane() noexcept { state_words.store({LaneState::kParked, 0}); }

  [[nodiscard]] LaneState state() const noexcept { return {state_words.load()}; }
  bool change(LaneState from, LaneState to) noexcept {
    return state_words.swap(from.words, to.words);
  }

  // A message counts here only once a pop can find it.
  WEIR_INLINE Level load() const noexcept {
    Level newest = tail.load();
    return newest.beyond(head.level.load());
  }
  // No message is in it, or on its way.
  [[nodiscard]] bool is_empty() const noexcept {
    const std::uint64_t oldest = head.level.count();
    return spent.count() == oldest;
  }
  // Nor can one come back. Relaxed: a loan is counted before the CAS of the head that makes it.
  [[nodiscard]] bool is_idle() const noexcept { return is_empty() && loans.load(kRelaxed) == 0; }
  // A push is in progress.
  WEIR_INLINE bool is_busy() const noexcept {
    const std::uint64_t begun = spent.count();
    return begun != tail.count();
  }

  // The rest are the producer's.

  WEIR_INLINE Lane* as_handle() noexcept { return caller == nullptr ? this : nullptr; }
  WEIR_INLINE bool has_cell_for(std::uint64_t bytes) const noexcept {
    Level at = tail.load_own();
    return at.count != block_end.count &&
           (!Cells::kEndsEarly || bytes <= block_end.bytes - at.bytes);
  }
  // Sets the ceiling of its first tries.
  WEIR_INLINE void aim() noexcept {
    Level paid = ceiling.load_own();
    stop = paid.at_most(Cells::kEndsEarly ? block_end : Level{block_end.count, paid.bytes});
  }

  // Goes on to a new block, unless this one is unused. False if there is no memory.
  [[gnu::noinline]] bool next_block(BlocksType& blocks, std::uint64_t lanes) noexcept {
    if (block != nullptr && cell == &block->cell(block->capacity - 1)) return true;
    Level at = tail.load_own();
    // Each lane keeps a partly used block, so many lanes get large ones only for a backlog.
    const std::uint64_t most_passed =
        lanes > kLanesWithLargeBlocks ? 8 * Sync::kMostCells : kMostLevel.count;
    // Outgrown blocks of records keep their areas, so those grow sooner.
    const std::uint64_t backlog = load().count * (Cells::kEndsEarly ? 16 : 1);
    std::uint64_t cells = blocks.cells_for(backlog, std::min(at.count - born, most_passed));
    if constexpr (Cells::kEndsEarly)
      cells = std::min(cells, sizer.most_cells(rules.limit.bytes / lanes));
    BlockType* const next = blocks.take(cells);
    if (next == nullptr) return false;
    next->begin_at(*this, at.count);
    if constexpr (Cells::kEndsEarly) {
      if (block != nullptr) sizer.note_end(*block, cell, at.bytes, load().bytes);
    }
    block != nullptr ? block->link.store({at.count, reinterpret_cast<std::uintptr_t>(next)})
                     : head.start(*next);
    write_at(head.view_of(*next, at));
    return true;
  }
  // A block of records has no room until it has been given an area.
  void write_at(const typename Head<Cells, Sync>::View& view) noexcept {
    block = view.block;
    cell = &block->cell(view.index);
    parity = view.parity();
    block_end = view.level + Level{Cells::kEndsEarly ? 0 : view.index + 1, 0};
    stop = view.level;
  }
  // For an unused block of records. False if there is no memory.
  [[gnu::noinline]] bool make_area(BlocksType& blocks, std::uint64_t bytes,
                                   std::uint64_t lanes) noexcept {
    typename Head<Cells, Sync>::View view;
    head.find_first_slowly(blocks, view);  // So that a block which has just been emptied is spare.
    Level at = tail.load_own();
    if (!sizer.fit(blocks, *block, bytes, load().bytes, rules.limit.bytes / lanes)) return false;
    block->area.origin = at.bytes;
    block_end = at + Level{block->capacity, block->area.size};
    return true;
  }

  // What consumers touch, beside the head.
  typename LaneTree<Lane, Sync>::Seat seat;
  Atomic<Sync, std::uint64_t> loans{0};     // Its messages that are lent or shelved.
  Atomic<Sync, std::uint64_t> swept_at{0};  // The head's count, when idle lanes were last sought.
  Pair<Sync> state_words;

  // All that a first try touches. Other threads seldom read it. The tail is what has been
  // published, and storing it is a push's last touch of the lane.
  alignas(kIsolationBytes) Pair<Sync> tail;
  Pair<Sync> spent;  // The same, and what a push in progress is about to add.
  Level stop;        // The ceiling, or the end of the block if that comes first.
  Seen seen;
  typename BlockType::Cell* cell = nullptr;
  std::uint64_t parity = 0;
  BlockType* block = nullptr;

  Pair<Sync> ceiling;  // What has been paid for.
  Level block_end;
  Atomic<Sync, std::uint64_t> filler{0};  // The thread that last began a record, for a fork.
  bool has_lot = false;
  bool is_noisy = false;  // It has been over its share, and has not fallen far below.
  bool is_hot = false;
  bool is_being_read = false;  // For shrink().
  // The strategy, once the general path has found the queue full and nothing else unusual.
  Overflow if_full = Overflow::kBlock;

  Rules rules;
  std::uint64_t edition = ~std::uint64_t{0};  // Of `rules` and `ceiling`.
  std::uint64_t born = 0;                     // The tail's count when its producer took it.
  std::uint64_t shortages = 0;
  Pace<Sync> pace;
  std::uint64_t caught_up_at = 0;  // The position at which it last found little room.
  void* caller = nullptr;          // Its thread's record, or null if it belongs to a handle.
  Lane* last_victim = nullptr;
  [[no_unique_address]] AreaSizer<Cells, Sync> sizer;
  Atomic<Sync, Lane*> next_spare{nullptr};
  Atomic<Sync, std::uint64_t> hot_from{0};  // The tail's count. Relaxed: it is only a hint.

  static constexpr std::uint64_t kLanesWithLargeBlocks = 16;
};

}  // namespace weir::internal
