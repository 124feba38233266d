// A budget with a few purses, which threads share by their ids. Its memory does not follow them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <thread>
#include <vector>

#include "weir/internal/budget/purse.h"

namespace weir::internal {

template <class Sync>
class StripedBudget {
 public:
  // Throws std::bad_alloc.
  explicit StripedBudget(Load limit, std::uint64_t max_lot_bytes = kUnlimited)
      : shared(limit), max_lot_bytes_(max_lot_bytes), stripes_(stripe_count()) {}

  [[gnu::always_inline]] PushStatus try_charge(Load cost) noexcept {
    return own_purse().spend(cost) ? PushStatus::kAccepted : charge_afresh(cost);
  }

  // For what cannot be refused. False if the sum would pass 2^64.
  bool overdraw(Load cost) noexcept {
    if (try_charge(cost) == PushStatus::kAccepted) return true;
    const bool charged = shared.overdraw(cost);
    empty_purses();
    raise_peak(shared.out());
    return charged;
  }

  [[gnu::always_inline]] void refund(Load credit) noexcept { own_purse().refund(shared, credit); }

  void empty_purses() noexcept {
    if (!shared.has_holders()) return;
    for (Stripe& stripe : stripes_) stripe.purse.empty_into(shared);
  }

  // Exact while no call is in progress.
  [[nodiscard]] Load used() const noexcept {
    if (!shared.has_holders()) return shared.out();
    Load unspent;
    for (const Stripe& stripe : stripes_) unspent += stripe.purse.credit();
    return shared.out().beyond(unspent);
  }

  // What would have to be freed before `cost` fits.
  [[nodiscard, gnu::always_inline]] Load lacking(Load cost) const noexcept {
    return used().excess_with(cost, shared.limit());
  }

  // From one thread it is exact. With more it can be off by a lot for each, but stays within the
  // limit.
  [[nodiscard]] Load peak() const noexcept { return raise_peak(used()); }

  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    return stripes_.size() * sizeof(Stripe);
  }

  SharedBudget<Sync> shared;

 private:
  struct alignas(kLineBytes) Stripe {
    Purse<Sync> purse;
  };

  static std::size_t stripe_count() noexcept {
    static const std::size_t count =
        std::bit_ceil(std::clamp<std::size_t>(std::thread::hardware_concurrency(), 8, 64));
    return count;
  }

  [[gnu::always_inline]] Purse<Sync>& own_purse() noexcept {
    return stripes_[Sync::thread_id() / sizeof(ProcessId) & (stripes_.size() - 1)].purse;
  }

  [[gnu::noinline]] PushStatus charge_afresh(Load cost) noexcept {
    const ThreadId id = Sync::assign_thread_id();
    own_purse().empty_into(shared);
    const PushStatus status = shared.charge(cost, [this] { empty_purses(); });
    if (status != PushStatus::kAccepted) return status;
    const Load out = shared.out();
    const Load to_peak = raise_peak(out).beyond(out);
    // A lone thread's lot ends at the peak, so that it comes here for each new one.
    const Load most{kUnlimited, max_lot_bytes_};
    if (!is_alone(id)) {
      own_purse().fill(shared, cost.bytes, most);
    } else if (to_peak.count > 0) {
      own_purse().fill(shared, cost.bytes, most.at_most(to_peak));
    }
    return status;
  }

  // Relaxed, like the peaks: they are only statistics.
  bool is_alone(ThreadId id) noexcept {
    const ThreadId seen = only_thread_.load(kRelaxed);
    if (seen != id && seen != kSomeThread) {
      only_thread_.store(seen == kNoThread ? id : kSomeThread, kRelaxed);
    }
    return seen == id || seen == kNoThread;
  }

  Load raise_peak(Load load) const noexcept {
    return {raise_to(peak_count_, load.count), raise_to(peak_bytes_, load.bytes)};
  }

  const std::uint64_t max_lot_bytes_;
  std::vector<Stripe> stripes_;
  Atomic<Sync, ThreadId> only_thread_{kNoThread};
  mutable Atomic<Sync, std::uint64_t> peak_count_{0};
  mutable Atomic<Sync, std::uint64_t> peak_bytes_{0};
};

// Charges `cost`, if need be with the credit of messages that `evict(missing)` removes. That gives
// the credit of one, without freeing it for others; Load{} if room has come free meanwhile; or
// nothing if it will not evict.
template <class AnyBudget, class Evict>
PushStatus charge_evicting(AnyBudget& budget, Load cost, Evict evict) noexcept {
  PushStatus status = budget.try_charge(cost);
  Load in_hand;
  while (status != PushStatus::kAccepted) {
    const std::optional<Load> freed = evict(cost.beyond(in_hand));
    if (!freed) break;
    in_hand += *freed;
    // A surplus goes back at once, since a budget that is past a lowered limit grants nothing.
    if (const Load over = in_hand.beyond(cost); over != Load{}) budget.refund(over);
    in_hand = in_hand.at_most(cost);
    status =
        cost.is_within(in_hand) ? PushStatus::kAccepted : budget.try_charge(cost.beyond(in_hand));
  }
  if (status != PushStatus::kAccepted && in_hand != Load{}) budget.refund(in_hand);
  return status;
}

}  // namespace weir::internal
