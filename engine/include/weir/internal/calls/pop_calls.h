// Every call of a consumer, written once over one try.
//
// Derived::outlet() gives an object with
//   Outlet& hub(), and Loans& loans()
//   Lender* lender(), whose given-back messages it serves, or null for all
//   bool has_returns()
//   Found pop(Request request, std::optional<T>& out, Receipt& receipt)
//   std::uint64_t count_up_to(std::uint64_t most), which may stop counting messages there.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "weir/internal/calls/batch.h"
#include "weir/internal/calls/hub.h"
#include "weir/internal/waiting/wait.h"

namespace weir::internal {

template <class Derived, class T, class Sync, bool kNothrow>
class PopCalls {
  using WaitType = Wait<Sync>;

 public:
  using value_type = T;
  using BatchType = Batch<T, Sync>;

  // Overdue messages at the head go to the sink first.
  [[nodiscard, gnu::always_inline]] std::optional<T> try_pop() noexcept(kNothrow) {
    std::optional<T> message;
    Receipt receipt;
    pop_one({}, message, receipt);
    return message;
  }

  // These wait for a message, until the queue is closed and drained, or until a stop is requested.

  [[nodiscard]] PopResult<T> pop(const std::stop_token& stop = {}) noexcept(kNothrow) {
    return pop_by({.stop = &stop});
  }
  template <class OtherClock, class OtherDuration>
  [[nodiscard]] PopResult<T> pop_until(std::chrono::time_point<OtherClock, OtherDuration> deadline,
                                       const std::stop_token& stop = {}) noexcept(kNothrow) {
    return pop_by(WaitType::until(deadline, &stop));
  }
  template <class Rep, class Period>
  [[nodiscard]] PopResult<T> pop_for(std::chrono::duration<Rep, Period> timeout,
                                     const std::stop_token& stop = {}) noexcept(kNothrow) {
    return pop_by(WaitType::at_most(timeout, &stop));
  }

  // Pops what is queued, within the budget, and returns how many: 0 only if the queue is empty.
  // Calls `consume(T&&)` or `consume(T&&, bytes)` for each. If that throws, the rest stay queued.
  // Other consumers may take messages between these.
  template <class Consume>
  std::size_t try_pop_batch(Budget budget, Consume&& consume) {
    // Or else producers, and `consume` itself, could keep it going for ever.
    const std::uint64_t most = std::min(
        budget.max_count, std::max<std::uint64_t>(outlet().count_up_to(budget.max_count), 1));
    Load taken;
    while (taken.count < most && taken.bytes <= budget.max_bytes) {
      std::optional<T> message;
      Receipt receipt;
      if (pop_one(next_within(budget, taken), message, receipt) != Found::kMessage) break;
      taken += {1, std::min(receipt.bytes, kUnlimited - taken.bytes)};
      if constexpr (std::is_invocable_v<Consume&, T&&, std::uint64_t>) {
        consume(std::move(*message), receipt.bytes);
      } else {
        consume(std::move(*message));
      }
    }
    return taken.count;
  }

  // Lends what is queued, within the budget. It never waits for a message.
  // Throws std::bad_alloc, and then the messages stay queued.
  [[nodiscard]] BatchType take(Budget budget = {}) {
    BatchType batch;
    add_to(batch, budget, Proof::kAnswer);
    return batch;
  }

  // Waits for a first message, and then until the budget is reached or `linger` has passed. It
  // returns early, perhaps with nothing, if the queue is closed or a stop is requested.
  template <class Rep, class Period>
  [[nodiscard]] BatchType wait_batch(Budget budget, std::chrono::duration<Rep, Period> linger,
                                     const std::stop_token& stop = {}) {
    return wait_batch_for(budget, linger, Duration::max(), stop);
  }
  // The same, but it waits at most `timeout` for the first.
  template <class Rep, class Period, class Timeout>
  [[nodiscard]] BatchType wait_batch_for(Budget budget, std::chrono::duration<Rep, Period> linger,
                                         Timeout timeout, const std::stop_token& stop = {}) {
    BatchType batch;
    Found last = Found::kNothing;
    wait_for(WaitType::at_most(timeout, &stop), [&](Proof proof) {
      last = add_to(batch, budget, proof);
      return batch.empty() && budget.max_count > 0 ? unless_lent(last) : Found::kMessage;
    });
    if (batch.empty()) return batch;
    if (last == Found::kNothing || last == Found::kUnsure) {
      wait_for(WaitType::at_most(linger, &stop),
               [&](Proof proof) { return last = add_to(batch, budget, proof); });
    }
    // This call may have been woken for a message that it has left.
    if (last == Found::kKept) outlet().hub().arrivals.sleepers.wake_one();
    return batch;
  }

