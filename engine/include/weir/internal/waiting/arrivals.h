// Tells consumers of new messages: those that sleep, and an event loop that watches a descriptor.
#pragma once

#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <system_error>

#include "weir/internal/platform/sync.h"
#include "weir/internal/waiting/presence.h"
#include "weir/internal/waiting/signal.h"

namespace weir::internal {

template <class Sync>
class Arrivals {
 public:
  Arrivals() = default;
  Arrivals(const Arrivals&) = delete;
  Arrivals& operator=(const Arrivals&) = delete;
  ~Arrivals() {
    if (descriptor() >= 0) close(descriptor());
  }

  // The caller has made a full fence since the messages arrived.
  void announce(std::uint64_t messages) noexcept {
    messages == 1 ? sleepers.wake_one() : sleepers.wake_all();
    // [watch-seen] seq_cst; with [watching], either the loop sees the message or is seen.
    if (watching_.load(kSeqCst)) raise();
  }

  // A push has found no room, so a batch that lingers for more would only cost messages.
  void announce_full() noexcept {
    if (!lingering.is_anyone_here()) return;
    times_full_.fetch_add(1, kSeqCst);  // [full]; pairs with [full-seen].
    sleepers.wake_all();
  }
  // [full-seen] seq_cst; with [full], a consumer that goes to sleep sees it or is woken.
  [[nodiscard]] std::uint32_t times_full() const noexcept { return times_full_.load(kSeqCst); }

  // [opened-seen] acquire; pairs with [opened]. Negative if there is none.
  [[nodiscard]] int descriptor() const noexcept { return descriptor_.load(kAcquire); }

  // Throws std::system_error. `may_have_message()` is asked after the watch has begun.
  template <class Look>
  void open(Look may_have_message) {
    const int added = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (added < 0) throw std::system_error(errno, std::generic_category(), "weir: eventfd");
    int none = -1;
    // [opened] release; pairs with [opened-seen].
    if (descriptor_.compare_exchange_strong(none, added, kRelease, kRelaxed)) {
      watch(may_have_message);
    } else {
      close(added);
    }
  }

  // For a pop that has found nothing.
  template <class Look>
  WEIR_INLINE void note_empty(Look may_have_message) noexcept {
    // Relaxed: a pop that misses this leaves the descriptor readable for the next.
    if (WEIR_UNLIKELY(readable_.load(kRelaxed))) watch(may_have_message);
  }

  // A child shares its parent's descriptor, and so must open its own. The old one stays open, since
  // the child's event loop may still name it.
  void repair_after_fork() noexcept {
    descriptor_.store(-1, kRelaxed);
    waiting.repair_after_fork();
    lingering.repair_after_fork();
  }

  Signal<Sync> sleepers;
  Presence<Sync> waiting;    // Producers too.
  Presence<Sync> lingering;  // Those in wait_batch() that have a first message.

 private:
  template <class Look>
  [[gnu::noinline]] void watch(Look may_have_message) noexcept {
    if (descriptor() < 0) return;  // This thread has yet to see it, and so could not raise it.
    readable_.store(false, kRelaxed);
    eventfd_t count = 0;
    eventfd_read(descriptor(), &count);
    watching_.store(true, kRelease);  // [watch-begun]; pairs with [watch-ended].
    Sync::full_fence();               // [watching]; pairs with [watch-seen].
    if (may_have_message()) raise();
  }

  // Only the push that ends the watch makes a system call. [watch-ended] acquire; pairs with
  // [watch-begun], so that it sees the descriptor. The kernel orders the rest.
  [[gnu::noinline]] void raise() noexcept {
    if (!watching_.exchange(false, kAcquire) || descriptor() < 0) return;
    // Also before the write, for a pop that it wakes at once; and after, for one that came between.
    readable_.store(true, kRelaxed);
    eventfd_write(descriptor(), 1);
    readable_.store(true, kRelaxed);
  }

  Atomic<Sync, std::uint32_t> times_full_{0};
  Atomic<Sync, int> descriptor_{-1};
  Atomic<Sync, bool> watching_{false};
  Atomic<Sync, bool> readable_{false};
};

}  // namespace weir::internal
