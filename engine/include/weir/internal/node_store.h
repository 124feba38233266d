// Where nodes come from. A producer owns one block at a time and fills it in address order, so
// messages that follow each other in the queue mostly do so in memory, where prefetching works.
//
// There is no free list, and consumers give nothing back. A hand goes round the blocks; messages
// leave in the order that they came, so the next block is nearly always the one passed longest ago.
// Only a whole round without a free block allocates.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <new>

#include "weir/internal/chunk.h"
#include "weir/internal/link.h"
#include "weir/internal/node.h"
#include "weir/internal/sync.h"

namespace weir::internal {

// The part of its block that a producer has yet to use.
struct Cursor {
  NodeRef next = 0;
  NodeRef end = 0;
  // Leased may use the nodes before this. Whatever else moves `next` sets it anew.
  NodeRef leased_end = 0;
  std::uint32_t block = 0;

  [[nodiscard]] bool owns_block() const noexcept { return end != 0; }
  [[nodiscard]] std::uint32_t chunk() const noexcept { return chunk_of(end - 1); }
};

template <class T, class Sync>
class NodeStore {
 public:
  using ChunkType = Chunk<T, Sync>;
  using Header = NodeHeader<Sync>;
  using NodeType = Node<T, Sync>;

  NodeStore() noexcept {
    chunks_[0].memory.store(reinterpret_cast<std::byte*>(&sentinel_), kRelaxed);
  }
  NodeStore(const NodeStore&) = delete;
  NodeStore& operator=(const NodeStore&) = delete;

  ~NodeStore() {
    for (std::uint32_t number = 1; number < kChunkCount; ++number) {
      if (is_allocated(number)) chunk(number).deallocate();
    }
  }

  // False if there is not that much memory. For a store that is not yet shared.
  bool reserve(std::uint64_t messages) noexcept {
    if (messages == 0) return true;
    // Blocks are reused whole, so some lie partly empty: at the head, and one for each producer.
    constexpr std::uint64_t kSpareNodes = 8 * ChunkType::kMaxBlockNodes;
    std::uint32_t last = 0;
    for (std::uint64_t nodes = 0; nodes < kSpareNodes || nodes - kSpareNodes < messages;) {
      if (++last == kChunkCount) return false;
      nodes += ChunkType::node_count(last);
    }
    for (; last_reserved_ < last; ++last_reserved_) {
      if (!grow()) return false;
    }
    return true;
  }

  [[gnu::always_inline]] Header& header(NodeRef ref) const noexcept {
    return *reinterpret_cast<Header*>(address_of(ref));
  }
  [[gnu::always_inline]] NodeType& node(NodeRef ref) const noexcept {
    return *reinterpret_cast<NodeType*>(address_of(ref));
  }
  // node(next), given the node at `ref`. The branch lets a walk run ahead of the links it loads.
  [[gnu::always_inline]] NodeType& node_after(NodeType& at_ref, NodeRef ref,
                                              NodeRef next) const noexcept {
    return WEIR_LIKELY(next == ref + 1) ? (&at_ref)[1] : node(next);
  }
  // Steps along `link`, which is that of `at`. False if no message follows, or `at` has been
  // reused.
  [[gnu::always_inline]] bool follow(Link link, Place& place, Header*& at) const noexcept {
    if (Place neighbour = place; neighbour.step_to_neighbour(link.next())) {
      place = neighbour;
      at = static_cast<NodeType*>(at) + 1;
      return true;
    }
    if (!link.leads_to_message() || !link.belongs_to(place)) return false;
    place = link.next();
    at = &header(place.node());
    return true;
  }
  typename ChunkType::Deadline& deadline(NodeRef ref) const noexcept {
    return chunk(chunk_of(ref)).deadline(offset_of(ref));
  }

  // Gives an empty cursor a block. False if there is no memory for one.
  // `is_passed(state)` says whether the head has left a block behind.
  template <class IsPassed>
  bool take_block(Cursor& cursor, IsPassed is_passed) noexcept {
    while (!take_free_block(cursor, is_passed)) {
      if (!grow()) return false;
    }
    return true;
  }

  // The same, without allocating.
  template <class IsPassed>
  bool take_free_block(Cursor& cursor, IsPassed is_passed) noexcept {
    const NodeRef hand = hand_.load(kRelaxed);  // A hint: any value will do.
    std::uint32_t number = chunk_of(hand);
    if (take_from(number, offset_of(hand), cursor, is_passed)) return true;
    const std::uint32_t highest = std::max(number, highest_chunk_.load(kRelaxed));
    do {
      number = number == highest ? 1 : number + 1;
      if (take_from(number, 0, cursor, is_passed)) return true;
    } while (number != chunk_of(hand));
    return false;
  }

