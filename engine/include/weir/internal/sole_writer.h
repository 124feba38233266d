// Swaps one of the chain's words: by CAS, or by a plain store where the user has promised that
// only one thread at a time is on that side of the queue.
//
// Some rare calls must write the word all the same. They share() it first, which waits for a store
// in progress and makes the sole writer use CAS.
#pragma once

#include <cstdint>

#include "weir/internal/sync.h"

namespace weir::internal {

template <class Sync>
class SoleWriter {
 public:
  using Word = Atomic<Sync, std::uint64_t>;

  explicit SoleWriter(bool promised) noexcept : sole_(promised && Sync::has_heavy_fence()) {}

  // For the side's own calls.
  [[gnu::always_inline]] bool swap(Word& word, std::uint64_t from, std::uint64_t to) noexcept {
    if (sole_) {
      storing_.store(true, kRelaxed);
      Sync::light_fence();  // Pairs with the heavy fence in share().
      // [alone] acquire; pairs with [unshared], so the next load sees the sharer's swap.
      const bool alone = sharers_.load(kAcquire) == 0;
      const bool swapped = alone && word.load(kRelaxed) == from;
      // [link-swap], [head-swap] release; pair with [link-read], [head-read].
      if (swapped) word.store(to, kRelease);
      // [stored] release; pairs with [store-seen].
      storing_.store(false, kRelease);
      Sync::light_fence();  // Pairs with the heavy fence of a call that is going to sleep.
      if (alone) return swapped;
    }
    return swap_shared(word, from, to);
  }

  // [link-swap], [head-swap] seq_cst; pair with [link-read], [head-read] and [sleeper-seen].
  [[gnu::always_inline]] static bool swap_shared(Word& word, std::uint64_t from,
                                                 std::uint64_t to) noexcept {
    return word.compare_exchange_strong(from, to, kSeqCst, kRelaxed);
  }

  [[nodiscard]] bool is_sole() const noexcept { return sole_; }

  void share() noexcept {
    if (!sole_) return;
    sharers_.fetch_add(1, kRelaxed);
    Sync::heavy_fence();
    // [store-seen] acquire; pairs with [stored].
    while (storing_.load(kAcquire)) Sync::nap();
  }

  // [unshared] release; pairs with [alone].
  void unshare() noexcept {
    if (sole_) sharers_.fetch_sub(1, kRelease);
  }

 private:
  const bool sole_;
  Atomic<Sync, bool> storing_{false};
  Atomic<Sync, std::uint32_t> sharers_{0};
};

}  // namespace weir::internal
