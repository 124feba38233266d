// One record's share of a queue's statistics. Only its visitor writes it, so counting needs no
// locked instruction. Every access is relaxed: the figures guard no other memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "weir/internal/budget/load.h"
#include "weir/internal/platform/sync.h"
#include "weir/results.h"
#include "weir/stats.h"

namespace weir::internal {

// How a message left the queue.
enum class Exit : std::uint8_t { kDelivered, kEvicted, kExpired };

constexpr DropReason reason_for(Exit exit) noexcept {
  return exit == Exit::kExpired ? DropReason::kExpired : DropReason::kEvicted;
}

template <class Sync>
class Tally {
 public:
  void accept_over_limit() noexcept { add(kOverLimit, 1); }

  [[gnu::always_inline]] void leave(Exit exit, Load load) noexcept {
    add(kExits + 2 * static_cast<std::size_t>(exit), load.count);
    add(kExits + 2 * static_cast<std::size_t>(exit) + 1, load.bytes);
  }

  void reject(PushStatus status, std::uint64_t bytes) noexcept {
    std::size_t index = 0;
    while (kRefusals[index] != status) ++index;
    add(kRejections + index, 1);
    add(kRejectedBytes, bytes);
  }

  [[nodiscard]] Load peak() const noexcept { return {get(kPeakCount), get(kPeakBytes)}; }
  void raise_peak(Load load) noexcept {
    if (load.count > get(kPeakCount)) cells_[kPeakCount].store(load.count, kRelaxed);
    if (load.bytes > get(kPeakBytes)) cells_[kPeakBytes].store(load.bytes, kRelaxed);
  }

  void add_to(Stats& stats) const noexcept {
    stats.peak_count = std::max(stats.peak_count, get(kPeakCount));
    stats.peak_bytes = std::max(stats.peak_bytes, get(kPeakBytes));
    std::size_t cell = kExits;
    for (const auto member : {&Stats::delivered, &Stats::delivered_bytes, &Stats::evicted,
                              &Stats::evicted_bytes, &Stats::expired, &Stats::expired_bytes,
                              &Stats::accepted_over_limit, &Stats::rejected_bytes}) {
      stats.*member += get(cell++);
    }
    for (const PushStatus status : kRefusals) {
      const std::uint64_t count = get(cell++);
      stats.rejections[static_cast<std::size_t>(status)] += count;
      stats.rejected += count;
    }
  }

 private:
  // The commonest come first, since the last share a cache line that other threads read.
  static constexpr std::array kRefusals{PushStatus::kCountLimit,   PushStatus::kByteLimit,
                                        PushStatus::kBackPressure, PushStatus::kTooLarge,
                                        PushStatus::kTimedOut,     PushStatus::kClosed,
                                        PushStatus::kNoMemory,     PushStatus::kStopped};

  static constexpr std::size_t kPeakCount = 0;
  static constexpr std::size_t kPeakBytes = 1;
  static constexpr std::size_t kExits = 2;  // A count and bytes for each Exit.
  static constexpr std::size_t kOverLimit = 8;
  static constexpr std::size_t kRejectedBytes = 9;
  static constexpr std::size_t kRejections = 10;

  [[nodiscard, gnu::always_inline]] std::uint64_t get(std::size_t i) const noexcept {
    return cells_[i].load(kRelaxed);
  }
  [[gnu::always_inline]] void add(std::size_t i, std::uint64_t by) noexcept {
    Sync::add_alone(cells_[i], by);
  }

  std::array<Atomic<Sync, std::uint64_t>, kRejections + kRefusals.size()> cells_{};
};

// Fills in what follows from the queue's load.
inline void add_load(Stats& stats, Load load, Load limit) noexcept {
  stats.count = load.count;
  stats.bytes = load.bytes;
  stats.excess_count = load.beyond(limit).count;
  stats.excess_bytes = load.beyond(limit).bytes;
}

}  // namespace weir::internal
