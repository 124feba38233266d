// How long a call is willing to wait.
#pragma once

#include "weir/clock.h"
#include "weir/internal/library.h"
#include "weir/internal/platform/lambdas.h"
#include "weir/stop_token.h"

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
  template <class Rep, class Period>
  static Wait at_most(std::chrono::duration<Rep, Period> time) noexcept {
    return {kNever, std::max(to_duration(time), Duration::zero())};
  }

  // Another clock's deadline is converted once, so a later change of that clock is not followed.
  template <class OtherClock, class OtherDuration>
  static Wait until(std::chrono::time_point<OtherClock, OtherDuration> time) noexcept {
    const Duration stated = std::max(to_duration(time.time_since_epoch()), Duration::zero());
    if (std::is_same_v<OtherClock, std::chrono::steady_clock> || stated == Duration::max())
      return {TimePoint(stated)};
    const Duration now = to_duration(OtherClock::now().time_since_epoch());
    return at_most(saturating_add(TimePoint(stated), -now).time_since_epoch());
  }

  // Only a program that passes a token has the code to watch one.
  [[nodiscard]] Wait or_until(const StopToken& token) const noexcept {
    const auto watch = [](const Wait& wait, FunctionRef<void> sleep, FunctionRef<void> wake) {
      const StopCallback<FunctionRef<void>> on_stop(*wait.stop, wake);
      sleep();
    };
    return {deadline, timeout, &token, watch};
  }

  // Turns the timeout into a deadline.
  template <class Sync>
  [[nodiscard]] Wait started() const noexcept {
    if (timeout == Duration::max()) return *this;
    return {saturating_add(Sync::steady_now(), timeout), Duration::max(), stop, watch_stop};
  }

  [[nodiscard]] bool is_stopped() const noexcept { return stop && stop->stop_requested(); }
  template <class Sync>
  [[nodiscard]] bool is_over() const noexcept {
    return is_stopped() || (deadline != kNever && Sync::steady_now() >= deadline);
  }

  // Runs `sleep`, and `wake` if a stop is requested meanwhile.
  void run(FunctionRef<void> sleep, FunctionRef<void> wake) const {
    stop != nullptr ? watch_stop(*this, sleep, wake) : sleep();
  }

  TimePoint deadline = kNever;
  Duration timeout = Duration::max();  // So that a call which need not wait reads no clock.
  const StopToken* stop = nullptr;
  void (*watch_stop)(const Wait&, FunctionRef<void>, FunctionRef<void>) = nullptr;
};

}  // namespace weir::internal
