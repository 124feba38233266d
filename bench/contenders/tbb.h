// oneTBB: its unbounded queue behind the limits, since that is the faster, and its bounded one
// bare.
#pragma once

#include <oneapi/tbb/concurrent_queue.h>

#include "bench/contenders/peer.h"

namespace weir::bench {

template <class T>
class TbbQueue {
 public:
  using Token = NoToken;

  TbbQueue(std::size_t /*capacity*/, std::size_t /*producers*/) {}
  void push(Token& /*token*/, auto& value) { queue_.push(std::move(value)); }
  bool try_pop(Token& /*token*/, T& value) { return queue_.try_pop(value); }

 private:
  tbb::concurrent_queue<T> queue_;
};

template <class T>
class TbbBoundedQueue {
 public:
  using Token = NoToken;

  TbbBoundedQueue(std::size_t capacity, std::size_t /*producers*/) {
    queue_.set_capacity(static_cast<std::ptrdiff_t>(capacity));
  }
  bool try_push(Token& /*token*/, const T& value) { return queue_.try_push(value); }
  bool try_pop(Token& /*token*/, T& value) { return queue_.try_pop(value); }

 private:
  tbb::concurrent_bounded_queue<T> queue_;
};

inline PeerFacts tbb_facts() { return {.name = "tbb", .lacks = "lock-freedom", .unbounded = true}; }

}  // namespace weir::bench
