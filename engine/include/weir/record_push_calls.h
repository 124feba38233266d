// The calls of a producer of records, which a RecordQueue and its handles have.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <span>
#include <utility>

#include "weir/forbid_membarrier.h"
#include "weir/internal/core/admission.h"

namespace weir {

template <class Fill>
concept FillsRoom = std::invocable<Fill&, std::span<std::byte>>;

// `fill(room)` writes the record's `size` bytes. It runs once, after the record has been accepted.
// If it throws, the push is withdrawn and the exception passes on. Only push() under kBlock and its
// timed forms wait; they answer kStopped if a stop is requested meanwhile.
// `Derived` has inlet().
template <class Derived>
class RecordPushCalls {
 public:
  template <FillsRoom Fill>
  WEIR_INLINE PushResult try_push(std::size_t size, Fill&& fill, const Expiry& expiry = {}) {
    return push_by(size, fill, expiry, internal::kTryOnce);
  }
  template <FillsRoom Fill>
  WEIR_INLINE PushResult push(std::size_t size, Fill&& fill, const Expiry& expiry = {}) {
    return push_by(size, fill, expiry, internal::kWaitIfBlocked);
  }
  template <FillsRoom Fill, class Deadline>
  PushResult push_until(std::size_t size, Fill&& fill, Deadline deadline,
                        const Expiry& expiry = {}) {
    return push_until(size, fill, deadline, StopToken(), expiry);
  }
  template <FillsRoom Fill, class Timeout>
  PushResult push_for(std::size_t size, Fill&& fill, Timeout timeout, const Expiry& expiry = {}) {
    return push_for(size, fill, timeout, StopToken(), expiry);
  }

  template <FillsRoom Fill, std::same_as<StopToken> Token>
  PushResult push(std::size_t size, Fill&& fill, const Token& stop, const Expiry& expiry = {}) {
    return push_by(size, fill, expiry, {true, Wait().or_until(stop)});
  }
  template <FillsRoom Fill, class Deadline, std::same_as<StopToken> Token>
  PushResult push_until(std::size_t size, Fill&& fill, Deadline deadline, const Token& stop,
                        const Expiry& expiry = {}) {
    return push_by(size, fill, expiry, {true, Wait::until(deadline).or_until(stop)});
  }
  template <FillsRoom Fill, class Timeout, std::same_as<StopToken> Token>
  PushResult push_for(std::size_t size, Fill&& fill, Timeout timeout, const Token& stop,
                      const Expiry& expiry = {}) {
    return push_by(size, fill, expiry, {true, Wait::at_most(timeout).or_until(stop)});
  }

  // These push a record for each item, in order, and stop at the first refusal. `size_of(item)`
  // gives its size, and `fill(item, room)` writes it.

  template <std::ranges::input_range Items, class SizeOf, class Fill>
  BatchResult try_push_batch(Items&& items, SizeOf size_of, Fill fill, const Expiry& expiry = {}) {
    return push_each(items, fill,
                     [&](auto& item, auto one) { return try_push(size_of(item), one, expiry); });
  }
  template <std::ranges::input_range Items, class SizeOf, class Fill>
  BatchResult push_batch(Items&& items, SizeOf size_of, Fill fill, const Expiry& expiry = {}) {
    return push_batch(items, std::move(size_of), std::move(fill), StopToken(), expiry);
  }
  template <std::ranges::input_range Items, class SizeOf, class Fill, std::same_as<StopToken> Token>
  BatchResult push_batch(Items&& items, SizeOf size_of, Fill fill, const Token& stop,
                         const Expiry& expiry = {}) {
    return push_each(items, fill,
                     [&](auto& item, auto one) { return push(size_of(item), one, stop, expiry); });
  }

 private:
  using Wait = internal::Wait;

  template <class Fill>
  WEIR_INLINE PushResult push_by(std::size_t size, Fill& fill, const Expiry& expiry,
                                 const internal::Terms& terms) {
    auto call = [&fill](std::span<std::byte> room) { fill(room); };
    return {static_cast<Derived&>(*this).inlet().push(call, size, expiry, terms)};
  }

  template <class Items, class Fill, class Push>
  static BatchResult push_each(Items& items, Fill& fill, Push push_one) {
    BatchResult result;
    for (auto&& item : items) {
      result.status = push_one(item, [&](std::span<std::byte> room) { fill(item, room); }).status;
      if (!result.accepted()) break;
      ++result.count;
    }
    return result;
  }
};

}  // namespace weir
