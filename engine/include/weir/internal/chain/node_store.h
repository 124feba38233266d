// The nodes of a queue. A producer fills one block of them at a time, in address order, and the
// consumer that passes a block's last node hands the block back.
//
// Lock-free, apart from allocation. A block in which a slow thread still holds a node is put aside,
// so that thread holds up no one.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "weir/internal/chain/chunk.h"

namespace weir::internal {

// What is left of the block that one producer is filling.
template <class T, class Sync>
struct Cursor {
  Node<T, Sync>* node = nullptr;  // Null until the first block.
  NodeRef ref = kNoNode;
  NodeRef next_block = kNoNode;
  std::uint32_t left = 0;
};

template <class T, class Sync>
class NodeStore {
 public:
  using NodeType = Node<T, Sync>;
  using CursorType = Cursor<T, Sync>;

  struct Slot {
    NodeType* node;
    Marks<Sync>* marks;
    NodeRef ref;
    std::uint32_t block_mask;

    [[nodiscard, gnu::always_inline]] bool ends_block() const noexcept {
      return (~ref & block_mask) == 0;
    }
  };

  explicit NodeStore(std::uint32_t max_block_nodes = Sync::kMaxBlockNodes) noexcept
      : max_block_nodes_(max_block_nodes) {}
  NodeStore(const NodeStore&) = delete;
  NodeStore& operator=(const NodeStore&) = delete;
  ~NodeStore() {
    for (unsigned index = 0; index < kChunks; ++index) {
      if (chunk(index).word != 0) chunk(index).release(index);
    }
  }

  [[nodiscard, gnu::always_inline]] Slot at(NodeRef ref) const noexcept {
    const ChunkType home = chunk(ChunkType::index_of(ref));
    const std::uint32_t offset = ChunkType::offset_of(ref);
    return {home.node(offset), home.marks(offset), ref, home.block_mask()};
  }

  // The same, and cheaper if `ref` comes right after `known`.
  [[nodiscard, gnu::always_inline]] Slot after(Slot known, NodeRef ref) const noexcept {
    if (ref != known.ref + 1 || known.ends_block()) return at(ref);
    return {known.node + 1, known.marks - 1, known.ref + 1, known.block_mask};
  }

  // For a cursor with nothing left. False if there is no memory.
  [[gnu::noinline]] bool refill(CursorType& cursor, std::uint32_t threads,
                                std::uint32_t least_block = 1) noexcept {
    while (!take_block(cursor)) {
      if (!recover_put_aside() && !grow(threads, false, least_block)) return false;
    }
    return true;
  }

  [[gnu::always_inline]] static bool is_ready(const CursorType& cursor) noexcept {
    return cursor.left != 0;
  }
  // For a lane. Taking a block moves three cache lines, so however many threads there are, its
  // blocks are no smaller than the first chunk.
  bool make_ready(CursorType& cursor, std::uint32_t threads) noexcept {
    return is_ready(cursor) || refill(cursor, threads, ChunkType::node_count(0));
  }

  // Moves on from a node that has been linked, and fetches what the next pushes will write.
  [[gnu::always_inline]] void advance(CursorType& cursor) noexcept {
    ++cursor.node;
    ++cursor.ref;
    if (--cursor.left > kNear) cursor.node[kNear].prefetch_to_fill();
    if (cursor.left > kFar) return cursor.node[kFar].prefetch_to_fill();
    if (cursor.left <= kNear + 2) look_ahead(cursor);
  }

  // [let-go] release, both; pairs with [is-free].
  [[gnu::always_inline]] static void empty(Slot slot) noexcept {
    slot.node->clear();
    slot.marks->emptied.store(true, kRelease);
  }
  // The head has left this node. A thread that also pushes keeps a freed block in its own cursor.
  [[gnu::always_inline]] void pass(Slot slot, Passage passage, CursorType* own) noexcept {
    slot.marks->passage.store(passage, kRelease);  // [let-go]
    if (WEIR_UNLIKELY(slot.ends_block())) hand_back(slot.ref - slot.block_mask, own);
  }

  // Takes back what a cursor holds. No one else may be using it.
  void abandon(CursorType& cursor) noexcept {
    const CursorType held = std::exchange(cursor, {});
    if (held.next_block != kNoNode) put(held.next_block);
    for (NodeRef ref = held.ref; ref != held.ref + held.left; ++ref) {
      at(ref).marks->emptied.store(true, kRelaxed);  // pass() publishes it.
      pass(at(ref), Passage::kPassed, nullptr);
    }
  }

