// A lane's index: a word for each record, which says where its bytes are.
//
// Pages are reused while slow threads still read them, so they hold only atomics. Every write is
// [page-written], a release, and every read is [page-read], an acquire. Whoever sees a page's new
// contents then sees that the head has left its old ones.
#pragma once

#include <array>
#include <cstdint>

#include "weir/clock.h"
#include "weir/internal/chain/place.h"
#include "weir/internal/record/block_table.h"

namespace weir::internal {

// [ 1 ][ 0 ][ slab: 22 ][ offset: 15 ][ total: 25 ], or
// [ 1 ][ 1 ][ slab: 22 ][ total: 40 ] for a record at the start of its slab. 0 is no record yet.
// The total is the bytes of this page's records, up to and with this one.
struct Entry {
  static constexpr int kSlabShift = 40;
  static constexpr int kOffsetShift = 25;
  static constexpr std::uint64_t kPresent = std::uint64_t{1} << 63;
  static constexpr std::uint64_t kWide = std::uint64_t{1} << 62;
  // A page whose total has reached this takes no more records, so that every total fits.
  static constexpr std::uint64_t kLastTotal = std::uint64_t{1} << (kOffsetShift - 1);

  std::uint64_t word = 0;

  static Entry of(BlockRef slab, std::uint64_t offset, std::uint64_t total) noexcept {
    return {kPresent | (offset == 0 ? kWide : offset << kOffsetShift) |
            std::uint64_t{slab} << kSlabShift | total};
  }
  [[nodiscard]] bool is_wide() const noexcept { return (word & kWide) != 0; }
  [[nodiscard]] BlockRef slab() const noexcept {
    return static_cast<BlockRef>(low(kSlabShift + kBlockRefBits) >> kSlabShift);
  }
  [[nodiscard]] std::uint64_t offset() const noexcept {
    return is_wide() ? 0 : low(kSlabShift) >> kOffsetShift;
  }
  [[nodiscard]] std::uint64_t total() const noexcept {
    return is_wide() ? low(kSlabShift) : low(kOffsetShift);
  }
  [[nodiscard]] std::uint64_t low(int bits) const noexcept {
    return word & ((std::uint64_t{1} << bits) - 1);
  }
};

template <class Sync>
class Page {
 public:
  // A page is 512 bytes. Tests make it tiny.
  static constexpr std::uint64_t kEntries = Sync::kMaxBlockNodes < 8 ? 2 : 60;

  // Only a page that has held a record with a deadline has these.
  struct Deadlines {
    Deadlines() noexcept {
      for (auto& each : ticks) each.store(kNever.time_since_epoch().count(), kRelaxed);
    }
    std::array<Atomic<Sync, Duration::rep>, kEntries> ticks;
  };

  Page() = default;
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;
  ~Page() { destroy<Sync>(deadlines_.load(kRelaxed)); }

  // `before` is the lane's level before this page's first record.
  void begin(Level before) noexcept {
    first_.store(before.position(), kRelease);
    base_.store(before.low_bytes, kRelease);
    next_.store(kNoBlock, kRelease);
    for (auto& each : entries_) each.store(0, kRelease);
  }
  void link(BlockRef next) noexcept { next_.store(next, kRelease); }

  [[nodiscard]] bool has_deadlines() const noexcept { return deadlines_.load(kAcquire) != nullptr; }
  // False if there is no memory.
  bool add_deadlines() noexcept {
    deadlines_.store(create<Deadlines, Sync>(), kRelease);
    return has_deadlines();
  }
  void set_deadline(std::uint64_t index, TimePoint deadline) noexcept {
    deadlines_.load(kRelaxed)->ticks[index].store(deadline.time_since_epoch().count(), kRelease);
  }
  // Publishes the record's bytes too.
  [[gnu::always_inline]] void publish(std::uint64_t index, Entry entry) noexcept {
    entries_[index].store(entry.word, kRelease);
  }

  // These take any index, since a slow thread may have worked out a wrong one.

  [[nodiscard, gnu::always_inline]] std::uint64_t index_of(Position position) const noexcept {
    return (position - first_.load(kAcquire)) >> kPositionShift;
  }
  [[nodiscard, gnu::always_inline]] Entry entry(std::uint64_t index) const noexcept {
    return {index < kEntries ? entries_[index].load(kAcquire) : 0};
  }
  [[nodiscard, gnu::always_inline]] TimePoint deadline(std::uint64_t index) const noexcept {
    const Deadlines* const all = deadlines_.load(kAcquire);
    return WEIR_LIKELY(all == nullptr) || index >= kEntries
               ? kNever
               : TimePoint(Duration(all->ticks[index].load(kAcquire)));
  }
  [[nodiscard]] std::uint64_t bytes_before(Position position) const noexcept {
    return base_.load(kAcquire) + entry(index_of(position) - 1).total();
  }
  [[nodiscard]] BlockRef next() const noexcept { return next_.load(kAcquire); }

 private:
  Atomic<Sync, Position> first_{0};
  Atomic<Sync, std::uint64_t> base_{0};
  Atomic<Sync, Deadlines*> deadlines_{nullptr};
  Atomic<Sync, BlockRef> next_{kNoBlock};
  std::array<Atomic<Sync, std::uint64_t>, kEntries> entries_{};
};

}  // namespace weir::internal
