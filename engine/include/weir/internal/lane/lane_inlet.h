// Which lane a push goes into: one that is claimed here, or the calling thread's.
#pragma once

#include <new>
#include <utility>

#include "weir/clock.h"
#include "weir/internal/calls/hub.h"
#include "weir/internal/platform/callers.h"
#include "weir/options.h"

namespace weir::internal {

template <class Core>
class LaneInlet {
 public:
  // A declared single producer has one lane, whichever thread it is on.
  LaneInlet(Core& core, const Options& options) noexcept
      : core_(&core), key_(options.single_producer ? kTheProducer : kEachThread) {}

  // Throws std::bad_alloc.
  explicit LaneInlet(Core& core) : core_(&core), lane_(core.claim_lane()) {
    if (lane_ == nullptr) throw std::bad_alloc();
    key_ = kFirstLaneKey + lane_->index;
  }

  LaneInlet(LaneInlet&& other) noexcept
      : core_(other.core_),
        lane_(std::exchange(other.lane_, nullptr)),
        key_(std::exchange(other.key_, kEachThread)) {}
  LaneInlet& operator=(LaneInlet&& other) noexcept {
    LaneInlet taken(std::move(other));
    std::swap(core_, taken.core_);
    std::swap(lane_, taken.lane_);
    std::swap(key_, taken.key_);
    return *this;
  }
  ~LaneInlet() {
    if (lane_ != nullptr) Core::release_lane(*lane_);
  }

  // What PushCalls needs.
  auto& hub() const noexcept { return core_->hub(); }
  [[nodiscard]] TimePoint first_deadline() const noexcept { return core_->first_deadline(); }
  template <class... Arguments>
  [[gnu::always_inline]] Answer offer(Arguments&&... arguments) const {
    return core_->offer(key_, lane_, std::forward<Arguments>(arguments)...);
  }

 private:
  static constexpr CallerKey kFirstLaneKey = CallerKey{1} << 63;  // Above every thread's.

  Core* core_;
  typename Core::LaneType* lane_ = nullptr;
  CallerKey key_ = kEachThread;
};

}  // namespace weir::internal
