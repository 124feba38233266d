#include "bench/contenders/spinlock.h"

#include "bench/contenders/locked_deque.h"
#include "bench/contenders/ports.h"
#include "bench/contenders/sharded.h"

namespace weir::bench {

std::vector<Contender> list_spinlocks(Contender::Make eager, Contender::Make backing_off) {
  std::vector both{lock_contender("spinlock", eager),
                   lock_contender("spinlock-backoff", backing_off)};
  for (Contender& each : both) {
    each.abilities &= ~(kCanBlock | kCanGrow | kCanBatch | kCanSleep);
    each.library = "spinlock";
  }
  return both;
}

namespace {

template <unsigned kMicroseconds>
std::unique_ptr<Subject> make_spinlock(const Setup& setup) {
  const std::chrono::microseconds back_off(kMicroseconds);
  if (setup.shards > 0) return make_subject<Sharded<SpinlockRing<WordPayload>>>(setup, back_off);
  return make_for_payload<SpinlockRing>(setup, back_off);
}

const ContenderSource kSpinlocks([] {
  return list_spinlocks(make_spinlock<0>, make_spinlock<kLongestBackOffMicroseconds>);
});

}  // namespace
}  // namespace weir::bench
