// A memory pool's budget: once it has run short, it refuses until its use falls to a lower level.
#pragma once

#include <cstdint>

#include "weir/internal/budget/striped_budget.h"

namespace weir::internal {

// Its own words are relaxed: a charge that misses the start of a shortage is still within the
// level.
template <class Sync>
class PoolBudget {
 public:
  PoolBudget(std::uint64_t level, std::uint64_t resume_level, std::uint64_t max_lot_bytes)
      : credit({kUnlimited, level}, max_lot_bytes), level_(level), resume_level_(resume_level) {}

  // After a failure, the caller either makes room or calls note_shortage().
  [[gnu::always_inline]] PushStatus try_charge(Load cost) noexcept {
    if (WEIR_UNLIKELY(refusing_.load(kRelaxed)) && !resume()) return PushStatus::kBackPressure;
    return credit.try_charge(cost) == PushStatus::kAccepted ? PushStatus::kAccepted
                                                            : PushStatus::kBackPressure;
  }
  [[gnu::always_inline]] void refund(Load amount) noexcept { credit.refund(amount); }

  // One message that is too large for a pool with room must not shut out the rest.
  void note_shortage() noexcept {
    if (!refusing_.load(kRelaxed) && credit.used().bytes > resume_level_)
      refusing_.store(true, kRelaxed);
  }
  void count_refusal() noexcept { refusals_.fetch_add(1, kRelaxed); }

  // The bytes that a charge could get now.
  [[nodiscard]] std::uint64_t room() const noexcept {
    return refusing() ? 0 : Load{0, level_}.beyond(credit.used()).bytes;
  }
  // Load{} if a charge of `cost` would succeed now.
  [[nodiscard]] Load lacking(Load cost) const noexcept {
    return refusing() ? Load{1, cost.bytes} : cost.beyond({kUnlimited, room()});
  }
  [[nodiscard]] bool refusing() const noexcept {
    return refusing_.load(kRelaxed) && credit.used().bytes > resume_level_;
  }
  [[nodiscard]] std::uint64_t level() const noexcept { return level_; }
  [[nodiscard]] std::uint64_t refusals() const noexcept { return refusals_.load(kRelaxed); }

  StripedBudget<Sync> credit;

 private:
  [[gnu::noinline]] bool resume() noexcept {
    credit.empty_purses();
    if (credit.shared.out().bytes > resume_level_) return false;
    refusing_.store(false, kRelaxed);
    return true;
  }

  const std::uint64_t level_;
  const std::uint64_t resume_level_;
  Atomic<Sync, bool> refusing_{false};
  alignas(kLineBytes) Atomic<Sync, std::uint64_t> refusals_{0};
};

}  // namespace weir::internal
