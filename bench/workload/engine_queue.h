// The engine as a queue under test: one Queue or SpillQueue a shard, placed as ShardedQueue does.
// On the real clock every message owns a body of its size; on the virtual one only its size counts,
// though spill writes that many bytes to the disk all the same.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include "bench/workload/queue_under_test.h"
#include "weir/overflow.h"

namespace weir::bench {

struct Strategy {
  Overflow overflow = Overflow::kReject;
  bool spills = false;

  [[nodiscard]] std::string_view name() const { return spills ? "spill" : to_string(overflow); }
  friend bool operator==(const Strategy&, const Strategy&) = default;
};

inline constexpr std::array<Strategy, 6> kStrategies{{{Overflow::kReject},
                                                      {Overflow::kDropIncoming},
                                                      {Overflow::kDropOldest},
                                                      {Overflow::kBlock},
                                                      {Overflow::kGrow},
                                                      {.spills = true}}};

// Also takes the names that brokers use.
std::optional<Strategy> parse_strategy(std::string_view name);

struct EngineSetup {
  std::size_t shards = 1;
  bool partitioned = false;  // Consumer c serves only the shards s where s % consumers is c.
  std::optional<std::uint64_t> max_count{};  // Per shard.
  std::optional<std::uint64_t> max_bytes{};
  std::optional<Duration> ttl{};
  std::optional<std::uint64_t> pool_bytes{};  // For all shards.
  std::optional<std::uint64_t> disk_bytes{};
};

// What an allocator adds to a body on average: glibc's 8-byte header, and rounding up to 16.
inline constexpr std::uint64_t kBodyOverheadBytes = 16;

QueueModel engine_model(const EngineSetup& setup, Strategy strategy);

// Whether files in `folder` are kept in memory. Fails if spill cannot write there.
absl::StatusOr<bool> is_in_memory(const std::string& folder);

}  // namespace weir::bench
