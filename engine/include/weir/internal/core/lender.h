// What a batch and the shelf need of the store that has lent their messages.
#pragma once

#include "weir/internal/core/visit.h"
#include "weir/internal/platform/on_demand.h"

namespace weir::internal {

template <class Store>
class StoreLender final : public Store::HubType::LoansType::Lender {
  using T = typename Store::HubType::Value;
  using Source = typename Store::HubType::Source;
  using Receipt = typename Store::HubType::Receipt;

 public:
  explicit StoreLender(Store& store) noexcept : store_(store) {}

  // Before any loan, and without the lock. Relaxed: a loan takes the lock, which orders the rest.
  WEIR_INLINE static void link(Store& store) noexcept {
    if (WEIR_UNLIKELY(store.hub.lender.load(kRelaxed) == nullptr)) make(store);
  }

  std::size_t end_loans(std::span<const Receipt> receipts, Exit exit) noexcept override {
    auto& hub = store_.hub;
    // A push that evicts has taken its sample, and its own message may be in already.
    if (exit != Exit::kEvicted && hub.callers.is_alone()) store_.sample_peak();
    Level all;
    for (auto each = receipts.begin(); each != receipts.end() && each->source->lender == this;) {
      Source& source = *each->source;
      Level amount;
      for (; each != receipts.end() && each->source == &source; ++each) amount += {1, each->bytes};
      store_.end_loan(source, amount, exit);
      all += amount;
    }
    assert(all.is_within(hub.lent.load_own()));
    // A consumer's own total needs no CAS, unless other threads take turns with its record.
    const auto* const me = exit == Exit::kDelivered && !hub.callers.has_single_consumer()
                               ? hub.callers.search(Side::kConsumer)
                               : nullptr;
    me != nullptr && me->delivered != nullptr ? me->delivered->add_alone(all)
                                              : hub.count_in_common(exit, all);
    hub.lent.add_alone(Level{} - all);
    hub.after_exit(all);
    return all.count;
  }
  WEIR_COLD void note_shelf(Source& source, Level change) noexcept override {
    auto& hub = store_.hub;
    const bool had_any = hub.shelved.count() != 0;
    hub.shelved.add_alone(change);
    store_.note_shelf(source, change);
    if (!had_any) hub.attention.set(kShelved);
    if (hub.shelved.count() == 0) hub.attention.clear(kShelved);
    if (change.count == 1) hub.announce(1), hub.wake_first_producer();  // It can be lost again.
  }
  bool was_replaced(const Receipt& receipt) noexcept override {
    return store_.was_replaced(receipt);
  }
  WEIR_COLD void lose(T& message, DropReason reason) noexcept override {
    typename Store::VisitType(store_.hub, Side::kEvictor).lose(message, reason);
  }

 private:
  WEIR_COLD static void make(Store& store) noexcept {
    store.hub.own.maker.keep_caller_loaded();
    auto& features = store.features;
    features.pop_shelved.link([](auto& shelf, Source* only, auto& request, auto& into) noexcept {
      return shelf.pop(only, request, into);
    });
    features.evict_shelved.link([](auto& shelf, Source& source, IsShort is_short) noexcept {
      return shelf.evict(source, is_short);
    });
    features.expire_shelved.link(
        [](auto& shelf, Source* only) noexcept { return shelf.expire(only); });
    features.shelved_deadline.link(
        [](auto& shelf, Source* only) noexcept { return shelf.first_deadline(only); });
    features.clear_shelf.link([](auto& shelf, Source* only) noexcept { shelf.clear(only); });
    features.repair_loans.link(
        [](Store& each) noexcept { each.hub.top.loans.repair_after_fork(); });
    const Locked locked(&store.hub.top.mutex);
    if (store.hub.lender.load(kRelaxed) == nullptr)
      store.hub.lender.store(::new (&features.lender) StoreLender(store), kRelaxed);
  }

  Store& store_;
};

}  // namespace weir::internal
