// The ways from a plain push or pop into the features that a program may never use.
#pragma once

#include "weir/internal/core/lender.h"
#include "weir/internal/platform/on_demand.h"

namespace weir::internal {

template <class Store>
class Admission;

template <class Store>
struct Features {
  using VisitType = typename Store::VisitType;
  using T = typename Store::HubType::Value;
  using Source = typename Store::HubType::Source;
  using ShelfType = Shelf<T, typename Store::Sync>;
  template <class Function>
  using Code = OnDemand<Function, typename Store::Sync>;
  static constexpr bool kIsNothrow = !Store::Cells::kEndsEarly;  // A record's `fill` may throw.

  Features() noexcept {}

  // With a pool or a total.
  Code<PushStatus(Admission<Store>&, VisitType&, bool) noexcept(kIsNothrow)> charge;

  // From the first use of kBlock, of kDropIncoming, and of set_limits().
  Code<PushStatus(Admission<Store>&, PushStatus) noexcept(kIsNothrow)> block;
  Code<void(VisitType&, typename Store::Input&, std::uint64_t) noexcept(kIsNothrow)> drop;
  Code<void(Store&, VisitType&) noexcept> apply_rules;

  // From the first room_fd().
  Code<PushStatus(Admission<Store>&, VisitType&, PushStatus) noexcept(kIsNothrow)> watch_room;

  // From the first deadline.
  Code<TimePoint(Store&, const Expiry&) noexcept> deadline_for;
  Code<std::size_t(Store&, VisitType&) noexcept> expire;
  Code<TimePoint(Store&) noexcept> first_deadline;

  // From the first batch.
  Code<Found(ShelfType&, Source*, const Request&, Into<T>&) noexcept> pop_shelved;
  Code<Level(ShelfType&, Source&, IsShort) noexcept> evict_shelved;
  Code<std::size_t(ShelfType&, Source*) noexcept> expire_shelved;
  Code<TimePoint(ShelfType&, Source*) noexcept> shelved_deadline;
  Code<void(ShelfType&, Source*) noexcept> clear_shelf;
  Code<void(Store&) noexcept> repair_loans;
  union {
    StoreLender<Store> lender;
  };
};

}  // namespace weir::internal
