// Amounts of messages, and the limits that they are held to.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>

#include "weir/options.h"
#include "weir/results.h"

namespace weir::internal {

inline constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

// A number of messages and their bytes.
struct Load {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  [[nodiscard, gnu::always_inline]] constexpr bool is_within(Load limit) const noexcept {
    return count <= limit.count && bytes <= limit.bytes;
  }
  // What is left of this without `other`, and no less than nothing.
  [[nodiscard, gnu::always_inline]] constexpr Load beyond(Load other) const noexcept {
    return {count - std::min(count, other.count), bytes - std::min(bytes, other.bytes)};
  }
  // How far this and `more` together are past `limit`. Their sum could wrap.
  [[nodiscard, gnu::always_inline]] constexpr Load excess_with(Load more,
                                                               Load limit) const noexcept {
    return more.beyond(limit.beyond(*this)) + beyond(limit);
  }
  [[nodiscard, gnu::always_inline]] constexpr Load at_most(Load other) const noexcept {
    return {std::min(count, other.count), std::min(bytes, other.bytes)};
  }
  [[nodiscard, gnu::always_inline]] constexpr Load at_least(Load other) const noexcept {
    return {std::max(count, other.count), std::max(bytes, other.bytes)};
  }
  // The refusal for a load that is not within `limit`.
  [[nodiscard, gnu::always_inline]] constexpr PushStatus refusal(Load limit) const noexcept {
    return count > limit.count ? PushStatus::kCountLimit : PushStatus::kByteLimit;
  }

  // Modulo 2^64.
  constexpr Load& operator+=(Load other) noexcept { return *this = *this + other; }
  friend constexpr Load operator+(Load a, Load b) noexcept {
    return {a.count + b.count, a.bytes + b.bytes};
  }
  friend constexpr Load operator-(Load a, Load b) noexcept {
    return {a.count - b.count, a.bytes - b.bytes};
  }
  friend constexpr bool operator==(Load, Load) = default;
};

inline constexpr Load kNoLimit{kUnlimited, kUnlimited};

// Limits that have been checked.
struct Rules {
  Load limit;
  Overflow overflow = Overflow::kReject;

  // Both throw std::invalid_argument, naming the option.
  static Rules from(const Limits& limits) {
    if (to_string(limits.overflow).empty()) {
      throw std::invalid_argument("weir: overflow is " +
                                  std::to_string(static_cast<int>(limits.overflow)) +
                                  ", which is not a strategy");
    }
    return {{checked("max_count", limits.max_count), checked("max_bytes", limits.max_bytes)},
            limits.overflow};
  }
  static Rules from(const Options& options) {
    return from(Limits{options.max_count, options.max_bytes, options.overflow});
  }

  [[nodiscard]] Limits to_limits() const noexcept {
    Limits limits{.overflow = overflow};
    if (limit.count != kUnlimited) limits.max_count = limit.count;
    if (limit.bytes != kUnlimited) limits.max_bytes = limit.bytes;
    return limits;
  }

  [[nodiscard]] bool evicts() const noexcept { return overflow == Overflow::kDropOldest; }
  [[nodiscard]] bool is_too_large(std::uint64_t bytes) const noexcept {
    return overflow != Overflow::kGrow && !Load{1, bytes}.is_within(limit);
  }

  static std::uint64_t checked(const char* option, std::optional<std::uint64_t> value) {
    if (value > kLargestLimit) {
      throw std::invalid_argument(std::string("weir: ") + option + " is " + std::to_string(*value) +
                                  ", above 2^63-1. Was it a negative number?");
    }
    return value.value_or(kUnlimited);
  }
};

}  // namespace weir::internal
