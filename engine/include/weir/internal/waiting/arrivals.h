// Tells consumers of new messages: those that sleep, and an event loop that watches a descriptor.
#pragma once

#include <cstdint>

#include "weir/internal/waiting/presence.h"
#include "weir/internal/waiting/room_descriptor.h"
#include "weir/internal/waiting/signal.h"

namespace weir::internal {

template <class Sync>
class Arrivals {
 public:
  // The caller has made a full fence since the messages arrived.
  [[gnu::noinline]] void announce(std::uint64_t messages) noexcept {
    messages == 1 ? sleepers.wake_one() : sleepers.wake_all();
    ready.raise_if_watched();
  }

  // A push has found no room, so a batch that lingers for more would only cost messages.
  void announce_full() noexcept {
    if (!lingering.is_anyone_here()) return;
    times_full_.fetch_add(1, kSeqCst);  // [full]; pairs with [full-seen].
    sleepers.wake_all();
  }
  // [full-seen] seq_cst; with [full], a consumer that goes to sleep sees it or is woken.
  [[nodiscard]] std::uint32_t times_full() const noexcept { return times_full_.load(kSeqCst); }

  void repair_after_fork() noexcept {
    ready.repair_after_fork();
    room.repair_after_fork();
    waiting.repair_after_fork();
    lingering.repair_after_fork();
  }

  Signal<Sync> sleepers;
  Descriptor<Sync> ready;
  RoomWatch<Sync> room;  // This and the next are for producers too.
  Presence<Sync> waiting;
  Presence<Sync> lingering;  // Those in wait_batch() that have a first message.

 private:
  Atomic<Sync, std::uint32_t> times_full_{0};
};

}  // namespace weir::internal
