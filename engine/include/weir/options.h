// How a queue is configured.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "weir/clock.h"
#include "weir/overflow.h"

namespace weir {

class MemoryPool;

// Anything larger is taken for a negative number that was converted, and is refused.
inline constexpr std::uint64_t kLargestLimit = std::numeric_limits<std::int64_t>::max();

// The part of the options that can change while a queue runs. Unset means no limit; 0 is a limit.
struct Limits {
  std::optional<std::uint64_t> max_count{};
  std::optional<std::uint64_t> max_bytes{};
  Overflow overflow = Overflow::kReject;

  friend bool operator==(const Limits&, const Limits&) = default;
};

// Members are only ever added at the end, so designated initialisers keep compiling.
struct Options {
  std::optional<std::uint64_t> max_count{};
  std::optional<std::uint64_t> max_bytes{};
  Overflow overflow = Overflow::kReject;

  // Room for this many messages is allocated at construction and kept by shrink().
  std::uint64_t reserve = 0;

  // How long a message may stay queued, by `clock`; null is the steady clock.
  std::optional<Lifetime> ttl{};
  const Clock* clock = nullptr;

  // Each queued message is charged to the pool, which must outlive the queue: the pool's
  // per-message overhead, plus its stated bytes unless a PoolLease already pays for them.
  MemoryPool* pool = nullptr;
  bool pool_counts_bytes = true;

  // Promises that at most one thread at a time pushes, or pops. The queue then keeps one record for
  // that side, instead of one for each thread. A sink that pushes is a producer.
  // Any thread may make the other calls.
  bool single_producer = false;
  bool single_consumer = false;
};

}  // namespace weir
