// The producers that wait under kBlock, in order of arrival. Only the first may take room, so a
// large message is not starved by small ones. Only they and set_limits() take the lock.
#pragma once

#include <mutex>

#include "weir/internal/event_count.h"
#include "weir/internal/sync.h"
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
      previous_ = line_.last_;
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
      if (previous_ == nullptr && next_ != nullptr) next_->turn_.announce();
    }

    [[nodiscard]] bool is_first() const noexcept {
      const std::lock_guard lock(line_.mutex_);
      return previous_ == nullptr;
    }

    // Take its ticket before asking is_first().
    [[nodiscard]] EventCount<Sync>& turn() noexcept { return turn_; }

   private:
    friend WaitingLine;

    WaitingLine& line_;
    const PushStatus reason_;
    const ThreadId thread_ = Sync::assign_thread_id();
    Waiter* previous_ = nullptr;
    Waiter* next_ = nullptr;
    EventCount<Sync> turn_;
  };

  // Why the first waiter waits, or kAccepted if there is none. Relaxed: a push that misses a
  // waiter is one that arrived at the same time.
  [[nodiscard]] PushStatus reason() const noexcept { return reason_.load(kRelaxed); }

  // The calling thread's place, if it is pushing from a sink that its own waiting push has called.
  [[nodiscard]] Waiter* own_waiter() noexcept {
    const ThreadId thread = Sync::thread_id();
    const std::lock_guard lock(mutex_);
    Waiter* waiter = thread != kNoThreadId ? first_ : nullptr;
    while (waiter != nullptr && waiter->thread_ != thread) waiter = waiter->next_;
    return waiter;
  }

  void wake_everyone() noexcept {
    const std::lock_guard lock(mutex_);
    for (Waiter* waiter = first_; waiter != nullptr; waiter = waiter->next_) {
      waiter->turn_.announce();
    }
  }

 private:
  void publish_reason() noexcept {
    reason_.store(first_ != nullptr ? first_->reason_ : PushStatus::kAccepted, kRelaxed);
  }

  Atomic<Sync, PushStatus> reason_{PushStatus::kAccepted};
  typename Sync::Mutex mutex_;
  Waiter* first_ = nullptr;
  Waiter* last_ = nullptr;
};

}  // namespace weir::internal
