// Where a message is in a chain: the word that the head and the tail hold, and running totals.
#pragma once

#include <cstdint>

#include "weir/internal/budget/load.h"

namespace weir::internal {

// A node's number in its store.
using NodeRef = std::uint32_t;
inline constexpr int kNodeRefBits = 27;
inline constexpr NodeRef kNoNode = 0;
// Each chain's own node. It holds no message, and stands in a chain that has no other.
inline constexpr NodeRef kSentinel = 1;

// Counts the messages ever linked, in the high bits of a word so that it wraps by itself. A stale
// reader can be fooled only if it stalls for 2^34 pushes.
using Position = std::uint64_t;
inline constexpr int kPositionShift = 30;
inline constexpr Position kOneStep = Position{1} << kPositionShift;
inline constexpr Position kPositionMask = ~(kOneStep - 1);

constexpr bool is_before(Position a, Position b) noexcept {
  return static_cast<std::int64_t>(a - b) < 0;
}

// The count whose low bits `position` has, and which is nearest to `estimate`.
constexpr std::uint64_t count_near(std::uint64_t estimate, Position position) noexcept {
  const auto off = static_cast<std::int64_t>(position - estimate * kOneStep) >> kPositionShift;
  return estimate + static_cast<std::uint64_t>(off);
}

// [ position: 34 ][ flags: 3 ][ node: 27 ]. A chain's owner gives the flags their meaning.
struct Place {
  static constexpr std::uint64_t kFirstFlag = std::uint64_t{1} << kNodeRefBits;
  static constexpr std::uint64_t kClosed = kFirstFlag << 2;  // In a tail.

  std::uint64_t word = 0;

  [[nodiscard, gnu::always_inline]] constexpr Position position() const noexcept {
    return word & kPositionMask;
  }
  [[nodiscard, gnu::always_inline]] constexpr NodeRef node() const noexcept {
    return static_cast<NodeRef>(word & (kFirstFlag - 1));
  }
  [[nodiscard, gnu::always_inline]] constexpr bool has(std::uint64_t flag) const noexcept {
    return (word & flag) != 0;
  }
  [[nodiscard, gnu::always_inline]] constexpr Place on(NodeRef other) const noexcept {
    return {word - node() + other};
  }
  [[nodiscard, gnu::always_inline]] constexpr Place then(NodeRef next) const noexcept {
    return {on(next).word + kOneStep};
  }
  friend constexpr bool operator==(Place, Place) = default;
};

// A position, and the bytes of all messages up to it. The load of a chain is the difference between
// two levels. The bytes have 94 bits, so that no sizes which a backlog can state wrap them.
struct Level {
  std::uint64_t stamp = 0;  // The position, above the high bits of the bytes.
  std::uint64_t low_bytes = 0;

  [[nodiscard, gnu::always_inline]] constexpr Position position() const noexcept {
    return stamp & kPositionMask;
  }

  [[nodiscard, gnu::always_inline]] constexpr Level then(std::uint64_t bytes) const noexcept {
    Level next{stamp + kOneStep, low_bytes + bytes};
    if (__builtin_expect(next.low_bytes < bytes, false)) {
      next.stamp = next.position() | ((stamp + 1) & ~kPositionMask);
    }
    return next;
  }

  [[nodiscard, gnu::always_inline]] constexpr Level before(Load load) const noexcept {
    const std::uint64_t borrow = low_bytes < load.bytes ? 1 : 0;
    return {(position() - load.count * kOneStep) | ((stamp - borrow) & ~kPositionMask),
            low_bytes - load.bytes};
  }

  // The bytes saturate.
  [[nodiscard, gnu::always_inline]] constexpr Load since(Level earlier) const noexcept {
    const std::uint64_t apart = stamp - earlier.stamp;
    if (__builtin_expect((apart & ~kPositionMask) == 0, true)) {
      return {apart >> kPositionShift, low_bytes - earlier.low_bytes};
    }
    const bool borrows = (apart & ~kPositionMask) == 1 && low_bytes < earlier.low_bytes;
    return {(position() - earlier.position()) >> kPositionShift,
            borrows ? low_bytes - earlier.low_bytes : kUnlimited};
  }
};

}  // namespace weir::internal
