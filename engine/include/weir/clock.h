// The time that expiry is measured against.
#pragma once

#include <atomic>
#include <optional>

#include "weir/internal/library.h"
#include "weir/saturating.h"

namespace weir {

using Duration = std::chrono::nanoseconds;
using TimePoint = std::chrono::time_point<std::chrono::steady_clock, Duration>;
using Lifetime = Saturating<Duration>;

namespace internal {

inline constexpr TimePoint kNever = TimePoint::max();

constexpr TimePoint saturating_add(TimePoint time, Duration duration) noexcept {
  Duration::rep sum = 0;
  if (duration == Duration::max()) return kNever;
  if (__builtin_add_overflow(time.time_since_epoch().count(), duration.count(), &sum)) {
    return duration.count() > 0 ? kNever : TimePoint::min();
  }
  return TimePoint(Duration(sum));
}

}  // namespace internal

// A TimePoint that any coarser one converts to without overflow. The latest ones mean never.
struct Deadline : TimePoint {
  Deadline() = default;
  template <class Unit>
  // NOLINTNEXTLINE(google-explicit-constructor): it converts wherever a TimePoint would.
  constexpr Deadline(std::chrono::time_point<std::chrono::steady_clock, Unit> time) noexcept
      : TimePoint(Lifetime(time.time_since_epoch())) {}
};

// Any thread may call now(), and it must never go back.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual TimePoint now() const noexcept = 0;
};

// A clock for tests and simulations. It starts at TimePoint{} and moves only when told to.
class ManualClock final : public Clock {
 public:
  [[nodiscard]] TimePoint now() const noexcept override { return time_; }
  void advance(Lifetime by) noexcept {
    TimePoint seen = time_;
    while (!time_.compare_exchange_weak(seen, internal::saturating_add(seen, by))) {
    }
  }
  void set(Deadline time) noexcept { time_ = time; }

 private:
  std::atomic<TimePoint> time_{};
};

// How long one message may stay queued. The earlier of this and the queue's own `ttl` applies.
// A message is overdue from the instant of its deadline.
struct Expiry {
  std::optional<Lifetime> ttl{};
  std::optional<Deadline> deadline{};

  static constexpr Expiry after(Lifetime ttl) noexcept { return {.ttl = ttl}; }
  static constexpr Expiry at(Deadline deadline) noexcept { return {.deadline = deadline}; }
};

}  // namespace weir
