#include "bench/harness/team.h"

#include <atomic>
#include <thread>
#include <vector>

namespace weir::bench {

Window Window::after_warm_up(std::chrono::nanoseconds duration) noexcept {
  const Ticks length = to_ticks(duration);
  const Ticks begin = ticks() + length / kWarmUpParts;
  return {.begin = begin, .end = begin + length};
}

Window run_team(const Placement& placement, std::chrono::nanoseconds duration,
                const std::function<void(std::size_t, const Window&)>& member,
                const std::function<void(std::size_t)>& prepare) {
  const std::size_t size = placement.cpus.size();
  std::atomic<std::size_t> ready = 0;
  std::atomic<bool> started = false;
  Window window;
  const auto join_in = [&](std::size_t index) {
    const ScopedPin pin(placement.cpus[index]);
    if (prepare) prepare(index);
    if (++ready == size) {
      window = Window::after_warm_up(duration);
      started = true;
    }
    while (!started) std::this_thread::yield();
    const Window own_copy = window;
    member(index, own_copy);
  };

  std::vector<std::thread> threads;
  for (std::size_t index = 1; index < size; ++index) threads.emplace_back(join_in, index);
  join_in(0);
  for (std::thread& thread : threads) thread.join();
  return window;
}

}  // namespace weir::bench
