// What one run of a workload measured. A plain value; times are in seconds.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace weir::bench {

struct Tally {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  Tally& operator+=(const Tally& other) {
    count += other.count;
    bytes += other.bytes;
    return *this;
  }
  friend bool operator==(const Tally&, const Tally&) = default;
};

// `reason` is "evicted", "expired", the name of a PushStatus, or "blocked_forever".
struct Loss {
  std::string reason{};
  Tally lost{};
};

inline constexpr std::array<double, 7> kLatencyPercentiles{50, 75, 90, 95, 99, 99.9, 99.99};

// Counted from the scheduled send. All zero where there are no samples.
struct Latency {
  std::uint64_t samples = 0;
  double mean = 0;
  double max = 0;
  std::array<double, kLatencyPercentiles.size()> percentiles{};

  [[nodiscard]] double p50() const { return percentiles[0]; }
  [[nodiscard]] double p99() const { return percentiles[4]; }
  [[nodiscard]] double p999() const { return percentiles[5]; }
};

// Element i is the highest level, over all shards, from i * step to (i + 1) * step.
struct Timeline {
  double step = 0;
  std::vector<std::uint64_t> count{};
  std::vector<std::uint64_t> bytes{};
};

struct ShardLoad {
  std::uint64_t offered = 0;
  std::uint64_t lost = 0;
  std::uint64_t peak_count = 0;
  std::uint64_t peak_bytes = 0;
};

// What became of one priority's messages, or one tenant's.
struct Group {
  std::string name{};
  Tally offered{}, delivered{};
  Latency age{};

  // The share that was not delivered: lost, or left in the queue by consumers that never returned.
  [[nodiscard]] double loss() const {
    if (offered.count == 0) return 0;
    return 1 - static_cast<double>(delivered.count) / static_cast<double>(offered.count);
  }
};

// What only the real clock can tell.
struct RealCost {
  double cpu_seconds = 0;            // Producers and consumers, less the spinning that paces them.
  std::uint64_t resident_bytes = 0;  // The most that the process's resident memory grew.
  double generator_lag_p99 = 0;      // How late sends began, through no fault of the queue.
};

struct Measurement {
  // offered = delivered + evicted + expired + rejected + remaining.
  Tally offered{}, delivered{}, evicted{}, expired{}, rejected{}, remaining{};
  std::vector<Loss> losses{};  // Only the reasons that occurred.

  double seconds = 0;         // From the start until the last message was served.
  double delivered_rate = 0;  // Messages a second.
  Latency push_latency{};
  Latency age{};               // At delivery.
  double blocked_seconds = 0;  // Summed over producers.

  // From the end of the worst burst or outage until every consumer has caught up; unset if never.
  std::optional<double> recovery_seconds{};

  double mean_count = 0;  // The backlog's average over time.
  std::uint64_t peak_count = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t peak_memory_bytes = 0;  // Bodies, allocator overhead and the queue itself.
  std::uint64_t peak_disk_bytes = 0;
  Timeline backlog{};

  std::vector<ShardLoad> shards{};
  double shard_imbalance = 1;  // What the busiest shard was offered, over the mean.

  std::vector<Group> priorities{};  // The highest first.
  std::vector<Group> tenants{};

  std::optional<RealCost> cost{};

  [[nodiscard]] Tally lost() const {
    Tally sum = evicted;
    sum += expired;
    return sum += rejected;
  }

  // The share of offered messages that was lost, from 0 to 1.
  [[nodiscard]] double loss() const {
    if (offered.count == 0) return 0;
    return static_cast<double>(lost().count) / static_cast<double>(offered.count);
  }
};

}  // namespace weir::bench
