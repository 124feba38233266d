// Keeps every call on a queue looking for sleepers, for as long as it lives.
//
// A call that made only a light fence may miss a new hold. So the first sleeps are short, and only
// a long wait pays for a heavy fence. That leaves the queue on real fences until it is busy again,
// so slow traffic pays once.
#pragma once

#include <cstdint>

#include "weir/clock.h"
#include "weir/internal/waiting/attention.h"
#include "weir/internal/waiting/presence.h"

namespace weir::internal {

inline constexpr TimePoint kStayAwake = TimePoint::min();

// `Queue` has for_each_attention(act), since shards have a word each.
template <class Queue, class Sync>
class Hold {
 public:
  Hold(Queue& queue, const Presence<Sync>& waiting) noexcept : queue_(queue), waiting_(waiting) {
    take();
  }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() {
    if (is_held()) queue_.for_each_attention([](Attention<Sync>& each) { each.clear(kOneHold); });
  }

  // One sleep. `last_look()` says until when, and the answer is false if it says kStayAwake.
  template <class AnySignal>
  bool sleep(AnySignal& signal, const auto& last_look) {
    if (!is_held()) take();
    const TimePoint latest = latest_wake();
    typename AnySignal::Sleeper sleeper(signal);
    Sync::full_fence();  // Pairs with that of an announcement.
    const TimePoint until = last_look();
    if (until != kStayAwake && is_held()) sleeper.sleep(std::min(until, latest));
    return until != kStayAwake;
  }

 private:
  // A fork ends every hold, also that of a call whose own sink has forked.
  [[nodiscard]] bool is_held() const noexcept { return forks_ == waiting_.forks(); }
  void take() noexcept {
    forks_ = waiting_.forks();
    is_seen_ = true;
    began_ = fenced_ = kNever;
    queue_.for_each_attention(
        [this](Attention<Sync>& each) { is_seen_ = (each.hold() & kSettled) != 0 && is_seen_; });
  }

  // It is asked before the last look at the queue: how long may the sleep after that look last?
  WEIR_COLD TimePoint latest_wake() noexcept {
    if (is_seen_) return kNever;
    const TimePoint now = Sync::steady_now();
    if (began_ == kNever) began_ = now;
    if (now - began_ < Sync::kCooling) return now + Sync::kCooling / 32 + 2 * (now - began_);
    if (fenced_ == kNever) {
      queue_.for_each_attention([](Attention<Sync>& each) { each.set(kFenced); });
      fenced_ = Sync::steady_now();
    }
    bool is_done = Sync::has_fenced_since(fenced_);
    if (!is_done && !Sync::is_turn_to_fence(now)) return now + Sync::kCooling;
    queue_.for_each_attention([&is_done](Attention<Sync>& each) {
      if (!std::exchange(is_done, true)) each.fence_everyone(each.load() & kPinned);
      each.set(kSettled);
    });
    is_seen_ = true;
    return kNever;
  }

  Queue& queue_;
  const Presence<Sync>& waiting_;
  std::uint32_t forks_ = 0;
  bool is_seen_ = false;
  TimePoint began_;
  TimePoint fenced_;
};

}  // namespace weir::internal
