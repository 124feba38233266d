// The counters that turn the statistics of a spilling queue's two parts into those of the whole.
// Not thread-safe; the queue's lock guards it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "weir/internal/spill_log.h"
#include "weir/spill_stats.h"

namespace weir::internal {

struct SpillLedger {
  // How messages left the disk, other than as corrupt.
  SpillTally delivered;
  SpillTally expired;
  SpillTally promoted;  // Moved to memory, which counts them as accepted again.

  // The memory part's own rejections are not the queue's: most went on to the disk.
  SpillTally rejected;
  std::array<std::uint64_t, kPushStatusCount> rejections{};

  SpillTally peak;

  void reject(PushStatus status, std::uint64_t bytes) noexcept {
    rejected += {1, bytes};
    ++rejections[static_cast<std::size_t>(status)];
  }

  void raise_peak(SpillTally memory, SpillTally disk) noexcept {
    peak = {std::max(peak.count, memory.count + disk.count),
            std::max(peak.bytes, memory.bytes + disk.bytes)};
  }

  [[nodiscard]] SpillStats total(const Stats& memory, const SpillLog& log) const noexcept {
    SpillStats s{memory};
    s.disk_count = log.held().count;
    s.disk_bytes = log.held().bytes;
    s.spilled = log.appended().count;
    s.spilled_bytes = log.appended().bytes;
    s.corrupt = log.corrupt().count;
    s.corrupt_bytes = log.corrupt().bytes;
    s.left_to_parent = log.left_to_parent().count;
    s.left_to_parent_bytes = log.left_to_parent().bytes;

    s.count += s.disk_count;
    s.bytes += s.disk_bytes;
    s.accepted += s.spilled - promoted.count;
    s.accepted_bytes += s.spilled_bytes - promoted.bytes;
    s.delivered += delivered.count;
    s.delivered_bytes += delivered.bytes;
    s.expired += expired.count;
    s.expired_bytes += expired.bytes;
    s.rejected = rejected.count;
    s.rejected_bytes = rejected.bytes;
    s.rejections = rejections;
    s.peak_count = std::max({s.peak_count, peak.count, s.count});
    s.peak_bytes = std::max({s.peak_bytes, peak.bytes, s.bytes});
    return s;
  }
};

}  // namespace weir::internal
