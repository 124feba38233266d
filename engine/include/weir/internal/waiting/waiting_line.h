// The producers that wait under kBlock, in order of arrival. Only the first may take room, so a
// large message is not starved by small ones.
#pragma once

#include "weir/internal/waiting/signal.h"
#include "weir/results.h"

namespace weir::internal {

template <class Sync>
class WaitingLine {
 public:
  // A place in the line, for as long as it lives.
  struct Waiter {
    Waiter(WaitingLine& in, PushStatus why) noexcept : line(in), reason(why) {
      const Locked locked(&line.mutex_);
      line.waiters_.append(*this);
      line.publish_reason();
    }
    ~Waiter() {
      const Locked locked(&line.mutex_);
      const bool was_first = line.waiters_.oldest == this;
      line.waiters_.remove(*this);
      line.publish_reason();
      if (was_first && newer != nullptr) newer->turn.wake_one();
    }

    // Also true for a push from a sink that the first one's push has called. Behind that it would
    // wait for ever.
    [[nodiscard]] bool is_first() const noexcept {
      const Locked locked(&line.mutex_);
      return line.waiters_.oldest->thread == thread;
    }

    Signal<Sync> turn;  // Enlist here before asking is_first().
    WaitingLine& line;
    const PushStatus reason;
    const std::uint64_t thread = Sync::thread_pointer();
    Waiter* older = nullptr;
    Waiter* newer = nullptr;
  };

  explicit WaitingLine(typename Sync::Mutex& mutex) noexcept : mutex_(mutex) {}

  // Why the first waiter waits, or kAccepted if there is none. Relaxed: a push that misses a waiter
  // is one that arrived at the same time.
  [[nodiscard]] PushStatus reason() const noexcept { return PushStatus{reason_.load(kRelaxed)}; }

  void wake_everyone() noexcept {
    const Locked locked(&mutex_);
    waiters_.for_each([](Waiter& each) { each.turn.wake_one(); });
  }

  // The forking thread is in the line if it has forked in a sink.
  void repair_after_fork() noexcept {
    waiters_.for_each([this](Waiter& each) {
      each.thread == Sync::thread_pointer() ? each.turn.wake_one() : waiters_.remove(each);
    });
    publish_reason();
  }

 private:
  void publish_reason() noexcept {
    const Waiter* const first = waiters_.oldest;
    const PushStatus reason = first != nullptr ? first->reason : PushStatus::kAccepted;
    reason_.store(static_cast<std::uint8_t>(reason), kRelaxed);
  }

  Atomic<Sync, std::uint8_t> reason_{0};
  typename Sync::Mutex& mutex_;
  List<Waiter> waiters_;
};

}  // namespace weir::internal
