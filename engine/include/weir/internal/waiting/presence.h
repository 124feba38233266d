// Counts the calls that wait, so that a queue's destructor can let those on their way out finish.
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
    explicit Stay(Presence& presence) noexcept : presence_(presence), forks_(presence.forks_) {
      presence_.count_.fetch_add(1, kRelaxed);
    }
    Stay(const Stay&) = delete;
    Stay& operator=(const Stay&) = delete;
    ~Stay() {
      // [went] release; pairs with [all-gone].
      if (forks_ == presence_.forks_) presence_.count_.fetch_sub(1, kRelease);
    }

   private:
    Presence& presence_;
    const std::uint32_t forks_;
  };

  // [all-gone] acquire; pairs with [went].
  [[nodiscard]] bool is_anyone_here() const noexcept { return count_.load(kAcquire) != 0; }
  void await_absence() const noexcept {
    while (is_anyone_here()) Sync::nap();
  }

  // A stay from before the fork no longer counts, even if it is that of the forking thread.
  void repair_after_fork() noexcept {
    ++forks_;
    count_.store(0, kRelaxed);
  }
  [[nodiscard]] std::uint32_t forks() const noexcept { return forks_; }

 private:
  Atomic<Sync, std::uint32_t> count_{0};
  std::uint32_t forks_ = 0;
};

}  // namespace weir::internal
