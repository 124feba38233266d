// The messages that take() has lent. A lent message keeps its room in the queue until it is
// delivered, evicted or expired. All of this is under the queue's one mutex.
#pragma once

#include <span>

#include "weir/internal/core/tally.h"
#include "weir/internal/platform/lambdas.h"

namespace weir::internal {

// Messages of one source, by position, the first and the last of which a flush has to wait for.
struct Pending {
  std::uint64_t source;
  std::uint64_t first;
  std::uint64_t end;
};
using IsSought = FunctionRef<bool, Pending>;

template <class T, class Sync>
class Loans {
 public:
  class Lender;

  // The track, flow or disk that a message came from.
  struct Source {
    Pair<Sync> shelved;  // Any thread may read it.
    Lender* lender = nullptr;
    std::uint64_t name = 0;  // Unlike its address, no later source has it.
  };

  struct Receipt {
    std::uint64_t bytes = 0;
    TimePoint deadline = kNever;
    Source* source = nullptr;
    std::uint64_t ticket = 0;
    std::uint64_t position = 0;    // In its source.
    std::uint64_t disk_bytes = 0;  // Which a loan goes on holding.
  };

  // The queue, as a batch knows it. A lane holds no pointer to code, only one to this.
  class Lender {
   public:
    // Counts those at the start that it has lent as gone, frees their room, and returns how many.
    virtual std::size_t end_loans(std::span<const Receipt> receipts, Exit exit) noexcept = 0;
    // `change` has been added to the source's part of the shelf.
    virtual void note_shelf(Source& source, Level change) noexcept = 0;
    // Whether a newer message has taken this one's place.
    virtual bool was_replaced(const Receipt& /*receipt*/) noexcept { return false; }
    // Calls the sink, and so must not have the lock.
    virtual void lose(T& message, DropReason reason) noexcept = 0;

   protected:
    ~Lender() = default;
  };

  // A batch's messages, as a forked child has to know them.
  struct Open {
    // Ends the loans of the first `count`, a lender at a time.
    void end_first(std::size_t count, Exit exit) noexcept {
      std::span<const Receipt> rest(receipts + std::exchange(first, first + count), count);
      while (!rest.empty() && !is_written_off)
        rest = rest.subspan(rest.front().source->lender->end_loans(rest, exit));
    }

    Receipt* receipts = nullptr;
    std::size_t first = 0;
    std::size_t end = 0;
    std::uint64_t thread = 0;
    bool is_written_off = false;
    Open* older = nullptr;
    Open* newer = nullptr;
  };

  // Shows a flush a message that is in no cell while `consume` has it.
  struct Hand {
    Hand(Loans& its_loans, typename Sync::Mutex& its_mutex) noexcept
        : loans(its_loans), mutex(its_mutex) {}
    Hand(const Hand&) = delete;
    // This one takes the lock.
    ~Hand() {
      if (thread == 0) return;
      const Locked locked(&mutex);
      loans.hands.remove(*this);
    }
    void take(Source& from, std::uint64_t position) noexcept {
      message = {loans.name_of(from), position, position + 1};
      thread = Sync::thread_pointer();
      loans.hands.append(*this);
    }

    Loans& loans;
    typename Sync::Mutex& mutex;
    Pending message{};
    std::uint64_t thread = 0;
    Hand* older = nullptr;
    Hand* newer = nullptr;
  };

  std::uint64_t next_ticket() noexcept { return ++tickets_; }
  std::uint64_t name_of(Source& source) noexcept {
    return source.name != 0 ? source.name : source.name = next_ticket();
  }

  // The parent will deliver what its other threads have taken, so the child counts that as done.
  WEIR_COLD void repair_after_fork() noexcept {
    batches.for_each([](Open& batch) {
      if (batch.thread == Sync::thread_pointer()) return;
      for (std::size_t i = batch.first; i < batch.end && !batch.is_written_off; ++i)
        batch.receipts[i].source->lender->end_loans({batch.receipts + i, 1}, Exit::kDelivered);
      batch.is_written_off = true;
    });
    hands.for_each([this](Hand& hand) {
      if (hand.thread != Sync::thread_pointer()) hands.remove(hand);
    });
  }

  List<Open> batches;
  List<Hand> hands;

 private:
  std::uint64_t tickets_ = 0;
};

}  // namespace weir::internal
