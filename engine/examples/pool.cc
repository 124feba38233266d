// Two queues under one memory budget.
#include <weir/memory_pool.h>
#include <weir/queue.h>

int main() {
  weir::MemoryPool pool({.capacity_bytes = 1'000'000, .per_message_overhead = 50});
  weir::Queue<int> logs({.overflow = weir::Overflow::kGrow, .pool = &pool});
  weir::Queue<int> alerts({.max_count = 100, .pool = &pool});

  while (logs.push(0, 950).accepted()) {
  }
  const weir::PushStatus status = alerts.push(1, 10).status;  // kBackPressure, though it is empty.

  return status == weir::PushStatus::kBackPressure && logs.stats().count == 750 ? 0 : 1;
}
