// Every form of push, written once over one try.
//
// Derived::inlet() gives an object with
//   Hub& hub()
//   Answer offer(T& message, std::uint64_t bytes, TimePoint deadline, Turn turn)
//   TimePoint first_deadline(), at which expiry will make room.
#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "weir/internal/calls/hub.h"
#include "weir/internal/waiting/wait.h"

namespace weir::internal {

// A refused message stays with the caller, except under kDropIncoming. Only push() under kBlock and
// its timed forms wait. The forms that take `const T&` push a copy.
template <class Derived, class T, class Sync>
class PushCalls {
  static_assert(std::is_nothrow_move_constructible_v<T> && std::is_nothrow_destructible_v<T>,
                "weir's queues need a T that moves and is destroyed without throwing");
  using WaitType = Wait<Sync>;

 public:
  [[gnu::always_inline]] PushResult try_push(T&& message, std::uint64_t bytes,
                                             const Expiry& expiry = {}) noexcept {
    return {offer(message, bytes, expiry, {}).status};
  }
  [[gnu::always_inline]] PushResult push(T&& message, std::uint64_t bytes,
                                         const Expiry& expiry = {}) noexcept {
    return push_by(message, bytes, expiry, {});
  }
  template <class OtherClock, class OtherDuration>
  PushResult push_until(T&& message, std::uint64_t bytes,
                        std::chrono::time_point<OtherClock, OtherDuration> deadline,
                        const Expiry& expiry = {}) noexcept {
    return push_by(message, bytes, expiry, WaitType::until(deadline));
  }
  template <class Rep, class Period>
  PushResult push_for(T&& message, std::uint64_t bytes, std::chrono::duration<Rep, Period> timeout,
                      const Expiry& expiry = {}) noexcept {
    return push_by(message, bytes, expiry, WaitType::at_most(timeout));
  }

  PushResult try_push(const T& message, std::uint64_t bytes, const Expiry& expiry = {}) {
    return try_push(T(message), bytes, expiry);
  }
  PushResult push(const T& message, std::uint64_t bytes, const Expiry& expiry = {}) {
    return push(T(message), bytes, expiry);
  }
  template <class OtherClock, class OtherDuration>
  PushResult push_until(const T& message, std::uint64_t bytes,
                        std::chrono::time_point<OtherClock, OtherDuration> deadline,
                        const Expiry& expiry = {}) {
    return push_until(T(message), bytes, deadline, expiry);
  }
  template <class Rep, class Period>
  PushResult push_for(const T& message, std::uint64_t bytes,
                      std::chrono::duration<Rep, Period> timeout, const Expiry& expiry = {}) {
    return push_for(T(message), bytes, timeout, expiry);
  }

  // The waiting forms again, which answer kStopped if a stop is requested while they wait. The
  // token is a template argument so that `{}` in its place still means an Expiry.

  template <class Message = T, std::same_as<std::stop_token> Token>
  PushResult push(Message&& message, std::uint64_t bytes, const Token& stop,
                  const Expiry& expiry = {}) {
    return push_any(std::forward<Message>(message), bytes, expiry, {.stop = &stop});
  }
  template <class Message = T, class Deadline, std::same_as<std::stop_token> Token>
  PushResult push_until(Message&& message, std::uint64_t bytes, Deadline deadline,
                        const Token& stop, const Expiry& expiry = {}) {
    return push_any(std::forward<Message>(message), bytes, expiry,
                    WaitType::until(deadline, &stop));
  }
  template <class Message = T, class Timeout, std::same_as<std::stop_token> Token>
  PushResult push_for(Message&& message, std::uint64_t bytes, Timeout timeout, const Token& stop,
                      const Expiry& expiry = {}) {
    return push_any(std::forward<Message>(message), bytes, expiry,
                    WaitType::at_most(timeout, &stop));
  }

  // These push in order, and stop at the first refusal. `size_of(message)` gives its bytes.
  // Other producers' messages may come between those of a batch.

