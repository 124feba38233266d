// A producer that stops between claiming a cell and filling it holds up nobody: its cell is
// skipped, and when it goes on it takes its message back and claims another. It keeps its room
// meanwhile.
//
// A skipper holds the attention word and makes a heavy fence. After that, either it sees the cell
// published, or the producer and every taker will see the hold. They then agree on a verdict by
// CAS. A verdict names its position, so one from a block's earlier use fools nobody.
#pragma once

#include "weir/internal/track/track.h"
#include "weir/internal/waiting/attention.h"

namespace weir::internal {

template <class Cells, class Sync>
class LateCells {
  using HeadType = Head<Cells, Sync>;
  using View = typename HeadType::View;

 public:
  LateCells(Attention<Sync>& attention, HeadType& head, Blocks<Cells, Sync>& blocks) noexcept
      : attention_(attention), head_(head), blocks_(blocks) {}

  // [late-seen] seq_cst; pairs with [late].
  WEIR_INLINE bool any() const noexcept { return open_.load(kSeqCst) != 0; }

  // For the head's cell, which is claimed and not published. The caller then looks again.
  WEIR_COLD void wait_or_skip(const View& view) noexcept {
    const auto is_late = [&] { return !view.is_published() && head_.is_at(view); };
    for (int looks = 0; looks < Sync::kLooksAtAStall; ++looks, Sync::spin(1)) {
      if (!is_late()) return;
    }
    if (!blocks_.has_side_words(*view.block, view.block->verdicts)) return Sync::yield();
    open_.fetch_add(1, kSeqCst);  // [late]; pairs with [late-seen].
    attention_.fence_everyone(attention_.add(kOneHold));
    // The hold of a skip is ended by its producer.
    if (!is_late() || !propose(view, kSkipped)) close();
    pass_if_skipped(view);
  }

  // For the producer of a cell that it has published, and for a taker that has seen it published.
  WEIR_INLINE bool was_skipped(const View& view) noexcept {
    return (attention_.load_after_stores() & kHolds) != 0 && any() && keep_unless_skipped(view);
  }
  // The same for a taker, when it is quickly seen to be false.
  WEIR_INLINE bool are_none_near() const noexcept { return !attention_.has(kHolds | kFenced); }

  // The producer of a skipped cell calls these before and after it claims another. So neither count
  // of wasted positions makes the tail look too good. Relaxed: the tail's CAS lies between them.
  // The new edition voids a refusal that has seen the new cell and not its count.
  void begin_replacing() noexcept { abandoned_.fetch_add(1, kRelaxed); }
  void end_replacing() noexcept {
    replaced_.fetch_add(1, kRelaxed);
    attention_.add(kOneEdition);
    close();
  }
  [[nodiscard]] std::uint64_t abandoned() const noexcept { return abandoned_.load(kRelaxed); }
  WEIR_INLINE std::uint64_t replaced() const noexcept { return replaced_.load(kRelaxed); }

  // The head's position may be given out again.
  void repair_after_fork() noexcept {
    open_.store(0, kRelaxed);
    replaced_.store(abandoned(), kRelaxed);
    View view = head_.view();
    if (auto* const verdict = view.has_cell() ? verdict_of(view) : nullptr)
      verdict->store(0, kRelaxed);
  }

 private:
  static constexpr std::uint64_t kKept = 0;
  static constexpr std::uint64_t kSkipped = 1;

  void close() noexcept {
    open_.fetch_sub(1, kSeqCst);  // [late]
    attention_.clear(kOneHold);
  }

  static std::uint64_t word_for(const View& view, std::uint64_t verdict) noexcept {
    return (view.level.count + 1) << 1 | verdict;
  }
  static auto* verdict_of(const View& view) noexcept {
    auto* const words = view.block->verdicts.load(kSeqCst);  // [side-seen]
    return words != nullptr ? &words[view.index] : nullptr;
  }

  // True if this call has settled it. Relaxed: the verdict guards no memory.
  WEIR_COLD static bool propose(const View& view, std::uint64_t verdict) noexcept {
    auto* const word = verdict_of(view);
    for (std::uint64_t seen = word != nullptr ? word->load(kRelaxed) : ~std::uint64_t{0};
         seen < word_for(view, kKept);) {
      if (word->compare_exchange_strong(seen, word_for(view, verdict), kRelaxed, kRelaxed))
        return true;
    }
    return false;
  }

  WEIR_COLD bool keep_unless_skipped(const View& view) noexcept {
    Sync::full_fence();  // A skipper whose words this misses will see the cell published.
    return !propose(view, kKept) && pass_if_skipped(view);
  }

  // The cell's bytes stay in the tail's total, and pass the head when its message does.
  WEIR_COLD bool pass_if_skipped(const View& view) noexcept {
    auto* const verdict = verdict_of(view);
    if (verdict == nullptr || verdict->load(kRelaxed) != word_for(view, kSkipped)) return false;
    for (Level head = head_.level.load(); head.count <= view.level.count; head = head_.level.load())
      head_.level.swap(head, head + Level{head.count == view.level.count, 0});
    return true;
  }

  Attention<Sync>& attention_;
  HeadType& head_;
  Blocks<Cells, Sync>& blocks_;
  Atomic<Sync, std::uint64_t> open_{0};  // Skips in the making, or whose producer is not back.
  Atomic<Sync, std::uint64_t> abandoned_{0};
  Atomic<Sync, std::uint64_t> replaced_{0};
};

}  // namespace weir::internal
