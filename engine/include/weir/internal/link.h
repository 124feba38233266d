// The two kinds of 64-bit word that hold the chain together.
//
//   Place       [ node: 28                                       ][ position: 36 ]
//   Link        a Place, the next message's; or, in the last node,
//   end Link    [ 1 1 ][ closed: 1 ][ rules index: 1 ][ era: 24  ][ position: 36 ]
//
// The link of the node at position p always holds p + 1. Positions only grow, so that tells a
// reader whether the node has been reused. It can be fooled only if it stalls for 2^36 pushes.
#pragma once

#include <cstdint>

#include "weir/internal/platform.h"

namespace weir::internal {

// Counts the messages ever accepted, modulo 2^36. Bits above those are ignored.
using Position = std::uint64_t;
inline constexpr int kPositionBits = 36;
inline constexpr int kNodeRefBits = 64 - kPositionBits;
inline constexpr Position kPositionMask = (Position{1} << kPositionBits) - 1;

// Negative if `to` comes first.
constexpr std::int64_t distance(Position from, Position to) noexcept {
  return static_cast<std::int64_t>((to - from) << kNodeRefBits) >> kNodeRefBits;
}

// A chunk's number above an offset into it. The top quarter of the numbers marks end links.
// It is 64 bits wide because GCC spills a narrower one and reloads it wide, which stalls the push.
using NodeRef = std::uint64_t;
inline constexpr int kOffsetBits = 21;
inline constexpr std::uint32_t kChunkCount = 96;
// The one node of chunk 0. It holds no message, and stands in a queue that has no other.
inline constexpr NodeRef kSentinel = 0;

constexpr NodeRef node_ref(std::uint32_t chunk, std::uint32_t offset) noexcept {
  return NodeRef{chunk} << kOffsetBits | offset;
}
constexpr std::uint32_t chunk_of(NodeRef node) noexcept {
  return static_cast<std::uint32_t>(node >> kOffsetBits);
}
constexpr std::uint32_t offset_of(NodeRef node) noexcept {
  return static_cast<std::uint32_t>(node) & ((1U << kOffsetBits) - 1);
}

struct Place {
  std::uint64_t word;

  static constexpr Place of(NodeRef node, Position position) noexcept {
    return {node << kPositionBits | (position & kPositionMask)};
  }
  [[nodiscard]] constexpr Position position() const noexcept { return word; }
  [[nodiscard]] constexpr NodeRef node() const noexcept { return word >> kPositionBits; }
  // Moves on by a position and a node, and says whether that is where `next` is. Guessing so lets a
  // walk run ahead of the links that it loads. False too if the position may have carried.
  [[gnu::always_inline]] bool step_to_neighbour(Place next) noexcept {
    word += of(1, 1).word;
    return WEIR_LIKELY(opaque(next.word) == word) &&
           WEIR_LIKELY(static_cast<std::uint32_t>(word) != 0);
  }
};

struct Link {
  std::uint64_t word;

  static constexpr Link to(Place next) noexcept { return {next.word}; }
  static constexpr Link first_end(Position next) noexcept {
    return {kEndBits | (next & kPositionMask)};
  }

  [[nodiscard]] constexpr Position position() const noexcept { return word; }
  [[nodiscard]] constexpr bool belongs_to(Place place) const noexcept {
    return distance(place.position() + 1, position()) == 0;
  }
  [[nodiscard]] constexpr bool is_end() const noexcept { return word >= kEndBits; }
  // The sentinel has taken over this node's position, and its link is the one to read.
  [[nodiscard]] constexpr bool is_forward() const noexcept { return next().node() == kSentinel; }
  // Neither an end nor a forward.
  [[nodiscard]] constexpr bool leads_to_message() const noexcept {
    return next().node() - 1 < node_ref(kChunkCount, 0) - 1;
  }
  [[nodiscard]] constexpr Place next() const noexcept { return {word}; }

  // The rest is for end links.
  [[nodiscard]] constexpr bool is_closed() const noexcept { return (word & kClosedBit) != 0; }
  [[nodiscard]] constexpr unsigned rules_index() const noexcept { return (word & kRulesBit) != 0; }
  [[nodiscard]] constexpr Link closed() const noexcept { return {word | kClosedBit}; }
  // Until then, advanced(1) is a plain addition.
  [[nodiscard]] constexpr bool is_last_of_era() const noexcept {
    return (word + 1) << kNodeRefBits == 0;
  }
  // Modulo 2^60.
  [[nodiscard]] constexpr std::uint64_t pushes_since(Link first,
                                                     std::uint64_t rule_changes) const noexcept {
    return (word - first.word - (rule_changes << kPositionBits)) & kSerialMask;
  }
  // The position carries into the era, so end links that are far apart never look close.
  [[nodiscard]] constexpr Link advanced(std::uint64_t by) const noexcept {
    return {(word & ~kSerialMask) | ((word + by) & kSerialMask)};
  }
  [[nodiscard]] constexpr Link with_other_rules() const noexcept {
    return {advanced(kPositionMask + 1).word ^ kRulesBit};
  }

 private:
  static constexpr std::uint64_t kEndBits = std::uint64_t{3} << 62;
  static constexpr std::uint64_t kClosedBit = std::uint64_t{1} << 61;
  static constexpr std::uint64_t kRulesBit = std::uint64_t{1} << 60;
  static constexpr std::uint64_t kSerialMask = kRulesBit - 1;
};

static_assert(Link::to(Place::of(node_ref(kChunkCount, 0), 0)).is_end());
static_assert(!Link::to(Place::of(node_ref(kChunkCount, 0) - 1, kPositionMask)).is_end());

}  // namespace weir::internal
