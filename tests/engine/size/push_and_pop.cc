// One push and one pop of the queue and the strategy that the build names, or nothing at all.
#include <cstdint>

#ifdef WEIR_QUEUE
#include "weir/lane_queue.h"
#include "weir/queue.h"
#endif

int main([[maybe_unused]] int argc, char** /*argv*/) {
#ifdef WEIR_QUEUE
  weir::WEIR_QUEUE<std::uint64_t> queue(
      {.max_count = 1000, .max_bytes = 1 << 20, .overflow = weir::Overflow::WEIR_STRATEGY});
  queue.push(static_cast<std::uint64_t>(argc), 8);
  return queue.try_pop() == 1 ? 0 : 1;
#endif
}
