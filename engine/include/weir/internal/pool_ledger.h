// A memory pool's books. Each thread keeps its own balance, and adds to the shared sum only when
// the balance has moved by a quantum, so the sum is not a contended word.
//
// Every access is relaxed: the figures guard no other memory.
#pragma once

#include <algorithm>
#include <cstdint>

#include "weir/internal/sync.h"
#include "weir/internal/thread_table.h"

namespace weir::internal {

template <class Sync>
class PoolLedger {
 public:
  struct Account {
    Atomic<Sync, std::int64_t> balance{0};
    std::int64_t reported = 0;
    Atomic<Sync, std::int64_t> peak{0};
    Atomic<Sync, std::uint64_t> refusals{0};
  };

  PoolLedger(std::int64_t level, std::int64_t resume_level, std::int64_t quantum) noexcept
      : level_(level), resume_level_(resume_level), quantum_(quantum) {}

  // Null, for a thread that can have no account, is as good as an account but slower.
  [[nodiscard]] Account* account() noexcept {
    Account* const found = accounts_.find();
    return found != nullptr ? found : accounts_.find_or_add();
  }

  // Charges only if that is plainly within the level. It counts no refusal.
  [[gnu::always_inline]] bool charge_if_roomy(Account* account, std::uint64_t bytes) noexcept {
    if (WEIR_UNLIKELY(account == nullptr || refusing_.load(kRelaxed))) return false;
    const std::int64_t seen = used_as_seen_by(*account);
    if (WEIR_UNLIKELY(!fits(seen, bytes))) return false;
    move<true>(*account, static_cast<std::int64_t>(bytes));
    raise_peak(*account, seen + static_cast<std::int64_t>(bytes));
    return true;
  }

  [[gnu::always_inline]] bool try_charge(Account* account, std::uint64_t bytes) noexcept {
    return charge_if_roomy(account, bytes) || try_charge_exactly(account, bytes);
  }

  void charge(Account* account, std::uint64_t bytes) noexcept {
    move<true>(account, static_cast<std::int64_t>(bytes));
    if (account != nullptr) raise_peak(*account, used_as_seen_by(*account));
  }

  // Sums of balances are taken modulo 2^64, so one thread may only charge and another only credit.
  [[gnu::always_inline]] void credit(Account* account, std::uint64_t bytes) noexcept {
    move<false>(account, -static_cast<std::int64_t>(bytes));
  }

  [[nodiscard]] std::int64_t used() const noexcept {
    std::int64_t sum = unowned_.balance.load(kRelaxed);
    accounts_.for_each(
        [&sum](const Account& each) { sum = plus(sum, each.balance.load(kRelaxed)); });
    return std::max<std::int64_t>(sum, 0);  // A credit can be read before its charge.
  }

  [[nodiscard]] bool refusing() const noexcept {
    return refusing_.load(kRelaxed) && used() > resume_level_;
  }

  [[nodiscard]] std::int64_t peak() const noexcept {
    std::int64_t most = used();
    accounts_.for_each(
        [&most](const Account& each) { most = std::max(most, each.peak.load(kRelaxed)); });
    return most;
  }

  [[nodiscard]] std::uint64_t refusals() const noexcept {
    std::uint64_t sum = unowned_.refusals.load(kRelaxed);
    accounts_.for_each([&sum](const Account& each) { sum += each.refusals.load(kRelaxed); });
    return sum;
  }

 private:
  [[gnu::always_inline]] static std::int64_t plus(std::int64_t a, std::int64_t b) noexcept {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  }
  [[gnu::always_inline]] static std::int64_t minus(std::int64_t a, std::int64_t b) noexcept {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) - static_cast<std::uint64_t>(b));
  }

  [[gnu::always_inline]] bool fits(std::int64_t used, std::uint64_t bytes) const noexcept {
    return bytes <= static_cast<std::uint64_t>(level_) &&
           used <= level_ - static_cast<std::int64_t>(bytes);
  }

  [[gnu::always_inline]] std::int64_t used_as_seen_by(const Account& account) const noexcept {
    return sum_.load(kRelaxed) + minus(account.balance.load(kRelaxed), account.reported);
  }

  [[gnu::always_inline]] static void raise_peak(Account& account, std::int64_t used) noexcept {
    if (WEIR_UNLIKELY(used > account.peak.load(kRelaxed))) account.peak.store(used, kRelaxed);
  }

  template <bool kCharging>
  [[gnu::always_inline]] void move(Account& account, std::int64_t by) noexcept {
    const std::int64_t balance = plus(account.balance.load(kRelaxed), by);
    account.balance.store(balance, kRelaxed);
    const std::int64_t unreported = minus(balance, account.reported);
    // It was within the quantum, so only the side that it has moved to can be passed.
    if (WEIR_UNLIKELY(kCharging ? unreported > quantum_ : unreported < -quantum_)) {
      sum_.fetch_add(unreported, kRelaxed);
      account.reported = balance;
    }
  }

  template <bool kCharging>
  [[gnu::always_inline]] void move(Account* account, std::int64_t by) noexcept {
    if (WEIR_LIKELY(account != nullptr)) {
      move<kCharging>(*account, by);
    } else {
      unowned_.balance.fetch_add(by, kRelaxed);
      sum_.fetch_add(by, kRelaxed);
    }
  }

  // Reads every balance, so that credits which are not yet reported never cause a refusal.
  [[gnu::noinline]] bool try_charge_exactly(Account* account, std::uint64_t bytes) noexcept {
    const std::int64_t now = used();
    const bool was_refusing = refusing_.load(kRelaxed);
    const bool admitted = (!was_refusing || now <= resume_level_) && fits(now, bytes);
    // One message that is too large for a pool with room must not shut out the rest.
    const bool refusing = !admitted && now > resume_level_;
    if (refusing != was_refusing) refusing_.store(refusing, kRelaxed);
    if (admitted) {
      move<true>(account, static_cast<std::int64_t>(bytes));
      if (account != nullptr) raise_peak(*account, now + static_cast<std::int64_t>(bytes));
    } else {
      (account != nullptr ? *account : unowned_).refusals.fetch_add(1, kRelaxed);
    }
    return admitted;
  }

  const std::int64_t level_;
  const std::int64_t resume_level_;
  const std::int64_t quantum_;
  Atomic<Sync, bool> refusing_{false};
  ThreadTable<Account, Sync> accounts_;

  alignas(kIsolationBytes) Atomic<Sync, std::int64_t> sum_{0};
  Account unowned_;
};

}  // namespace weir::internal