  // A backlog of one producer up to this long needs no more memory, wherever in its blocks it lies.
  // Relaxed, like all these figures: they only size things.
  [[nodiscard]] std::uint64_t sure_capacity() const noexcept {
    const std::uint32_t nodes = capacity_.load(kRelaxed);
    return nodes - std::min(nodes, largest_block_.load(kRelaxed));
  }
  void prepare(std::uint64_t count, std::uint32_t threads) noexcept {
    while (sure_capacity() < count && grow(threads, false)) {
    }
  }

  // With more, larger blocks cost memory and save no cache misses.
  static constexpr std::uint32_t kThreadsToWiden = 4;

  // For steady traffic between threads, however short the backlog. Changing blocks is what costs it
  // cache misses, so it is given a few that are larger than a small queue would have.
  [[gnu::noinline]] void widen() noexcept {
    if (max_block_nodes_ < kWideNodes || sizeof(NodeType) > 2 * kLineBytes ||
        is_wide_.load(kRelaxed))
      return;
    is_wide_.store(true, kRelaxed);
    const unsigned first = ChunkType::index_of(4 * kWideNodes);
    for (unsigned index = first; index < first + 4; ++index) {
      if (chunk(index).word == 0) add_chunk(index, kWideNodes, false, false);
    }
  }

  // With a partly used block for each of six producers. False if there is no memory.
  [[nodiscard]] bool reserve(std::uint64_t count) noexcept {
    if (count >= std::uint64_t{1} << kNodeRefBits) return false;
    while (count > 0 && sure_capacity() <= count + 6 * largest_block_.load(kRelaxed)) {
      if (!grow(1, true)) return false;
    }
    reserved_ = capacity_.load(kRelaxed);
    return true;
  }

  // Frees the chunks that hold nothing, but keeps room for `backlog` to move out of the
  // others. `await_calls()` waits until no call can still be reading them. It needs shrink_mutex().
  template <class AwaitCalls>
  void shrink(Load backlog, AwaitCalls await_calls) noexcept {
    is_wide_.store(false, kRelaxed);
    recover_put_aside();
    std::array<Run, kChunks> free{};
    for (Stack* const stack : {&preferred_, &others_}) {
      for_each_taken(*stack, [&](NodeRef block) { add(free[ChunkType::index_of(block)], block); });
    }
    const std::uint64_t wanted = std::max<std::uint64_t>(reserved_, 2 * backlog.count);
    unsigned kept = 0;
    for (std::uint64_t nodes = 0; nodes < wanted && kept < kChunks; ++kept) {
      nodes += ChunkType::node_count(kept);
    }
    preferred_end_.store(ChunkType::first_node(kept), kRelaxed);
    const auto is_doomed = [&](unsigned index) {
      return index >= kept && free[index].nodes == ChunkType::node_count(index);
    };
    for (unsigned index = kChunks; index-- > 0;) {
      if (!is_doomed(index)) put(free[index]);
    }
    const bool unread = await_calls();
    std::uint32_t largest_block = 0;
    for (unsigned index = 0; index < kChunks; ++index) {
      if (is_doomed(index)) unread ? release(index) : put(free[index]);
      largest_block = std::max(largest_block, chunk(index).block_nodes());
    }
    largest_block_.store(largest_block, kRelaxed);
  }

  typename Sync::Mutex& shrink_mutex() noexcept { return shrink_mutex_; }

  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    std::size_t bytes = 0;
    for (unsigned index = 0; index < kChunks; ++index) {
      if (const ChunkType each = chunk(index); each.word != 0) bytes += each.bytes(index);
    }
    return bytes;
  }

 private:
  using ChunkType = Chunk<T, Sync>;
  using Stack = Atomic<Sync, std::uint64_t>;  // A count of its changes, above its first block.
  static constexpr unsigned kChunks = ChunkType::kCount;
  static constexpr NodeRef kRefMask = ChunkType::kUnused - 1;
  // How many nodes ahead a push fetches: for a thread that works, and for one that calls flat out.
  static constexpr std::uint32_t kNear = 2;
  static constexpr std::uint32_t kFar = 8;
  static constexpr std::uint32_t kPreferredNodes = std::min(8U, Sync::kMaxBlockNodes);
  static constexpr std::uint32_t kWideNodes = 32;

  // Linked blocks of one chunk.
  struct Run {
    NodeRef first = kNoNode;
    NodeRef last = kNoNode;
    std::uint32_t nodes = 0;
  };

  // Relaxed: a chunk is published with its blocks, by [block-put].
  [[nodiscard, gnu::always_inline]] ChunkType chunk(unsigned index) const noexcept {
    return {chunks_[index].load(kRelaxed)};
  }

