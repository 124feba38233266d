// A queue's supply of blocks, in four sizes. They are reused, and freed only by shrink().
#pragma once

#include <bit>

#include "weir/internal/platform/stack.h"
#include "weir/internal/track/block.h"

namespace weir::internal {

template <class Cells, class Sync>
class Blocks {
 public:
  using BlockType = Block<Cells, Sync>;
  using Spares = Stack<BlockType, Sync>;
  using Word = typename BlockType::Word;

  Blocks() = default;
  Blocks(const Blocks&) = delete;
  Blocks& operator=(const Blocks&) = delete;
  WEIR_COLD ~Blocks() {
    for (BlockType* each = newest_.load(kRelaxed); each != nullptr;)
      std::exchange(each, each->older)->free();
  }

  // [block-seen] acquire; pairs with [block-made]. The others follow by `older`.
  [[nodiscard]] BlockType* newest() const noexcept { return newest_.load(kAcquire); }

  // Room for `messages`, which shrink() keeps. Throws std::bad_alloc.
  WEIR_COLD void reserve(std::uint64_t messages, std::uint64_t partly_used) {
    if (messages > kMostReserved) fail_with<std::bad_alloc>();
    reserved_class_ = class_for(messages / 4);
    reserved_ = messages / cells_in(reserved_class_) + partly_used;
    for (std::uint64_t i = 0; i < reserved_; ++i) {
      BlockType* const block = make(reserved_class_);
      if (block == nullptr) fail_with<std::bad_alloc>();
      spares_[reserved_class_].push(*block);
    }
  }

  // A track's blocks grow with its backlog, and with the messages that have passed through it.
  static std::uint64_t cells_for(std::uint64_t backlog, std::uint64_t passed) noexcept {
    return std::max(backlog / 4, passed / 32);
  }

  // Of about `cells`, or null if there is no memory.
  [[gnu::noinline]] BlockType* take(std::uint64_t cells) noexcept {
    const unsigned wanted = class_for(cells);
    BlockType* block = pop(spares_, wanted, reserved_ != 0);
    if (WEIR_LIKELY(block != nullptr)) return block;
    if (sweep_if_due() && (block = pop(spares_, wanted, reserved_ != 0)) != nullptr) return block;
    if (Cells::kEndsEarly && (block = pop(bare_, wanted, reserved_ != 0)) != nullptr) return block;
    return (block = make(wanted)) != nullptr ? block : pop(spares_, wanted, true);
  }

  // For a block that no track has any more, of which `used` cells were filled.
  [[gnu::noinline]] void retire(BlockType& block, std::uint64_t used) noexcept {
    assert(used <= block.capacity);
    if (block.capacity == 0) return;
    Sync::note_write(&block.used);
    block.used = static_cast<std::uint32_t>(used);
    if (recycle(block)) return;
    aside_.push(block);
    set_aside_.fetch_add(1, kRelaxed);
  }

  // Gives `block` a word beside each cell, if it has none. False if there is no memory.
  WEIR_INLINE bool has_side_words(BlockType& block, Atomic<Sync, Word*>& side) noexcept {
    // [side-seen] seq_cst; pairs with [side-added].
    return WEIR_LIKELY(side.load(kSeqCst) != nullptr) || add_side_words(block, side);
  }

  // Calls `strip(area)` for spare blocks, which leaves them with none, until it says that it is
  // done.
  template <class Strip>
  void strip_spares(Strip strip) noexcept {
    for (Spares& each : spares_) {
      while (BlockType* const block = each.pop()) {
        const bool is_done = strip(block->area);
        bare_[block->size_class].push(*block);
        if (is_done) return;
      }
    }
  }

  // For the destructor, since a record is read after its pop has freed its room.
  void await_readers() noexcept {
    for (sweep(); set_aside_.load(kRelaxed) != 0; sweep()) Sync::nap();
  }

  // While no call is in progress. The caller frees `garbage` once calls may go on.
  void shrink(Spares& garbage) noexcept {
    sweep();
    for (Spares& each : bare_)
      each.pop_all([this](BlockType& block) { spares_[block.size_class].push(block); });
    std::uint64_t kept = 0;
    for (Spares& each : spares_) {
      each.pop_all([&](BlockType& block) {
        block.is_garbage = block.size_class != reserved_class_ || kept++ >= reserved_;
        (block.is_garbage ? garbage : each).push(block);
      });
    }
    for (BlockType* each = newest_.exchange(nullptr, kRelaxed); each != nullptr;) {
      BlockType& block = *std::exchange(each, each->older);
      if (!block.is_garbage) list(block);
    }
  }
  WEIR_COLD void free_all(Spares& blocks) noexcept {
    blocks.pop_all([this](BlockType& block) { note_allocated(0 - block.free()); });
  }

