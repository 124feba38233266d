// Takes a burst past the limit, lowers the limit under it, and gives the memory back.
#include <weir/queue.h>

int main() {
  weir::Queue<int> queue({.max_count = 1000, .overflow = weir::Overflow::kGrow});
  for (int i = 0; i < 100'000; ++i) queue.push(i, sizeof i);
  const std::uint64_t excess = queue.stats().excess_count;  // 99,000

  queue.set_limits({.max_count = 10, .overflow = weir::Overflow::kDropOldest});  // Trims to 10.
  while (queue.try_pop()) {
  }
  queue.shrink();

  return excess == 99'000 && queue.stats().delivered == 10 && queue.memory_bytes() <= 4096 ? 0 : 1;
}
