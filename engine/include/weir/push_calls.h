// The calls of a producer, which every type of queue or its handle has.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "weir/forbid_membarrier.h"
#include "weir/internal/core/admission.h"
#include "weir/internal/library.h"

namespace weir {

// A refused message stays with the caller, except under kDropIncoming. Only push() under kBlock and
// its timed forms wait. The forms that take `const T&` push a copy.
// `Derived` has inlet().
template <class Derived, class T>
class PushCalls {
  using Wait = internal::Wait;

 public:
  WEIR_INLINE PushResult try_push(T&& message, std::uint64_t bytes,
                                  const Expiry& expiry = {}) noexcept {
    return push_by(message, bytes, expiry, internal::kTryOnce);
  }
  WEIR_INLINE PushResult push(T&& message, std::uint64_t bytes,
                              const Expiry& expiry = {}) noexcept {
    return push_by(message, bytes, expiry, internal::kWaitIfBlocked);
  }
  template <class OtherClock, class OtherDuration>
  PushResult push_until(T&& message, std::uint64_t bytes,
                        std::chrono::time_point<OtherClock, OtherDuration> deadline,
                        const Expiry& expiry = {}) noexcept {
    return push_by(message, bytes, expiry, {true, Wait::until(deadline)});
  }
  template <class Rep, class Period>
  PushResult push_for(T&& message, std::uint64_t bytes, std::chrono::duration<Rep, Period> timeout,
                      const Expiry& expiry = {}) noexcept {
    return push_by(message, bytes, expiry, {true, Wait::at_most(timeout)});
  }

  WEIR_INLINE PushResult try_push(const T& message, std::uint64_t bytes,
                                  const Expiry& expiry = {}) {
    return try_push(T(message), bytes, expiry);
  }
  WEIR_INLINE PushResult push(const T& message, std::uint64_t bytes, const Expiry& expiry = {}) {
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

  template <class Message = T, std::same_as<StopToken> Token>
  PushResult push(Message&& message, std::uint64_t bytes, const Token& stop,
                  const Expiry& expiry = {}) {
    return push_any(std::forward<Message>(message), bytes, expiry, Wait().or_until(stop));
  }
  template <class Message = T, class Deadline, std::same_as<StopToken> Token>
  PushResult push_until(Message&& message, std::uint64_t bytes, Deadline deadline,
                        const Token& stop, const Expiry& expiry = {}) {
    return push_any(std::forward<Message>(message), bytes, expiry,
                    Wait::until(deadline).or_until(stop));
  }
  template <class Message = T, class Timeout, std::same_as<StopToken> Token>
  PushResult push_for(Message&& message, std::uint64_t bytes, Timeout timeout, const Token& stop,
                      const Expiry& expiry = {}) {
    return push_any(std::forward<Message>(message), bytes, expiry,
                    Wait::at_most(timeout).or_until(stop));
  }

  // These push in order, and stop at the first refusal. `size_of(message)` gives its bytes.
  // Other producers' messages may come between those of a batch.

  template <std::invocable<const T&> SizeOf>
  BatchResult try_push_batch(std::span<T> messages, SizeOf size_of, const Expiry& expiry = {}) {
    return push_each(messages, size_of, expiry, internal::kTryOnce);
  }
  template <std::invocable<const T&> SizeOf>
  BatchResult push_batch(std::span<T> messages, SizeOf size_of, const Expiry& expiry = {}) {
    return push_batch(messages, std::move(size_of), StopToken(), expiry);
  }
  template <std::invocable<const T&> SizeOf, std::same_as<StopToken> Token>
  BatchResult push_batch(std::span<T> messages, SizeOf size_of, const Token& stop,
                         const Expiry& expiry = {}) {
    return push_each(messages, size_of, expiry, {true, Wait().or_until(stop)});
  }

 private:
  static constexpr std::size_t kLongestRun = 64;

  WEIR_INLINE auto inlet() noexcept { return static_cast<Derived&>(*this).inlet(); }

  WEIR_INLINE PushResult push_by(T& message, std::uint64_t bytes, const Expiry& expiry,
                                 const internal::Terms& terms) noexcept {
    return {inlet().push(message, bytes, expiry, terms)};
  }

  PushResult push_any(T&& message, std::uint64_t bytes, const Expiry& expiry, const Wait& wait) {
    return push_by(message, bytes, expiry, {true, wait});
  }
  PushResult push_any(const T& message, std::uint64_t bytes, const Expiry& expiry,
                      const Wait& wait) {
    return push_any(T(message), bytes, expiry, wait);
  }

  // What has plain room goes in as a run, and the message after that by itself.
  template <class SizeOf>
  BatchResult push_each(std::span<T> messages, SizeOf& size_of, const Expiry& expiry,
                        const internal::Terms& terms) {
    std::array<std::uint64_t, kLongestRun> sizes;
    for (std::size_t done = 0; done < messages.size();) {
      const std::size_t count = std::min(messages.size() - done, kLongestRun);
      for (std::size_t i = 0; i < count; ++i) sizes[i] = size_of(std::as_const(messages[done + i]));
      for (std::span<const std::uint64_t> rest(sizes.data(), count); !rest.empty();) {
        std::size_t accepted =
            expiry.ttl || expiry.deadline ? 0 : inlet().push_run(&messages[done], rest);
        if (accepted < rest.size()) {
          const PushResult one = push_by(messages[done + accepted], rest[accepted], expiry, terms);
          if (!one.accepted()) return {done + accepted, one.status};
          ++accepted;
        }
        done += accepted;
        rest = rest.subspan(accepted);
      }
    }
    return {messages.size()};
  }
};

}  // namespace weir
