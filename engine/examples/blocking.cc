// A producer that waits for room, and a consumer that drains the queue after close().
#include <weir/queue.h>

#include <thread>

int main() {
  weir::Queue<int> jobs({.max_count = 8, .overflow = weir::Overflow::kBlock});
  std::thread producer([&jobs] {
    for (int job = 1; job <= 100; ++job) jobs.push(job, sizeof job);
    jobs.close();
  });
  int sum = 0;
  while (weir::PopResult<int> job = jobs.pop()) sum += *job;
  producer.join();

  return sum == 5050 ? 0 : 1;
}
