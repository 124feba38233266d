// One caller's share of a queue's statistics. Producers read what has left, to learn of room.
#pragma once

#include "weir/internal/platform/level.h"
#include "weir/stats.h"

namespace weir::internal {

// How a message left the queue.
enum class Exit : std::uint8_t { kDelivered, kEvicted, kExpired };

constexpr DropReason reason_for(Exit exit) noexcept {
  return exit == Exit::kExpired ? DropReason::kExpired : DropReason::kEvicted;
}

inline void add_level(Level level, std::uint64_t& count, std::uint64_t& bytes) noexcept {
  count += level.count;
  bytes += level.bytes;
}

// The single words are relaxed: they guard no other memory.
template <class Sync>
struct Tally {
  WEIR_INLINE Pair<Sync>& of(Exit exit) noexcept { return exits[static_cast<std::size_t>(exit)]; }

  WEIR_INLINE void count(Pair<Sync>& total, Level amount) noexcept {
    WEIR_UNLIKELY(is_shared) ? void(total.add(amount)) : total.add_alone(amount);
  }
  WEIR_INLINE void count(Atomic<Sync, std::uint64_t>& total, std::uint64_t amount) noexcept {
    is_shared ? void(total.fetch_add(amount, kRelaxed)) : Sync::add_alone(total, amount, kRelaxed);
  }

  // For a tally that is not shared.
  WEIR_INLINE void reject(PushStatus status, std::uint64_t bytes) noexcept {
    Sync::add_alone(rejections[static_cast<std::size_t>(status) - 1], 1, kRelaxed);
    Sync::add_alone(rejected_bytes, bytes, kRelaxed);
  }

  void add_to(Stats& stats) noexcept {
    add_level(of(Exit::kDelivered).load(), stats.delivered, stats.delivered_bytes);
    add_level(of(Exit::kEvicted).load(), stats.evicted, stats.evicted_bytes);
    add_level(of(Exit::kExpired).load(), stats.expired, stats.expired_bytes);
    add_level(dropped.load(), stats.dropped, stats.dropped_bytes);
    stats.accepted_over_limit += over_limit.load(kRelaxed);
    stats.rejected_bytes += rejected_bytes.load(kRelaxed);
    for (std::size_t status = 1; status < kPushStatusCount; ++status) {
      const std::uint64_t refused = rejections[status - 1].load(kRelaxed);
      stats.rejections[status] += refused;
      stats.rejected += refused;
    }
  }

  // A cache line that other threads read.
  alignas(kLineBytes) Pair<Sync> exits[3];
  Tally* older_remover = nullptr;

  alignas(kLineBytes) Pair<Sync> dropped;
  Atomic<Sync, std::uint64_t> over_limit{0};
  Atomic<Sync, std::uint64_t> rejected_bytes{0};
  Atomic<Sync, std::uint64_t> rejections[kPushStatusCount - 1]{};
  Atomic<Sync, std::uintptr_t> pending_losses{0};  // See discard.h.
  bool is_shared = false;
  Atomic<Sync, bool> is_remover{false};
};

// The tallies of those who have removed a message, which are all that a producer has to read.
template <class Sync>
class Removers {
 public:
  WEIR_INLINE void enlist(Tally<Sync>& tally) noexcept {
    if (WEIR_UNLIKELY(!tally.is_remover.load(kRelaxed))) add(tally);
  }
  // Where a consumer is to count what it delivers from now on.
  WEIR_COLD Pair<Sync>& seat_for(Tally<Sync>& tally) noexcept {
    if (!has_first_.exchange(true, kRelaxed)) return first;  // Relaxed: nobody has written it.
    enlist(tally);
    return tally.of(Exit::kDelivered);
  }

  // Each total only grows, so the sum is never too high.
  template <Exit... kExits>
  WEIR_INLINE Level sum() const noexcept {
    Level sum = first.load();
    // [remover-seen] acquire; pairs with [remover-added].
    for (auto* each = newest_.load(kAcquire); each != nullptr; each = each->older_remover)
      ((sum += each->of(kExits).load()), ...);
    return sum;
  }

  // A thread that a fork has left behind may have been half enlisted.
  template <class AnyCallers>
  void repair_after_fork(AnyCallers& callers) noexcept {
    newest_.store(nullptr, kRelaxed);
    callers.for_each([this](auto& each) {
      if (each.tally.is_remover.exchange(false, kRelaxed)) add(each.tally);
    });
  }

  // The first consumer counts here, on a line that producers read anyway.
  Pair<Sync> first;

 private:
  WEIR_COLD void add(Tally<Sync>& tally) noexcept {
    if (tally.is_remover.exchange(true, kRelaxed)) return;
    tally.older_remover = newest_.load(kRelaxed);
    // [remover-added] release; pairs with [remover-seen].
    while (!newest_.compare_exchange_strong(tally.older_remover, &tally, kRelease, kRelaxed)) {
    }
  }

  Atomic<Sync, Tally<Sync>*> newest_{nullptr};
  Atomic<Sync, bool> has_first_{false};
};

}  // namespace weir::internal
