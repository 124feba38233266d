// Counts the cache lines that change hands as producers are added, without needing their cores.
//
// Calls run one at a time, each on a producer drawn at random, so no call loses a race. A producer
// pushes once a microsecond on average, and there is one consumer.
#pragma once

#include <array>
#include <cstdint>

#include "weir/overflow.h"

namespace weir::bench::sharing {

struct Traffic {
  const char* name;
  Overflow overflow;
  unsigned pushes_per_pop;
  std::uint64_t max_count;
};

inline constexpr Traffic kBelowTheLimit{"Below the limit", Overflow::kReject, 1, 65'536};
inline constexpr Traffic kRejecting{"Overload, reject", Overflow::kReject, 4, 65'536};
inline constexpr Traffic kEvicting{"Overload, drop-oldest", Overflow::kDropOldest, 4, 65'536};
// With 64 producers a share is so small that one run of the consumer can take a lane below it.
// That lane then evicts from others until it has its share again.
inline constexpr Traffic kEvictingSmallShares{"Overload, drop-oldest", Overflow::kDropOldest, 4,
                                              8'192};
inline constexpr std::array kTraffic{kBelowTheLimit, kRejecting, kEvicting, kEvictingSmallShares};
inline constexpr std::array kProducers{2U, 8U, 64U};

// The mean for each call, once the queue is in its steady state.
struct Transfers {
  double push = 0;
  double pop = 0;
};

Transfers simulate_queue(const Traffic& traffic, unsigned producers);
Transfers simulate_lane_queue(const Traffic& traffic, unsigned producers);

}  // namespace weir::bench::sharing
