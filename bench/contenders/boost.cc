// Boost.Lockfree's Michael-Scott queue, with its nodes allocated beforehand.
#include <boost/lockfree/queue.hpp>

#include "bench/contenders/peer.h"

namespace weir::bench {

template <class T>
class BoostRing {
 public:
  using Token = NoToken;

  BoostRing(std::size_t capacity, std::size_t /*producers*/) : queue_(capacity) {}
  bool try_push(Token& /*token*/, const T& value) { return queue_.bounded_push(value); }
  void push(Token& /*token*/, const T& value) { queue_.push(value); }
  bool try_pop(Token& /*token*/, T& value) { return queue_.pop(value); }

 private:
  boost::lockfree::queue<T> queue_;
};

const ContenderSource kBoost([] {
  return Peer<BoostRing>::contenders(
      {.name = "boost", .lacks = "", .unbounded = true, .promises = kOneOrder | kLockFree});
});

}  // namespace weir::bench
