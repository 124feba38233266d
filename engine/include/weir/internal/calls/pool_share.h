// What one queue's messages cost in its pool, if it has one.
#pragma once

#include <cstdint>
#include <optional>

#include "weir/internal/budget/census.h"
#include "weir/internal/budget/pool_budget.h"
#include "weir/memory_pool.h"
#include "weir/options.h"

namespace weir::internal {

class PoolShare {
 public:
  explicit PoolShare(const Options& options) noexcept
      : budget_(options.pool != nullptr ? &options.pool->budget_ : nullptr),
        overhead_(options.pool != nullptr ? options.pool->options().per_message_overhead : 0),
        counts_bytes_(options.pool_counts_bytes) {}

  [[nodiscard, gnu::always_inline]] bool exists() const noexcept { return budget_ != nullptr; }

  // The rest need a pool.

  // `evictable()` is the load that the queue would give up for this message. Only if that is enough
  // does it call `evict(lacking)`, which removes one message without a refund, and returns its
  // load. That may be Load{}, if `lacking()` shows that room has come free meanwhile.
  template <class Evictable, class Evict>
  bool charge(std::uint64_t bytes, bool may_evict, Evictable evictable,
              Evict evict) const noexcept {
    const auto make_room = [&](Load missing) -> std::optional<Load> {
      if (!may_evict) return std::nullopt;
      const auto lacking = [&] { return budget_->lacking(missing); };
      const auto is_hopeless = [&] {
        const Load own = evictable();
        return own.count == 0 ? lacking() != Load{}
                              : missing.beyond(cost(own)).bytes > budget_->room();
      };
      if (holds_twice(is_hopeless)) return std::nullopt;
      if (const std::optional<Load> victim = evict(lacking)) return cost(*victim);
      return lacking() == Load{} ? std::optional(Load{}) : std::nullopt;
    };
    if (charge_evicting(*budget_, cost({1, bytes}), make_room) == PushStatus::kAccepted)
      return true;
    budget_->note_shortage();
    return false;
  }

  [[gnu::noinline]] void refund(Load load) const noexcept { budget_->refund(cost(load)); }
  void count_refusal() const noexcept { budget_->count_refusal(); }

  // Whether it is worth waiting for.
  [[nodiscard]] bool could_fit(std::uint64_t bytes) const noexcept {
    return cost({1, bytes}).bytes <= budget_->level();
  }
  [[nodiscard]] bool has_room(std::uint64_t bytes) const noexcept {
    return budget_->lacking(cost({1, bytes})) == Load{};
  }
  [[nodiscard]] Signal<NativeSync>& room() const noexcept { return budget_->credit.shared.room; }

 private:
  // Saturates, so that a huge size is refused and does not wrap.
  [[nodiscard]] Load cost(Load load) const noexcept {
    std::uint64_t sum = 0;
    const bool wrapped = __builtin_mul_overflow(load.count, overhead_, &sum) ||
                         __builtin_add_overflow(sum, counts_bytes_ ? load.bytes : 0, &sum);
    return {load.count, wrapped ? kUnlimited : sum};
  }

  PoolBudget<NativeSync>* const budget_;
  const std::uint64_t overhead_;
  const bool counts_bytes_;
};

}  // namespace weir::internal
