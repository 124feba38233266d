// A track whose tail any thread may claim, and so one order for all messages.
#pragma once

#include "weir/internal/ordered/late_cells.h"
#include "weir/internal/track/value_cells.h"

namespace weir::internal {

template <class T, class Sync>
class alignas(kIsolationBytes) SharedTrack : public Track<ValueCells<T, Sync>, Sync> {
 public:
  using Cells = ValueCells<T, Sync>;
  using BlockType = Block<Cells, Sync>;
  using View = typename End<Cells, Sync>::View;
  using Track<Cells, Sync>::head;

  // In the tail's count, so that no claim succeeds after close().
  static constexpr std::uint64_t kClosedTail = std::uint64_t{1} << 62;

  explicit SharedTrack(Attention<Sync>& attention) noexcept : late(attention, head, blocks) {
    start_on_stub();
  }

  WEIR_INLINE static Level open_level(Level level) noexcept {
    return {level.count % kClosedTail, level.bytes};
  }
  WEIR_INLINE Level tail_level() const noexcept { return open_level(tail.level.load()); }

  // Never more than the track has held at one time.
  [[gnu::noinline]] Level load() const noexcept {
    Level newest = tail_level();
    return newest.beyond(head.level.load());
  }
  // The same, and its count and bytes are of the same messages.
  WEIR_COLD Level snapshot() noexcept {
    for (int tries = 0;; ++tries) {
      const std::uint64_t before = head.level.count();
      Level newest = open_level(tail.level.snapshot());
      Level oldest = head.level.snapshot();
      if (newest.count > oldest.count && (oldest.count == before || tries >= 3))
        return newest - oldest;
      if (oldest.count == before) return {};
    }
  }

  // For a view of the tail at the end of its block. False if there is no memory.
  [[gnu::noinline]] bool extend(const View& view) noexcept {
    if (view.index != ~std::uint64_t{0}) return true;
    BlockType* next = tail.next_block(view);
    if (next == nullptr) {
      const std::uint64_t position = view.level.count;
      next = blocks.take(blocks.cells_for(position - head.level.count(), position - started_at_));
      if (next == nullptr) return !tail.is_at(view);
      // `next` may already have had its turn at this position, and then a late rival would link it.
      if (view.block->link.load() != Level{position, 0}) return blocks.retire(*next, 0), true;
      next->begin_at(*this, position);
      next->link.store({position + next->capacity, 0});
      // Positions are not given twice, so this fails on a block that has been reused.
      if (!view.block->link.swap({position, 0}, {position, reinterpret_cast<std::uintptr_t>(next)}))
        return blocks.retire(*next, 0), true;
    }
    tail.step_into(view, *next);
    return true;
  }

  WEIR_INLINE bool has_room_for(const View& view, TimePoint deadline) noexcept {
    return deadline == kNever || blocks.has_side_words(*view.block, view.block->deadlines);
  }

  // False if the track was empty at some moment of the call; that rests on the tail. With no need
  // of an answer, it is also false while the first cell is being filled.
  WEIR_INLINE bool find_first(View& view, bool needs_answer) noexcept {
    view = head.view();
    if (WEIR_LIKELY(view.is_published() && late.are_none_near())) return true;
    View found;
    if (!find_first_slowly(found, needs_answer)) return false;
    return view = found, true;
  }
  // The head leaves a block only after the tail has, so the tail never names a retired one.
  [[gnu::noinline]] bool find_first_slowly(View& view, bool needs_answer) noexcept {
    for (;;) {
      view = head.view();
      if (view.is_published()) {
        if (!late.was_skipped(view)) return true;
      } else if (!needs_answer && head.next_block(view) == nullptr) {
        return false;
      } else if (tail.level.count() % kClosedTail == view.level.count) {
        return false;
      } else if (view.has_cell()) {
        late.wait_or_skip(view);
      } else {
        head.try_step(blocks, view);
      }
    }
  }

  WEIR_COLD void close() noexcept {
    for (Level seen = tail.level.load();
         !tail.level.swap(seen, {seen.count | kClosedTail, seen.bytes});)
      seen = tail.level.load();
  }
  // Once it is closed, only the producer of a skipped cell moves the tail.
  [[nodiscard]] bool is_finished() const noexcept {
    const std::uint64_t last = tail.level.count();
    return last == (head.level.count() | kClosedTail) && !late.any() && tail.level.count() == last;
  }

  // While no call is in progress: gives up the block of an empty track.
  void shrink() noexcept {
    if (load().count != 0) return;
    head.release(blocks);
    start_on_stub();
  }

  // Moves the published messages up, over the cells of producers that a fork has left behind.
  WEIR_COLD void repair_after_fork() noexcept {
    late.repair_after_fork();
    this->forked_at = head.level.count();
    const std::uint64_t last = tail.level.count();
    View to = head.walk_to_end();
    for (View from = to; from.level.count != last % kClosedTail; advance(from, 0)) {
      const std::uint64_t word = enter_cell(from).read(from.index);
      if ((word & kParityBit) != 0) continue;
      auto& old_cell = from.block->cell(from.index);
      auto& new_cell = enter_cell(to).block->cell(to.index);
      const TimePoint deadline = from.block->deadline(from.index, word);
      const bool is_timed = has_room_for(to, deadline);
      Cells::write(*to.block, new_cell.stored, 0, 0, old_cell.stored.value);
      old_cell.stored.value.~T();
      old_cell.word.store(from.parity() ^ kParityBit, kRelaxed);
      new_cell.word.store((word & ~kHasDeadline) | to.parity() |
                              to.block->set_deadline(to.index, is_timed ? deadline : kNever),
                          kRelaxed);
      advance(to, word >> kSizeShift);
    }
    tail.level.store({to.level.count | (last & kClosedTail), to.level.bytes});
    tail.move_to(to);
  }

  alignas(kIsolationBytes) End<Cells, Sync> tail;
  alignas(kIsolationBytes) Blocks<Cells, Sync> blocks;
  LateCells<Cells, Sync> late;

 private:
  // A new queue has no block, whatever the size of T.
  void start_on_stub() noexcept {
    started_at_ = head.level.count();
    stub_.link.store({started_at_, 0});
    head.start(stub_);
    tail.move_to(head.view());
  }

  WEIR_COLD static View& enter_cell(View& view) noexcept {
    if (!view.has_cell())
      view = End<Cells, Sync>::view_of(*End<Cells, Sync>::next_block(view), view.level);
    return view;
  }
  static void advance(View& view, std::uint64_t size) noexcept {
    view.level += {1, size};
    --view.index;
  }

  std::uint64_t started_at_ = 0;
  BlockType stub_{0, 0};
};

}  // namespace weir::internal
