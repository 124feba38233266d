// The engine as a queue under test: one of its queues for each shard, placed as ShardedQueue does.
// On the real clock every message owns a body of its size; on the virtual one only its size counts,
// though spill writes that many bytes to the disk all the same.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <absl/status/statusor.h>
#include "bench/workload/queue_under_test.h"
#include "bench/workload/strategy.h"

namespace weir::bench {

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

// Every flow is open in every shard of a FlowQueue, and each takes memory.
inline constexpr std::size_t kMostOpenFlows = 65'536;

// What a limit for each shard comes to under QueueKind::kTotals.
std::optional<std::uint64_t> total_of(std::optional<std::uint64_t> limit, std::size_t shards);

// As a FlowQueue is told it.
int priority_of(const Flow& flow);

QueueModel engine_model(const EngineSetup& setup, Strategy strategy);

// Whether files in `folder` are kept in memory. Fails if spill cannot write there.
absl::StatusOr<bool> is_in_memory(const std::string& folder);

}  // namespace weir::bench
