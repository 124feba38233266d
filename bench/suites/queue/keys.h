// The keys that a producer of a sharded case goes through. They are drawn beforehand, so choosing
// one costs a load; hashing it is the contender's job and is measured.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bench/suites/queue/traffic.h"

namespace weir::bench {

// A power of two of keys, whose text lives as long as the program.
std::vector<Key> draw_keys(Keys keys, std::size_t shards, std::size_t producer, std::uint64_t seed);

}  // namespace weir::bench
