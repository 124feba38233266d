// Makes a queue whole again in the child of a fork(), where the parent's other threads have
// vanished in the middle of their calls. fork() waits for the queue's mutex, and for nothing else.
#pragma once

#include <pthread.h>

#include <new>

#include "weir/internal/platform/list.h"
#include "weir/internal/platform/lock.h"

namespace weir::internal {

// The queues that one program or shared library has made. It is never freed, since they may outlive
// that library. Its handlers go when the library does, so it calls no code that has been unloaded.
struct ForkRegistry {
  struct Entry {
    void* queue;
    void (*repair)(void*);
    Lock* mutex;  // Or null.
    Entry* older = nullptr;
    Entry* newer = nullptr;
  };

  WEIR_COLD void lock_all() noexcept {
    lock.lock();
    entries.for_each([](Entry& each) { each.mutex != nullptr ? each.mutex->lock() : void(); });
  }
  WEIR_COLD void unlock_all(bool in_child) noexcept {
    entries.for_each([](Entry& each) { each.mutex != nullptr ? each.mutex->unlock() : void(); });
    lock.unlock();
    if (in_child) entries.for_each([](Entry& each) { each.repair(each.queue); });
  }

  Lock lock;
  List<Entry> entries;
};

WEIR_COLD [[gnu::visibility("hidden")]] inline ForkRegistry& fork_registry() noexcept {
  static constinit ForkRegistry* registry = nullptr;  // It needs no guard: see below.
  if (registry == nullptr) {
    registry = new (std::nothrow) ForkRegistry;
    pthread_atfork([] { fork_registry().lock_all(); }, [] { fork_registry().unlock_all(false); },
                   [] { fork_registry().unlock_all(true); });
  }
  return *registry;
}

// At start-up, before any thread can ask. So too the program's own fork handlers run outside these,
// and may use queues.
[[gnu::visibility("hidden")]] inline const ForkRegistry& early_fork_registry = fork_registry();

// From start() to stop(), a child calls `queue.repair_after_fork()`, before it has a second thread.
class ForkRepair {
 public:
  ForkRepair() = default;
  ForkRepair(const ForkRepair&) = delete;

  template <class Queue>
  void start(Queue& queue, Lock* mutex) noexcept {
    entry_ = {&queue, [](void* each) { static_cast<Queue*>(each)->repair_after_fork(); }, mutex};
    registry_ = &fork_registry();
    const Locked locked(&registry_->lock);
    registry_->entries.append(entry_);
  }
  // The queue's destructor calls it, whether it has been started or not.
  void stop() noexcept {
    if (registry_ == nullptr) return;
    const Locked locked(&registry_->lock);
    registry_->entries.remove(entry_);
  }

 private:
  ForkRegistry* registry_ = nullptr;
  ForkRegistry::Entry entry_{};
};

}  // namespace weir::internal
