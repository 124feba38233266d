// A lock-free stack of spare objects, linked through their member `next_spare`. A late reader may
// still look at one that has been popped, so they are freed only while no call is in progress.
#pragma once

#include "weir/internal/platform/lambdas.h"
#include "weir/internal/platform/level.h"

namespace weir::internal {

template <class Node, class Sync>
class Stack {
 public:
  // The links are relaxed: the swap of the top orders them, and fails if one was stale.
  void push(Node& node) noexcept {
    for (Level top = top_.load();; top = top_.load()) {
      node.next_spare.store(node_of(top), kRelaxed);
      if (replace(top, &node)) return;
    }
  }

  Node* pop() noexcept {
    for (Level top = top_.load();; top = top_.load()) {
      Node* const node = node_of(top);
      if (node == nullptr || replace(top, node->next_spare.load(kRelaxed))) return node;
    }
  }

  // Empties it, and hands each node to `act`.
  WEIR_COLD void pop_all(FunctionRef<void, Node&> act) noexcept {
    Level top = top_.load();
    while (node_of(top) != nullptr && !replace(top, nullptr)) top = top_.load();
    for (Node* node = node_of(top); node != nullptr;)
      act(*std::exchange(node, node->next_spare.load(kRelaxed)));
  }

 private:
  static Node* node_of(Level top) noexcept { return reinterpret_cast<Node*>(top.bytes); }
  bool replace(Level top, Node* node) noexcept {
    return top_.swap(top, {top.count + 1, reinterpret_cast<std::uintptr_t>(node)});
  }

  Pair<Sync> top_;  // The number of changes, and the first node.
};

}  // namespace weir::internal
