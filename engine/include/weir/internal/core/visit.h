// One call on the general path: its caller's record, its mark, and the way to the sink.
//
// A callback may call the queue again, or move its fiber to another thread. So a call holds nothing
// of its record's across one, and afterwards asks which thread it is on.
#pragma once

#include "weir/internal/core/hub.h"

namespace weir::internal {

template <class HubType>
class Visit {
  using Sync = typename HubType::Sync;
  using Caller = typename HubType::Caller;

 public:
  // A call that shrink() is already waiting for must not wait for shrink() in turn.
  enum class IfPaused : std::uint8_t { kWait, kGoOn };

  [[gnu::noinline]] Visit(HubType& visited, Side side,
                          IfPaused if_paused = IfPaused::kWait) noexcept
      : hub(visited), side_(side) {
    if (WEIR_UNLIKELY(!hub.callers.find(side, me_))) {
      enter_slowly(if_paused);
    } else if (WEIR_UNLIKELY(mark() & kPaused) && if_paused == IfPaused::kWait) {
      wait_out_pause();
    }
  }
  // For a producer that knows its record, and goes on only if the attention is as it has seen it.
  WEIR_INLINE Visit(HubType& visited, Caller& me) noexcept
      : hub(visited), side_(Side::kProducer), me_(&me), thread_(Sync::thread_pointer()) {
    me.enter();
    Sync::light_fence();  // Pairs with the heavy fence of shrink().
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  WEIR_INLINE ~Visit() { leave(); }

  WEIR_INLINE Caller& me() const noexcept { return *me_; }
  // Then the record is the common one, of which it may use only the tally.
  WEIR_INLINE bool is_guest() const noexcept { return thread_ == kGuest; }
  // False for a guest too.
  WEIR_INLINE bool is_at_home() const noexcept { return Sync::is_on_thread(thread_); }

  WEIR_INLINE std::uint64_t thread() const noexcept { return thread_; }

  WEIR_INLINE void resume_after_callback() noexcept {
    if (WEIR_UNLIKELY(!is_at_home())) move();
  }

  // Where this caller counts messages that leave that way.
  WEIR_INLINE Pair<Sync>& total_of(Exit exit) noexcept {
    if (WEIR_UNLIKELY(is_guest())) hub.removers.enlist(me_->tally);
    if (exit != Exit::kDelivered || is_guest()) return me_->tally.of(exit);
    if (WEIR_UNLIKELY(me_->delivered == nullptr))
      me_->delivered = &hub.removers.seat_for(me_->tally);
    return *me_->delivered;
  }
  [[gnu::noinline]] void count_exit(Exit exit, Level amount) noexcept {
    me_->tally.count(total_of(exit), amount);
    hub.note_exit(amount);
  }

  WEIR_INLINE void lose(typename HubType::Value& message, DropReason reason) noexcept {
    if (!hub.sink.exists()) return;
    WEIR_LIKELY(me_->calls() == 1) ? hub.sink.directly(message, reason)
                                   : hub.sink.nested(me_->tally.pending_losses, message, reason);
    resume_after_callback();
  }

  HubType& hub;
  std::uint64_t word = 0;  // The attention, as the call found it.

 private:
  static constexpr std::uint64_t kGuest = 0;

  WEIR_INLINE std::uint64_t mark() noexcept {
    thread_ = Sync::thread_pointer();
    me_->enter();
    return word = hub.attention.load_after_stores();  // Pairs with the fence of shrink().
  }
  [[gnu::noinline]] void enter_slowly(IfPaused if_paused = IfPaused::kGoOn) noexcept {
    me_ = &hub.callers.find_or_add(side_);
    if (me_ != &hub.callers.common) {
      mark();
    } else {
      thread_ = kGuest;
      me_->depth.fetch_add(1, kRelaxed);  // Relaxed: the fence below publishes it.
      word = hub.attention.load_after_stores();
    }
    if ((word & kPaused) != 0 && if_paused == IfPaused::kWait) wait_out_pause();
  }
  WEIR_INLINE void leave() noexcept {
    WEIR_LIKELY(is_at_home()) ? me_->leave() : me_->leave_from_afar();
  }

  // shrink() may have passed the new thread's record, so the old mark stays up while it is waiting.
  WEIR_COLD void move() noexcept {
    if (is_guest()) return;
    Caller& old = *me_;
    enter_slowly();
    while ((hub.attention.load() & kPaused) != 0) Sync::nap();
    old.leave_from_afar();
  }

  WEIR_COLD void wait_out_pause() noexcept {
    while ((word & kPaused) != 0 && (is_guest() || me_->calls() == 1)) {
      leave();
      while ((hub.attention.load() & kPaused) != 0) Sync::nap();
      enter_slowly();
    }
  }

  const Side side_;
  Caller* me_ = nullptr;
  std::uint64_t thread_ = kGuest;
};

}  // namespace weir::internal
