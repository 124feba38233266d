// What one queue's messages cost in its pool, if it has one.
#pragma once

#include <cstdint>

#include "weir/internal/pool_ledger.h"
#include "weir/internal/rules.h"
#include "weir/memory_pool.h"
#include "weir/options.h"

namespace weir::internal {

class PoolCharges {
 public:
  using Ledger = PoolLedger<NativeSync>;
  // Where a thread remembers its account with the pool. Null until its first use.
  using Memo = Ledger::Account*;

  explicit PoolCharges(const Options& options) noexcept
      : ledger_(options.pool != nullptr ? &options.pool->ledger_ : nullptr),
        overhead_(options.pool != nullptr ? options.pool->options().per_message_overhead : 0),
        byte_mask_(options.pool_counts_bytes ? kUnlimited : 0) {}

  bool try_charge(Memo& memo, std::uint64_t bytes) const noexcept {
    return ledger_ == nullptr || ledger_->try_charge(account(memo), cost({1, bytes}));
  }

  [[gnu::always_inline]] bool charge_if_roomy(Memo& memo, Load load) const noexcept {
    return WEIR_LIKELY(ledger_ == nullptr) || charge_pool(memo, load);
  }

  [[gnu::always_inline]] void credit(Memo& memo, Load load) const noexcept {
    if (WEIR_UNLIKELY(ledger_ != nullptr)) credit_pool(memo, load);
  }

  // The same two without a call, for a memo that has been used. The first declines more.
  [[gnu::always_inline]] bool charge_again(const Memo& memo, std::uint64_t bytes) const noexcept {
    return __builtin_expect(ledger_ == nullptr, true) ||
           ledger_->charge_under_ceiling(memo, cost({1, bytes}));
  }
  [[gnu::always_inline]] void credit_again(const Memo& memo, Load load) const noexcept {
    if (__builtin_expect(ledger_ != nullptr, false)) ledger_->credit(memo, charged(load));
  }

 private:
  [[gnu::noinline]] bool charge_pool(Memo& memo, Load load) const noexcept {
    return ledger_->charge_if_roomy(account(memo), cost(load));
  }
  [[gnu::noinline]] void credit_pool(Memo& memo, Load load) const noexcept {
    ledger_->credit(account(memo), charged(load));
  }
  [[gnu::always_inline]] Ledger::Account* account(Memo& memo) const noexcept {
    if (memo == nullptr) [[unlikely]] {
      memo = ledger_->account();
    }
    return memo;
  }

  // Saturates, so that a huge size is refused and does not wrap.
  [[nodiscard, gnu::always_inline]] std::uint64_t cost(Load load) const noexcept {
    std::uint64_t sum = 0;
    const bool wrapped = __builtin_mul_overflow(load.count, overhead_, &sum) ||
                         __builtin_add_overflow(sum, load.bytes & byte_mask_, &sum);
    return WEIR_UNLIKELY(wrapped) ? kUnlimited : sum;
  }

  // The cost of messages that the pool has admitted, which is therefore small.
  [[nodiscard, gnu::always_inline]] std::uint64_t charged(Load load) const noexcept {
    return load.count * overhead_ + (load.bytes & byte_mask_);
  }

  Ledger* const ledger_;
  const std::uint64_t overhead_;
  const std::uint64_t byte_mask_;
};

}  // namespace weir::internal
