// One allocation of nodes, cut into blocks of one size.
//
//   [ a free-list link for each block ][ two marks for each node ] | [ the nodes ]
//
// Consumers write the marks and never the nodes, so a node's line is not taken from its readers.
// Node numbers run through the chunks in order, and each chunk adds a quarter or less to the last.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

#include "weir/internal/chain/node.h"

namespace weir::internal {

// A node can be used again once its message is out, the head has moved beyond it, and its link has
// been written, which a stalled producer may do late.
enum class Passage : std::uint8_t { kNone, kPassed, kPassedUnlinked };

template <class Sync>
struct Marks {
  Atomic<Sync, bool> emptied{false};
  Atomic<Sync, Passage> passage{Passage::kNone};
};

template <class T, class Sync>
class Chunk {
 public:
  using NodeType = Node<T, Sync>;
  using FreeLink = Atomic<Sync, NodeRef>;

  // The first chunks have 8 nodes, or fewer if those are large or if blocks must be tiny.
  static constexpr unsigned kFirstShift = sizeof(NodeType) > 512                               ? 0
                                          : sizeof(NodeType) > 192 || Sync::kMaxBlockNodes < 8 ? 1
                                                                                               : 3;
  static constexpr unsigned kCount = 4 * (kNodeRefBits - 2 - kFirstShift);
  // In a free-list link: the nodes of this block have yet to be constructed.
  static constexpr NodeRef kUnused = NodeRef{1} << kNodeRefBits;

  [[gnu::always_inline]] static unsigned shift_of(NodeRef node) noexcept {
    return (31U ^ static_cast<unsigned>(__builtin_clz(node))) - 2;
  }
  [[gnu::always_inline]] static unsigned index_of(NodeRef node) noexcept {
    return (node >> shift_of(node)) + 4 * (shift_of(node) - kFirstShift - 1);
  }
  [[gnu::always_inline]] static std::uint32_t offset_of(NodeRef node) noexcept {
    return node & ((1U << shift_of(node)) - 1);
  }
  static NodeRef first_node(unsigned index) noexcept {
    return (4 + index % 4) << (index / 4 + kFirstShift);
  }
  // A large chunk leaves out as many nodes as its marks take, to stay within a power of two.
  static std::uint32_t node_count(unsigned index) noexcept {
    const std::uint32_t span = 1U << (index / 4 + kFirstShift);
    return span - span / 2048 * 64;
  }

  // Its blocks are linked in order. Null if there is no memory.
  static Chunk make(unsigned index, std::uint32_t block_nodes, bool touch) noexcept {
    const std::size_t side = side_bytes(index, block_nodes);
    const std::size_t nodes = node_count(index) * sizeof(NodeType);
    auto* const memory = static_cast<std::byte*>(Sync::allocate(side + nodes, alignof(NodeType)));
    if (memory == nullptr) return {};
    if (touch) std::memset(memory + side, 0, nodes);
    const Chunk chunk{reinterpret_cast<std::uintptr_t>(memory + side) + block_nodes - 1};
    std::uninitialized_value_construct_n(chunk.marks(node_count(index) - 1), node_count(index));
    for (std::uint32_t offset = 0; offset < node_count(index); offset += block_nodes) {
      ::new (chunk.free_link(index, offset))
          FreeLink((first_node(index) + offset + block_nodes) | kUnused);
    }
    return chunk;
  }

  void release(unsigned index) const noexcept {
    Sync::deallocate(reinterpret_cast<std::byte*>(node(0)) - side_bytes(index, block_nodes()),
                     alignof(NodeType));
  }

  [[nodiscard]] std::size_t bytes(unsigned index) const noexcept {
    return side_bytes(index, block_nodes()) + node_count(index) * sizeof(NodeType);
  }
  [[nodiscard, gnu::always_inline]] std::uint32_t block_mask() const noexcept {
    return word % kLineBytes;
  }
  [[nodiscard]] std::uint32_t block_nodes() const noexcept { return block_mask() + 1; }
  [[nodiscard, gnu::always_inline]] NodeType* node(std::uint32_t offset) const noexcept {
    return reinterpret_cast<NodeType*>(word - block_mask()) + offset;
  }
  // They run backwards from the first node.
  [[nodiscard, gnu::always_inline]] Marks<Sync>* marks(std::uint32_t offset) const noexcept {
    return reinterpret_cast<Marks<Sync>*>(node(0)) - 1 - offset;
  }
  [[nodiscard]] FreeLink* free_link(unsigned index, std::uint32_t offset) const noexcept {
    return reinterpret_cast<FreeLink*>(reinterpret_cast<std::byte*>(node(0)) - marks_bytes(index)) -
           1 - (offset >> std::countr_zero(block_nodes()));
  }

  std::uintptr_t word = 0;  // The first node's address, plus the size of a block less one.

 private:
  static_assert(Sync::kMaxBlockNodes <= kLineBytes);

  static std::size_t round_up(std::size_t bytes, std::size_t unit) noexcept {
    return (bytes + unit - 1) / unit * unit;
  }
  static std::size_t marks_bytes(unsigned index) noexcept {
    return round_up(node_count(index) * sizeof(Marks<Sync>), alignof(FreeLink));
  }
  static std::size_t side_bytes(unsigned index, std::uint32_t block_nodes) noexcept {
    return round_up(marks_bytes(index) + node_count(index) / block_nodes * sizeof(FreeLink),
                    alignof(NodeType));
  }
};

}  // namespace weir::internal
