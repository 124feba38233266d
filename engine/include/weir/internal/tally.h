// One thread's share of a queue's statistics. Only that thread writes it, so counting needs no
// locked instruction. Every access is relaxed: the figures guard no other memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "weir/internal/rules.h"
#include "weir/internal/sync.h"
#include "weir/results.h"
#include "weir/stats.h"

namespace weir::internal {

// How a message left the queue.
enum class Exit : std::uint8_t { kDelivered, kEvicted, kExpired };

template <class Sync>
class Tally {
 public:
  void accept_over_limit() noexcept { add(kOverLimit, 1); }

  [[gnu::always_inline]] void leave(Exit exit, Load load) noexcept {
    add(kExits + 2 * static_cast<std::size_t>(exit), load.count);
    add(kExits + 2 * static_cast<std::size_t>(exit) + 1, load.bytes);
  }

  [[gnu::always_inline]] void reject(PushStatus status, std::uint64_t bytes) noexcept {
    add(kRejectedBytes + static_cast<std::size_t>(status), 1);
    add(kRejectedBytes, bytes);
  }

  [[nodiscard]] Load peak() const noexcept { return {get(kPeakCount), get(kPeakBytes)}; }
  void raise_peak(Load load) noexcept {
    if (load.count > get(kPeakCount)) set(kPeakCount, load.count);
    if (load.bytes > get(kPeakBytes)) set(kPeakBytes, load.bytes);
  }

  // Unlike the rest, this may be called by several threads at once.
  void absorb(const Tally& other) noexcept {
    for (std::size_t i = 0; i < kSize; ++i) {
      const std::uint64_t value = other.get(i);
      if (value == 0) continue;
      auto& cell = cells_[i].value;
      if (i > kPeakBytes) {
        cell.fetch_add(value, kRelaxed);
        continue;
      }
      std::uint64_t seen = get(i);
      while (seen < value && !cell.compare_exchange_strong(seen, value, kRelaxed, kRelaxed)) {
      }
    }
  }

  void add_to(Stats& stats) const noexcept {
    stats.peak_count = std::max(stats.peak_count, get(kPeakCount));
    stats.peak_bytes = std::max(stats.peak_bytes, get(kPeakBytes));

    stats.accepted_over_limit += get(kOverLimit);
    std::size_t cell = kExits;
    for (const auto member : {&Stats::delivered, &Stats::delivered_bytes, &Stats::evicted,
                              &Stats::evicted_bytes, &Stats::expired, &Stats::expired_bytes}) {
      stats.*member += get(cell++);
    }
    stats.rejected_bytes += get(kRejectedBytes);
    for (std::size_t status = 1; kRejectedBytes + status < kSize; ++status) {
      const std::uint64_t count = get(kRejectedBytes + status);
      stats.rejections[status] += count;
      stats.rejected += count;
    }
  }

 private:
  static constexpr std::size_t kPeakCount = 0;
  static constexpr std::size_t kPeakBytes = 1;

  static constexpr std::size_t kExits = 2;  // A count and bytes for each Exit.
  static constexpr std::size_t kOverLimit = 8;
  static constexpr std::size_t kRejectedBytes = 9;  // Then a count for each refusing PushStatus.
  static constexpr std::size_t kSize =
      kRejectedBytes + static_cast<std::size_t>(PushStatus::kNoMemory) + 1;

  [[nodiscard, gnu::always_inline]] std::uint64_t get(std::size_t i) const noexcept {
    return cells_[i].value.load(kRelaxed);
  }
  [[gnu::always_inline]] void set(std::size_t i, std::uint64_t to) noexcept {
    cells_[i].value.store(to, kRelaxed);
  }
  [[gnu::always_inline]] void add(std::size_t i, std::uint64_t by) noexcept {
    Sync::add_alone(cells_[i].value, by);
  }

  struct Cell {
    Atomic<Sync, std::uint64_t> value{0};
  };
  std::array<Cell, kSize> cells_{};
};

}  // namespace weir::internal
