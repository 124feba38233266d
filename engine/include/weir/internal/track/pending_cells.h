// The cells that have been published, and that no taker has finished with.
//
// A block with such a cell is not reused, so none is missed. One that is reused during a look may
// seem to have some, which only costs a flush another look.
#pragma once

#include "weir/internal/track/track.h"

namespace weir::internal {

// Asks `is_sought(track, first, end)` about those of each block, by position. It needs a visit.
template <class Cells, class Sync>
bool find_pending_cells(const Blocks<Cells, Sync>& blocks, auto is_sought) {
  for (auto* block = blocks.newest(); block != nullptr; block = block->older) {
    // [pending] acquire; pairs with [published], [left], [wiped] and [begun]. So a flush that finds
    // a cell done, or its block reused, has seen all that its taker did.
    const std::uint64_t parity = block->parity.load(kAcquire);
    auto* const track = block->track.load(kAcquire);
    const std::uint64_t origin = block->origin.load(kAcquire);
    const auto is_published = [&](std::uint64_t index) {
      return (block->cell(index).word.load(kAcquire) & kParityBit) == parity;
    };
    const auto is_pending = [&](std::uint64_t index) {
      return is_published(index) && block->left(index).load(kAcquire) != parity;
    };
    std::uint64_t first = block->capacity - 1;
    if (block->link.count() == block->kNoEnd && !is_published(first)) continue;  // It is unused.
    while (first < block->capacity && !is_pending(first)) --first;
    if (first >= block->capacity) continue;
    std::uint64_t last = 0;
    while (last < first && !is_pending(last)) ++last;
    // A block that has been reused meanwhile holds nothing that came before this look.
    if (block->parity.load(kAcquire) != parity || block->track.load(kAcquire) != track ||
        block->origin.load(kAcquire) != origin)
      continue;
    const std::uint64_t end = origin + block->capacity;
    if (is_sought(*track, end - 1 - first, end - last)) return true;
  }
  return false;
}

// The same for a flush, which does not wait for takers that a fork has left behind. It needs the
// lock too.
bool find_in_blocks(const auto& blocks, auto& loans, IsSought is_sought) {
  return find_pending_cells(blocks, [&](auto& track, std::uint64_t first, std::uint64_t end) {
    return track.forked_at < end &&
           is_sought({loans.name_of(track), std::max(first, track.forked_at), end});
  });
}

}  // namespace weir::internal
