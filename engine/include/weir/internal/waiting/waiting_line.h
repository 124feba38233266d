// The producers that wait under kBlock, in order of arrival. Only the first may take room, so a
// large message is not starved by small ones.
#pragma once

#include <cstdint>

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
      const Locked locked(&line_.mutex_);
      previous_ = std::exchange(line_.last_, this);
      (previous_ != nullptr ? previous_->next_ : line_.first_) = this;
      line_.publish_reason();
    }
    Waiter(const Waiter&) = delete;
    Waiter& operator=(const Waiter&) = delete;

    ~Waiter() {
      const Locked locked(&line_.mutex_);
      (previous_ != nullptr ? previous_->next_ : line_.first_) = next_;
      (next_ != nullptr ? next_->previous_ : line_.last_) = previous_;
      line_.publish_reason();
      if (previous_ == nullptr && next_ != nullptr) next_->turn.wake_one();
    }

    // Also true for a push from a sink that the first one's push has called. Behind that it would
    // wait for ever.
    [[nodiscard]] bool is_first() const noexcept {
      const Locked locked(&line_.mutex_);
      return previous_ == nullptr || line_.first_->thread_ == thread_;
    }

    Signal<Sync> turn;  // Enlist here before asking is_first().

   private:
    friend WaitingLine;

    WaitingLine& line_;
    const PushStatus reason_;
    const std::uint64_t thread_ = Sync::thread_pointer();
    Waiter* previous_ = nullptr;
    Waiter* next_ = nullptr;
  };

  explicit WaitingLine(typename Sync::Mutex& mutex) noexcept : mutex_(mutex) {}

  // Why the first waiter waits, or kAccepted if there is none. Relaxed: a push that misses a waiter
  // is one that arrived at the same time.
  [[nodiscard]] PushStatus reason() const noexcept { return reason_.load(kRelaxed); }

  // Needs the lock.
  void wake_everyone() noexcept {
    for (Waiter* waiter = first_; waiter != nullptr; waiter = waiter->next_)
      waiter->turn.wake_one();
  }

  void repair_after_fork() noexcept {
    first_ = last_ = nullptr;
    publish_reason();
  }

 private:
  void publish_reason() noexcept {
    reason_.store(first_ != nullptr ? first_->reason_ : PushStatus::kAccepted, kRelaxed);
  }

  Atomic<Sync, PushStatus> reason_{PushStatus::kAccepted};
  typename Sync::Mutex& mutex_;
  Waiter* first_ = nullptr;
  Waiter* last_ = nullptr;
};

}  // namespace weir::internal
