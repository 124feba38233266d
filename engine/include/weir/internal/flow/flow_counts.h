// One flow's statistics, which any thread may add to.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "weir/internal/calls/tally.h"

namespace weir::internal {

// Relaxed, except where it says otherwise: the figures guard no other memory.
template <class Sync>
class FlowCounts {
 public:
  [[gnu::always_inline]] void prefetch() const noexcept { prefetch_for_write(this); }

  [[gnu::always_inline]] void leave(Exit exit, Load load) noexcept {
    add(kExits + 2 * static_cast<std::size_t>(exit), load);
  }
  // For what did not go through the flow's chain, which counts its own.
  void accept(Load load) noexcept { add(kAccepted, load); }
  void accept_over_limit() noexcept { cells_[kOverLimit].fetch_add(1, kRelaxed); }
  void reject(PushStatus status, std::uint64_t bytes) noexcept {
    cells_[kRejectedBytes].fetch_add(bytes, kRelaxed);
    cells_[kRejections + static_cast<std::size_t>(status)].fetch_add(1, kRelaxed);
  }
  void raise_peak(Load load) noexcept {
    raise_to(cells_[kPeakCount], load.count);
    raise_to(cells_[kPeakBytes], load.bytes);
  }

  // All but the load. `accepted` is what accept() was told.
  [[nodiscard]] Stats read() const noexcept {
    Stats stats;
    std::size_t cell = 0;
    for (const auto member :
         {&Stats::delivered, &Stats::delivered_bytes, &Stats::evicted, &Stats::evicted_bytes,
          &Stats::expired, &Stats::expired_bytes, &Stats::peak_count, &Stats::peak_bytes,
          &Stats::accepted, &Stats::accepted_bytes, &Stats::accepted_over_limit,
          &Stats::rejected_bytes}) {
      stats.*member = cells_[cell++].load(kAcquire);  // [counts-read]; pairs with [counted].
    }
    for (std::uint64_t& count : stats.rejections) {
      stats.rejected += count = cells_[cell++].load(kRelaxed);
    }
    return stats;
  }

  void clear() noexcept {
    for (auto& cell : cells_) cell.store(0, kRelaxed);
  }

 private:
  static constexpr std::size_t kExits = 0;  // A count and bytes for each Exit.
  static constexpr std::size_t kPeakCount = 6;
  static constexpr std::size_t kPeakBytes = 7;
  static constexpr std::size_t kAccepted = 8;
  static constexpr std::size_t kOverLimit = 10;
  static constexpr std::size_t kRejectedBytes = 11;
  static constexpr std::size_t kRejections = 12;

  // [counted] release; pairs with [counts-read]. The count comes last, so a flow whose messages are
  // all accounted for can be cleared.
  [[gnu::always_inline]] void add(std::size_t cell, Load load) noexcept {
    cells_[cell + 1].fetch_add(load.bytes, kRelaxed);
    cells_[cell].fetch_add(load.count, kRelease);
  }

  std::array<Atomic<Sync, std::uint64_t>, kRejections + kPushStatusCount> cells_{};
};

}  // namespace weir::internal