  // Blocks are reused whole, so a backlog that has fitted once may need a little more room the next
  // time. This allocates that now, while the backlog is growing. A failure can wait until then.
  void prepare_for(std::uint64_t backlog) noexcept {
    if (backlog <= sure_capacity()) return;
    while (backlog > count_sure_capacity() && grow()) {
    }
    sure_capacity_.store(count_sure_capacity(), kRelaxed);
  }
  // Relaxed: a hint, which prepare_for() counts again.
  [[nodiscard]] std::uint64_t sure_capacity() const noexcept {
    return sure_capacity_.load(kRelaxed);
  }

  // `newest` is no earlier than any position in the block.
  void return_block(Cursor& cursor, Position newest) noexcept {
    const std::uint32_t used =
        ChunkType::block_nodes(cursor.chunk()) - offset_of(cursor.end - cursor.next);
    release(cursor.chunk(), cursor.block, BlockState::returned(used, newest));
    // The next producer goes on where this one stopped.
    if (cursor.next != cursor.end) hand_.store(node_ref(cursor.chunk(), cursor.block), kRelaxed);
    cursor = {};
  }

  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    std::size_t bytes = 0;
    for (std::uint32_t number = 1; number < kChunkCount; ++number) {
      if (is_allocated(number)) bytes += ChunkType::bytes(number);
    }
    return bytes;
  }

  // The rest is for one shrinking thread at a time.

  // Closes the chunks that hold nothing to producers. True if there was one.
  template <class ReadHead>
  bool retire_idle_chunks(std::uint64_t backlog, ReadHead read_head) noexcept {
    bool any = false;
    for (std::uint32_t number = last_reserved_ + 1; number < kChunkCount; ++number) {
      if (!is_allocated(number)) continue;
      // Relaxed: the caller's heavy fence publishes the first, and the second is only advice.
      if (seize(number, read_head)) {
        uses_[number].use.store(Use::kRetired, kRelaxed);
        any = true;
      } else if (number > 1 && ChunkType::node_count(number) > 4 * backlog) {
        uses_[number].use.store(Use::kAvoided, kRelaxed);
      }
    }
    return any;
  }

  // No call may be able to reach a retired chunk any more.
  void free_retired_chunks() noexcept {
    for (std::uint32_t number = 1; number < kChunkCount; ++number) {
      if (use_of(number) != Use::kRetired) continue;
      const ChunkType retired = chunk(number);
      chunks_[number].memory.store(nullptr, kRelaxed);
      // [chunk-gone] release; pairs with [retirement-seen], so no one finds the old memory.
      uses_[number].use.store(Use::kOpen, kRelease);
      retired.deallocate();
      sure_capacity_.store(0, kRelaxed);
    }
  }

  // Opens them again, so that giving up costs no capacity.
  void reopen_retired_chunks(Position passed) noexcept {
    for (std::uint32_t number = 1; number < kChunkCount; ++number) {
      if (use_of(number) != Use::kRetired) continue;
      release_seized(number, ChunkType::block_count(number), passed);
      uses_[number].use.store(Use::kOpen, kRelaxed);  // The block states carry the ordering.
    }
  }

 private:
  // A large chunk that a small backlog keeps alive is avoided, so that a later shrink finds it
  // idle.
  enum class Use : std::uint8_t { kOpen, kAvoided, kRetired };
  // Relaxed: a reference to a node is published after its chunk.
  [[gnu::always_inline]] std::byte* address_of(NodeRef ref) const noexcept {
    return chunks_[chunk_of(ref)].memory.load(kRelaxed) + offset_of(ref) * sizeof(NodeType);
  }
  ChunkType chunk(std::uint32_t number) const noexcept {
    return {number, address_of(node_ref(number, 0))};
  }

  // [chunk-seen] acquire; pairs with [chunk-added].
  bool is_allocated(std::uint32_t number) const noexcept {
    return chunks_[number].memory.load(kAcquire) != nullptr;
  }
  // [retirement-seen] acquire; pairs with [chunk-gone].
  Use use_of(std::uint32_t number) const noexcept { return uses_[number].use.load(kAcquire); }

  bool stop_avoiding(std::uint32_t number) noexcept {
    Use avoided = Use::kAvoided;
    return uses_[number].use.compare_exchange_strong(avoided, Use::kOpen, kRelaxed, kRelaxed);
  }

  // Makes a block the caller's if the head has passed it or, unless it must be `whole`, if some of
  // its nodes are unused. Returns how many of its nodes to skip, or kNotClaimed.
  template <class IsPassed>
  std::uint32_t claim(std::uint32_t number, std::uint32_t block, bool whole,
                      IsPassed is_passed) noexcept {
    const ChunkType owner = chunk(number);
    // Relaxed: the swap below confirms it, and a head that is older than it only says "not passed".
    BlockState state{owner.state(block).load(kRelaxed)};
    if (state.is_owned()) return kNotClaimed;
    const bool empty = state.is_fresh() || is_passed(state);
    if (!empty && (whole || state.used() == ChunkType::block_nodes(number))) return kNotClaimed;
    // [block-seen] acquire; pairs with [block-returned].
    if (!owner.state(block).compare_exchange_strong(state.word, BlockState::owned().word, kAcquire,
                                                    kRelaxed)) {
      return kNotClaimed;
    }
    if (state.is_fresh()) owner.construct_block(block);
    return empty ? 0 : state.used();
  }

