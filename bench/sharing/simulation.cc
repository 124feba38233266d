#include "bench/sharing/simulation.h"

#include <chrono>
#include <tuple>

#include "bench/sharing/caches.h"
#include "bench/stats/random.h"
#include "weir/lane_queue.h"
#include "weir/queue.h"

namespace weir::bench::sharing {
namespace {

constexpr std::uint64_t kBytes = 100;
constexpr std::uint64_t kPushes = 100'000;

template <class AnyQueue>
Transfers simulate(const Traffic& traffic, unsigned producers) {
  caches = {};
  AnyQueue queue({.max_count = traffic.max_count,
                  .max_bytes = 2 * traffic.max_count * kBytes,
                  .overflow = traffic.overflow});
  Random random(1, 0);
  const auto run = [&] {
    std::uint64_t in_pushes = 0;
    caches.transfers = 0;
    for (std::uint64_t i = 1; i <= kPushes; ++i) {
      caches.now += Duration(std::chrono::microseconds(1)) / producers;
      caches.core = 1 + static_cast<unsigned>(random.below(producers));
      const std::uint64_t before = caches.transfers;
      queue.try_push(i, kBytes);
      in_pushes += caches.transfers - before;
      caches.core = 0;
      if (i % traffic.pushes_per_pop == 0) std::ignore = queue.try_pop();
    }
    const std::uint64_t in_pops = caches.transfers - in_pushes;
    return Transfers{static_cast<double>(in_pushes) / kPushes,
                     static_cast<double>(in_pops * traffic.pushes_per_pop) / kPushes};
  };
  run();  // To reach the steady state.
  return run();
}

}  // namespace

Transfers simulate_queue(const Traffic& traffic, unsigned producers) {
  return simulate<Queue<std::uint64_t, CountingSync>>(traffic, producers);
}

Transfers simulate_lane_queue(const Traffic& traffic, unsigned producers) {
  return simulate<LaneQueue<std::uint64_t, CountingSync>>(traffic, producers);
}

}  // namespace weir::bench::sharing
