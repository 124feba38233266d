// Keeps every call on a queue looking for sleepers, for as long as it lives.
//
// A call that made only a light fence may miss a new hold. So the first sleeps are short, and only
// a long wait pays for a heavy fence. That leaves the queue on real fences until it is busy again,
// so slow traffic pays once.
#pragma once

#include <cstdint>

#include "weir/clock.h"
#include "weir/internal/waiting/attention.h"

namespace weir::internal {

// `Queue` has for_each_attention(act), since shards have a word each.
template <class Queue, class Sync>
class Hold {
 public:
  explicit Hold(Queue& queue) noexcept : queue_(queue) {
    queue_.for_each_attention(
        [this](Attention<Sync>& each) { is_seen_ = (each.hold() & kSettled) != 0 && is_seen_; });
  }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() {
    queue_.for_each_attention([](Attention<Sync>& each) { each.clear(kOneHold); });
  }

  // Ask before the last look at the queue: how long may the sleep after that look last?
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

 private:
  Queue& queue_;
  bool is_seen_ = true;
  TimePoint began_ = kNever;
  TimePoint fenced_ = kNever;
};

}  // namespace weir::internal
