// A lock around a deque, with std::mutex and with absl::Mutex.
#include <type_traits>

#include "absl/synchronization/mutex.h"
#include "bench/contenders/locked_deque.h"
#include "bench/contenders/ports.h"
#include "bench/contenders/sharded.h"

namespace weir::bench {
namespace {

struct AbslLocking {
  using Mutex = absl::Mutex;
  using Guard = absl::MutexLock;
  using Signal = absl::CondVar;
  // Recent releases take a reference, and deprecate the pointer that earlier ones need.
  template <class AnyMutex>
  static Guard lock(AnyMutex& mutex) {
    if constexpr (std::is_constructible_v<Guard, AnyMutex&>) {
      return Guard(mutex);
    } else {
      return Guard(&mutex);
    }
  }
  static void wait(Signal& signal, Mutex& mutex, Guard& /*guard*/) { signal.Wait(&mutex); }
  static void wait_for(Signal& signal, Mutex& mutex, Guard& /*guard*/,
                       std::chrono::microseconds patience) {
    signal.WaitWithTimeout(&mutex, absl::FromChrono(patience));
  }
  static void wake(Signal& signal) { signal.SignalAll(); }
};

template <class Locking>
struct Locked {
  template <class Payload>
  using Adapter = LockedDeque<Locking, Payload>;

  static std::unique_ptr<Subject> make(const Setup& setup) {
    if (setup.batches) return make_subject<Adapter<WordPayload>, BatchPort>(setup);
    if (setup.shards > 0) return make_subject<Sharded<Adapter<WordPayload>>>(setup);
    return make_for_payload<Adapter>(setup);
  }
};

const ContenderSource kMutexes([] {
  // A library built without NDEBUG would otherwise look for deadlocks at every lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  return std::vector{lock_contender("std-mutex", Locked<StdLocking>::make),
                     lock_contender("absl-mutex", Locked<AbslLocking>::make)};
});

}  // namespace
}  // namespace weir::bench
