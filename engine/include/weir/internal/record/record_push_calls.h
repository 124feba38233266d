// Every form of push for records, over those of PushCalls.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <span>
#include <stop_token>
#include <utility>

#include "weir/internal/calls/push_calls.h"
#include "weir/internal/lane/lane_inlet.h"
#include "weir/internal/record/record_core.h"

namespace weir::internal {

template <class Fill>
concept FillsRoom = std::invocable<Fill&, std::span<std::byte>>;

// `fill(room)` writes the record's `size` bytes. It runs once, after the record has been accepted.
// If it throws, the push is withdrawn and the exception passes on. Only push() under kBlock and its
// timed forms wait; they answer kStopped if a stop is requested meanwhile.
template <class Sync>
class RecordPushCalls {
 public:
  template <FillsRoom Fill>
  PushResult try_push(std::size_t size, Fill&& fill, const Expiry& expiry = {}) {
    return with(fill, [&](Draft&& it) { return drafts_.try_push(std::move(it), size, expiry); });
  }
  template <FillsRoom Fill>
  PushResult push(std::size_t size, Fill&& fill, const Expiry& expiry = {}) {
    return with(fill, [&](Draft&& it) { return drafts_.push(std::move(it), size, expiry); });
  }
  template <FillsRoom Fill, class Deadline>
  PushResult push_until(std::size_t size, Fill&& fill, Deadline deadline,
                        const Expiry& expiry = {}) {
    return push_until(size, fill, deadline, std::stop_token(), expiry);
  }
  template <FillsRoom Fill, class Timeout>
  PushResult push_for(std::size_t size, Fill&& fill, Timeout timeout, const Expiry& expiry = {}) {
    return push_for(size, fill, timeout, std::stop_token(), expiry);
  }

  template <FillsRoom Fill, std::same_as<std::stop_token> Token>
  PushResult push(std::size_t size, Fill&& fill, const Token& stop, const Expiry& expiry = {}) {
    return with(fill, [&](Draft&& it) { return drafts_.push(std::move(it), size, stop, expiry); });
  }
  template <FillsRoom Fill, class Deadline, std::same_as<std::stop_token> Token>
  PushResult push_until(std::size_t size, Fill&& fill, Deadline deadline, const Token& stop,
                        const Expiry& expiry = {}) {
    return with(fill, [&](Draft&& it) {
      return drafts_.push_until(std::move(it), size, deadline, stop, expiry);
    });
  }
  template <FillsRoom Fill, class Timeout, std::same_as<std::stop_token> Token>
  PushResult push_for(std::size_t size, Fill&& fill, Timeout timeout, const Token& stop,
                      const Expiry& expiry = {}) {
    return with(fill, [&](Draft&& it) {
      return drafts_.push_for(std::move(it), size, timeout, stop, expiry);
    });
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
    return push_batch(items, std::move(size_of), std::move(fill), std::stop_token(), expiry);
  }
  template <std::ranges::input_range Items, class SizeOf, class Fill,
            std::same_as<std::stop_token> Token>
  BatchResult push_batch(Items&& items, SizeOf size_of, Fill fill, const Token& stop,
                         const Expiry& expiry = {}) {
    return push_each(items, fill,
                     [&](auto& item, auto one) { return push(size_of(item), one, stop, expiry); });
  }

 protected:
  using Inlet = LaneInlet<RecordCore<Sync>>;
  explicit RecordPushCalls(Inlet inlet) noexcept : drafts_{{}, std::move(inlet)} {}

 private:
  struct Drafts : PushCalls<Drafts, Draft, Sync> {
    Inlet& inlet() noexcept { return way_in; }
    Inlet way_in;
  };

  template <class Fill, class Push>
  [[gnu::always_inline]] static PushResult with(Fill& fill, Push push_draft) {
    const auto call = [&fill](std::span<std::byte> room) { fill(room); };
    Draft draft(std::in_place, call);
    const PushResult result = push_draft(static_cast<Draft&&>(draft));  // No push moves from it.
    draft.rethrow();
    return result;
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

  Drafts drafts_;
};

}  // namespace weir::internal
