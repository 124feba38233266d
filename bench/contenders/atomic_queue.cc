// Maxim Egorushkin's atomic_queue.
#include <atomic_queue/atomic_queue.h>

#include <concepts>

#include "bench/contenders/peer.h"

namespace weir::bench {

template <class T>
class AtomicQueueRing {
 public:
  using Token = NoToken;

  AtomicQueueRing(std::size_t capacity, std::size_t /*producers*/)
      : queue_(static_cast<unsigned>(capacity)) {}
  bool try_push(Token& /*token*/, const T& value) { return queue_.try_push(value); }
  // Its "optimist" call, which does not look for room.
  void push(Token& /*token*/, const T& value) { queue_.push(value); }
  bool try_pop(Token& /*token*/, T& value) { return queue_.try_pop(value); }

 private:
  // Words get its faster queue of atomic elements, which reserves the value 0.
  template <class U>
  struct Pick {
    using Queue = atomic_queue::AtomicQueueB2<U>;
  };
  template <std::integral U>
  struct Pick<U> {
    using Queue = atomic_queue::AtomicQueueB<U>;
  };

  typename Pick<T>::Queue queue_;
};

// Its cells carry no lap number, so a thread that stalls for a lap swaps messages with another.
const ContenderSource kAtomicQueue([] {
  return Peer<AtomicQueueRing>::contenders({.name = "atomic-queue",
                                            .lacks = "lock-freedom, order when a thread stalls",
                                            .keeps_order = false});
});

}  // namespace weir::bench
