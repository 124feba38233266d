// A count limit and a byte limit that many threads share as credit.
//
// All credit that is not free has been spent on a message, is in a holder, or is in the hands of a
// call in progress. A holder keeps a lot where one thread can spend it cheaply, and where any
// thread can take it back. Lots shrink as the budget runs out, and near the limit there are none.
//
// Never over: credit is taken before it is used. Whole: a charge fails only after the holders have
// been emptied. Lock-free: a stopped thread strands what its call holds, which is one lot at most.
#pragma once

#include <algorithm>
#include <cstdint>

#include "weir/internal/budget/load.h"
#include "weir/internal/platform/sync.h"
#include "weir/internal/waiting/signal.h"

namespace weir::internal {

// Every access to the shared words is seq_cst, under the name [credit]: of a thread that frees
// credit and one that goes to sleep for it, or of a lender and one that lowers the limit, one sees
// the other.
template <class Sync>
class SharedBudget {
 public:
  explicit SharedBudget(Load limit) noexcept : max_count_(limit.count), max_bytes_(limit.bytes) {}

  [[nodiscard, gnu::always_inline]] Load limit() const noexcept {
    return {read(max_count_), read(max_bytes_)};
  }
  // The caller empties the holders afterwards.
  void set_limit(Load limit) noexcept {
    add(max_count_, limit.count - read(max_count_));
    add(max_bytes_, limit.bytes - read(max_bytes_));
    room.wake_all();
  }

  void prefetch() const noexcept { prefetch_for_write(&count_); }

  // The credit that is not free.
  [[nodiscard, gnu::always_inline]] Load out() const noexcept {
    return {read(count_), read(bytes_)};
  }
  [[nodiscard]] bool has_holders() const noexcept { return read(holders_) != 0; }

  // `empty_holders()` passes the credit of every holder to recall().
  template <class EmptyHolders>
  PushStatus charge(Load cost, EmptyHolders empty_holders) noexcept {
    const bool had_holders = has_holders();
    PushStatus status = take(cost, limit());
    if (status == PushStatus::kAccepted || (!had_holders && !has_holders())) return status;
    add(reclaimers_, 1);
    for (int tries = 0;; ++tries) {
      empty_holders();
      const bool all_back = !has_holders();
      status = take(cost, limit());
      if (all_back) given_up_.store(false, kRelaxed);
      if (status == PushStatus::kAccepted || all_back || !await_lot_in_transit(tries)) break;
    }
    add(reclaimers_, kUnlimited);
    return status;
  }

  // From the free credit alone.
  [[gnu::always_inline]] PushStatus take(Load cost) noexcept { return take(cost, limit()); }

  // Whatever the limit. False if the sum would pass 2^64.
  bool overdraw(Load cost) noexcept { return take(cost, kNoLimit) == PushStatus::kAccepted; }

  void give(Load credit) noexcept {
    if (credit == Load{}) return;
    if (credit.count != 0) add(count_, 0 - credit.count);
    if (credit.bytes != 0) add(bytes_, 0 - credit.bytes);
    room.wake_all();
  }

  // Admits one more holder, unless the budget is too near its limit for messages of `bytes`.
  // Returns the most that it should be lent. After that it must be given to recall(), once.
  [[nodiscard]] Load admit_holder(std::uint64_t bytes,
                                  std::uint64_t most = Sync::kMaxLotMessages) noexcept {
    const Load lot = lot_for(bytes, most);
    if (lot.count != 0) add(holders_, 1);
    return lot;
  }
  // Credit for a holder that has been admitted; perhaps none.
  [[nodiscard]] Load lend(Load lot) noexcept {
    return take(lot, limit()) == PushStatus::kAccepted ? lot : Load{};
  }
  // Whether a holder that has just been filled may keep its credit. A thread that is emptying the
  // holders may have missed it.
  [[nodiscard]] bool may_keep() const noexcept {
    return read(reclaimers_) == 0 && !room.has_sleepers() && out().is_within(limit());
  }
  void recall(Load unspent) noexcept {
    give(unspent);
    add(holders_, kUnlimited);
  }

  Signal<Sync> room;  // Announces credit that has become free.

 private:
  using Word = Atomic<Sync, std::uint64_t>;
  static constexpr int kSpinningTries = 4;
  static constexpr unsigned kBeatsBetweenTries = 8;
  static constexpr std::uint64_t kMaxLotBytes = std::uint64_t{1} << 40;

  static std::uint64_t read(const Word& word) noexcept { return word.load(kSeqCst); }
  static void add(Word& word, std::uint64_t amount) noexcept { word.fetch_add(amount, kSeqCst); }

  // A lot may be on its way to a holder or back, with a thread that has been preempted. It is
  // waited for briefly, and only once, in case that thread has stopped for good. Relaxed: it is
  // only a hint.
  bool await_lot_in_transit(int tries) noexcept {
    if (tries < kSpinningTries) return Sync::spin(kBeatsBetweenTries), true;
    if (tries > kSpinningTries + Sync::kPatienceNaps / 8) given_up_.store(true, kRelaxed);
    return !given_up_.load(kRelaxed) && (Sync::nap(), true);
  }

  static bool fits(std::uint64_t out, std::uint64_t more, std::uint64_t limit) noexcept {
    return more == 0 ? out <= limit : more <= limit && out <= limit - more;
  }
  static bool take(Word& word, std::uint64_t seen, std::uint64_t more,
                   std::uint64_t limit) noexcept {
    while (fits(seen, more, limit)) {
      if (more == 0 || word.compare_exchange_strong(seen, seen + more, kSeqCst, kRelaxed))
        return true;
    }
    return false;
  }

  [[gnu::always_inline]] PushStatus take(Load cost, Load most) noexcept {
    const Load seen = out();
    if (!fits(seen.count, cost.count, most.count)) return PushStatus::kCountLimit;
    if (!fits(seen.bytes, cost.bytes, most.bytes)) return PushStatus::kByteLimit;
    if (!take(count_, seen.count, cost.count, most.count)) return PushStatus::kCountLimit;
    if (take(bytes_, seen.bytes, cost.bytes, most.bytes)) return PushStatus::kAccepted;
    give({cost.count, 0});
    return PushStatus::kByteLimit;
  }

  [[nodiscard]] Load lot_for(std::uint64_t bytes, std::uint64_t most) const noexcept {
    constexpr std::uint64_t kLeastMessages = 2;
    const Load free = limit().beyond(out());
    if (free.count < 2 * kLeastMessages || free.bytes / (2 * kLeastMessages) < bytes ||
        bytes > kMaxLotBytes / most || !may_keep()) {
      return {};
    }
    const std::uint64_t shares = std::max<std::uint64_t>(read(holders_), 1) + 1;
    const Load lot = Load{free.count / shares, free.bytes / shares}.at_most(
        {most, most * std::max<std::uint64_t>(2 * bytes, 1024)});
    return Load{kLeastMessages, kLeastMessages * bytes}.is_within(lot) ? lot : Load{};
  }

  Word max_count_;
  Word max_bytes_;

  alignas(kLineBytes) Word count_{0};
  Word bytes_{0};
  Word holders_{0};
  Word reclaimers_{0};  // While there are any, nothing is lent.
  Atomic<Sync, bool> given_up_{false};
};

}  // namespace weir::internal
