// An eventfd that is readable while something may be there for an event loop.
//
// A call that finds nothing clears it, begins a watch, and then looks again. Whoever brings
// something makes a full fence, and raises it if it is watched. So neither misses the other.
#pragma once

#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "weir/internal/platform/on_demand.h"

namespace weir::internal {

// For the result of a system call. Throws std::system_error.
inline int checked_call(const char* name, int result) {
  if (result < 0) fail_with<std::system_error>(errno, std::generic_category(), name);
  return result;
}

template <class Sync>
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number() >= 0) close(number());
  }

  // [opened-seen] acquire; pairs with [opened]. Negative if there is none.
  [[nodiscard]] int number() const noexcept { return number_.load(kAcquire); }

  // Throws std::system_error. `kMayBeReady(owner)` is asked each time that a watch has begun.
  template <auto kMayBeReady, class Owner>
  void open(Owner& owner) {
    const int added = checked_call("weir: eventfd", eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    owner_.store(&owner, kRelaxed);
    watch_.link([](Descriptor& self) noexcept { self.template watch<kMayBeReady, Owner>(); });
    raise_.link([](Descriptor& self) noexcept { self.raise(); });
    int none = -1;
    // [opened] release; pairs with [opened-seen].
    number_.compare_exchange_strong(none, added, kRelease, kRelaxed) ? watch_(*this)
                                                                     : void(close(added));
  }

  // The caller has made a full fence since it brought something.
  WEIR_INLINE void raise_if_watched() noexcept {
    // [watch-seen] seq_cst; with [watching], either the loop sees it or is seen.
    if (watching_.load(kSeqCst)) raise_(*this);
  }
  // For a call that has found nothing. True if it has begun a watch.
  WEIR_INLINE bool clear() noexcept {
    // Relaxed: a call that misses this, or the number, leaves it readable for the next.
    return WEIR_UNLIKELY(readable_.load(kRelaxed)) && number() >= 0 && (watch_(*this), true);
  }

  // A child shares its parent's descriptor, and so must open its own. The old one stays open, since
  // the child's event loop may still name it.
  void repair_after_fork() noexcept { number_.store(-1, kRelaxed); }

 private:
  template <auto kMayBeReady, class Owner>
  void watch() noexcept {
    readable_.store(false, kRelaxed);
    eventfd_t count = 0;
    eventfd_read(number(), &count);
    watching_.store(true, kRelease);  // [watch-begun]; pairs with [watch-ended] and [watch-seen].
    Sync::full_fence();               // [watching]; pairs with [watch-seen].
    if ((static_cast<Owner*>(owner_.load(kRelaxed))->*kMayBeReady)()) raise();
  }

  // Only the call that ends the watch makes a system call. [watch-ended] acquire; pairs with
  // [watch-begun], so that it sees the number. The kernel orders the rest.
  void raise() noexcept {
    if (!watching_.exchange(false, kAcquire) || number() < 0) return;
    // Also before the write, for a call that it wakes at once; and after, for one that came
    // between.
    readable_.store(true, kRelaxed);
    eventfd_write(number(), 1);
    readable_.store(true, kRelaxed);
  }

  Atomic<Sync, int> number_{-1};
  Atomic<Sync, bool> watching_{false};
  Atomic<Sync, bool> readable_{false};
  Atomic<Sync, void*> owner_{nullptr};  // These three are published by [opened].
  OnDemand<void(Descriptor&) noexcept, Sync> watch_;
  OnDemand<void(Descriptor&) noexcept, Sync> raise_;
};

}  // namespace weir::internal
