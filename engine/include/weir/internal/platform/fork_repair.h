// Makes a queue whole again in the child of a fork(), where the parent's other threads have
// vanished in the middle of their calls. fork() waits for the queue's mutex, and for nothing else.
#pragma once

#include <pthread.h>

#include <utility>

#include "weir/internal/platform/lock.h"

namespace weir::internal {

class ForkRepair;

// The queues that one program or shared library has made. It is never freed, since they may outlive
// that library. Its handlers go when the library does, so it calls no code that has been unloaded.
struct ForkRegistry {
  Lock lock;
  ForkRepair* newest = nullptr;
};

[[gnu::visibility("hidden")]] inline ForkRegistry& fork_registry() noexcept;

class ForkRepair {
 public:
  // While this lives, a child calls `queue.repair_after_fork()`, before it has a second thread.
  template <class Queue>
  ForkRepair(Queue& queue, Lock& mutex) noexcept
      : queue_(&queue),
        repair_([](void* each) { static_cast<Queue*>(each)->repair_after_fork(); }),
        mutex_(mutex) {
    const Locked locked(&registry_.lock);
    older_ = std::exchange(registry_.newest, this);
    if (older_ != nullptr) older_->newer_ = this;
  }
  ForkRepair(const ForkRepair&) = delete;
  ForkRepair& operator=(const ForkRepair&) = delete;
  ~ForkRepair() {
    const Locked locked(&registry_.lock);
    (newer_ != nullptr ? newer_->older_ : registry_.newest) = older_;
    if (older_ != nullptr) older_->newer_ = newer_;
  }

  static void before_fork(ForkRegistry& registry) noexcept {
    registry.lock.lock();
    for (auto* each = registry.newest; each != nullptr; each = each->older_) each->mutex_.lock();
  }
  static void after_fork(ForkRegistry& registry, bool in_child) noexcept {
    for (auto* each = registry.newest; each != nullptr; each = each->older_) each->mutex_.unlock();
    registry.lock.unlock();
    if (!in_child) return;
    for (auto* each = registry.newest; each != nullptr; each = each->older_)
      each->repair_(each->queue_);
  }

 private:
  ForkRegistry& registry_ = fork_registry();
  void* const queue_;
  void (*const repair_)(void*);
  Lock& mutex_;
  ForkRepair* older_ = nullptr;
  ForkRepair* newer_ = nullptr;
};

inline ForkRegistry& fork_registry() noexcept {
  static ForkRegistry* const registry = [] {
    pthread_atfork([] { ForkRepair::before_fork(fork_registry()); },
                   [] { ForkRepair::after_fork(fork_registry(), false); },
                   [] { ForkRepair::after_fork(fork_registry(), true); });
    return new ForkRegistry;
  }();
  return *registry;
}

// At start-up, so that the program's own fork handlers run outside these, and may use queues.
[[gnu::visibility("hidden")]] inline const ForkRegistry& early_fork_registry = fork_registry();

}  // namespace weir::internal
