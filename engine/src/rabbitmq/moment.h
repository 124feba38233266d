// The time of one call. The clock is read only if something asks, and then only once.
#pragma once

#include <chrono>
#include <optional>

#include "weir/clock.h"
#include "weir/saturating.h"

namespace weir::rabbitmq::internal {

inline constexpr TimePoint kNoDeadline = TimePoint::max();

class Moment {
 public:
  explicit Moment(const Clock* clock) noexcept : clock_(clock) {}
  explicit Moment(TimePoint time) noexcept : time_(time) {}

  TimePoint time() noexcept {
    if (!time_) time_ = clock_ != nullptr ? clock_->now() : std::chrono::steady_clock::now();
    return *time_;
  }

  // `wait` is not negative. Saturates.
  TimePoint after(Saturating<Duration> wait) noexcept {
    return wait == Duration::max() || time() >= kNoDeadline - wait ? kNoDeadline : time() + wait;
  }

  bool has_reached(TimePoint deadline) noexcept {
    return deadline != kNoDeadline && deadline <= time();
  }

 private:
  const Clock* clock_ = nullptr;
  std::optional<TimePoint> time_;
};

}  // namespace weir::rabbitmq::internal
