// Tells consumers of new messages: those that sleep, and an event loop that watches a descriptor.
#pragma once

#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <system_error>

#include "weir/internal/platform/sync.h"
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

  [[gnu::always_inline]] void announce_one() noexcept {
    sleepers.wake_one();
    // [watch-seen] seq_cst; with [watching], either the loop sees the message or is seen.
    if (WEIR_UNLIKELY(watching_.load(kSeqCst))) raise();
  }
  void announce_all() noexcept {
    sleepers.wake_all();
    if (watching_.load(kSeqCst)) raise();  // [watch-seen]
  }

  // Throws std::system_error. `may_have_message()` is asked after the watch has begun.
  template <class Look>
  int open(Look may_have_message) {
    std::uint64_t seen = opened_.load(kAcquire);  // [opened-seen]
    if (descriptor_in(seen) >= 0) return descriptor_in(seen);
    const int added = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (added < 0) throw std::system_error(errno, std::generic_category(), "weir: eventfd");
    const std::uint64_t word = std::uint64_t{Sync::process()} << 32 | static_cast<unsigned>(added);
    // [opened] release; pairs with [opened-seen].
    if (opened_.compare_exchange_strong(seen, word, kRelease, kRelaxed)) {
      watch(may_have_message);
    } else {
      close(added);
    }
    return descriptor();
  }

  // For a pop that has found nothing.
  template <class Look>
  [[gnu::always_inline]] void note_empty(Look may_have_message) noexcept {
    // Relaxed: a pop that misses this leaves the descriptor readable for the next.
    if (WEIR_UNLIKELY(readable_.load(kRelaxed))) watch(may_have_message);
  }

  [[no_unique_address]] Signal<Sync> sleepers;  // The next two members fit in its padding.

 private:
  // A forked child shares its parent's descriptor, and so must open its own.
  static int descriptor_in(std::uint64_t word) noexcept {
    return word >> 32 == Sync::process() ? static_cast<int>(word) : -1;
  }
  // [opened-seen] acquire; pairs with [opened].
  [[nodiscard]] int descriptor() const noexcept { return descriptor_in(opened_.load(kAcquire)); }

  template <class Look>
  [[gnu::noinline]] void watch(Look may_have_message) noexcept {
    if (descriptor() < 0) return;  // This thread has yet to see it, and so could not raise it.
    readable_.store(false, kRelaxed);
    eventfd_t count = 0;
    eventfd_read(descriptor(), &count);
    watching_.store(true, kSeqCst);  // [watching]; pairs with [watch-seen].
    if (may_have_message()) raise();
  }

  // Only the push that ends the watch makes a system call. Relaxed: the kernel orders the rest.
  [[gnu::noinline]] void raise() noexcept {
    if (!watching_.exchange(false, kRelaxed) || descriptor() < 0) return;
    // Also before the write, for a pop that it wakes at once; and after, for one that came between.
    readable_.store(true, kRelaxed);
    eventfd_write(descriptor(), 1);
    readable_.store(true, kRelaxed);
  }

  Atomic<Sync, bool> watching_{false};
  Atomic<Sync, bool> readable_{false};
  Atomic<Sync, std::uint64_t> opened_{0};  // A process, above its descriptor.
};

}  // namespace weir::internal
