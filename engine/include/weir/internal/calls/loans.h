// The messages that take() has lent and that were given back. They stand ahead of all others, in
// the order in which they were first taken.
//
// A lent message keeps its room in the queue until it is committed, evicted or expired. take() and
// the calls that remove a message from here share a lock. No other call takes it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <set>
#include <utility>

#include "weir/internal/calls/request.h"
#include "weir/internal/calls/tally.h"
#include "weir/internal/waiting/presence.h"

namespace weir::internal {

// Which credit of a leaving message is freed. A push that evicts keeps what it is short of.
enum class Refund : std::uint8_t { kAll, kNotThePool, kNotTheBudget };

template <class T, class Sync>
class Loans;

template <class T, class Sync>
class Lender : public Source {
 public:
  // Counts lent messages as gone, and frees their room. It calls no code of the user's.
  // The sizes in `sum` are those of all of them.
  virtual void end_loan(std::uint64_t count, const Receipt& sum, Exit exit,
                        Refund refund) noexcept = 0;
  // For a message whose loan has not ended yet.
  virtual void lose(T& message, DropReason reason) noexcept = 0;
  virtual void announce_return() noexcept = 0;
  // Whether a newer message has taken the place of the one that was lent with this ticket.
  [[nodiscard]] virtual bool is_superseded(std::uint64_t /*ticket*/) const noexcept {
    return false;
  }

  // [returns-seen] seq_cst; with [returned], a consumer that goes to sleep sees them or is woken.
  [[nodiscard, gnu::always_inline]] bool has_returns() const noexcept {
    return returned_count_.load(kSeqCst) != 0;
  }
  [[nodiscard]] Load returned() const noexcept {
    return {returned_count_.load(kRelaxed), returned_bytes_.load(kRelaxed)};
  }

 protected:
  ~Lender() = default;

 private:
  friend Loans<T, Sync>;
  Atomic<Sync, std::uint64_t> returned_count_{0};
  Atomic<Sync, std::uint64_t> returned_bytes_{0};
};

struct Loan {
  Receipt receipt;
  std::uint64_t ticket = 0;
};

template <class T, class Sync>
class Loans {
 public:
  using LenderType = Lender<T, Sync>;
  static LenderType& lender_of(const Receipt& receipt) noexcept {
    return *static_cast<LenderType*>(receipt.source);
  }

  // [returns-seen]
  [[nodiscard, gnu::always_inline]] bool has_returns() const noexcept {
    return open_.load(kSeqCst) % kOneBatch != 0;
  }
  // Whether a message is lent or given back, or about to be. Relaxed: a batch is opened before the
  // CAS of the head that lends to it, which publishes that.
  [[nodiscard]] bool is_open() const noexcept { return open_.load(kRelaxed) != 0; }

  void open_batch() noexcept { change(open_, kOneBatch); }
  void close_batch() noexcept { change(open_, 0 - kOneBatch); }

  // These four need the lock. `only` names a lender, or is null for any.

  std::uint64_t next_ticket() noexcept { return ++tickets_; }

  // False if there is no memory, and then the message is still the caller's.
  bool put(T& message, const Loan& loan) noexcept {
    LenderType& lender = lender_of(loan.receipt);
    try {
      if (shelf_ == nullptr) shelf_ = std::make_unique<Shelf>();
      shelf_->by_lender.emplace(&lender, loan.ticket);
      shelf_->by_ticket.try_emplace(loan.ticket, std::move(message), loan.receipt);
    } catch (const std::bad_alloc&) {
      if (shelf_ != nullptr) shelf_->by_lender.erase({&lender, loan.ticket});
      return false;
    }
    count(lender, {1, loan.receipt.bytes});
    return true;
  }

  // Takes the first into `out` if `wanted(receipt)`. Its loan stays open.
  template <class Wanted>
  Found take_first(LenderType* only, Wanted wanted, std::optional<T>& out, Loan& loan) noexcept {
    if (shelf_ == nullptr || shelf_->by_ticket.empty()) return Found::kNothing;
    auto first = shelf_->by_ticket.begin();
    if (only != nullptr) {
      const auto own = shelf_->by_lender.lower_bound({only, 0});
      if (own == shelf_->by_lender.end() || own->first != only) return Found::kNothing;
      first = shelf_->by_ticket.find(own->second);
    }
    loan = {first->second.second, first->first};
    if (!wanted(loan.receipt)) return Found::kKept;
    out.emplace(std::move(first->second.first));
    shelf_->by_lender.erase({&lender_of(loan.receipt), loan.ticket});
    shelf_->by_ticket.erase(first);
    count(lender_of(loan.receipt), Load{} - Load{1, loan.receipt.bytes});
    return Found::kMessage;
  }

  [[nodiscard]] bool has_older(LenderType* only, std::uint64_t ticket) noexcept {
    const std::optional<Loan> loan = peek(only);
    return loan && loan->ticket < ticket;
  }

  // Removes the first if `wanted(receipt)`, which runs under the lock, and calls `lose(message)`.
  template <class Wanted, class Lose>
  [[gnu::noinline]] std::optional<Load> drop_first(LenderType* only, Exit exit, Refund refund,
                                                   Wanted wanted, Lose lose) noexcept {
    std::optional<T> message;
    Loan loan;
    {
      const std::lock_guard lock(mutex);
      if (take_first(only, wanted, message, loan) != Found::kMessage) return std::nullopt;
      lender_of(loan.receipt).end_loan(1, loan.receipt, exit, refund);
    }
    lose(*message);
    return Load{1, loan.receipt.bytes};
  }

  [[nodiscard]] std::optional<Receipt> first(LenderType* only) noexcept {
    if (!(only != nullptr ? only->has_returns() : has_returns())) return std::nullopt;
    const std::lock_guard lock(mutex);
    const std::optional<Loan> loan = peek(only);
    return loan ? std::optional(loan->receipt) : std::nullopt;
  }

  typename Sync::Mutex mutex;
  Presence<Sync> presence;  // Of calls on batches.

 private:
  static constexpr std::uint64_t kOneBatch = std::uint64_t{1} << 32;

  struct Shelf {
    std::map<std::uint64_t, std::pair<T, Receipt>> by_ticket;
    std::set<std::pair<LenderType*, std::uint64_t>> by_lender;
  };

  // Needs the lock.
  std::optional<Loan> peek(LenderType* only) noexcept {
    std::optional<T> none;
    Loan loan;
    const Found found = take_first(
        only, [](const Receipt&) { return false; }, none, loan);
    return found == Found::kKept ? std::optional(loan) : std::nullopt;
  }

  // [returned] seq_cst; pairs with [returns-seen].
  static void change(Atomic<Sync, std::uint64_t>& word, std::uint64_t by) noexcept {
    word.fetch_add(by, kSeqCst);
  }
  void count(LenderType& lender, Load by) noexcept {
    lender.returned_bytes_.fetch_add(by.bytes, kRelaxed);
    change(lender.returned_count_, by.count);
    change(open_, by.count);
  }

  Atomic<Sync, std::uint64_t> open_{0};  // Batches, above the messages that are here.
  std::uint64_t tickets_ = 0;
  std::unique_ptr<Shelf> shelf_;
};

}  // namespace weir::internal
