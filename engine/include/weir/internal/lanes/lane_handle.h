// A lane that belongs to a handle and not to a thread.
#pragma once

#include "weir/internal/core/admission.h"

namespace weir::internal {

template <class Store>
class LaneHandle {
 public:
  // Throws std::bad_alloc.
  explicit LaneHandle(Store& store) : store_(&store) {
    const typename Store::VisitType visit(store.hub, Side::kOther);
    lane_ = store.acquire();
    if (lane_ == nullptr) fail_with<std::bad_alloc>();
  }
  LaneHandle(LaneHandle&& other) noexcept
      : store_(other.store_), lane_(std::exchange(other.lane_, nullptr)) {}
  LaneHandle& operator=(LaneHandle other) noexcept {
    std::swap(store_, other.store_);
    std::swap(lane_, other.lane_);
    return *this;
  }
  ~LaneHandle() {
    if (lane_ == nullptr) return;
    const typename Store::VisitType visit(store_->hub, Side::kOther);
    store_->release(*lane_);
  }

  WEIR_INLINE Way<Store> way() const noexcept { return {*store_, lane_}; }

 private:
  Store* store_;
  typename Store::LaneType* lane_ = nullptr;
};

}  // namespace weir::internal
