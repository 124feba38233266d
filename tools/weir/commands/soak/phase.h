// A soak is a series of phases. Each puts a fixed number of messages through a new queue.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "bench/stats/random.h"
#include "weir/options.h"

namespace weir::tool::soak {

// Stated sizes are below this.
inline constexpr std::uint64_t kSizeBound = 256;

enum class Type { kQueue, kLanes, kRecords, kFlows, kShards, kSpill };

struct Phase {
  std::uint64_t seed = 0;
  Type type = Type::kQueue;
  Limits limits{};
  std::size_t producers = 1;
  std::size_t consumers = 1;
  std::uint64_t messages_each = 0;  // How many each producer offers.

  bool heap_payload = false;
  bool batches = false;
  bool waiting_pops = false;
  bool expiry = false;
  bool pool = false;
  bool single_producer = false;
  bool single_consumer = false;
  bool changing_limits = false;
  bool shrinking = false;
  bool short_lived_threads = false;
  bool handles = false;  // Each producer has a handle to a lane.
  bool loans = false;    // Consumers also take, commit and give back.
  bool by_priority = false;
  bool by_turns = false;
  bool shard_total = false;  // The limits are on all shards together, and not on each.

  [[nodiscard]] bool has_lanes() const { return type == Type::kLanes || type == Type::kRecords; }
  // Whether the whole queue must stay within `limits` throughout.
  [[nodiscard]] bool is_bounded() const {
    if (type == Type::kSpill || (type == Type::kShards && !shard_total)) return false;
    return !changing_limits && limits.overflow != Overflow::kGrow;
  }
  // Whether a consumer must see each producer's messages in order. A new thread has a new lane, and
  // what one consumer gives back reaches another late.
  [[nodiscard]] bool is_ordered() const {
    const bool changes_lanes = has_lanes() && short_lived_threads && !handles && !single_producer;
    return !changes_lanes && !(loans && consumers > 1);
  }
};

// The same on every host. It uses at most `threads`, which is at least 2, and offers at most
// `most_messages`, or one for each producer.
Phase draw_phase(std::uint64_t seed, std::uint64_t index, std::size_t threads,
                 std::uint64_t most_messages);

// A count limit, a byte limit, or both.
Limits draw_limits(bench::Random& random, Overflow overflow);

// As in "reject, Queue, max_count 3, 2 producers, 1 consumer, batches".
std::string describe(const Phase& phase);

}  // namespace weir::tool::soak
