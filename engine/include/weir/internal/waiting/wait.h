// How long a call is willing to wait.
#pragma once

#include <algorithm>
#include <chrono>
#include <stop_token>
#include <type_traits>

#include "weir/clock.h"

namespace weir::internal {

// Saturates, so that hours::max() means for ever. It takes fractions of a tick too.
template <class Rep, class Period>
constexpr Duration to_duration(std::chrono::duration<Rep, Period> duration) noexcept {
  const std::chrono::duration<double> seconds = duration;
  constexpr std::chrono::duration<double> kLongest{9e9};
  if (seconds >= kLongest) return Duration::max();
  return seconds > -kLongest ? std::chrono::ceil<Duration>(duration) : Duration::min();
}

struct Wait {
  TimePoint deadline = kNever;
  Duration timeout = Duration::max();  // So that a call which need not wait reads no clock.
  const std::stop_token* stop = nullptr;

  template <class Rep, class Period>
  static Wait at_most(std::chrono::duration<Rep, Period> time,
                      const std::stop_token* token = nullptr) noexcept {
    return {kNever, std::max(to_duration(time), Duration::zero()), token};
  }

  // Another clock's deadline is converted once, so a later change of that clock is not followed.
  template <class OtherClock, class OtherDuration>
  static Wait until(std::chrono::time_point<OtherClock, OtherDuration> time,
                    const std::stop_token* token = nullptr) noexcept {
    const Duration stated = std::max(to_duration(time.time_since_epoch()), Duration::zero());
    if (std::is_same_v<OtherClock, std::chrono::steady_clock> || stated == Duration::max()) {
      return {TimePoint(stated), Duration::max(), token};
    }
    const Duration now = to_duration(OtherClock::now().time_since_epoch());
    return at_most(saturating_add(TimePoint(stated), -now).time_since_epoch(), token);
  }

  // Turns the timeout into a deadline.
  template <class Sync>
  [[nodiscard]] Wait started() const noexcept {
    if (timeout == Duration::max()) return *this;
    return {saturating_add(Sync::steady_now(), timeout), Duration::max(), stop};
  }

  [[nodiscard]] bool is_stopped() const noexcept {
    return stop != nullptr && stop->stop_requested();
  }
  template <class Sync>
  [[nodiscard]] bool is_over() const noexcept {
    return is_stopped() || (deadline != kNever && Sync::steady_now() >= deadline);
  }

  // Runs `wake` if a stop is requested while the result lives.
  template <class Wake>
  [[nodiscard]] std::stop_callback<Wake> on_stop(Wake wake) const noexcept {
    return std::stop_callback<Wake>(stop != nullptr ? *stop : std::stop_token(), wake);
  }
};

}  // namespace weir::internal
