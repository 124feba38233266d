// The lanes of a queue: those that are awake, those that are parked, and those that wait for a new
// producer.
#pragma once

#include "weir/internal/lanes/lane.h"
#include "weir/internal/platform/stack.h"

namespace weir::internal {

template <class LaneType, class Sync>
class LaneSet {
  using Tree = LaneTree<LaneType, Sync>;

 public:
  // A parked lane, or null if there is no memory.
  WEIR_COLD LaneType* acquire() noexcept {
    LaneType* lane = spares_.pop();
    if (lane == nullptr && (lane = tree.add()) == nullptr) return nullptr;
    for (LaneState seen = lane->state(); !lane->change(seen, seen.as(LaneState::kParked, 0));)
      seen = lane->state();
    lane->born = lane->tail.count();
    lane->hot_from.store(lane->born + Sync::kLeastLot, kRelaxed);
    lane->is_noisy = false;
    lane->caller = nullptr;
    return lane;
  }

  // For the thread that has changed a lane's state from `before`, as its producer.
  WEIR_INLINE void note_change(LaneType& lane, LaneState before, bool is_orphan) noexcept {
    if (!before.is(LaneState::kParked)) return is_orphan ? park_if_idle(lane) : void();
    if (is_orphan) return spares_.push(lane);
    awake_.fetch_add(1, kRelaxed);
    Tree::mark_ready(lane);
  }

  // For a consumer that has found the lane empty. A few cost less to look at than to wake.
  WEIR_INLINE void pass_by(LaneType& lane) noexcept {
    LaneState seen = lane.state();
    if (seen.is(LaneState::kHot)) return;
    if (seen.is(LaneState::kOrphan) || awake() > Sync::kLanesNeverParked) park_if_idle(lane);
  }

  // A push shows what it spends before it changes the state, so either the CAS fails or that is
  // seen.
  [[gnu::noinline]] void park_if_idle(LaneType& lane) noexcept {
    LaneState seen = lane.state();
    if (seen.is(LaneState::kHot | LaneState::kParked) || !lane.is_idle()) return;
    if (!lane.change(seen, seen.as_parked())) return;
    awake_.fetch_sub(1, kRelaxed);
    Tree::unmark(lane, [&lane] { return lane.state().is(LaneState::kParked); });
    if (seen.is(LaneState::kOrphan)) spares_.push(lane);
  }

  // Relaxed: it only sizes lots and blocks.
  WEIR_INLINE std::uint64_t awake() const noexcept {
    return static_cast<std::uint64_t>(std::max<std::int64_t>(awake_.load(kRelaxed), 1));
  }

  // While no call is in progress. `on_free(lane)` is called for each orphan that it frees.
  template <class OnFree>
  void free_spares(OnFree on_free) noexcept {
    spares_.pop_all([](LaneType& /*spare*/) {});
    tree.keep_only([&](LaneType& lane) {
      LaneState seen = lane.state();
      const bool is_spare = seen.is(LaneState::kOrphan) && seen.is(LaneState::kParked);
      if (!std::exchange(lane.is_being_read, false) && is_spare) return on_free(lane), false;
      if (is_spare) spares_.push(lane);
      return true;
    });
    recount();
  }
  void recount() noexcept {
    std::int64_t awake = 0;
    tree.for_each([&awake](LaneType& lane) {
      if (!lane.state().is(LaneState::kParked)) ++awake, Tree::mark_ready(lane);
    });
    awake_.store(awake, kRelaxed);
  }

  Tree tree;
  Atomic<Sync, std::int64_t> next_sweep{0};  // By the steady clock. Relaxed: it is only a hint.
  // These two are for victims.h.
  alignas(kLineBytes) Atomic<Sync, std::uint64_t> holders{0};
  Atomic<Sync, std::uint64_t> other_departures{0};

 private:
  alignas(kLineBytes) Atomic<Sync, std::int64_t> awake_{0};
  Stack<LaneType, Sync> spares_;
};

}  // namespace weir::internal
