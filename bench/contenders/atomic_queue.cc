// Maxim Egorushkin's atomic_queue.
#include <atomic_queue/atomic_queue.h>

#include <concepts>

#include "bench/contenders/peer.h"

namespace weir::bench {

template <class T, bool kIsDeclared>
class AtomicQueue {
 public:
  using Token = NoToken;

  AtomicQueue(std::size_t capacity, std::size_t /*producers*/)
      : queue_(static_cast<unsigned>(capacity)) {}
  bool try_push(Token& /*token*/, const T& value) { return queue_.try_push(value); }
  // Its "optimist" call, which does not look for room.
  void push(Token& /*token*/, const T& value) { queue_.push(value); }
  bool try_pop(Token& /*token*/, T& value) { return queue_.try_pop(value); }

 private:
  // Words get its faster queue of atomic elements, which reserves the value 0.
  template <class U>
  struct Pick {
    using Queue = atomic_queue::AtomicQueueB2<U, std::allocator<U>, true, false, kIsDeclared>;
  };
  template <std::integral U>
  struct Pick<U> {
    using Queue = atomic_queue::AtomicQueueB<U, std::allocator<U>, U{}, true, false, kIsDeclared>;
  };

  typename Pick<T>::Queue queue_;
};

template <class T>
using AtomicQueueRing = AtomicQueue<T, false>;
template <class T>
using DeclaredAtomicQueueRing = AtomicQueue<T, true>;

// Its cells carry no lap number, so a thread that stalls for a lap swaps messages with another.
const ContenderSource kAtomicQueue([] {
  const PeerFacts facts{.name = "atomic-queue",
                        .lacks = "lock-freedom, order when a thread stalls",
                        .keeps_order = false};
  std::vector<Contender> all = Peer<AtomicQueueRing>::contenders(facts);
  const std::vector<Contender> declared = Peer<DeclaredAtomicQueueRing>::contenders(facts);
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i].make = [any = all[i].make, single = declared[i].make](const Setup& setup) {
      return setup.spsc ? single(setup) : any(setup);
    };
  }
  return all;
});

}  // namespace weir::bench
