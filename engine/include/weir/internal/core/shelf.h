// The messages that were given back. They stand ahead of all others, in the order in which they
// were first taken, and their loans stay open.
//
// Where a call has `only`, it is about that source's messages, or about all if that is null.
#pragma once

#include <map>
#include <set>

#include "weir/internal/core/loans.h"
#include "weir/internal/core/request.h"
#include "weir/internal/core/rules.h"

namespace weir::internal {

template <class T, class Sync>
class Shelf {
  using Source = typename Loans<T, Sync>::Source;
  using Receipt = typename Loans<T, Sync>::Receipt;

 public:
  Shelf(typename Sync::Mutex& mutex, const Timing<Sync>& timing, Loans<T, Sync>& loans) noexcept
      : mutex_(mutex), timing_(timing), loans_(loans) {}
  Shelf(const Shelf&) = delete;
  ~Shelf() { assert(count_.load(kRelaxed) == 0); }

  // [shelf-seen] seq_cst; with [shelved], a consumer that goes to sleep sees them or is woken.
  WEIR_INLINE bool has_any() const noexcept { return count_.load(kSeqCst) != 0; }

  // Gives the first to `taker`, if there is one. The caller has the lock if the taker lends.
  template <class Taker>
  WEIR_COLD Found pop(Source* only, const Request& request, Taker& taker) {
    typename Loans<T, Sync>::Hand hand(loans_, mutex_);
    Receipt receipt;
    std::optional<T> message;
    taker.prepare(1, false);
    {
      const Locked locked(Taker::kLends ? nullptr : &mutex_);
      const Receipt* const found = first(only);
      if (found == nullptr) return Found::kNothing;
      receipt = *found;
      if (timing_.is_overdue(receipt.deadline)) return Found::kOverdue;
      if (!request.admits(receipt.bytes) || receipt.ticket < request.after_ticket)
        return Found::kKept;
      if (Taker::kMayThrow) hand.take(*receipt.source, receipt.position);
      message.emplace(Taker::kLends ? take_off(receipt) : remove(receipt, Exit::kDelivered));
    }
    taker(std::move(*message), receipt);
    taker.count({1, receipt.bytes});
    return Found::kMessage;
  }

  // These four take the lock. Only a source's first message can expire, or be evicted.

  WEIR_COLD std::optional<MessageInfo> front(Source* only) noexcept {
    const Locked locked(&mutex_);
    const Receipt* const found = first(only);
    return found != nullptr ? std::optional(describe(found->bytes, found->deadline)) : std::nullopt;
  }
  WEIR_COLD TimePoint first_deadline(Source* only) noexcept {
    const Locked locked(&mutex_);
    const Receipt* const soonest = first_to_expire(only, TimePoint::min());
    return soonest != nullptr ? soonest->deadline : kNever;
  }
  WEIR_COLD std::size_t expire(Source* only) noexcept {
    const auto overdue = [&] {
      const Receipt* const soonest = first_to_expire(only, timing_.now());
      return soonest != nullptr && timing_.is_overdue(soonest->deadline) ? soonest : nullptr;
    };
    std::size_t count = 0;
    while (has_any() && lose(overdue, Exit::kExpired).count != 0) ++count;
    return count;
  }
  WEIR_COLD Level evict(Source& source, IsShort is_short) noexcept {
    return lose([&] { return is_short() ? first(&source) : nullptr; }, Exit::kEvicted);
  }

  // The rest need the lock.

