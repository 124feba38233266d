// What keeps lanes from piling up: parking those that have gone idle, shrink(), and repair after a
// fork.
#pragma once

#include "weir/internal/lanes/lane_budget.h"
#include "weir/internal/track/pending_cells.h"

namespace weir::internal {

template <class Store>
class LaneUpkeep {
  using Sync = typename Store::Sync;
  using LaneType = typename Store::LaneType;

 public:
  // A hot lane can be parked only after a recall. So this waits until many have been idle for long,
  // and each must then push as much again before it is hot once more.
  WEIR_COLD static void cool_idle_lanes(Store& store) noexcept {
    if (store.lanes.awake() <= Sync::kLanesNeverParked || !is_sweep_due(store)) return;
    std::uint64_t idle = 0;
    store.lanes.tree.for_each_ready([&idle](LaneType& lane) {
      const std::uint64_t head = lane.head.level.count();
      if (lane.swept_at.exchange(head, kRelaxed) != head || !lane.is_idle()) return;
      lane.hot_from.store(head + std::min(head, 2 * Sync::kMostLot), kRelaxed);
      ++idle;
    });
    if (idle > store.lanes.awake() / 4) store.budget.recall();
  }

  // While no call is in progress, and after a heavy fence under a new edition.
  static void shrink(Store& store, typename Store::Garbage& garbage) noexcept {
    auto& callers = store.hub.callers;
    callers.release_departed();
    callers.for_each([&](typename Store::Caller& each) {
      if (callers.is_released(each)) each.state.on_new_thread();
      if (LaneType* const lane = each.state.former_lane.exchange(nullptr, kRelaxed))
        store.release(*lane);
      each.state.round = {};
      each.pops_left = 0;
    });
    const std::uint64_t edition = edition_of(store.hub.attention.load());
    store.lanes.tree.for_each([&](LaneType& lane) {
      store.budget.cut(lane, edition);
      store.lanes.park_if_idle(lane);
      lane.last_victim = nullptr;
      if (lane.block == nullptr || !lane.state().is(LaneState::kParked)) return;
      assert(lane.load().count == 0);
      lane.head.release(store.blocks);
      lane.block = nullptr;
      lane.is_hot = false;  // Or else its next push would wake it before it has a block.
      lane.block_end = lane.tail.load();
      lane.born = lane.block_end.count;
    });
    // A flush goes from a cell that is still being read to its lane.
    find_pending_cells(store.blocks,
                       [](auto& track, std::uint64_t /*first*/, std::uint64_t /*end*/) {
                         return static_cast<LaneType&>(track).is_being_read = true, false;
                       });
    store.lanes.free_spares([&store](LaneType& lane) { store.retired += lane.tail.load(); });
    store.blocks.shrink(garbage);
  }

  // Each lane ends after its last published message, and has no credit.
  static void repair_after_fork(Store& store) noexcept {
    store.lanes.tree.for_each([](LaneType& lane) {
      lane.forked_at = lane.head.level.count();
      LaneState seen = lane.state();
      const bool is_filling_here =
          lane.is_busy() && lane.filler.load(kRelaxed) == Sync::thread_pointer();
      if (!is_filling_here) {
        if (lane.block != nullptr) {
          const auto end = lane.head.walk_to_end();
          lane.write_at(end);
          lane.tail.store(end.level);
        }
        lane.spent.store(lane.tail.load());
      }
      lane.ceiling.store(lane.spent.load());
      lane.stop = lane.tail.load();
      lane.is_hot = lane.has_lot = false;
      lane.change(seen, seen.as(seen.words.count & (LaneState::kParked | LaneState::kOrphan), 0));
    });
    store.lanes.recount();
  }

 private:
  static bool is_sweep_due(Store& store) noexcept {
    const TimePoint now = Sync::steady_now();
    std::int64_t due = store.lanes.next_sweep.load(kRelaxed);
    return now.time_since_epoch().count() >= due &&
           store.lanes.next_sweep.compare_exchange_strong(
               due, (now + 10 * Sync::kCooling).time_since_epoch().count(), kRelaxed, kRelaxed);
  }
};

}  // namespace weir::internal
