// Where a spilling queue's waiting pops sleep.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "weir/results.h"

namespace weir::internal {

inline std::chrono::steady_clock::time_point spill_after(Duration timeout) {
  const auto now = std::chrono::steady_clock::now();
  return timeout > TimePoint::max() - now ? TimePoint::max() : now + timeout;
}

class SpillWait {
 public:
  void notify_all() {
    if (waiters_ == 0) return;
    const std::lock_guard lock(mutex_);
    ++events_;
    changed_.notify_all();
  }

  template <class Source>
  auto wait(std::chrono::steady_clock::time_point deadline, Source& source) {
    PopResult<typename decltype(source.try_pop())::value_type> result;
    for (++waiters_;;) {
      const std::uint64_t seen = events_;
      const bool closed = source.closed();
      result = {PopStatus::kDelivered, source.try_pop()};
      if (result) break;
      result.status = closed ? PopStatus::kClosed : PopStatus::kTimedOut;
      std::unique_lock lock(mutex_);
      if (closed || !changed_.wait_until(lock, deadline, [&] { return events_ != seen; })) break;
    }
    --waiters_;
    return result;
  }

 private:
  std::atomic<std::uint32_t> waiters_{0};
  std::atomic<std::uint64_t> events_{0};
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace weir::internal