  // False if there is no memory, and then the message is still the caller's.
  bool add(T& message, const Receipt& receipt) noexcept {
    if (trees_ == nullptr && (trees_ = create<Trees, Sync>()) == nullptr) return false;
    const bool is_added = has_memory_for([&] {
      trees_->by_source.emplace(receipt.source, receipt.ticket);
      trees_->by_ticket.try_emplace(receipt.ticket, std::move(message), receipt);
    });
    if (is_added) return count(*receipt.source, {1, receipt.bytes}), true;
    trees_->by_source.erase({receipt.source, receipt.ticket});
    return free_if_empty(), false;
  }
  bool any_of(auto is_sought) const {
    if (trees_ == nullptr) return false;
    for (const auto& [ticket, entry] : trees_->by_ticket) {
      if (is_sought(entry.second)) return true;
    }
    return false;
  }
  WEIR_COLD const Receipt* first(Source* only) noexcept {
    if (trees_ == nullptr) return nullptr;
    if (only == nullptr) return &trees_->by_ticket.begin()->second.second;
    const Receipt* const found = first_from(only);
    return found != nullptr && found->source == only ? found : nullptr;
  }
  // For the caller to put another message in the place of the source's first.
  T& amend_first(Source& source, std::uint64_t position, std::uint64_t bytes,
                 TimePoint deadline) noexcept {
    auto& [message, receipt] = trees_->by_ticket.find(first(&source)->ticket)->second;
    receipt.position = position;
    receipt.deadline = deadline;
    count(source, {0, bytes - std::exchange(receipt.bytes, bytes)});
    return message;
  }
  // Its room is freed first, so a push that finds the shelf empty evicts nothing in its place.
  WEIR_COLD T remove(Receipt receipt, Exit exit) noexcept {
    receipt.source->lender->end_loans({&receipt, 1}, exit);
    return take_off(receipt);
  }
  WEIR_COLD void clear(Source* only) noexcept {
    while (const Receipt* const found = first(only)) remove(*found, Exit::kDelivered);
  }

  // The size of a tree's node is not public, but it has four words beside its value.
  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    return count_.load(kRelaxed) *
           (sizeof(*trees_->by_ticket.begin()) + sizeof(Place) + 8 * sizeof(void*));
  }

 private:
  using Place = std::pair<Source*, std::uint64_t>;
  struct Trees {
    std::map<std::uint64_t, std::pair<T, Receipt>> by_ticket;
    std::set<Place> by_source;
  };

  // The first of the first source, by address, that is at least `least`.
  WEIR_COLD const Receipt* first_from(Source* least) noexcept {
    if (trees_ == nullptr) return nullptr;
    const auto place = trees_->by_source.lower_bound({least, 0});
    return place != trees_->by_source.end() ? &trees_->by_ticket.find(place->second)->second.second
                                            : nullptr;
  }
  // The search ends at a deadline that is no later than `soon_enough`.
  WEIR_COLD const Receipt* first_to_expire(Source* only, TimePoint soon_enough) noexcept {
    const Receipt* soonest = first(only);
    for (const Receipt* each = only == nullptr ? first_from(nullptr) : nullptr;
         each != nullptr && soonest->deadline > soon_enough; each = first_from(each->source + 1)) {
      if (each->deadline < soonest->deadline) soonest = each;
    }
    return soonest;
  }

  // Sends the one that `choose` names under the lock to the sink, and returns what went.
  WEIR_COLD Level lose(FunctionRef<const Receipt*> choose, Exit exit) noexcept {
    mutex_.lock();
    const Receipt* const chosen = choose();
    if (chosen == nullptr) return mutex_.unlock(), Level{};
    const Level cost{1, chosen->bytes};
    auto* const lender = chosen->source->lender;
    T message = remove(*chosen, exit);
    mutex_.unlock();
    lender->lose(message, reason_for(exit));
    return cost;
  }

  WEIR_COLD T take_off(Receipt receipt) noexcept {
    const auto entry = trees_->by_ticket.find(receipt.ticket);
    T message(std::move(entry->second.first));
    trees_->by_ticket.erase(entry);
    trees_->by_source.erase(trees_->by_source.lower_bound({receipt.source, receipt.ticket}));
    free_if_empty();
    count(*receipt.source, Level{} - Level{1, receipt.bytes});
    return message;
  }
  void free_if_empty() noexcept {
    if (trees_->by_ticket.empty()) destroy<Sync>(std::exchange(trees_, nullptr));
  }

  void count(Source& source, Level change) noexcept {
    source.shelved.add_alone(change);
    count_.fetch_add(change.count, kSeqCst);  // [shelved]; pairs with [shelf-seen].
    source.lender->note_shelf(source, change);
  }

  Atomic<Sync, std::uint64_t> count_{0};
  typename Sync::Mutex& mutex_;
  const Timing<Sync>& timing_;
  Loans<T, Sync>& loans_;
  // Only while it has any, so that a program which takes no batch compiles no tree.
  Trees* trees_ = nullptr;
};

}  // namespace weir::internal