  template <class IsPassed>
  bool take_from(std::uint32_t number, std::uint32_t block, Cursor& cursor,
                 IsPassed is_passed) noexcept {
    if (use_of(number) != Use::kOpen || !is_allocated(number)) return false;
    for (; block < ChunkType::block_count(number); ++block) {
      const std::uint32_t used = claim(number, block, false, is_passed);
      if (used == kNotClaimed) continue;
      const NodeRef first = node_ref(number, block * ChunkType::block_nodes(number));
      cursor = {
          .next = first + used, .end = first + ChunkType::block_nodes(number), .block = block};
      hand_.store(node_ref(number, block + 1), kRelaxed);
      return true;
    }
    return false;
  }

  std::uint64_t count_sure_capacity() const noexcept {
    std::uint64_t nodes = 0;
    std::uint64_t largest_block = 0;
    for (std::uint32_t number = 1; number <= highest_chunk_.load(kRelaxed); ++number) {
      if (!is_allocated(number)) continue;
      nodes += ChunkType::node_count(number);
      largest_block = std::max<std::uint64_t>(largest_block, ChunkType::block_nodes(number));
    }
    // One block is enough for one producer; a queue that is no longer tiny allows for more.
    return nodes - largest_block * (nodes > 6 * largest_block ? 4 : 1);
  }

  bool grow() noexcept {
    std::uint32_t number = 1;
    for (; number < kChunkCount && is_allocated(number); ++number) {
      if (stop_avoiding(number)) return true;
    }
    std::byte* const memory = number < kChunkCount ? ChunkType::allocate(number) : nullptr;
    if (memory == nullptr) {
      while (++number < kChunkCount) {
        if (stop_avoiding(number)) return true;
      }
      return false;
    }
    std::uint32_t highest = highest_chunk_.load(kRelaxed);
    while (highest < number &&
           !highest_chunk_.compare_exchange_strong(highest, number, kRelaxed, kRelaxed)) {
    }
    std::byte* none = nullptr;
    // [chunk-added] release; pairs with [chunk-seen].
    if (!chunks_[number].memory.compare_exchange_strong(none, memory, kRelease, kRelaxed)) {
      ChunkType(number, memory).deallocate();
    }
    hand_.store(node_ref(number, 0), kRelaxed);
    return true;
  }

  // Takes every block of a chunk, or none.
  template <class ReadHead>
  bool seize(std::uint32_t number, ReadHead read_head) noexcept {
    const ChunkType seized = chunk(number);
    std::uint32_t blocks = 0;
    const auto is_passed = [&read_head](BlockState state) { return state.is_passed(read_head()); };
    bool idle = true;
    while (idle && blocks < ChunkType::block_count(number)) {
      idle = claim(number, blocks, true, is_passed) != kNotClaimed;
      if (!idle) break;
      for (std::uint32_t i = seized.first_offset(blocks); i < seized.first_offset(blocks + 1);
           ++i) {
        idle = idle && seized.node(i).is_vacant();
      }
      ++blocks;
    }
    if (!idle) release_seized(number, blocks, read_head().position() - 1);
    return idle;
  }

  void release(std::uint32_t number, std::uint32_t block, BlockState state) noexcept {
    // [block-returned] release; pairs with [block-seen].
    chunk(number).state(block).store(state.word, kRelease);
  }

  void release_seized(std::uint32_t number, std::uint32_t blocks, Position passed) noexcept {
    for (std::uint32_t block = 0; block < blocks; ++block) {
      release(number, block, BlockState::returned(0, passed));
    }
  }

  static constexpr std::uint32_t kNotClaimed = ~0U;

  struct ChunkEntry {
    Atomic<Sync, std::byte*> memory{nullptr};
  };
  struct UseEntry {
    Atomic<Sync, Use> use{Use::kOpen};
  };

  std::array<ChunkEntry, kChunkCount> chunks_{};
  std::array<UseEntry, kChunkCount> uses_{};
  Header sentinel_;
  std::uint32_t last_reserved_ = 0;
  Atomic<Sync, std::uint32_t> highest_chunk_{1};
  Atomic<Sync, std::uint64_t> sure_capacity_{0};
  // A chunk's number above the index of a block, and written once for each block.
  Atomic<Sync, NodeRef> hand_{node_ref(1, 0)};
};

}  // namespace weir::internal
