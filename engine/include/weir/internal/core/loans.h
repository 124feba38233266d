// The messages that take() has lent, and the shelf of those that were given back. The shelf stands
// ahead of all other messages, in the order in which they were first taken.
//
// A lent or shelved message keeps its room in the queue until it is delivered, evicted or expired.
// All of this is under the queue's one mutex, which no plain push or pop takes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <new>
#include <optional>
#include <set>
#include <utility>

#include "weir/clock.h"
#include "weir/internal/core/tally.h"

namespace weir::internal {

template <class T, class Sync>
class Loans {
 public:
  class Lender;

  // The track, flow or disk that a message came from.
  struct Source {
    Pair<Sync> shelved;  // Any thread may read it.
    Lender* lender = nullptr;
  };

  struct Receipt {
    std::uint64_t bytes = 0;
    TimePoint deadline = kNever;
    Source* source = nullptr;
    std::uint64_t ticket = 0;
    std::uint64_t disk_bytes = 0;  // Which a loan goes on holding.
  };

  // The queue, as a batch knows it. A lane holds no pointer to code, only one to this.
  class Lender {
   public:
    // For messages that left their track without a loan, and must wait after all. Needs the lock.
    virtual void begin_loan(Source& /*source*/, Level /*amount*/) noexcept {}
    // Follows that, without the lock.
    virtual void keep_to_limits() noexcept {}
    // Counts lent messages as gone, and frees their room. Needs the lock.
    virtual void end_loan(Source& source, Level amount, std::uint64_t disk_bytes,
                          Exit exit) noexcept = 0;
    // `change` has been added to the source's part of the shelf. Needs the lock.
    virtual void note_shelf(Source& source, Level change) noexcept = 0;
    // Whether a newer message has taken this one's place. Needs the lock.
    virtual bool was_replaced(const Receipt& /*receipt*/) noexcept { return false; }
    // Calls the sink, and so must not have the lock.
    virtual void lose(T& message, DropReason reason) noexcept = 0;

   protected:
    ~Lender() = default;
  };

  // A batch's messages, as a forked child has to know them.
  struct Open {
    Receipt* receipts = nullptr;
    std::size_t first = 0;
    std::size_t end = 0;
    std::uint64_t thread = 0;
    bool is_written_off = false;
    Open* older = nullptr;
    Open* newer = nullptr;
  };

  // [shelf-seen] seq_cst; with [shelved], a consumer that goes to sleep sees them or is woken.
  WEIR_INLINE bool has_shelved() const noexcept { return shelved_.load(kSeqCst) != 0; }

  // The rest need the lock.

  std::uint64_t next_ticket() noexcept { return ++tickets_; }

  void open(Open& batch) noexcept {
    batch.older = std::exchange(newest_, &batch);
    if (batch.older != nullptr) batch.older->newer = &batch;
  }
  void close(Open& batch) noexcept {
    (batch.newer != nullptr ? batch.newer->older : newest_) = batch.older;
    if (batch.older != nullptr) batch.older->newer = batch.newer;
  }

  // Ends the loans of a batch's first `count` messages, a source at a time.
  static void end_loans(Open& batch, std::size_t count, Exit exit) noexcept {
    const Receipt* each = batch.receipts + batch.first;
    batch.first += count;
    for (const Receipt* const end = each + count; each != end && !batch.is_written_off;) {
      Source& source = *each->source;
      Level amount;
      std::uint64_t disk_bytes = 0;
      for (; each != end && each->source == &source; ++each) {
        amount += {1, each->bytes};
        disk_bytes += each->disk_bytes;
      }
      source.lender->end_loan(source, amount, disk_bytes, exit);
    }
  }

  // False if there is no memory, and then the message is still the caller's.
  bool shelve(T& message, const Receipt& receipt) noexcept {
    try {
      by_source_.emplace(receipt.source, receipt.ticket);
      by_ticket_.try_emplace(receipt.ticket, std::move(message), receipt);
    } catch (const std::bad_alloc&) {
      by_source_.erase({receipt.source, receipt.ticket});
      return false;
    }
    count(*receipt.source, {1, receipt.bytes});
    return true;
  }

  // The first on the shelf from that source, or from any if it is null.
  const Receipt* first(Source* only) noexcept {
    if (only == nullptr) return by_ticket_.empty() ? nullptr : &by_ticket_.begin()->second.second;
    const Receipt* const found = first_from(only);
    return found != nullptr && found->source == only ? found : nullptr;
  }
  // The first of each source in turn, until `wanted(receipt)`.
  template <class Wanted>
  const Receipt* find_first(Source* only, Wanted wanted) noexcept {
    for (const Receipt* each = only != nullptr ? first(only) : first_from(nullptr); each != nullptr;
         each = only != nullptr ? nullptr : first_from(each->source + 1)) {
      if (wanted(*each)) return each;
    }
    return nullptr;
  }

  // Its loan stays open.
  [[gnu::noinline]] T unshelve(Receipt receipt) noexcept {
    const auto entry = by_ticket_.find(receipt.ticket);
    T message(std::move(entry->second.first));
    by_ticket_.erase(entry);
    by_source_.erase(by_source_.find({receipt.source, receipt.ticket}));
    count(*receipt.source, Level{} - Level{1, receipt.bytes});
    return message;
  }
  // For the caller to put another message in the place of the source's first.
  T& amend_first(Source& source, std::uint64_t bytes, TimePoint deadline) noexcept {
    auto& [message, receipt] = by_ticket_.find(first(&source)->ticket)->second;
    receipt.deadline = deadline;
    count(source, {0, bytes - std::exchange(receipt.bytes, bytes)});
    return message;
  }
  // Takes it off the shelf for good.
  T remove(Receipt receipt, Exit exit) noexcept {
    // Its room is freed first, so a push that finds the shelf empty evicts nothing in its place.
    receipt.source->lender->end_loan(*receipt.source, {1, receipt.bytes}, receipt.disk_bytes, exit);
    return unshelve(receipt);
  }

  // The parent will deliver what its other threads have taken, so the child counts that as done.
  void repair_after_fork() noexcept {
    for (Open* batch = newest_; batch != nullptr; batch = batch->older) {
      if (batch->thread == Sync::thread_pointer()) continue;
      Open copy = *batch;
      end_loans(copy, copy.end - copy.first, Exit::kDelivered);
      batch->is_written_off = true;
    }
  }

  // The size of a tree's node is not public, but it has four words beside its value.
  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    return by_ticket_.size() * (sizeof(*by_ticket_.begin()) + sizeof(Place) + 8 * sizeof(void*));
  }

  typename Sync::Mutex mutex;

 private:
  using Place = std::pair<Source*, std::uint64_t>;

  const Receipt* first_from(Source* least) noexcept {
    const auto place = by_source_.lower_bound({least, 0});
    return place != by_source_.end() ? &by_ticket_.find(place->second)->second.second : nullptr;
  }

  void count(Source& source, Level change) noexcept {
    source.shelved.add_alone(change);
    shelved_.fetch_add(change.count, kSeqCst);  // [shelved]; pairs with [shelf-seen].
    source.lender->note_shelf(source, change);
  }

  std::uint64_t tickets_ = 0;
  Open* newest_ = nullptr;
  std::map<std::uint64_t, std::pair<T, Receipt>> by_ticket_;
  std::set<Place> by_source_;
  Atomic<Sync, std::uint64_t> shelved_{0};
};

}  // namespace weir::internal
