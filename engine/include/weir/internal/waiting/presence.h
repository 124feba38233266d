// Counts the calls that use a queue without a visit, such as those that sleep, so that its
// destructor can wait for any that are on their way out.
#pragma once

#include <cstdint>

#include "weir/internal/platform/sync.h"

namespace weir::internal {

template <class Sync>
class Presence {
 public:
  class Stay {
   public:
    // Relaxed: whatever tells another thread that it may destroy the queue comes later.
    explicit Stay(Presence& presence) noexcept : word_(presence.word_) {
      std::uint64_t seen = word_.load(kRelaxed);
      while (!word_.compare_exchange_strong(seen, here() + count(seen) + 1, kRelaxed, kRelaxed)) {
      }
    }
    Stay(const Stay&) = delete;
    Stay& operator=(const Stay&) = delete;
    ~Stay() { word_.fetch_sub(1, kRelease); }  // [went]; pairs with [all-gone].

   private:
    Atomic<Sync, std::uint64_t>& word_;
  };

  void await_absence() const noexcept {
    while (count(word_.load(kAcquire)) != 0) Sync::nap();  // [all-gone]; pairs with [went].
  }

 private:
  static std::uint64_t here() noexcept { return std::uint64_t{Sync::process()} << 32; }
  // A forked child does not count its parent's calls.
  static std::uint64_t count(std::uint64_t word) noexcept {
    return word >> 32 == Sync::process() ? word - here() : 0;
  }

  Atomic<Sync, std::uint64_t> word_{0};  // A process, above its count.
};

}  // namespace weir::internal
