// A limit that several queues share: a memory pool's level, or the total of a queue's shards.
//
// Producers add to one total and consumers to another, so the two sides seldom share a cache line.
// Once it has run short it refuses everything, until its bytes have fallen to the resume level.
#pragma once

#include <optional>

#include "weir/internal/platform/lambdas.h"
#include "weir/internal/platform/level.h"
#include "weir/internal/waiting/signal.h"
#include "weir/internal/waiting/watchers.h"

namespace weir::internal {

// What a queue's messages cost in an account, and so which lane or shard weighs most there.
struct Price {
  std::uint64_t per_message = 0;
  bool counts_bytes = true;

  // Saturates, so that a huge size is refused and does not wrap.
  WEIR_INLINE Level of(Level load) const noexcept {
    std::uint64_t sum = 0;
    const bool wrapped = __builtin_mul_overflow(load.count, per_message, &sum) ||
                         __builtin_add_overflow(sum, counts_bytes ? load.bytes : 0, &sum);
    return {load.count, wrapped || sum > kMostLevel.bytes ? kMostLevel.bytes : sum};
  }

  // The price by which to rank victims, when `lacking` is what stands in the way.
  [[nodiscard]] Price for_shortage(Level lacking) const noexcept {
    return lacking.count != 0 || !counts_bytes ? Price{1, false} : *this;
  }
};

template <class Sync>
class Account {
 public:
  // Once a second thread has used it, its peak may be low by `slack`.
  Account(Level most, std::uint64_t resume_bytes, Level slack) noexcept
      : limit(most), resume_bytes_(resume_bytes), slack_(slack) {}

  // After a failure, the caller either makes room or calls note_shortage().
  bool try_charge(Level cost) noexcept {
    // Relaxed: a charge that misses the start of a shortage is still within the limit.
    if (WEIR_UNLIKELY(refusing_.load(kRelaxed))) {
      if (is_refusing()) return false;
      refusing_.store(false, kRelaxed);
    }
    return try_charge_up_to(cost, limit);
  }

  [[gnu::noinline]] bool try_charge_up_to(Level cost, Level most) noexcept {
    Level unremarkable = most.at_most(peak_.load() + (is_alone() ? Level{} : slack_));
    for (;;) {
      Level charged = charged_.load();
      Level after = charged + cost - known_refunds_.load();
      const bool is_exact = !after.is_within(unremarkable);
      if (is_exact) {
        Level refunds = refunded_.load();
        known_refunds_.store(refunds);  // Of two racing stores, the older is only too cautious.
        after = charged + cost - refunds;
        if (!after.is_within(most)) return false;
      }
      if (!charged_.swap(charged, charged + cost)) continue;
      if (is_exact) peak_.raise(after.beyond({}));
      return true;
    }
  }

  // For a `cost` that has found no room. It evicts only if that can make the room. `evict` gives
  // nothing if it loses a race, and no value if there is no victim. A message that has freed as
  // much as it costs gets in even while the account is refusing.
  [[gnu::noinline]] bool charge_by_evicting(Level cost, Price price, FunctionRef<Level> evictable,
                                            FunctionRef<std::optional<Level>> evict) noexcept {
    Level most = limit.at_least(used());
    // A count that spans a stall can be too low, so it is taken twice.
    for (int looks = 1; !lacking(cost).is_within(price.of(evictable())); ++looks) {
      if (looks == 2) return try_charge(cost);
    }
    for (Level freed; !try_charge(cost);) {
      if (cost.is_within(freed) && try_charge_up_to(cost, most)) break;
      const std::optional<Level> evicted = evict();
      if (!evicted) return try_charge(cost);
      freed += price.of(*evicted);
    }
    return true;
  }

  [[gnu::noinline]] void refund(Level cost) noexcept {
    is_alone();
    refunded_.add(cost);
    room.wake_all();
    if (WEIR_UNLIKELY(watchers.is_asked()) && !is_refusing()) watchers.answer();
  }

  // One message that is too large for an account with room must not shut out the rest.
  void note_shortage() noexcept {
    if (used().bytes > resume_bytes_) refusing_.store(true, kRelaxed);
  }
  void count_refusal() noexcept { refusals_.fetch_add(1, kRelaxed); }

  // Never too high, so never over the limit.
  [[gnu::noinline]] Level used() const noexcept {
    Level charged = charged_.load();
    return charged.beyond(refunded_.load());
  }
  // What would have to be freed before `cost` fits.
  [[gnu::noinline]] Level lacking(Level cost) const noexcept {
    return is_refusing() ? Level{0, cost.bytes} : (used() + cost).beyond(limit);
  }
  [[nodiscard]] bool has_room(Level cost) const noexcept {
    return !is_refusing() && lacking(cost) == Level{};
  }
  [[nodiscard]] bool is_refusing() const noexcept {
    return refusing_.load(kRelaxed) && used().bytes > resume_bytes_;
  }
  [[nodiscard]] Level peak() const noexcept { return peak_.raise(used()); }
  [[nodiscard]] std::uint64_t refusals() const noexcept { return refusals_.load(kRelaxed); }

  const Level limit;
  Signal<Sync> room;
  Watchers<Sync> watchers;

 private:
  static constexpr std::uint64_t kSeveral = 1;

  // Relaxed: it only decides how closely the peak is followed.
  WEIR_INLINE bool is_alone() noexcept {
    const std::uint64_t seen = only_thread_.load(kRelaxed);
    if (seen == kSeveral || seen == Sync::thread_pointer()) return seen != kSeveral;
    only_thread_.store(seen == 0 ? Sync::thread_pointer() : kSeveral, kRelaxed);
    return seen == 0;
  }

  const std::uint64_t resume_bytes_;
  const Level slack_;
  Atomic<Sync, std::uint64_t> only_thread_{0};
  Atomic<Sync, bool> refusing_{false};

  alignas(kIsolationBytes) Pair<Sync> charged_;
  Pair<Sync> known_refunds_;
  mutable Pair<Sync> peak_;
  Atomic<Sync, std::uint64_t> refusals_{0};
  alignas(kIsolationBytes) Pair<Sync> refunded_;
};

}  // namespace weir::internal