  // Sends the overdue messages at the head to the sink, and returns how many. Pops do this too, and
  // so do pushes that find no room; nothing does it in the background.
  std::size_t expire() noexcept(kNothrow) {
    std::size_t count = 0;
    while (expire_one() == Found::kOverdue) ++count;
    return count;
  }

  // A descriptor that is readable while there may be a message, and once the queue is closed. A pop
  // that finds none clears it. The queue owns it. The first call may throw std::system_error.
  [[nodiscard]] int ready_fd() {
    return outlet().hub().arrivals.open([this] { return may_have_message(); });
  }

  // As stats().count, so lent messages are included.
  [[nodiscard]] std::size_t size() const noexcept { return outlet().count_up_to(kUnlimited); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

 private:
  using Book = Loans<T, Sync>;

  [[gnu::always_inline]] auto& outlet() const noexcept {
    return static_cast<const Derived&>(*this).outlet();
  }

  static Request next_within(Budget budget, Load taken) noexcept {
    return {.max_bytes = taken.count == 0 ? kUnlimited : budget.max_bytes - taken.bytes};
  }

  [[gnu::always_inline]] Found find(Request request, std::optional<T>& out, Receipt& receipt) {
    if (WEIR_UNLIKELY(outlet().has_returns())) {
      const Found found = pop_returned(request, out, receipt);
      if (found != Found::kNothing) return found;
    }
    return outlet().pop(request, out, receipt);
  }

  [[gnu::always_inline]] Found pop_one(Request request, std::optional<T>& out, Receipt& receipt) {
    const Found found = find(request, out, receipt);
    if (found == Found::kNothing && request.proof != Proof::kNone) note_empty();
    return found;
  }

  Found expire_one() {
    std::optional<T> message;
    Receipt receipt;
    return find({.proof = Proof::kForSleep, .only_overdue = true}, message, receipt);
  }

  bool may_have_message() noexcept {
    try {
      return expire_one() != Found::kNothing;
    } catch (...) {  // A codec's. The next pop will meet it too, and can throw it.
      return true;
    }
  }
  [[gnu::always_inline]] void note_empty() noexcept {
    outlet().hub().arrivals.note_empty([this] { return may_have_message(); });
  }

  // A closed queue is not drained while a batch may yet be given back.
  Found unless_lent(Found found) noexcept {
    return found == Found::kDrained && outlet().loans().is_open() ? Found::kUnsure : found;
  }

  // Needs the lock.
  Found take_returned(Request request, std::optional<T>& out, Loan& loan) noexcept {
    bool overdue = false;
    const auto wanted = [&](const Receipt& first) {
      overdue = outlet().hub().timing.is_overdue(first.deadline);
      return overdue || (!request.only_overdue && first.bytes <= request.max_bytes);
    };
    const Found found = outlet().loans().take_first(outlet().lender(), wanted, out, loan);
    return overdue ? Found::kOverdue : found;
  }

  static void end_overdue_loan(std::optional<T>& message, const Receipt& receipt) noexcept {
    Book::lender_of(receipt).lose(*message, DropReason::kExpired);
    Book::lender_of(receipt).end_loan(1, receipt, Exit::kExpired, Refund::kAll);
    message.reset();
  }

  [[gnu::noinline]] Found pop_returned(Request request, std::optional<T>& out,
                                       Receipt& receipt) noexcept {
    const typename Presence<Sync>::Stay stay(outlet().loans().presence);
    for (;;) {
      Loan loan;
      const Found found = [&] {
        const std::lock_guard lock(outlet().loans().mutex);
        return take_returned(request, out, loan);
      }();
      receipt = loan.receipt;
      if (found == Found::kMessage) {
        Book::lender_of(receipt).end_loan(1, receipt, Exit::kDelivered, Refund::kAll);
      } else if (found == Found::kOverdue) {
        end_overdue_loan(out, receipt);
        if (!request.only_overdue) continue;
      }
      return found;
    }
  }

  // kMessage if the batch has reached its budget; otherwise what ended it.
  Found add_to(BatchType& batch, Budget budget, Proof proof) {
    Book& book = outlet().loans();
    if (batch.held_ == nullptr) batch.held_ = std::make_unique<typename BatchType::Held>(book);
    Found found = Found::kMessage;
    for (std::optional<T> message; found == Found::kMessage && !is_full(batch, budget);) {
      Loan loan;
      {
        const std::lock_guard lock(book.mutex);
        // An older message may have come back while the lock was free. The batch stays in order.
        if (!batch.empty() && book.has_older(outlet().lender(), batch.last_ticket()))
          return Found::kKept;
        do {
          Request request = next_within(budget, {batch.size(), batch.bytes()});
          request.proof = proof;
          found = lend_one(request, message, loan);
        } while (found == Found::kMessage && batch.try_add(message, loan) &&
                 !is_full(batch, budget));
      }
      if (found == Found::kOverdue) {
        end_overdue_loan(message, loan.receipt);
        found = Found::kMessage;
      } else if (found == Found::kLostRace) {
        found = Found::kMessage;
      } else if (message) {
        batch.fail_to_add(*message, loan);
      }
    }
    if (batch.empty()) batch.held_.reset();
    if (found == Found::kNothing && proof != Proof::kNone) note_empty();
    return found;
  }

  static bool is_full(const BatchType& batch, Budget budget) noexcept {
    return batch.size() >= budget.max_count ||
           (!batch.empty() && batch.bytes() >= budget.max_bytes);
  }

  // Needs the lock. An overdue message is lent too, so that the sink runs without the lock.
  Found lend_one(Request request, std::optional<T>& out, Loan& loan) {
    request.on_loan = true;
    if (const Found found = take_returned(request, out, loan); found != Found::kNothing)
      return found;
    loan.ticket = outlet().loans().next_ticket();
    return outlet().pop(request, out, loan.receipt);
  }

  [[gnu::always_inline]] PopResult<T> pop_by(const WaitType& wait) {
    PopResult<T> result{PopStatus::kDelivered};
    Receipt receipt;
    const auto look = [&](Proof proof) {
      return unless_lent(pop_one({.proof = proof}, result.value, receipt));
    };
    if (look(Proof::kNone) != Found::kMessage) result.status = wait_for(wait, look);
    return result;
  }

  // Calls `look(proof)` until it finds something.
  template <class Look>
  [[gnu::noinline]] PopStatus wait_for(WaitType wait, Look look) {
    constexpr int kLooksPerClockRead = 16;
    constexpr std::chrono::milliseconds kUnsureSleep{1};
    const auto has_ended = [](Found found) {
      return found != Found::kNothing && found != Found::kUnsure;
    };
    auto& hub = outlet().hub();
    Found found = Found::kNothing;
    for (wait.start(); !has_ended(found);) {
      for (int looks = 0; looks < Sync::kLooksBeforeSleep && !has_ended(found); ++looks) {
        if (looks % kLooksPerClockRead == 0 && wait.is_over()) break;
        if (!has_ended(found = look(Proof::kNone))) Sync::spin(1);
      }
      if (has_ended(found)) break;
      const typename Presence<Sync>::Stay stay(hub.waiting);
      const auto stopper = wait.on_stop([&hub] { hub.arrivals.sleepers.wake_all(); });
      typename Signal<Sync>::Sleeper sleeper(hub.arrivals.sleepers);
      if (has_ended(found = look(Proof::kForSleep))) break;
      if (wait.is_over()) return wait.is_stopped() ? PopStatus::kStopped : PopStatus::kTimedOut;
      const TimePoint again = found == Found::kUnsure ? Sync::steady_now() + kUnsureSleep : kNever;
      sleeper.sleep(std::min(wait.deadline, again));
    }
    return found == Found::kDrained ? PopStatus::kClosed : PopStatus::kDelivered;
  }
};

}  // namespace weir::internal
