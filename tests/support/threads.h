// Puts threads where a test wants them, without relying on how fast they run.
#pragma once

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <thread>
#include <utility>

namespace weir::test {

// Only a test that is failing waits this long.
inline constexpr std::chrono::seconds kPatience{10};
// For what must not happen yet, or may be waiting for a lock. No test fails by its being too short.
inline constexpr std::chrono::milliseconds kMoment{10};

template <class T>
bool is_ready(const std::future<T>& result, std::chrono::nanoseconds within = kPatience) {
  return result.wait_for(within) == std::future_status::ready;
}

inline bool is_readable(int descriptor, std::chrono::milliseconds within = {}) {
  pollfd watched{descriptor, POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(within.count())) == 1;
}

// Returns once the thread has been seen asleep a few times, or is done.
void await_sleep(pid_t thread, const std::function<bool()>& is_done);

// Starts a call that is expected to wait, and returns once it does.
template <class Call>
auto start_waiting(Call call) {
  const auto thread = std::make_shared<std::atomic<pid_t>>(0);
  auto result = std::async(std::launch::async, [thread, call] {
    *thread = gettid();
    return call();
  });
  while (*thread == 0) std::this_thread::yield();
  await_sleep(*thread, [&result] { return is_ready(result, {}); });
  return result;
}

// Runs `round` until it fails, or has had `most` tries. A slow machine makes fewer.
void repeat_race(int most, const std::function<void(int)>& round);

// A call on a thread of its own, which stays in here() until it is released.
class Stall {
 public:
  explicit Stall(std::function<void()> call);
  ~Stall() { finish(); }

  static void here();
  [[nodiscard]] bool is_reached(std::chrono::nanoseconds within = kPatience) const;
  // Lets the call go on, and waits for it.
  void finish();
  void release();

 private:
  std::promise<void> arrival_;
  std::future<void> arrived_ = arrival_.get_future();
  std::atomic<bool> released_ = false;
  std::thread thread_;
};

}  // namespace weir::test
