// The consumers' side of a queue. The parts of a sharded or spilling queue share their parent's.
#pragma once

#include "weir/internal/accounts/account.h"
#include "weir/internal/core/shelf.h"
#include "weir/internal/waiting/arrivals.h"

namespace weir::internal {

// The limits on all shards together, as a shard sees them.
template <class Sync>
class Total {
 public:
  explicit Total(Level limit) noexcept
      : account(limit, kMostLevel.bytes, {Sync::kRunLength, limit.bytes / 1024}) {}

  // The first two are for Account::charge_by_evicting().
  virtual Level evictable() noexcept = 0;
  virtual std::optional<Level> evict_for(Level cost) noexcept = 0;
  virtual std::size_t expire() noexcept = 0;
  virtual TimePoint first_deadline() noexcept = 0;

  // Room may have come free since the charge failed.
  [[nodiscard]] PushStatus refusal_of(Level cost) const noexcept {
    const bool by_count =
        account.lacking(cost).count != 0 || account.limit.bytes == kMostLevel.bytes;
    return by_count ? PushStatus::kCountLimit : PushStatus::kByteLimit;
  }

  Account<Sync> account;
  Atomic<Sync, bool> has_deadlines{false};  // Relaxed: a push that misses it came at the same time.

 protected:
  ~Total() = default;
};

template <class T, class Sync>
struct Outlet {
  // A store may keep the mutex beside what it guards.
  explicit Outlet(const Options& options, typename Sync::Mutex* stores_mutex = nullptr) noexcept
      : timing(options), mutex(stores_mutex != nullptr ? *stores_mutex : own_mutex_) {}

  // For a parent. Messages that were given back come first, whichever part they are from.
  template <class Taker>
  WEIR_INLINE Found pop_given_back(const Request& request, Taker& taker) {
    for (; WEIR_UNLIKELY(shelf.has_any()); shelf.expire(nullptr)) {
      const typename Presence<Sync>::Stay stay(arrivals.waiting);
      const Locked locked(Taker::kLends ? &mutex : nullptr);
      const Found found = shelf.pop(nullptr, request, taker);
      if (found != Found::kOverdue) return found;
    }
    return Found::kNothing;
  }

  // Among the messages that are lent, given back or in a hand: those of `only`, or all if that is
  // null. Needs the lock.
  bool find_pending(typename Loans<T, Sync>::Source* only, IsSought is_sought) {
    const std::uint64_t wanted = only != nullptr ? loans.name_of(*only) : 0;
    const auto is_found = [&](Pending one) {
      return (wanted == 0 || one.source == wanted) && is_sought(one);
    };
    const auto is_for = [&](const auto& receipt) {
      return is_found({loans.name_of(*receipt.source), receipt.position, receipt.position + 1});
    };
    for (auto* batch = loans.batches.oldest; batch != nullptr; batch = batch->newer) {
      if (!batch->is_written_off &&
          std::any_of(batch->receipts + batch->first, batch->receipts + batch->end, is_for))
        return true;
    }
    for (auto* hand = loans.hands.oldest; hand != nullptr; hand = hand->newer) {
      if (is_found(hand->message)) return true;
    }
    return shelf.any_of(is_for);
  }

  Arrivals<Sync> arrivals;
  Total<Sync>* total = nullptr;
  bool spills = false;  // Then it is not full when a part is.
  const Maker maker{};
  const Timing<Sync> timing;
  typename Sync::Mutex& mutex;
  Shelf<T, Sync> shelf{mutex, timing, loans};
  alignas(kLineBytes) Loans<T, Sync> loans;

 private:
  typename Sync::Mutex own_mutex_;
};

}  // namespace weir::internal
