// Hands messages to the sink, on a bounded stack.
//
// A sink that pushes may cause another loss, and so on through the whole backlog. So the first
// nested call that loses a message stays to deliver those of all the calls inside it.
#pragma once

#include "weir/internal/platform/on_demand.h"
#include "weir/results.h"

namespace weir::internal {

template <class T, class Sync>
class Discard {
 public:
  // The losses that wait for a caller's nested sink to return, or 0 while it is not in one.
  using Pending = Atomic<Sync, std::uintptr_t>;

  explicit Discard(Sink<T>& sink) noexcept : sink_(std::move(sink)) {}

  WEIR_INLINE bool exists() const noexcept { return static_cast<bool>(sink_); }
  WEIR_INLINE void directly(T& message, DropReason reason) const noexcept {
    if (!exists()) __builtin_unreachable();  // Spares the code that would throw.
    sink_(std::move(message), reason);
  }

  WEIR_INLINE void nested(Pending& pending, T& message, DropReason reason) const noexcept {
    nested_(*this, pending, message, reason);
  }
  // If it exists.
  WEIR_INLINE void link() noexcept {
    nested_.link([](auto& self, auto& pending, T& message, DropReason reason) noexcept {
      self.deliver_or_leave(pending, message, reason);
    });
  }

 private:
  WEIR_COLD void deliver_or_leave(Pending& pending, T& message, DropReason reason) const noexcept {
    Loss* loss = nullptr;
    // Relaxed: an empty list guards no memory.
    for (std::uintptr_t seen = 0;
         !pending.compare_exchange_strong(seen, kNoneYet, kRelaxed, kRelaxed); seen = 0) {
      if (loss == nullptr) loss = create<Loss, Sync>(message, reason);
      if (loss == nullptr) return directly(message, reason);
      loss->next = loss_at(seen);
      const auto address = reinterpret_cast<std::uintptr_t>(loss);
      // [loss-left] release; pairs with [losses-taken].
      if (pending.compare_exchange_strong(seen, address, kRelease, kRelaxed)) return;
      loss->next = nullptr;
    }
    loss != nullptr ? deliver(loss) : directly(message, reason);
    for (std::uintptr_t seen = kNoneYet;; seen = kNoneYet) {
      if (pending.compare_exchange_strong(seen, 0, kRelaxed, kRelaxed) || seen == 0) return;
      // [losses-taken] acquire; pairs with [loss-left].
      deliver(loss_at(pending.exchange(kNoneYet, kAcquire)));
    }
  }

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

  WEIR_COLD void deliver(Loss* newest) const noexcept {
    Loss* oldest = nullptr;
    while (newest != nullptr) oldest = std::exchange(newest, std::exchange(newest->next, oldest));
    while (oldest != nullptr) {
      directly(oldest->message, oldest->reason);
      destroy<Sync>(std::exchange(oldest, oldest->next));
    }
  }

  const Sink<T> sink_;
  OnDemand<void(const Discard&, Pending&, T&, DropReason) noexcept, Sync> nested_;
};

}  // namespace weir::internal