  template <std::invocable<const T&> SizeOf>
  BatchResult try_push_batch(std::span<T> messages, SizeOf size_of, const Expiry& expiry = {}) {
    return push_each(messages, size_of, [&](T& message, std::uint64_t bytes) {
      return try_push(std::move(message), bytes, expiry);
    });
  }
  template <std::invocable<const T&> SizeOf>
  BatchResult push_batch(std::span<T> messages, SizeOf size_of, const Expiry& expiry = {}) {
    return push_batch(messages, std::move(size_of), std::stop_token(), expiry);
  }
  template <std::invocable<const T&> SizeOf, std::same_as<std::stop_token> Token>
  BatchResult push_batch(std::span<T> messages, SizeOf size_of, const Token& stop,
                         const Expiry& expiry = {}) {
    return push_each(messages, size_of, [&](T& message, std::uint64_t bytes) {
      return push_by(message, bytes, expiry, {.stop = &stop});
    });
  }

 private:
  [[gnu::always_inline]] auto& inlet() noexcept { return static_cast<Derived&>(*this).inlet(); }

  [[gnu::always_inline]] Answer offer(T& message, std::uint64_t bytes, const Expiry& expiry,
                                      Turn turn) noexcept {
    return inlet().offer(message, bytes, inlet().hub().timing.deadline_for(expiry), turn);
  }

  [[gnu::always_inline]] PushResult push_by(T& message, std::uint64_t bytes, const Expiry& expiry,
                                            const WaitType& wait) noexcept {
    const Answer answer = offer(message, bytes, expiry, {Turn::IfFull::kWait});
    if (WEIR_LIKELY(answer.waits_for == Shortage::kNone)) return {answer.status};
    return {wait_to_push(message, bytes, Expiry(expiry), WaitType(wait), answer)};
  }

  PushResult push_any(T&& message, std::uint64_t bytes, const Expiry& expiry,
                      const WaitType& wait) {
    return push_by(message, bytes, expiry, wait);
  }
  PushResult push_any(const T& message, std::uint64_t bytes, const Expiry& expiry,
                      const WaitType& wait) {
    return push_any(T(message), bytes, expiry, wait);
  }

  template <class SizeOf, class Push>
  static BatchResult push_each(std::span<T> messages, SizeOf& size_of, Push push_one) {
    for (std::size_t done = 0; done < messages.size(); ++done) {
      const PushResult result = push_one(messages[done], size_of(std::as_const(messages[done])));
      if (!result.accepted()) return {done, result.status};
    }
    return {messages.size()};
  }

  [[gnu::noinline]] PushStatus wait_to_push(T& message, std::uint64_t bytes, const Expiry& expiry,
                                            WaitType&& wait, Answer answer) noexcept {
    auto& hub = inlet().hub();
    const typename Presence<Sync>::Stay stay(hub.waiting);
    wait.start();
    std::optional<typename WaitingLine<Sync>::Waiter> new_place;
    auto* const old_place = hub.line.own_waiter();  // Behind that it would wait for ever.
    auto& waiter = old_place != nullptr ? *old_place : new_place.emplace(hub.line, answer.status);
    const auto stopper = wait.on_stop([&hub, &waiter] {
      waiter.turn.wake_one();
      hub.wake_first_producer();
    });
    Turn turn;
    // True if the push is still short of the same thing.
    const auto try_again = [&] {
      turn.first_in_line = turn.first_in_line || waiter.is_first();
      turn.if_full = !wait.is_over()     ? Turn::IfFull::kWait
                     : wait.is_stopped() ? Turn::IfFull::kStop
                                         : Turn::IfFull::kTimeOut;
      const Answer before = std::exchange(answer, offer(message, bytes, expiry, turn));
      return answer.waits_for == before.waits_for;
    };
    for (int looks = 0; answer.waits_for != Shortage::kNone;) {
      if (looks < Sync::kLooksBeforeSleep) {
        looks += kBeatsBetweenTries;
        if (try_again()) Sync::spin(kBeatsBetweenTries);
      } else if (!turn.first_in_line) {
        typename Signal<Sync>::Sleeper sleeper(waiter.turn);
        if (try_again() && !turn.first_in_line) sleeper.sleep(wait.deadline);
      } else {
        hub.with_signal(answer.waits_for, [&]<class AnySignal>(AnySignal& signal) {
          typename AnySignal::Sleeper sleeper(signal);
          if (!try_again()) return;
          sleeper.sleep(std::min(wait.deadline, hub.timing.wake_up_for(inlet().first_deadline())));
        });
        looks = 0;
      }
    }
    return answer.status;
  }

  static constexpr int kBeatsBetweenTries = 32;
};

}  // namespace weir::internal
