// Messages that take() has lent. They still count toward the queue's limits, and nothing evicts
// them.
//
// commit() delivers them. Otherwise they are given back, and are at the front again in their order.
// A batch belongs to one thread at a time, and must end before its queue does.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <utility>

#include "weir/internal/calls/loans.h"

namespace weir {

namespace internal {
template <class Derived, class T, class Sync, bool kNothrow>
class PopCalls;
}

template <class T, class Sync = internal::NativeSync>
class Batch {
 public:
  using value_type = T;
  using iterator = typename std::deque<T>::iterator;
  using const_iterator = typename std::deque<T>::const_iterator;

  Batch() = default;
  Batch(Batch&&) noexcept = default;
  Batch& operator=(Batch&& other) noexcept {
    Batch taken(std::move(other));
    std::swap(held_, taken.held_);
    return *this;
  }
  ~Batch() { give_back(); }

  [[nodiscard]] std::size_t size() const noexcept { return held_ ? held_->messages.size() : 0; }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  // The sum of the sizes that their pushes stated.
  [[nodiscard]] std::uint64_t bytes() const noexcept { return held_ ? held_->bytes : 0; }

  iterator begin() noexcept { return held_ ? held_->messages.begin() : iterator(); }
  iterator end() noexcept { return held_ ? held_->messages.end() : iterator(); }
  const_iterator begin() const noexcept { return held_ ? held_->messages.begin() : iterator(); }
  const_iterator end() const noexcept { return held_ ? held_->messages.end() : iterator(); }
  T& operator[](std::size_t index) noexcept { return held_->messages[index]; }
  const T& operator[](std::size_t index) const noexcept { return held_->messages[index]; }

  // Delivers the first `count`, or all. The rest stay in the batch.
  void commit(std::size_t count = SIZE_MAX) noexcept {
    if (held_ == nullptr) return;
    const Stay stay(held_->book.presence);
    for (count = std::min(count, size()); count > 0;) {
      internal::Receipt sum{.source = held_->loans.front().receipt.source};
      std::size_t run = 0;
      for (; run < count && held_->loans.front().receipt.source == sum.source; ++run) {
        sum.bytes += held_->loans.front().receipt.bytes;
        sum.disk_bytes += held_->loans.front().receipt.disk_bytes;
        remove_first();
      }
      Book::lender_of(sum).end_loan(run, sum, internal::Exit::kDelivered, internal::Refund::kAll);
      count -= run;
    }
    if (empty()) held_.reset();
  }

  // A message goes to the sink as evicted if there is no memory to queue it again, or if its flow
  // keeps only the latest and has had a newer one.
  void give_back() noexcept {
    if (held_ == nullptr) return;
    const Stay stay(held_->book.presence);
    {
      // No consumer sees some of them back and not the others.
      const std::lock_guard lock(held_->book.mutex);
      for (std::size_t i = 0; i < size(); ++i) {
        if (put_back(held_->messages[i], held_->loans[i])) held_->loans[i].receipt.source = nullptr;
      }
    }
    for (; !empty(); remove_first()) {
      const internal::Loan& loan = held_->loans.front();
      if (loan.receipt.source != nullptr) lose(held_->messages.front(), loan);
    }
    held_.reset();
  }

 private:
  template <class, class, class, bool>
  friend class internal::PopCalls;
  using Book = internal::Loans<T, Sync>;
  using Stay = typename internal::Presence<Sync>::Stay;

  struct Held {
    explicit Held(Book& queues) : book(queues) { book.open_batch(); }
    ~Held() { book.close_batch(); }

    Book& book;
    std::deque<T> messages;
    std::deque<internal::Loan> loans;
    std::uint64_t bytes = 0;
  };

  [[nodiscard]] std::uint64_t last_ticket() const noexcept { return held_->loans.back().ticket; }

  // False if there is no memory. Otherwise `message` is empty again.
  bool try_add(std::optional<T>& message, const internal::Loan& loan) noexcept {
    try {
      held_->loans.push_back(loan);
      held_->messages.emplace_back(std::move(*message));
    } catch (const std::bad_alloc&) {
      held_->loans.resize(size());
      return false;
    }
    held_->bytes += loan.receipt.bytes;
    message.reset();
    return true;
  }

  [[noreturn]] void fail_to_add(T& message, const internal::Loan& loan) {
    if (const std::lock_guard lock(held_->book.mutex); put_back(message, loan))
      throw std::bad_alloc();
    lose(message, loan);
    throw std::bad_alloc();
  }

  // Needs the lock.
  bool put_back(T& message, const internal::Loan& loan) noexcept {
    auto& lender = Book::lender_of(loan.receipt);
    if (lender.is_superseded(loan.ticket) || !held_->book.put(message, loan)) return false;
    lender.announce_return();
    return true;
  }

  static void lose(T& message, const internal::Loan& loan) noexcept {
    auto& lender = Book::lender_of(loan.receipt);
    lender.lose(message, DropReason::kEvicted);
    lender.end_loan(1, loan.receipt, internal::Exit::kEvicted, internal::Refund::kAll);
  }

  void remove_first() noexcept {
    held_->bytes -= held_->loans.front().receipt.bytes;
    held_->messages.pop_front();
    held_->loans.pop_front();
  }

  std::unique_ptr<Held> held_;
};

}  // namespace weir
