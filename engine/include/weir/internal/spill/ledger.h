// The counters that turn the statistics of a spilling queue's two parts into those of the whole.
// The disk's lock guards them.
#pragma once

#include "weir/internal/core/tally.h"
#include "weir/internal/spill/log.h"
#include "weir/spill_stats.h"

namespace weir::internal {

struct SpillLedger {
  void reject(PushStatus status, std::uint64_t bytes) noexcept {
    rejected += {1, bytes};
    ++rejections[static_cast<std::size_t>(status)];
  }

  [[nodiscard]] SpillStats total(const Stats& memory, const SpillLog& log) const noexcept {
    SpillStats s{memory};
    const Level ends[] = {ended[0].load(), ended[1].load(), ended[2].load()};
    add_level(log.held(), s.disk_count, s.disk_bytes);
    add_level(log.appended(), s.spilled, s.spilled_bytes);
    add_level(log.corrupt(), s.corrupt, s.corrupt_bytes);
    add_level(log.left_to_parent(), s.left_to_parent, s.left_to_parent_bytes);
    add_level(log.held() + lent - ends[0] - ends[1] - ends[2], s.count, s.bytes);
    add_level(log.appended() - promoted, s.accepted, s.accepted_bytes);
    add_level(delivered + ends[0], s.delivered, s.delivered_bytes);
    add_level(ends[1], s.evicted, s.evicted_bytes);
    add_level(expired + ends[2], s.expired, s.expired_bytes);
    s.rejected = rejected.count;
    s.rejected_bytes = rejected.bytes;
    s.rejections = rejections;
    s.peak_count = std::max({s.peak_count, peak.count, s.count});
    s.peak_bytes = std::max({s.peak_bytes, peak.bytes, s.bytes});
    return s;
  }

  // How messages left the disk, other than as corrupt.
  Level delivered;
  Level expired;
  Level lent;
  Level promoted;             // Moved to memory, which counts them as accepted again.
  Pair<NativeSync> ended[3];  // The loans, by Exit. These are under the loans' mutex instead.

  // The memory part's own rejections are not the queue's: most went on to the disk.
  alignas(kLineBytes) Level rejected;
  std::array<std::uint64_t, kPushStatusCount> rejections{};
  Level peak;
};

}  // namespace weir::internal
