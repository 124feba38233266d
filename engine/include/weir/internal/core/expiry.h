// The expiry of a store's messages, and of those that it has on the shelf.
#pragma once

#include "weir/internal/core/features.h"

namespace weir::internal {

template <class Store>
class Expiring {
  using VisitType = typename Store::VisitType;

 public:
  // Before any message has a deadline.
  WEIR_INLINE static void link(Store& store) noexcept {
    store.features.expire.link(&expire_linked);
    store.features.first_deadline.link(&first_deadline_linked);
    store.features.deadline_for.link(&deadline_for_linked);
  }
  // For a push that has an expiry of its own. The flag is set after the links.
  WEIR_INLINE static void link_late(Store& store) noexcept {
    if (WEIR_LIKELY(store.hub.attention.load() & kDeadlines)) return;
    store.hub.own.maker.keep_caller_loaded();
    link(store);
  }

  WEIR_INLINE static TimePoint deadline_for(Store& store, const Expiry& expiry) noexcept {
    return store.features.deadline_for ? store.features.deadline_for(store, expiry) : kNever;
  }
  // Returns how many it has sent to the sink.
  static std::size_t expire(Store& store, VisitType& visit) noexcept {
    return (store.hub.attention.load() & kDeadlines) != 0 ? store.features.expire(store, visit) : 0;
  }
  static TimePoint first_deadline(Store& store) noexcept {
    return (store.hub.attention.load() & kDeadlines) != 0 ? store.features.first_deadline(store)
                                                          : kNever;
  }

 private:
  static TimePoint deadline_for_linked(Store& store, const Expiry& expiry) noexcept {
    auto& hub = store.hub;
    const TimePoint deadline = hub.own.timing.deadline_for(expiry);
    if (deadline == kNever || (hub.attention.load() & kDeadlines) != 0) return deadline;
    if (hub.top.total != nullptr) hub.top.total->has_deadlines.store(true, kRelaxed);
    hub.attention.set(kDeadlines);
    return deadline;
  }
  static std::size_t expire_linked(Store& store, VisitType& visit) noexcept {
    auto& hub = store.hub;
    const std::size_t count = hub.shelved.count() != 0
                                  ? store.features.expire_shelved(hub.top.shelf, hub.only_source)
                                  : 0;
    visit.resume_after_callback();
    return count + store.expire(visit);
  }
  WEIR_COLD static TimePoint first_deadline_linked(Store& store) noexcept {
    auto& hub = store.hub;
    const VisitType visit(hub, Side::kOther);
    const TimePoint first = store.first_deadline();
    if (hub.shelved.count() == 0) return first;
    return std::min(first, store.features.shelved_deadline(hub.top.shelf, hub.only_source));
  }
};

}  // namespace weir::internal
