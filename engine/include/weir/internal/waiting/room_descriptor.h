// What room_fd() gives: an epoll set that is readable while a push may find room.
//
// It holds an eventfd, which is raised when anything leaves, and a timer, for when a message
// expires. A push that is refused clears them, and then tries once more. So it misses neither.
#pragma once

#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "weir/internal/waiting/watchers.h"

namespace weir::internal {

template <class Sync>
class RoomDescriptor {
 public:
  // Beside a pool, a queue may share a total or a disk. Throws std::system_error.
  template <class CoreType>
  RoomDescriptor(CoreType& core, Watchers<Sync>* of_pool, Watchers<Sync>* of_other)
      : pool(of_pool, freed), other(of_other, freed), mutex_(core.outlet().mutex) {
    freed.template open<&CoreType::closed>(core);
    for (const int each : {freed.number(), timer_.number}) {
      epoll_event event{EPOLLIN, {}};
      checked_call("weir: epoll_ctl", epoll_ctl(set_.number, EPOLL_CTL_ADD, each, &event));
    }
    freed.raise_if_watched();
  }

  [[nodiscard]] int number() const noexcept { return set_.number; }

  // Clears the timer if it has rung, and has it ring no later than `time`, by the steady clock.
  void ring_by(TimePoint time) noexcept {
    // Relaxed: it changes under the mutex, and a timer that this misses is cleared by the next.
    if (time == kNever && rings_at_.load(kRelaxed) == kNever.time_since_epoch().count()) return;
    const Locked locked(&mutex_);
    const TimePoint pending{Duration(rings_at_.load(kRelaxed))};
    if (pending <= time && pending > Sync::steady_now()) return;
    rings_at_.store(time.time_since_epoch().count(), kRelaxed);
    const itimerspec setting{{}, time == kNever ? timespec{} : timespec_of(time)};
    timerfd_settime(timer_.number, TFD_TIMER_ABSTIME, &setting, nullptr);
  }

  Descriptor<Sync> freed;
  typename Watchers<Sync>::Watcher pool;
  typename Watchers<Sync>::Watcher other;

 private:
  struct File {
    ~File() { close(number); }
    const int number;
  };

  const File set_{checked_call("weir: epoll_create1", epoll_create1(EPOLL_CLOEXEC))};
  const File timer_{
      checked_call("weir: timerfd_create", timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC))};
  typename Sync::Mutex& mutex_;
  Atomic<Sync, Duration::rep> rings_at_{kNever.time_since_epoch().count()};
};

// A queue's RoomDescriptor, from the first room_fd() on.
template <class Sync>
class RoomWatch {
 public:
  RoomWatch() = default;
  RoomWatch(const RoomWatch&) = delete;
  ~RoomWatch() {
    if (destroy_) destroy_(descriptor_.load(kRelaxed));
  }

  // [room-seen] seq_cst; pairs with [room-opened].
  WEIR_INLINE RoomDescriptor<Sync>* descriptor() const noexcept {
    return descriptor_.load(kSeqCst);
  }

  // The core has watch_room(), after which its refusals and departures look here.
  // Throws std::system_error or std::bad_alloc.
  template <class CoreType>
  int open(CoreType& core, Watchers<Sync>* of_pool, Watchers<Sync>* of_other) {
    if (descriptor() == nullptr) {
      core.watch_room();
      const Locked locked(&core.outlet().mutex);
      if (descriptor() != nullptr) return descriptor()->number();
      destroy_.link([](RoomDescriptor<Sync>* opened) noexcept { delete opened; });
      // [room-opened] seq_cst; pairs with [room-seen].
      descriptor_.store(new RoomDescriptor<Sync>(core, of_pool, of_other), kSeqCst);
    }
    return descriptor()->number();
  }

  // The caller has made a full fence since it made room.
  void announce() noexcept {
    if (RoomDescriptor<Sync>* const room = descriptor()) room->freed.raise_if_watched();
  }

  // As in Descriptor, the parent's stays open.
  void repair_after_fork() noexcept { descriptor_.store(nullptr, kRelaxed); }

 private:
  Atomic<Sync, RoomDescriptor<Sync>*> descriptor_{nullptr};
  OnDemand<void(RoomDescriptor<Sync>*) noexcept, Sync> destroy_;
};

}  // namespace weir::internal
