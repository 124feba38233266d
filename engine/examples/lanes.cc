// A lane for each producer, under one limit.
#include <weir/lane_queue.h>

#include <thread>

int main() {
  weir::LaneQueue<int> queue({.max_count = 100, .overflow = weir::Overflow::kDropOldest});

  auto quiet = queue.producer();  // A lane of its own.
  quiet.push(-1, 4);
  std::thread noisy([&queue] {
    for (int i = 0; i < 10'000; ++i) queue.push(i, 4);  // Into this thread's lane.
  });
  noisy.join();
  const std::optional<int> first = queue.try_pop();  // -1: only the noisy lane has lost messages.

  return first == -1 && queue.size() == 99 ? 0 : 1;
}
