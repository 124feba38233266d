// xenium's version of Dmitry Vyukov's bounded ring.
#pragma once

#include <xenium/vyukov_bounded_queue.hpp>

#include "bench/contenders/peer.h"

namespace weir::bench {

// The weak calls are the original algorithm, and the faster: neither side reads the other's
// position.
template <class T>
class VyukovRing {
 public:
  using Token = NoToken;

  VyukovRing(std::size_t capacity, std::size_t /*producers*/)
      : queue_(std::bit_ceil(std::max<std::size_t>(capacity, 2))) {}
  bool try_push(Token& /*token*/, auto& value) { return queue_.try_push_weak(std::move(value)); }
  bool try_pop(Token& /*token*/, T& value) { return queue_.try_pop_weak(value); }

 private:
  xenium::vyukov_bounded_queue<T> queue_;
};

inline PeerFacts vyukov_facts() { return {.name = "vyukov", .lacks = "lock-freedom"}; }

}  // namespace weir::bench
