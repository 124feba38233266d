// Messages that take() has lent. They still count toward the queue's limits, and nothing evicts
// them.
//
// commit() delivers them. Otherwise they are given back, and are at the front again in their order.
// A batch belongs to one thread at a time, and must end before its queue does.
#pragma once

#include <cstddef>
#include <cstdint>

#include "weir/internal/core/loan.h"
#include "weir/internal/library.h"

namespace weir {

template <class Derived, class T, class Sync>
class PopCalls;

template <class T, class Sync = internal::NativeSync>
class Batch {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  [[nodiscard]] std::size_t size() const noexcept { return loan_ ? loan_->size() : 0; }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  // The sum of the sizes that their pushes stated.
  [[nodiscard]] std::uint64_t bytes() const noexcept { return loan_ ? loan_->bytes() : 0; }

  iterator begin() noexcept { return loan_ ? loan_->begin() : nullptr; }
  iterator end() noexcept { return begin() + size(); }
  const_iterator begin() const noexcept { return loan_ ? loan_->begin() : nullptr; }
  const_iterator end() const noexcept { return begin() + size(); }
  T& operator[](std::size_t index) noexcept { return loan_->begin()[index]; }
  const T& operator[](std::size_t index) const noexcept { return loan_->begin()[index]; }

  // Delivers the first `count`, or all. The rest stay in the batch.
  void commit(std::size_t count = SIZE_MAX) noexcept {
    if (loan_) loan_->commit(std::min(count, size()));
    if (empty()) loan_.reset();
  }

  // The destructor does this too. A message goes to the sink as evicted if there is no memory to
  // queue it again, or if its flow keeps only the latest and has had a newer one.
  void give_back() noexcept { loan_.reset(); }

 private:
  template <class, class, class>
  friend class PopCalls;

  std::unique_ptr<internal::Loan<T, Sync>> loan_;
};

}  // namespace weir
