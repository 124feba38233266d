// Prints the simulation's counts as a Markdown table.
#include <cinttypes>
#include <cstdio>

#include "bench/sharing/simulation.h"

int main() {
  using namespace weir::bench::sharing;
  std::puts(
      "| Traffic | `max_count` | Producers | `Queue` push | `LaneQueue` push | `Queue` pop | "
      "`LaneQueue` pop |");
  std::puts("| --- | ---: | ---: | ---: | ---: | ---: | ---: |");
  for (const Traffic& traffic : kTraffic) {
    for (const unsigned producers : kProducers) {
      const Transfers queue = simulate_queue(traffic, producers);
      const Transfers lanes = simulate_lane_queue(traffic, producers);
      std::printf("| %s | %" PRIu64 " | %u | %.2f | %.2f | %.2f | %.2f |\n", traffic.name,
                  traffic.max_count, producers, queue.push, lanes.push, queue.pop, lanes.pop);
    }
  }
}
