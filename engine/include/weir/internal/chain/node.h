// One message and its place in a chain, on cache lines of its own.
//
// Nodes are reused while slow threads still read them. The stamp is written first and read last,
// and no node is given one position twice, so such a reader finds out.
#pragma once

#include <algorithm>
#include <memory>
#include <new>
#include <utility>

#include "weir/clock.h"
#include "weir/internal/chain/place.h"
#include "weir/internal/platform/sync.h"

namespace weir::internal {

template <class Sync>
class NodeHeader {
 public:
  // [field-written] release, each; pairs with [field-read], so that whoever sees a new field then
  // sees the new stamp, and that the head has passed the node's old place.
  [[gnu::always_inline]] void write(Level level, NodeRef previous, TimePoint deadline) noexcept {
    stamp_.store(level.stamp, kRelaxed);
    low_bytes_.store(level.low_bytes, kRelease);
    deadline_.store(deadline.time_since_epoch().count(), kRelease);
    previous_.store(previous, kRelease);
    next_.store(kNoNode, kRelease);
  }

  // [linked] release; pairs with [link-read], and publishes the next node.
  [[gnu::always_inline]] void link(NodeRef next) noexcept { next_.store(next, kRelease); }
  // [link-read] acquire; pairs with [linked] and [field-written].
  [[nodiscard, gnu::always_inline]] NodeRef next() const noexcept { return next_.load(kAcquire); }

  // [field-read] acquire, each; pairs with [field-written].
  [[nodiscard]] NodeRef previous() const noexcept { return previous_.load(kAcquire); }
  [[nodiscard, gnu::always_inline]] TimePoint deadline() const noexcept {
    return TimePoint(Duration(deadline_.load(kAcquire)));
  }
  [[nodiscard, gnu::always_inline]] std::uint64_t low_bytes() const noexcept {
    return low_bytes_.load(kAcquire);
  }
  // If its position is the expected one, this and what was read before it are not stale.
  [[nodiscard, gnu::always_inline]] Level level() const noexcept {
    const std::uint64_t low = low_bytes();
    return {stamp_.load(kRelaxed), low};
  }

 private:
  Atomic<Sync, NodeRef> next_{kNoNode};
  Atomic<Sync, NodeRef> previous_{kNoNode};
  Atomic<Sync, std::uint64_t> stamp_{0};
  Atomic<Sync, std::uint64_t> low_bytes_{0};
  Atomic<Sync, Duration::rep> deadline_{0};
};

// A type of queue that needs more in each node specialises this.
template <class Sync>
struct NodeExtra {};

// Whole lines, so that a consumer which watches one node takes nothing from the producer of the
// next.
template <class T, class Sync>
struct alignas(std::max(kLineBytes, alignof(T))) Node : NodeHeader<Sync>, NodeExtra<Sync> {
  Node() noexcept {}  // NOLINT(modernize-use-equals-default): the union.
  ~Node() {}          // NOLINT(modernize-use-equals-default)

  [[gnu::always_inline]] void fill(T& from) noexcept {
    ::new (static_cast<void*>(std::addressof(message))) T(std::move(from));
  }
  [[gnu::always_inline]] void clear() noexcept { std::destroy_at(std::addressof(message)); }

  // Undoes fill(). T need not be assignable.
  void give_back(T& to) noexcept {
    std::destroy_at(std::addressof(to));
    ::new (static_cast<void*>(std::addressof(to))) T(std::move(message));
    clear();
  }

  [[gnu::always_inline]] void prefetch_to_fill() const noexcept {
    for (std::size_t at = 0; at < std::min(sizeof(Node), 4 * kLineBytes); at += kLineBytes) {
      prefetch_for_write(reinterpret_cast<const std::byte*>(this) + at);
    }
  }

  union {
    T message;
  };
};

}  // namespace weir::internal