  // Relaxed: it is only a statistic.
  void note_allocated(std::size_t bytes) noexcept { bytes_.fetch_add(bytes, kRelaxed); }
  [[nodiscard]] std::size_t allocated_bytes() const noexcept { return bytes_.load(kRelaxed); }

 private:
  static constexpr unsigned kClasses = 4;
  static constexpr std::uint64_t kMostCells = std::clamp<std::uint64_t>(
      std::bit_floor(40'000 / sizeof(typename BlockType::Cell)), 1, Sync::kMostCells);

  static constexpr std::uint64_t cells_in(unsigned size_class) noexcept {
    return std::max<std::uint64_t>(kMostCells >> 2 * (kClasses - 1 - size_class), 1);
  }
  static unsigned class_for(std::uint64_t cells) noexcept {
    unsigned size_class = kClasses - 1;
    while (size_class > 0 && cells_in(size_class) > cells) --size_class;
    return size_class;
  }

  [[gnu::noinline]] static BlockType* pop(Spares* by_class, unsigned wanted,
                                          bool takes_smaller) noexcept {
    for (unsigned i = 0; i < (takes_smaller ? kClasses : kClasses - wanted); ++i) {
      if (BlockType* const block = by_class[(wanted + i) % kClasses].pop()) return block;
    }
    return nullptr;
  }

  WEIR_COLD BlockType* make(unsigned size_class) noexcept {
    BlockType* const block = BlockType::make(cells_in(size_class), size_class);
    if (block != nullptr) list(*block), note_allocated(BlockType::bytes_for(block->capacity));
    return block;
  }
  void list(BlockType& block) noexcept {
    block.older = newest_.load(kRelaxed);
    // [block-made] release; pairs with [block-seen].
    while (!newest_.compare_exchange_strong(block.older, &block, kRelease, kRelaxed)) {
    }
  }

  WEIR_COLD bool add_side_words(BlockType& block, Atomic<Sync, Word*>& side) noexcept {
    const std::size_t bytes = block.capacity * sizeof(Word);
    auto* const added = static_cast<Word*>(Sync::allocate(bytes, alignof(Word)));
    if (added == nullptr) return false;
    for (std::uint64_t i = 0; i < block.capacity; ++i) ::new (added + i) Word{0};
    Word* none = nullptr;
    side.compare_exchange_strong(none, added, kSeqCst, kRelaxed)  // [side-added]
        ? note_allocated(bytes)
        : Sync::deallocate(added, alignof(Word));
    return has_side_words(block, side);
  }

  // False if a taker still has one of its cells.
  [[gnu::noinline]] bool recycle(BlockType& block) noexcept {
    const std::uint64_t first = block.capacity - block.used;
    const auto parity = static_cast<std::uint8_t>(block.current_parity());
    const auto other = static_cast<std::uint8_t>(parity ^ kParityBit);
    // [vacant] acquire; pairs with [left].
    if (!Sync::are_all(&block.left(first), block.used, parity)) return false;
    // [wiped] release; pairs with [pending]. A block that ended early keeps its parity.
    if (first == 0) block.parity.store(other, kRelease);
    for (std::uint64_t i = first; first != 0 && i < block.capacity; ++i) {
      block.cell(i).word.store(other, kRelease);
      block.left(i).store(other, kRelaxed);
    }
    // The position goes first, or else a late producer could find the link free.
    block.link.store({BlockType::kNoEnd, block.link.load_own().bytes});
    block.link.store({BlockType::kNoEnd, 0});
    spares_[block.size_class].push(block);
    return true;
  }

  // A large batch of records can pin many blocks for long, so not every miss looks at them all.
  // Relaxed: the counts only say when to look.
  bool sweep_if_due() noexcept {
    const std::uint64_t aside = set_aside_.load(kRelaxed);
    if (aside == 0 || misses_.fetch_add(1, kRelaxed) < aside / 8) return false;
    return sweep(), true;
  }
  WEIR_COLD void sweep() noexcept {
    misses_.store(0, kRelaxed);
    aside_.pop_all([this](BlockType& block) {
      recycle(block) ? void(set_aside_.fetch_sub(1, kRelaxed)) : aside_.push(block);
    });
  }

  alignas(kLineBytes) Spares spares_[kClasses];
  Spares aside_;           // A taker still had a cell of these when they were retired.
  Spares bare_[kClasses];  // These have given up their areas.
  Atomic<Sync, std::uint32_t> set_aside_{0};
  Atomic<Sync, std::uint32_t> misses_{0};
  Atomic<Sync, std::size_t> bytes_{0};
  Atomic<Sync, BlockType*> newest_{nullptr};
  std::uint64_t reserved_ = 0;
  unsigned reserved_class_ = 0;
};

}  // namespace weir::internal
