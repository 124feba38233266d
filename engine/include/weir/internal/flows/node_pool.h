// The memory of a FlowQueue's messages. Its caller has the lock.
//
// Consumers gather the nodes that they free, and hand them over in runs. So a producer knows its
// next node a push ahead, and has its cache line by then.
#pragma once

#include "weir/internal/platform/sync.h"

namespace weir::internal {

// A Node is linked through `next`, and is spare while its `flow` is null.
template <class Node, class Sync>
class NodePool {
 public:
  NodePool() = default;
  NodePool(const NodePool&) = delete;
  NodePool& operator=(const NodePool&) = delete;
  ~NodePool() {
    while (slabs_ != nullptr) destroy<Sync>(std::exchange(slabs_, slabs_->next));
  }

  // False if there is no memory. Otherwise take() needs none.
  WEIR_INLINE bool has_spare() noexcept { return spare_ != nullptr || hand_over() || grow(); }
  WEIR_INLINE Node& take() noexcept { return *std::exchange(spare_, spare_->next); }
  WEIR_INLINE void prefetch_next() const noexcept {
    if (spare_ != nullptr) prefetch_for_write(spare_);
  }
  // For a run of takes, which would otherwise meet the nodes' cache lines one after another.
  WEIR_INLINE void prefetch_ahead() const noexcept { prefetch_for_write(spare_->ahead); }

  // For a producer, which will soon want it again.
  WEIR_INLINE void put_back(Node& node) noexcept { link(node, spare_); }
  // For a consumer.
  WEIR_INLINE void gather(Node& node) noexcept {
    node.ahead = std::exchange(recent_[gathered_count_ % kAhead], &node);
    if (gathered_count_++ == 0) last_gathered_ = &node;
    link(node, gathered_);
    if (gathered_count_ == kNodesInASlab) hand_over();
  }

  [[gnu::noinline]] bool grow() noexcept {
    Slab* const slab = create<Slab, Sync>();
    if (slab == nullptr) return false;
    size_ += kNodesInASlab;
    return adopt(*slab), true;
  }

  // Frees the slabs that hold no message, but keeps `reserved` nodes.
  WEIR_COLD void shrink(std::uint64_t reserved) noexcept {
    hand_over();
    spare_ = nullptr;
    for (Slab* rest = std::exchange(slabs_, nullptr); rest != nullptr;) {
      Slab& slab = *std::exchange(rest, rest->next);
      const bool stays = size_ < reserved + kNodesInASlab ||
                         std::any_of(std::begin(slab.nodes), std::end(slab.nodes),
                                     [](Node& each) { return each.flow; });
      stays ? adopt(slab) : (size_ -= kNodesInASlab, destroy<Sync>(&slab));
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    return size_ / kNodesInASlab * sizeof(Slab);
  }

 private:
  static constexpr std::size_t kNodesInASlab = std::max<std::size_t>(2048 / sizeof(Node), 1);
  static constexpr std::size_t kAhead = 8;

  // Aligned, so that a small node is one cache line.
  struct alignas(std::max(kLineBytes, alignof(Node))) Slab {
    Node nodes[kNodesInASlab];
    Slab* next = nullptr;
  };

  WEIR_INLINE static void link(Node& node, Node*& list) noexcept {
    node.flow = nullptr;
    node.next = std::exchange(list, &node);
  }
  WEIR_INLINE bool hand_over() noexcept {
    if (std::exchange(gathered_count_, 0) == 0) return false;
    last_gathered_->next = std::exchange(spare_, std::exchange(gathered_, nullptr));
    return true;
  }
  void adopt(Slab& slab) noexcept {
    slab.next = std::exchange(slabs_, &slab);
    for (std::size_t i = kNodesInASlab; i-- > 0;) {
      if (slab.nodes[i].flow == nullptr) put_back(slab.nodes[i]);
    }
  }

  Node* spare_ = nullptr;
  Slab* slabs_ = nullptr;
  std::size_t size_ = 0;
  [[maybe_unused]] std::byte between_the_sides_[kIsolationBytes];
  Node* gathered_ = nullptr;
  Node* last_gathered_ = nullptr;
  std::size_t gathered_count_ = 0;
  const void* recent_[kAhead]{};
};

}  // namespace weir::internal
