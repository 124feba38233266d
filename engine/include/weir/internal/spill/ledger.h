// The counters that turn the statistics of a spilling queue's two parts into those of the whole.
// Not thread-safe; the queue's lock guards it.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "weir/internal/core/tally.h"
#include "weir/internal/spill/log.h"
#include "weir/spill_stats.h"

namespace weir::internal {

struct SpillLedger {
  // How messages left the disk, other than as corrupt.
  SpillTally delivered;
  SpillTally expired;
  SpillTally lent;
  SpillTally promoted;  // Moved to memory, which counts them as accepted again.

  // How those loans have ended, by Exit. Unlike the rest, these need no lock.
  std::array<std::atomic<std::uint64_t>, 3> ended_count{};
  std::array<std::atomic<std::uint64_t>, 3> ended_bytes{};

  [[nodiscard]] SpillTally ended(Exit exit) const noexcept {
    return {ended_count[static_cast<std::size_t>(exit)],
            ended_bytes[static_cast<std::size_t>(exit)]};
  }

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

    const std::array ends{ended(Exit::kDelivered), ended(Exit::kEvicted), ended(Exit::kExpired)};
    s.count += s.disk_count + lent.count - ends[0].count - ends[1].count - ends[2].count;
    s.bytes += s.disk_bytes + lent.bytes - ends[0].bytes - ends[1].bytes - ends[2].bytes;
    s.evicted += ends[1].count;
    s.evicted_bytes += ends[1].bytes;
    s.accepted += s.spilled - promoted.count;
    s.accepted_bytes += s.spilled_bytes - promoted.bytes;
    s.delivered += delivered.count + ends[0].count;
    s.delivered_bytes += delivered.bytes + ends[0].bytes;
    s.expired += expired.count + ends[2].count;
    s.expired_bytes += expired.bytes + ends[2].bytes;
    s.rejected = rejected.count;
    s.rejected_bytes = rejected.bytes;
    s.rejections = rejections;
    s.peak_count = std::max({s.peak_count, peak.count, s.count});
    s.peak_bytes = std::max({s.peak_bytes, peak.bytes, s.bytes});
    return s;
  }
};

}  // namespace weir::internal
