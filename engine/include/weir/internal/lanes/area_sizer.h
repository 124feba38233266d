// How much room a block of records gets for their bytes.
//
// A large area means few changes of block. But the end of an area is wasted when the next record
// does not fit there, so a lane with a backlog halves its areas for as long as they waste much.
#pragma once

#include "weir/internal/track/blocks.h"

namespace weir::internal {

template <class Cells, class Sync>
class AreaSizer {
 public:
  // The producer leaves `block` at `cell`, with its tail at `position`.
  void note_end(Block<Cells, Sync>& block, const auto* cell, std::uint64_t position,
                std::uint64_t backlog) noexcept {
    const auto records = static_cast<std::uint64_t>(cell - &block.cell(block.capacity - 1));
    const std::uint64_t used = position - block.area.origin;
    typical_ = static_cast<std::uint32_t>(std::min(used / records, kLargest));
    has_wasted_ = block.area.size - used > block.area.size / 16 && backlog > kSmallBacklog;
  }

  // A block with more would run out of area with most of its cells unused.
  [[nodiscard]] std::uint64_t most_cells(std::uint64_t share) const noexcept {
    return 2 * largest_area(share) / std::clamp<std::uint64_t>(typical_, 1, 256);
  }

  // Gives an unused block an area for a record of `bytes`, and for others like it. `share` is the
  // lane's part of the byte limit. False if there is no memory.
  bool fit(Blocks<Cells, Sync>& blocks, Block<Cells, Sync>& block, std::uint64_t bytes,
           std::uint64_t backlog, std::uint64_t share) noexcept {
    // Small records waste little, and smaller areas would only make that worse.
    const int change = has_wasted_ && bytes > kSmallest / 2 ? 2 : -1;
    halvings_ = static_cast<std::uint16_t>(std::clamp(halvings_ + change, 0, kMostHalvings));
    const std::uint64_t most = largest_area(share);
    const std::uint64_t each =
        typical_ != 0 ? typical_ : std::clamp<std::uint64_t>(bytes, 1, kLargest);
    std::uint64_t wanted = std::min(block.capacity * each, most);
    if (bytes > wanted / 8) wanted = std::max<std::uint64_t>(wanted / bytes, 1) * bytes;
    // With little queued, memory matters less than allocating.
    const bool is_tight = backlog + bytes > kSmallBacklog;
    const auto suits = [&](const auto& area) {
      return area.size >= std::max(bytes, (wanted + 1) / 2) &&
             area.size <= (is_tight ? wanted + wanted / 8 : 8 * wanted);
    };
    if (suits(block.area)) return true;
    std::size_t freed = block.area.release();
    if (is_tight) {
      blocks.strip_spares([&](auto& spare) {
        if (suits(spare)) return std::swap(block.area, spare), true;
        return (freed += spare.release()) >= wanted;
      });
    }
    blocks.note_allocated(0 - freed);
    if (block.area.size != 0) return true;
    block.area.data = Cells::allocate(wanted);
    if (block.area.data != nullptr) blocks.note_allocated(block.area.size = wanted);
    return block.area.data != nullptr;
  }

 private:
  [[nodiscard]] std::uint64_t largest_area(std::uint64_t share) const noexcept {
    return std::clamp(share / 32, kSmallest, kLargest) >> halvings_;
  }

  static constexpr std::uint64_t kSmallest = 16 * Sync::kMostCells;
  static constexpr std::uint64_t kLargest = 512 * Sync::kMostCells;
  static constexpr std::uint64_t kSmallBacklog = 2 * kLargest;
  static constexpr int kMostHalvings = 4;

  std::uint32_t typical_ = 0;  // The mean size in its last block.
  std::uint16_t halvings_ = 0;
  bool has_wasted_ = false;
};

}  // namespace weir::internal