  // Relaxed too: the stacks publish the links, and a stale one fails its CAS.
  [[nodiscard]] typename ChunkType::FreeLink& free_link(NodeRef block) const noexcept {
    const unsigned index = ChunkType::index_of(block);
    return *chunk(index).free_link(index, ChunkType::offset_of(block));
  }
  void relink(NodeRef block, NodeRef next) noexcept {
    auto& link = free_link(block);
    link.store((link.load(kRelaxed) & ChunkType::kUnused) | next, kRelaxed);
  }
  void add(Run& run, NodeRef block) noexcept {
    relink(block, run.first);
    run = {block, run.nodes == 0 ? block : run.last, run.nodes + at(block).block_mask + 1};
  }

  static std::uint64_t with_top(std::uint64_t stack, NodeRef block) noexcept {
    return (stack | kRefMask) + 1 + block;
  }
  void push(Stack& stack, NodeRef first, NodeRef last) noexcept {
    std::uint64_t seen = stack.load(kRelaxed);
    do {
      relink(last, seen & kRefMask);
      // [block-put] release; pairs with [top-seen].
    } while (!stack.compare_exchange_strong(seen, with_top(seen, first), kRelease, kRelaxed));
  }
  // [top-seen] seq_cst; pairs with [block-put]. A call that shrink() has not waited for sees that
  // the blocks which it will free are gone.
  static std::uint64_t top(Stack& stack) noexcept { return stack.load(kSeqCst); }
  NodeRef pop(Stack& stack) noexcept {
    for (;;) {
      std::uint64_t seen = top(stack);
      const NodeRef block = seen & kRefMask;
      if (block == kNoNode) return kNoNode;
      const NodeRef next = free_link(block).load(kRelaxed) & kRefMask;
      if (stack.compare_exchange_strong(seen, with_top(seen, next), kRelaxed, kRelaxed))
        return block;
    }
  }
  template <class Act>
  void for_each_taken(Stack& stack, Act act) noexcept {
    std::uint64_t seen = top(stack);
    // [all-taken] seq_cst; see [top-seen].
    while ((seen & kRefMask) != kNoNode &&
           !stack.compare_exchange_strong(seen, with_top(seen, kNoNode), kSeqCst, kRelaxed)) {
    }
    for (NodeRef block = seen & kRefMask; block != kNoNode;) {
      act(std::exchange(block, free_link(block).load(kRelaxed) & kRefMask));
    }
  }

  [[nodiscard]] std::uint32_t preferred_block() const noexcept {
    return is_wide_.load(kRelaxed) ? kWideNodes : std::min(kPreferredNodes, max_block_nodes_);
  }
  // Small blocks, and those that shrink() would like to free, are used last.
  [[nodiscard]] bool is_preferred(Slot first) const noexcept {
    return first.block_mask + 1 >= preferred_block() && first.ref < preferred_end_.load(kRelaxed);
  }
  void put(Run run) noexcept {
    if (run.nodes == 0) return;
    push(is_preferred(at(run.first)) ? preferred_ : others_, run.first, run.last);
  }
  void put(NodeRef block) noexcept { put({block, block, 1}); }

  // True if the block is free; then its marks are cleared. Otherwise it is put aside.
  bool recover(Slot first) noexcept {
    for (std::uint32_t i = 0; i <= first.block_mask; ++i) {
      const Marks<Sync>& marks = *(first.marks - i);
      // [is-free] acquire, both; pairs with [let-go].
      const bool emptied = marks.emptied.load(kAcquire);
      const Passage passage = marks.passage.load(kAcquire);
      if (WEIR_LIKELY(emptied && passage == Passage::kPassed)) continue;
      if (emptied && passage != Passage::kNone && first.node[i].next() != kNoNode) continue;
      push(put_aside_, first.ref, first.ref);
      return false;
    }
    for (std::uint32_t i = 0; i <= first.block_mask; ++i) {
      (first.marks - i)->emptied.store(false, kRelaxed);  // The block is ours alone.
      (first.marks - i)->passage.store(Passage::kNone, kRelaxed);
    }
    return true;
  }

  [[gnu::noinline]] void hand_back(NodeRef block, CursorType* own) noexcept {
    const Slot first = at(block);
    if (!recover(first)) return;
    const bool keeps = own != nullptr && own->node != nullptr && own->next_block == kNoNode;
    keeps&& is_preferred(first) ? void(own->next_block = block) : put(block);
  }

  bool recover_put_aside() noexcept {
    bool any = false;
    for_each_taken(put_aside_, [&](NodeRef block) {
      if (!recover(at(block))) return;
      put(block);
      any = true;
    });
    return any;
  }

