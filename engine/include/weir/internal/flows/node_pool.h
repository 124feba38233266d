// The memory of a FlowQueue's messages. Its caller has the lock.
//
// A spare node is not written to, so a push need not read one that a consumer has just had.
#pragma once

#include <vector>

#include "weir/internal/platform/sync.h"

namespace weir::internal {

template <class Node, class Sync>
class NodePool {
 public:
  NodePool() = default;
  NodePool(const NodePool&) = delete;
  NodePool& operator=(const NodePool&) = delete;
  ~NodePool() {
    for (Slab* const slab : slabs_) destroy<Sync>(slab);
  }

  // False if there is no memory. Otherwise take() needs none.
  WEIR_INLINE bool has_spare() noexcept { return latest_ != nullptr || count_ != 0 || grow(); }
  WEIR_INLINE Node& take() noexcept {
    return *(latest_ != nullptr ? std::exchange(latest_, nullptr) : spares_[--count_]);
  }
  WEIR_INLINE void give_back(Node& node) noexcept {
    (latest_ == nullptr ? latest_ : spares_[count_++]) = &node;
  }

  [[gnu::noinline]] bool grow() noexcept try {
    if (spares_.size() < size() + kNodesInASlab) spares_.resize(size() * 3 / 2 + kNodesInASlab);
    Slab*& slab = slabs_.emplace_back();
    if ((slab = create<Slab, Sync>()) == nullptr) return slabs_.pop_back(), false;
    for (std::size_t i = kNodesInASlab; i-- > 0;) spares_[count_++] = &slab->nodes[i];
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }

  // Frees the slabs that hold no message, but keeps `reserved` nodes.
  WEIR_COLD void shrink(std::uint64_t reserved) noexcept {
    if (latest_ != nullptr) spares_[count_++] = std::exchange(latest_, nullptr);
    spares_.resize(std::exchange(count_, 0));
    std::ranges::sort(spares_);
    std::ranges::sort(slabs_);
    std::size_t nodes = size();
    auto spare = spares_.begin();
    for (Slab*& slab : slabs_) {
      const auto end = std::upper_bound(spare, spares_.end(), std::end(slab->nodes) - 1);
      if (end - spare == kNodesInASlab && nodes >= reserved + kNodesInASlab) {
        destroy<Sync>(std::exchange(slab, nullptr));
        nodes -= kNodesInASlab;
        spare = end;
      }
      while (spare != end) spares_[count_++] = *spare++;
    }
    std::erase(slabs_, nullptr);
    spares_.resize(nodes);  // Within its capacity.
    spares_.shrink_to_fit();
    slabs_.shrink_to_fit();
  }

  [[nodiscard]] std::size_t size() const noexcept { return slabs_.size() * kNodesInASlab; }
  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    return slabs_.size() * sizeof(Slab) + (slabs_.capacity() + spares_.capacity()) * sizeof(void*);
  }

 private:
  static constexpr std::size_t kNodesInASlab = std::max<std::size_t>(2048 / sizeof(Node), 1);

  // Aligned, so that a small node is one cache line.
  struct alignas(std::max(kLineBytes, alignof(Node))) Slab {
    Node nodes[kNodesInASlab];
  };

  // While pushes and removals alternate, only the first of these changes.
  Node* latest_ = nullptr;
  std::size_t count_ = 0;
  std::vector<Node*> spares_;  // Long enough for every node.
  std::vector<Slab*> slabs_;
};

}  // namespace weir::internal
