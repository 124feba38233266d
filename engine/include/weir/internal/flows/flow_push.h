// The whole of a push into a flow. It decides, evicts and queues under the queue's mutex.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "weir/internal/core/admission.h"
#include "weir/internal/flows/section.h"

namespace weir::internal {

template <class Store>
class FlowPush {
  using T = typename Store::Input;
  using FlowType = typename Store::Inlet;
  using VisitType = typename Store::VisitType;
  using OfferType = typename Store::OfferType;
  using Section = FlowSection<typename Store::HubType>;

 public:
  WEIR_INLINE static PushStatus push(Store& store, FlowType* flow, T& message, std::uint64_t bytes,
                                     const Terms& terms) noexcept {
    // A locked instruction waits for the stores before it, so ask for the lines at once.
    prefetch_for_write(&store.hub.own.loans.mutex);
    prefetch_for_write(&store.policy.queued);
    prefetch_for_write(flow);
    prefetch_for_write(&flow->tier);
    return admit(store, flow, message, bytes, terms);
  }

  // Queues as many as have room under one lock, and returns how many.
  static std::size_t push_run(Store& store, FlowType* flow, T* messages,
                              std::span<const std::uint64_t> sizes) noexcept {
    VisitType visit(store.hub, Side::kProducer);
    Section section(visit, DropReason::kEvicted);
    if ((store.hub.attention.load() & (kCharged | kTtl | kClosed)) != 0 ||
        flow->options.keep_latest || store.hub.line.reason() != PushStatus::kAccepted) {
      return 0;
    }
    Level limit = store.hub.rules.load().limit;
    for (const std::uint64_t bytes : sizes) {
      if (bytes > limit.bytes || !(store.used() + Level{1, bytes}).is_within(limit) ||
          !store.policy.has_spare())
        break;
      store.policy.append(*flow, messages[section.arrived], bytes, kNever);
      accept(store, section, *flow, bytes);
    }
    return section.arrived;
  }

  // See admission.h.
  WEIR_INLINE static std::optional<PushStatus> put(Store& store, VisitType& visit,
                                                   OfferType& offer) noexcept {
    FlowType& flow = *offer.inlet;
    Section section(visit, DropReason::kEvicted);
    if (store.hub.attention.load() & kClosed) return PushStatus::kClosed;
    Rules rules = store.hub.rules.load();
    if (rules.limit != offer.rules.limit || rules.overflow != offer.rules.overflow)
      return std::nullopt;
    const bool replaces = is_replacing(flow);
    Level lacking = lacking_for(store, offer);
    if (const PushStatus refusal = judge(store, offer, lacking); refusal != PushStatus::kAccepted)
      return refusal;
    if (!replaces && !store.policy.has_spare()) return PushStatus::kNoMemory;
    if (lacking != Level{} && rules.grows()) {
      visit.me().tally.count(visit.me().tally.over_limit, 1);
      ++flow.rare.accepted_over_limit;
    }
    for (; lacking != Level{} && !rules.grows(); lacking = lacking_for(store, offer)) {
      if (section.is_full()) return store.policy.note_growth(flow, {}), std::nullopt;
      store.evict_first(section, *store.policy.victim(lacking.count != 0, flow.options.priority,
                                                      replaces ? &flow : nullptr));
    }
    replaces ? replace(store, section, offer)
             : store.policy.append(flow, offer.message, offer.bytes, offer.deadline);
    accept(store, section, flow, offer.bytes);
    return PushStatus::kAccepted;
  }

  static PushStatus would_refuse(Store& store, VisitType& /*visit*/, OfferType& offer) noexcept {
    Level used = store.used();
    if ((used + offer.cost()).is_within(offer.rules.limit)) return PushStatus::kAccepted;
    const Locked locked(&store.hub.own.loans.mutex);
    return judge(store, offer, lacking_for(store, offer));
  }

  static void note_refusal(Store& store, const OfferType& offer, PushStatus why) noexcept {
    const Locked locked(&store.hub.own.loans.mutex);
    Stats& stats = offer.inlet->rare;
    ++stats.rejections[static_cast<std::size_t>(why)];
    add_level(offer.cost(), stats.rejected, stats.rejected_bytes);
    if (offer.rules.overflow == Overflow::kDropIncoming)
      add_level(offer.cost(), stats.dropped, stats.dropped_bytes);
  }

 private:
  WEIR_INLINE static bool is_replacing(const FlowType& flow) noexcept {
    return flow.options.keep_latest && flow.held.count != 0;
  }

  // A new value needs room only for the bytes that it adds.
  WEIR_INLINE static Level lacking_for(Store& store, const OfferType& offer) noexcept {
    Level cost = is_replacing(*offer.inlet) ? offer.cost().beyond(offer.inlet->held) : offer.cost();
    return cost == Level{} ? cost : (store.used() + cost).beyond(offer.rules.limit);
  }

  // A push that cannot make room from its own priority and those below evicts nothing.
  WEIR_INLINE static PushStatus judge(Store& store, const OfferType& offer,
                                      Level lacking) noexcept {
    const FlowType& flow = *offer.inlet;
    if (lacking == Level{}) return PushStatus::kAccepted;
    if (offer.rules.grows()) return refusal_for(lacking.beyond(kMostLevel - offer.rules.limit));
    const bool can_evict =
        offer.may_evict && lacking.is_within(store.policy.held_up_to(flow.options.priority) -
                                             (is_replacing(flow) ? flow.held : Level{}));
    return can_evict ? PushStatus::kAccepted : refusal_for(lacking);
  }

  // The new message keeps the old one's place in line, even on the shelf.
  [[gnu::noinline]] static void replace(Store& store, Section& section, OfferType& offer) noexcept {
    FlowType& flow = *offer.inlet;
    Level old = flow.held;
    const auto swap_in = [&](T& place) {
      section.lose(place);
      place.~T();
      ::new (static_cast<void*>(std::addressof(place))) T(std::move(offer.message));
    };
    if (flow.first != nullptr) {
      swap_in(flow.first->message);
      flow.first->bytes = offer.bytes;
      flow.first->deadline = offer.deadline;
      store.policy.queued.add_alone(offer.cost() - old);
      store.policy.note_growth(flow, offer.cost() - old);
    } else {
      store.hub.lent.add(offer.cost() - old);
      flow.in_batches += offer.cost() - old;
      swap_in(store.hub.own.loans.amend_first(flow.source, offer.bytes, offer.deadline));
    }
    store.count_replaced(flow, old);
    store.count_exit(section.visit, flow, Exit::kEvicted, old);
  }

  WEIR_INLINE static void accept(Store& store, Section& section, FlowType& flow,
                                 std::uint64_t bytes) noexcept {
    if (WEIR_UNLIKELY(flow.options.keep_latest) && flow.first != nullptr) flow.newest_ticket = 0;
    flow.accepted += {1, bytes};
    flow.peak = flow.peak.at_least(flow.held + flow.in_batches);
    store.hub.raise_peak(store.used());
    store.hub.attention.note_traffic(section.visit.word);
    ++section.arrived;
  }
};

}  // namespace weir::internal
