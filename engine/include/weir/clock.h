// The time that expiry is measured against.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>

namespace weir {

using Duration = std::chrono::nanoseconds;
using TimePoint = std::chrono::time_point<std::chrono::steady_clock, Duration>;

// Any thread may call now(), and it must never go back.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual TimePoint now() const noexcept = 0;
};

// A clock for tests and simulations. It starts at TimePoint{} and moves only when told to.
class ManualClock final : public Clock {
 public:
  [[nodiscard]] TimePoint now() const noexcept override { return TimePoint(Duration(ticks_)); }
  void advance(Duration by) noexcept { ticks_ += by.count(); }
  void set(TimePoint time) noexcept { ticks_ = time.time_since_epoch().count(); }

 private:
  std::atomic<Duration::rep> ticks_{0};
};

// How long one message may stay queued. The earlier of this and the queue's own `ttl` applies.
// A message is overdue from the instant of its deadline.
struct Expiry {
  std::optional<Duration> ttl{};
  std::optional<TimePoint> deadline{};

  static constexpr Expiry after(Duration ttl) noexcept { return {.ttl = ttl}; }
  static constexpr Expiry at(TimePoint deadline) noexcept { return {.deadline = deadline}; }
};

}  // namespace weir
