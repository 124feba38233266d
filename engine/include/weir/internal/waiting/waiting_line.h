// The producers that wait under kBlock, in order of arrival. Only the first may take room, so a
// large message is not starved by small ones. Only they and set_limits() take the lock.
#pragma once

#include <cstdint>
#include <mutex>

#include "weir/internal/platform/sync.h"
#include "weir/internal/waiting/signal.h"
#include "weir/results.h"

namespace weir::internal {

template <class Sync>
class WaitingLine {
 public:
  // A place in the line, for as long as it lives.
  class Waiter {
   public:
    Waiter(WaitingLine& line, PushStatus reason) noexcept : line_(line), reason_(reason) {
      const std::lock_guard lock(line_.mutex_);
      previous_ = line_.first() != nullptr ? line_.last_ : nullptr;
      (previous_ != nullptr ? previous_->next_ : line_.first_) = this;
      line_.last_ = this;
      line_.publish_reason();
    }
    Waiter(const Waiter&) = delete;
    Waiter& operator=(const Waiter&) = delete;

    ~Waiter() {
      const std::lock_guard lock(line_.mutex_);
      (previous_ != nullptr ? previous_->next_ : line_.first_) = next_;
      (next_ != nullptr ? next_->previous_ : line_.last_) = previous_;
      line_.publish_reason();
      if (previous_ == nullptr && next_ != nullptr) next_->turn.wake_one();
    }

    [[nodiscard]] bool is_first() const noexcept {
      const std::lock_guard lock(line_.mutex_);
      return previous_ == nullptr;
    }

    Signal<Sync> turn;  // Enlist here before asking is_first().

   private:
    friend WaitingLine;

    WaitingLine& line_;
    const PushStatus reason_;
    const ThreadId thread_ = Sync::assign_thread_id();
    Waiter* previous_ = nullptr;
    Waiter* next_ = nullptr;
  };

  // These two are relaxed: a push that misses a waiter is one that arrived at the same time.
  [[nodiscard, gnu::always_inline]] bool may_have_waiters() const noexcept {
    return front_.load(kRelaxed) != 0;
  }
  // Why the first waiter waits, or kAccepted if there is none.
  [[nodiscard]] PushStatus reason() const noexcept {
    const std::uint64_t front = front_.load(kRelaxed);
    return front != 0 && front >> kProcessShift == Sync::process()
               ? static_cast<PushStatus>(static_cast<std::uint8_t>(front))
               : PushStatus::kAccepted;
  }

  // The calling thread's place, if it is pushing from a sink that its own waiting push has called.
  [[nodiscard]] Waiter* own_waiter() noexcept {
    const ThreadId thread = Sync::thread_id();
    const std::lock_guard lock(mutex_);
    Waiter* waiter = first();
    while (waiter != nullptr && waiter->thread_ != thread) waiter = waiter->next_;
    return waiter;
  }

  void wake_everyone() noexcept {
    const std::lock_guard lock(mutex_);
    for (Waiter* waiter = first(); waiter != nullptr; waiter = waiter->next_) {
      waiter->turn.wake_one();
    }
  }

 private:
  static constexpr int kProcessShift = 8;

  // In a forked child, the parent's waiters are not there.
  [[nodiscard]] Waiter* first() const noexcept {
    return reason() != PushStatus::kAccepted ? first_ : nullptr;
  }

  void publish_reason() noexcept {
    front_.store(first_ == nullptr ? 0
                                   : std::uint64_t{Sync::process()} << kProcessShift |
                                         static_cast<std::uint8_t>(first_->reason_),
                 kRelaxed);
  }

  Atomic<Sync, std::uint64_t> front_{0};  // The first waiter's process and reason.
  typename Sync::Mutex mutex_;
  Waiter* first_ = nullptr;
  Waiter* last_ = nullptr;
};

}  // namespace weir::internal
