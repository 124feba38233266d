#include <atomic>
#include <chrono>
#include <thread>

#include "weir/lane_queue.h"

int main() {
  weir::LaneQueue<int> queue;
  std::atomic<int> saved = 0;
  std::thread saver([&] {
    while (!queue.closed()) {
      auto batch = queue.wait_batch({.max_count = 64}, std::chrono::milliseconds(1));
      saved += static_cast<int>(batch.size());
      batch.commit();
    }
  });

  for (int reading = 0; reading < 100; ++reading) queue.push(reading, sizeof reading);
  const bool is_done = queue.flush_for(std::chrono::minutes(1));  // If so, all 100 are committed.

  const bool is_right = is_done && saved == 100;
  queue.close();
  saver.join();
  return is_right ? 0 : 1;
}