  bool take_block(CursorType& cursor) noexcept {
    NodeRef block = std::exchange(cursor.next_block, kNoNode);
    if (block == kNoNode) block = pop(preferred_);
    if (block == kNoNode) block = pop(others_);
    if (block == kNoNode) return false;
    const Slot first = at(block);
    cursor = {first.node, block, kNoNode, first.block_mask + 1};
    if (auto& link = free_link(block); (link.load(kRelaxed) & ChunkType::kUnused) != 0) {
      link.store(kNoNode, kRelaxed);
      std::uninitialized_default_construct_n(first.node, cursor.left);
    }
    for (std::uint32_t i = 0; i < std::min(cursor.left, kFar + 1); ++i) {
      first.node[i].prefetch_to_fill();
    }
    return true;
  }

  // Taking a block needs three cache lines in turn. The last pushes of a block fetch one each.
  [[gnu::noinline]] void look_ahead(CursorType& cursor) noexcept {
    if (cursor.left == 0) {
      // Where blocks are single nodes for the sake of memory, an idle thread sits on none.
      const bool saves_memory = at(cursor.ref - 1).block_mask == 0 && max_block_nodes_ > 1;
      if (!saves_memory || cursor.next_block != kNoNode) take_block(cursor);
      return;
    }
    if (cursor.next_block != kNoNode) {
      if (cursor.left <= kNear) at(cursor.next_block).node->prefetch_to_fill();
    } else if (cursor.left == kNear + 2) {
      prefetch_for_write(&preferred_);
    } else if (cursor.left == kNear + 1) {
      const NodeRef block = top(preferred_) & kRefMask;
      if (block != kNoNode) __builtin_prefetch(&free_link(block));
    } else if (cursor.next_block = pop(preferred_); cursor.next_block != kNoNode) {
      at(cursor.next_block).node->prefetch_to_fill();
    }
  }

  // Each thread may sit on a block, so blocks stay small until there are many nodes for each.
  [[gnu::noinline]] bool grow(std::uint32_t threads, bool touch,
                              std::uint32_t least_block = 0) noexcept {
    const bool for_a_push = least_block > 0;
    unsigned index = 0;
    while (index < kChunks && chunk(index).word != 0) ++index;
    if (index == kChunks) return false;
    const NodeRef first = ChunkType::first_node(index);
    const std::uint32_t nodes = ChunkType::node_count(index);
    const std::uint32_t share = std::max(first, 64U) / 4 / std::max(threads, 1U);
    const std::uint32_t block = std::bit_floor(
        std::min({std::max({share, least_block, 1U, preferred_block() / kWideNodes * kWideNodes}),
                  nodes, max_block_nodes_}));
    return add_chunk(index, block, touch, for_a_push);
  }

  bool add_chunk(unsigned index, std::uint32_t block, bool touch, bool for_a_push) noexcept {
    const NodeRef first = ChunkType::first_node(index);
    const std::uint32_t nodes = ChunkType::node_count(index);
    const ChunkType added = ChunkType::make(index, block, touch);
    if (added.word == 0) return false;
    // This thread may have been away for long, and blocks have come back meanwhile.
    const bool is_needless = for_a_push && ((top(preferred_) | top(others_)) & kRefMask) != kNoNode;
    std::uintptr_t none = 0;
    if (is_needless ||
        !chunks_[index].compare_exchange_strong(none, added.word, kRelaxed, kRelaxed)) {
      added.release(index);
      return true;
    }
    capacity_.fetch_add(nodes, kRelaxed);
    largest_block_.store(std::max(block, largest_block_.load(kRelaxed)), kRelaxed);
    preferred_end_.store(std::max(first + nodes, preferred_end_.load(kRelaxed)), kRelaxed);
    put({first, first + nodes - block, nodes});
    return true;
  }

  void release(unsigned index) noexcept {
    chunk(index).release(index);
    chunks_[index].store(0, kRelaxed);
    capacity_.fetch_sub(ChunkType::node_count(index), kRelaxed);
  }

  alignas(kLineBytes) Stack preferred_{0};
  Stack others_{0};
  Stack put_aside_{0};
  Atomic<Sync, NodeRef> preferred_end_{kRefMask};
  Atomic<Sync, std::uint32_t> capacity_{0};
  Atomic<Sync, std::uint32_t> largest_block_{0};
  const std::uint32_t max_block_nodes_;
  std::uint32_t reserved_ = 0;
  Atomic<Sync, bool> is_wide_{false};
  typename Sync::Mutex shrink_mutex_;

  alignas(kLineBytes) std::array<Atomic<Sync, std::uintptr_t>, kChunks> chunks_{};
};

}  // namespace weir::internal
