// The peer of every feature row: rings behind one std::mutex, with the limits and the features that
// a Setup asks for. Both limits must be set. docs/benchmarks.md lists what it leaves out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "bench/suites/features/any_queue.h"
#include "weir/clock.h"

namespace weir::bench {

inline constexpr std::size_t kMostRings = 4;

enum class Layout : std::uint8_t {
  kPlain,
  kRecords,  // It carries each message's text, and cannot have shards.
  kFlows,    // A ring for each of the setup's shards, served in order of arrival.
  kShards,   // The same, but chosen by the key's hash and served in turn.
};

// What the options `ttl` and `pool` of a Setup come to.
struct Allowances {
  Duration ttl = kDistantTtl;
  std::uint64_t pool_bytes = kRoomyPoolBytes;
};

// Throws std::system_error if it is to spill and cannot make its file.
std::unique_ptr<AnyQueue> make_locked_queue(const Setup& setup, Layout layout,
                                            Allowances allowances = {});

}  // namespace weir::bench
