// Hands messages to the sink, on a bounded stack.
//
// A sink that pushes may cause another loss, and so on through the whole backlog. Its push runs on
// a spare record. A loss in a push from there is left for that one's call, when its sink returns.
#pragma once

#include <cstdint>
#include <utility>

#include "weir/internal/platform/sync.h"
#include "weir/results.h"

namespace weir::internal {

// A record's losses that wait for its sink to return, or 0 while it is not in the sink.
template <class Sync>
using PendingLosses = Atomic<Sync, std::uintptr_t>;

template <class T, class Sync>
class Discard {
 public:
  explicit Discard(Sink<T> sink) noexcept : sink_(std::move(sink)) {}

  // The state of `record` has a member `pending`.
  template <class AnyCallers>
  [[gnu::always_inline]] void operator()(AnyCallers& callers, typename AnyCallers::Record& record,
                                         T& message, DropReason reason) const noexcept {
    if (!sink_) return;
    if (WEIR_UNLIKELY(record.is_spare())) return from_spare(callers, record, message, reason);
    sink_(std::move(message), reason);
  }

 private:
  using Pending = PendingLosses<Sync>;
  static constexpr std::uintptr_t kNoneYet = 1;

  struct Loss {
    Loss(T& lost, DropReason why) noexcept : message(std::move(lost)), reason(why) {}
    T message;
    DropReason reason;
    Loss* next = nullptr;
  };

  static Loss* loss_at(std::uintptr_t word) noexcept {
    return word == kNoneYet ? nullptr : reinterpret_cast<Loss*>(word);
  }

  template <class AnyCallers>
  [[gnu::noinline]] void from_spare(AnyCallers& callers, typename AnyCallers::Record& own,
                                    T& message, DropReason reason) const noexcept {
    Pending* outer = nullptr;
    // Relaxed: whichever record this finds, if any, the loss reaches the sink once.
    callers.for_each([&](auto& record) {
      if (record.state.pending.load(kRelaxed) != 0 &&
          record.visitor.load(kRelaxed) == own.visitor.load(kRelaxed)) {
        outer = &record.state.pending;
      }
    });
    Loss* const loss = outer != nullptr ? create<Loss, Sync>(message, reason) : nullptr;
    if (loss != nullptr && leave_for(*outer, *loss)) return;
    Pending& pending = own.state.pending;
    pending.store(kNoneYet, kRelaxed);
    loss != nullptr ? deliver(loss) : sink_(std::move(message), reason);
    for (std::uintptr_t seen = kNoneYet;; seen = kNoneYet) {
      if (pending.compare_exchange_strong(seen, 0, kRelaxed, kRelaxed)) return;
      // [losses-taken] acquire; pairs with [loss-left].
      deliver(loss_at(pending.exchange(kNoneYet, kAcquire)));
    }
  }

  static bool leave_for(Pending& pending, Loss& loss) noexcept {
    for (std::uintptr_t seen = pending.load(kRelaxed); seen != 0;) {
      loss.next = loss_at(seen);
      const auto address = reinterpret_cast<std::uintptr_t>(&loss);
      // [loss-left] release; pairs with [losses-taken].
      if (pending.compare_exchange_strong(seen, address, kRelease, kRelaxed)) return true;
    }
    loss.next = nullptr;
    return false;
  }

  void deliver(Loss* newest) const noexcept {
    Loss* oldest = nullptr;
    while (newest != nullptr) oldest = std::exchange(newest, std::exchange(newest->next, oldest));
    while (oldest != nullptr) {
      sink_(std::move(oldest->message), oldest->reason);
      destroy<Sync>(std::exchange(oldest, oldest->next));
    }
  }

  const Sink<T> sink_;
};

}  // namespace weir::internal
