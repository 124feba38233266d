// The messages of one batch, with a receipt for each.
#pragma once

#include "weir/internal/core/outlet.h"

namespace weir::internal {

template <class T, class Sync>
class Loan {
  using LoansType = Loans<T, Sync>;
  using Receipt = typename LoansType::Receipt;

 public:
  explicit Loan(Outlet<T, Sync>& outlet) noexcept : outlet_(outlet) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    if (is_open_) give_back();
    if (messages_ != nullptr) Sync::deallocate(messages_, kAlignment);
  }

  [[nodiscard]] std::size_t size() const noexcept { return open_.end - open_.first; }
  [[nodiscard]] std::uint64_t bytes() const noexcept { return bytes_; }
  [[nodiscard]] T* begin() const noexcept { return messages_ + open_.first; }
  [[nodiscard]] std::uint64_t last_ticket() const noexcept {
    return open_.receipts[open_.end - 1].ticket;
  }

  // These two need the lock. The first throws std::bad_alloc.
  void make_room(std::size_t more) {
    if (open_.end + more > capacity_)
      grow(std::max({open_.end + more, 4 * capacity_, kFirstCapacity}));
    if (std::exchange(is_open_, true)) return;
    open_.thread = Sync::thread_pointer();
    outlet_.loans.batches.append(open_);
  }
  WEIR_INLINE void add(T&& message, const Receipt& receipt) noexcept {
    ::new (static_cast<void*>(messages_ + open_.end)) T(std::move(message));
    ::new (open_.receipts + open_.end++) Receipt(receipt);
    bytes_ += receipt.bytes;
  }

  void commit(std::size_t count) noexcept {
    if (!is_open_) return;
    if (count == size()) {
      bytes_ = 0;
    } else {
      for (const Receipt& each : std::span(open_.receipts + open_.first, count))
        bytes_ -= each.bytes;
    }
    std::destroy_n(begin(), count);
    end(count, Exit::kDelivered);
  }

 private:
  static constexpr std::size_t kAlignment = std::max(alignof(T), alignof(Receipt));
  static constexpr std::size_t kFirstCapacity =
      std::max<std::size_t>(1000 / (sizeof(T) + sizeof(Receipt)), 1);

  // The queue may be destroyed as soon as its mutex is free.
  void end(std::size_t count, Exit exit) noexcept {
    const Locked locked(&outlet_.mutex);
    open_.end_first(count, exit);
    if (size() == 0) outlet_.loans.batches.remove(open_), is_open_ = false;
  }

  [[gnu::noinline]] void give_back() noexcept {
    {
      // No consumer sees some of them back and not the others. Those that are lost close up.
      const Locked locked(&outlet_.mutex);
      std::size_t lost = open_.first;
      for (std::size_t i = open_.first; i < open_.end; ++i) {
        const Receipt receipt = open_.receipts[i];
        const bool is_back = !open_.is_written_off &&
                             !receipt.source->lender->was_replaced(receipt) &&
                             outlet_.shelf.add(messages_[i], receipt);
        if (is_back) {
          messages_[i].~T();
        } else {
          if (lost != i) relocate(i, messages_ + lost, open_.receipts + lost);
          ++lost;
        }
      }
      open_.end = lost;
      if (size() == 0) return outlet_.loans.batches.remove(open_);
    }
    for (std::size_t i = open_.first; i < open_.end; ++i) {
      if (!open_.is_written_off)
        open_.receipts[i].source->lender->lose(messages_[i], DropReason::kEvicted);
      messages_[i].~T();
    }
    end(size(), Exit::kEvicted);
  }

  void relocate(std::size_t from, T* message, Receipt* receipt) noexcept {
    ::new (static_cast<void*>(message)) T(std::move(messages_[from]));
    messages_[from].~T();
    ::new (receipt) Receipt(open_.receipts[from]);
  }

  [[gnu::noinline]] void grow(std::size_t capacity) {
    const std::size_t receipts_at = round_up(capacity * sizeof(T), kAlignment);
    auto* const memory = static_cast<std::byte*>(
        Sync::allocate(receipts_at + capacity * sizeof(Receipt), kAlignment));
    if (memory == nullptr) fail_with<std::bad_alloc>();
    auto* const messages = reinterpret_cast<T*>(memory);
    auto* const receipts = reinterpret_cast<Receipt*>(memory + receipts_at);
    for (std::size_t i = open_.first; i < open_.end; ++i) relocate(i, messages + i, receipts + i);
    if (messages_ != nullptr) Sync::deallocate(messages_, kAlignment);
    messages_ = messages;
    open_.receipts = receipts;
    capacity_ = capacity;
  }

  Outlet<T, Sync>& outlet_;
  typename LoansType::Open open_;
  T* messages_ = nullptr;
  std::size_t capacity_ = 0;
  std::uint64_t bytes_ = 0;
  bool is_open_ = false;
};

}  // namespace weir::internal
