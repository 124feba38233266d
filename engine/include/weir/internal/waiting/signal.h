// Lets threads sleep until something may have changed, and wakes no more of them than are asked
// for. Announcing takes no lock, and costs one load while no one sleeps.
#pragma once

#include <cstdint>

#include "weir/clock.h"
#include "weir/internal/platform/sync.h"

namespace weir::internal {

template <class Sync>
class Signal {
 public:
  // A thread makes a Sleeper, looks at the queue once more, sleeps, and then looks again.
  class Sleeper {
   public:
    // The ticket is read first, so that whoever sees this sleeper also voids it.
    explicit Sleeper(Signal& signal) noexcept
        : signal_(signal), ticket_(signal.calls_.load(kRelaxed)) {
      // [enlisted] seq_cst; with [sleeper-seen], either the sleeper sees the change or is seen.
      signal_.sleepers_.fetch_add(kOneEnlisted, kSeqCst);
    }
    Sleeper(const Sleeper&) = delete;
    Sleeper& operator=(const Sleeper&) = delete;

    ~Sleeper() {
      std::uint64_t seen = signal_.sleepers_.load(kRelaxed);
      // Relaxed: before this thread sleeps again, it enlists and looks again.
      while (!signal_.sleepers_.compare_exchange_strong(
          seen, seen - kOneEnlisted - (called(seen) > 0 ? 1 : 0), kRelaxed, kRelaxed)) {
      }
    }

    void sleep(TimePoint until) noexcept { Sync::sleep_on(signal_.calls_, ticket_, until); }

   private:
    Signal& signal_;
    const std::uint32_t ticket_;
  };

  WEIR_INLINE void wake_one() noexcept {
    if (WEIR_UNLIKELY(has_sleepers())) call(1);
  }
  WEIR_INLINE void wake_all() noexcept {
    if (WEIR_UNLIKELY(has_sleepers())) call(INT_MAX);
  }

  // [sleeper-seen] seq_cst; pairs with [enlisted].
  WEIR_INLINE bool has_sleepers() const noexcept { return sleepers_.load(kSeqCst) != 0; }

 private:
  static constexpr std::uint64_t kOneEnlisted = std::uint64_t{1} << 32;
  static std::uint64_t enlisted(std::uint64_t word) noexcept { return word / kOneEnlisted; }
  static std::uint64_t called(std::uint64_t word) noexcept { return word % kOneEnlisted; }

  WEIR_COLD void call(int wanted) noexcept {
    std::uint64_t seen = sleepers_.load(kRelaxed);  // It is no older than [sleeper-seen].
    do {
      if (called(seen) == enlisted(seen)) return;
      // [called] acquire; pairs with [enlisted], so that the ticket was read before it is voided.
    } while (!sleepers_.compare_exchange_strong(
        seen, seen + (wanted == 1 ? 1 : enlisted(seen) - called(seen)), kAcquire, kRelaxed));
    calls_.fetch_add(1, kRelaxed);
    Sync::wake_on(calls_, wanted);
  }

  // How many threads are enlisted, and how many of those have been called. Sleepers that fork()
  // has left behind cost a child some needless calls, and no more.
  Atomic<Sync, std::uint64_t> sleepers_{0};
  Atomic<Sync, std::uint32_t> calls_{0};
};

}  // namespace weir::internal
