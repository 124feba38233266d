// Lets threads sleep until something may have changed. Announcing a change takes no lock, and costs
// one load while no one sleeps.
//
// A sleeper takes a ticket, looks at the queue once more, and then sleeps on the ticket.
#pragma once

#include <cstdint>

#include "weir/clock.h"
#include "weir/internal/sync.h"

namespace weir::internal {

template <class Sync>
class EventCount {
 public:
  using Ticket = std::uint32_t;

  // [ticket] seq_cst; with [sleeper-seen], either the sleeper sees the change or is seen.
  [[nodiscard]] Ticket take_ticket() noexcept {
    return word_.fetch_or(kSleeperBit, kSeqCst) | kSleeperBit;
  }

  void sleep(Ticket ticket, TimePoint until) noexcept { Sync::sleep_on(word_, ticket, until); }

  [[gnu::always_inline]] void announce() noexcept {
    // [sleeper-seen] seq_cst; pairs with [ticket].
    const Ticket seen = word_.load(kSeqCst);
    if ((seen & kSleeperBit) != 0) [[unlikely]] {
      wake(seen);
    }
  }

 private:
  static constexpr Ticket kSleeperBit = 1;

  // Adding one clears the bit and voids the tickets. If that fails, another thread has done it.
  // Relaxed: a woken thread takes a new ticket before it trusts what it sees.
  [[gnu::noinline]] void wake(Ticket seen) noexcept {
    if (word_.compare_exchange_strong(seen, seen + 1, kRelaxed, kRelaxed)) Sync::wake_all_on(word_);
  }

  Atomic<Sync, Ticket> word_{0};
};

}  // namespace weir::internal
