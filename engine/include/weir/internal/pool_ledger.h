// A memory pool's books. Each thread keeps its own balance, and adds to the shared sum only when
// the balance has moved by a quantum, so the sum is not a contended word.
//
// Every access is relaxed: the figures guard no other memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "weir/internal/sync.h"
#include "weir/internal/thread_table.h"

namespace weir::internal {

template <class Sync>
class PoolLedger {
  static constexpr std::int64_t kNoSum = std::numeric_limits<std::int64_t>::min();

 public:
  struct Account {
    Atomic<Sync, std::int64_t> balance{0};
    // While the shared sum is `sum_seen`, a balance up to `ceiling` is within the level and the
    // quantum, and is no new peak. One below `floor` must be reported.
    std::int64_t sum_seen = kNoSum;
    std::int64_t ceiling = 0;
    std::int64_t floor = 0;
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

  // Charges only if the balance is all that changes. It makes no call, and counts no refusal.
  [[gnu::always_inline]] bool charge_under_ceiling(Account* account, std::uint64_t bytes) noexcept {
    if (WEIR_UNLIKELY(account == nullptr || refusing_.load(kRelaxed) ||
                      sum_.load(kRelaxed) != account->sum_seen)) {
      return false;
    }
    const std::int64_t balance = account->balance.load(kRelaxed);
    if (WEIR_UNLIKELY(bytes > static_cast<std::uint64_t>(minus(account->ceiling, balance))))
      return false;
    account->balance.store(plus(balance, static_cast<std::int64_t>(bytes)), kRelaxed);
    return true;
  }

  // Charges only if that is plainly within the level. It counts no refusal either.
  [[gnu::always_inline]] bool charge_if_roomy(Account* account, std::uint64_t bytes) noexcept {
    return charge_under_ceiling(account, bytes) ||
           (account != nullptr && charge_with_new_ceiling(*account, bytes));
  }

  [[gnu::always_inline]] bool try_charge(Account* account, std::uint64_t bytes) noexcept {
    return charge_if_roomy(account, bytes) || try_charge_exactly(account, bytes);
  }

  void charge(Account* account, std::uint64_t bytes) noexcept {
    add(account, static_cast<std::int64_t>(bytes));
    if (account != nullptr) raise_peak(*account, sum_.load(kRelaxed) + unreported(*account));
  }

  // Sums of balances are taken modulo 2^64, so one thread may only charge and another only credit.
  [[gnu::always_inline]] void credit(Account* account, std::uint64_t bytes) noexcept {
    if (WEIR_UNLIKELY(account == nullptr)) return add_unowned(-static_cast<std::int64_t>(bytes));
    const std::int64_t balance =
        minus(account->balance.load(kRelaxed), static_cast<std::int64_t>(bytes));
    account->balance.store(balance, kRelaxed);
    if (WEIR_UNLIKELY(minus(balance, account->floor) < 0)) report(*account);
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

  [[nodiscard]] bool fits(std::int64_t used, std::uint64_t bytes) const noexcept {
    return bytes <= static_cast<std::uint64_t>(level_) &&
           used <= level_ - static_cast<std::int64_t>(bytes);
  }

  [[gnu::always_inline]] static std::int64_t unreported(const Account& account) noexcept {
    return minus(account.balance.load(kRelaxed), account.reported);
  }

  static void raise_peak(Account& account, std::int64_t used) noexcept {
    if (used > account.peak.load(kRelaxed)) account.peak.store(used, kRelaxed);
  }

  [[gnu::always_inline]] void report(Account& account) noexcept {
    sum_.fetch_add(unreported(account), kRelaxed);
    account.reported = account.balance.load(kRelaxed);
    account.floor = minus(account.reported, quantum_);
    account.sum_seen = kNoSum;
  }

  [[gnu::always_inline]] void add_unowned(std::int64_t bytes) noexcept {
    unowned_.balance.fetch_add(bytes, kRelaxed);
    sum_.fetch_add(bytes, kRelaxed);
  }

  // A charge that takes no notice of the ceiling.
  void add(Account* account, std::int64_t bytes) noexcept {
    if (account == nullptr) return add_unowned(bytes);
    account->balance.store(plus(account->balance.load(kRelaxed), bytes), kRelaxed);
    account->sum_seen = kNoSum;
    if (unreported(*account) > quantum_) report(*account);
  }

  [[gnu::noinline]] bool charge_with_new_ceiling(Account& account, std::uint64_t bytes) noexcept {
    const std::int64_t before = sum_.load(kRelaxed) + unreported(account);
    if (refusing_.load(kRelaxed) || !fits(before, bytes)) return false;
    const std::int64_t after = before + static_cast<std::int64_t>(bytes);
    add(&account, static_cast<std::int64_t>(bytes));
    raise_peak(account, after);
    const std::int64_t own = unreported(account);
    const std::int64_t room = std::min(level_, account.peak.load(kRelaxed)) - after;
    account.ceiling = plus(account.balance.load(kRelaxed), std::min(room, quantum_ - own));
    account.sum_seen = after - own;
    return true;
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
      add(account, static_cast<std::int64_t>(bytes));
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
