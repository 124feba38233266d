// The memory and disk of one backend worker. Any thread may use a Shard.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "weir/clock.h"
#include "weir/memory_pool.h"
#include "weir/mqtt/results.h"
#include "weir/spill_disk.h"

namespace weir::mqtt::internal {

inline constexpr double kBackPressureLevel = 0.75;
inline constexpr double kResumeLevel = 0.6;  // Azure does not publish its own.

// What a message takes of its pool. An empty one counts too, so that no backlog is free.
inline std::uint64_t charge_for(std::string_view payload, std::uint32_t padding) {
  return std::max<std::uint64_t>(payload.size() + padding, 1);
}

// A partition's disk buffer. The padding of its messages takes room, though it is not written.
struct PartitionDisk {
  explicit PartitionDisk(const DiskOptions& options) : buffer(options) {}

  [[nodiscard]] DiskStats stats() const {
    DiskStats all = buffer.stats();
    all.used_bytes += padding;
    return all;
  }

  DiskBuffer buffer;
  std::atomic<std::uint64_t> padding{0};
};

struct Shard {
  std::size_t index;
  std::shared_ptr<MemoryPool> pool;
  PartitionDisk* disk;  // Its partition's, or null.

  [[nodiscard]] Message make_message(std::string_view topic, std::string_view payload,
                                     std::string_view tag, PoolLease lease,
                                     std::optional<TimePoint> deadline,
                                     std::uint32_t padding) const {
    return Message::make({topic, payload, tag}, pool, std::move(lease), deadline, padding);
  }

  // While a shard spills, the part of its pool above the back-pressure level is for messages in
  // flight.
  [[nodiscard]] bool has_headroom() const {
    const PoolStats stats = pool->stats();
    return stats.used_bytes < stats.capacity_bytes;
  }
};

}  // namespace weir::mqtt::internal
