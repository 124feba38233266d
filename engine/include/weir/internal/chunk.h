// One allocation of nodes, divided into blocks that producers take one at a time.
// Its size follows from its number, so it needs no header: [nodes][deadlines][block states].
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

#include "weir/clock.h"
#include "weir/internal/link.h"
#include "weir/internal/node.h"
#include "weir/internal/sync.h"

namespace weir::internal {

// Who may put messages into a block.
struct BlockState {
  std::uint64_t word;

  // Its nodes are not constructed, so its pages are untouched.
  static constexpr BlockState fresh() noexcept { return {kFresh}; }
  static constexpr BlockState owned() noexcept { return {kOwned}; }
  // Its first `used` nodes hold no position after `newest`.
  static constexpr BlockState returned(std::uint32_t used, Position newest) noexcept {
    return {std::uint64_t{used} << kPositionBits | (newest & kPositionMask)};
  }

  [[nodiscard]] constexpr bool is_fresh() const noexcept { return word == kFresh; }
  [[nodiscard]] constexpr bool is_owned() const noexcept { return word == kOwned; }
  [[nodiscard]] constexpr std::uint32_t used() const noexcept {
    return static_cast<std::uint32_t>(word >> kPositionBits);
  }

  // Whether the head has left the block behind. `head` must have been read after this state.
  [[nodiscard]] constexpr bool is_passed(Place head) const noexcept {
    const std::int64_t ahead = distance(head.position(), word);
    const std::int64_t first_needed = head.node() == kSentinel ? 1 : 0;
    return ahead < first_needed || ahead >= std::int64_t{1} << kNodeRefBits;
  }

  // The same by where the head was at any time. That can only show it for a recent block.
  [[nodiscard]] constexpr bool was_passed(Position old_head) const noexcept {
    const std::int64_t behind = distance(word, old_head);
    return behind > 0 && behind < std::int64_t{1} << kNodeRefBits;
  }

 private:
  static constexpr std::uint64_t kFresh = std::uint64_t{1} << 63;
  static constexpr std::uint64_t kOwned = std::uint64_t{1} << 62;
};

template <class T, class Sync>
class Chunk {
 public:
  using NodeType = Node<T, Sync>;
  using Deadline = Atomic<Sync, Duration::rep>;
  using State = Atomic<Sync, std::uint64_t>;

  Chunk(std::uint32_t number, std::byte* memory) noexcept : number_(number), memory_(memory) {}

  // Chunk 1 keeps a small queue within 4 KiB. Capacity then doubles up to 65,536 nodes, and from
  // there grows by at most a quarter, which bounds the memory that a large backlog leaves unused.
  static constexpr std::uint32_t node_count(std::uint32_t number) noexcept {
    constexpr std::uint32_t kSecond = std::clamp(
        std::bit_floor(nodes_within(4096, Sync::kSecondChunkNodes)), 2U, Sync::kSecondChunkNodes);
    constexpr auto kLastDoubling = static_cast<std::uint32_t>(18 - std::countr_zero(kSecond));
    if (number == 1) return 2 * kFirstBlockNodes;
    if (number <= kLastDoubling) return kSecond << (std::max(number, 3U) - 3);
    const std::uint32_t bits = 14 + (number - kLastDoubling - 1) / 4;
    // The largest stop short of the next chunk's references, so consecutive ones are neighbours.
    return bits < kOffsetBits ? 1U << bits : (1U << kOffsetBits) - kMaxBlockNodes;
  }
  static constexpr std::uint32_t block_nodes(std::uint32_t number) noexcept {
    return number == 1 ? kFirstBlockNodes : std::min(node_count(number) / 2, kMaxBlockNodes);
  }
  static constexpr std::uint32_t block_count(std::uint32_t number) noexcept {
    return number == 1 ? 2 : node_count(number) >> std::countr_zero(block_nodes(number));
  }
  static constexpr std::size_t bytes(std::uint32_t number) noexcept {
    return node_count(number) * kBytesPerNode + block_count(number) * sizeof(State);
  }

  // Null if there is no memory.
  static std::byte* allocate(std::uint32_t number) noexcept {
    const Chunk chunk(number, static_cast<std::byte*>(Sync::allocate(bytes(number), kAlignment)));
    if (chunk.memory_ == nullptr) return nullptr;
    for (std::uint32_t block = 0; block < block_count(number); ++block) {
      new (&chunk.state(block)) State(BlockState::fresh().word);
    }
    return chunk.memory_;
  }

  // No message may be left in it, and no thread able to reach it.
  void deallocate() const noexcept {
    for (std::uint32_t block = 0; block < block_count(number_); ++block) {
      if (!BlockState{state(block).load(kRelaxed)}.is_fresh()) {
        std::destroy_n(&node(first_offset(block)), block_nodes(number_));
        std::destroy_n(&deadline(first_offset(block)), block_nodes(number_));
      }
      std::destroy_at(&state(block));
    }
    Sync::deallocate(memory_, kAlignment);
  }

  void construct_block(std::uint32_t block) const noexcept {
    for (std::uint32_t offset = first_offset(block); offset < first_offset(block + 1); ++offset) {
      new (&node(offset)) NodeType;
      new (&deadline(offset)) Deadline(0);
    }
  }

  [[nodiscard]] std::uint32_t first_offset(std::uint32_t block) const noexcept {
    return block * block_nodes(number_);
  }
  [[nodiscard]] NodeType& node(std::uint32_t offset) const noexcept {
    return reinterpret_cast<NodeType*>(memory_)[offset];
  }
  // Apart from the nodes, so that a queue without expiry never fetches them.
  [[nodiscard]] Deadline& deadline(std::uint32_t offset) const noexcept {
    return reinterpret_cast<Deadline*>(memory_ + node_count(number_) * sizeof(NodeType))[offset];
  }
  [[nodiscard]] State& state(std::uint32_t block) const noexcept {
    return reinterpret_cast<State*>(memory_ + node_count(number_) * kBytesPerNode)[block];
  }

 private:
  static constexpr std::size_t kBytesPerNode = sizeof(NodeType) + sizeof(Deadline);
  static constexpr std::size_t kAlignment = std::max(kIsolationBytes, alignof(NodeType));

  static constexpr std::uint32_t nodes_within(std::size_t budget_bytes,
                                              std::uint32_t most) noexcept {
    return static_cast<std::uint32_t>(
        std::clamp<std::size_t>(budget_bytes / kBytesPerNode, 1, most));
  }
  static constexpr std::uint32_t kFirstBlockNodes = nodes_within(768, Sync::kMaxBlockNodes);

 public:
  static constexpr std::uint32_t kMaxBlockNodes =
      std::bit_floor(nodes_within(16384, Sync::kMaxBlockNodes));

 private:
  std::uint32_t number_;
  std::byte* memory_;
};

}  // namespace weir::internal
