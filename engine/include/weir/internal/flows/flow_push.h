// The whole of a push into a flow. It decides, evicts and queues under the queue's mutex.
#pragma once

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
  // The first try, for a push that has room or can evict for it.
  [[gnu::noinline]] static PushStatus push(Store& store, FlowType* flow, T& message,
                                           std::uint64_t bytes, const Terms& terms) noexcept {
    // A locked instruction waits for the stores before it, so ask for the lines at once.
    prefetch_for_write(&store.mutex());
    prefetch_for_write(&store.policy.queued);
    prefetch_for_write(&flow->first);
    prefetch_for_write(&flow->tier);
    typename Store::HubType::Caller* me = nullptr;
    if (WEIR_LIKELY(is_plain(store, *flow)) && (store.hub.callers.find(Side::kProducer, me) ||
                                                (me = store.hub.callers.search(Side::kProducer)))) {
      VisitType visit(store.hub, *me);
      Section section(visit, DropReason::kEvicted);
      OfferType offer{.message = message, .bytes = bytes, .inlet = flow};
      offer.rules = store.hub.rules.load();
      offer.may_evict = offer.rules.evicts() && !store.hub.attention.has(kDeadlines);
      if (WEIR_LIKELY(!store.hub.attention.has(kClosed) && bytes <= offer.rules.limit.bytes) &&
          make_room(store, section, offer, false) == PushStatus::kAccepted)
        return append(store, section, *flow, message, bytes, kNever);
    }
    return Admission<Store>::run(store, flow, message, bytes, terms);
  }

  // Queues as many as have room under one lock, and returns how many.
  static std::size_t push_run(Store& store, FlowType* flow, T* messages,
                              std::span<const std::uint64_t> sizes) noexcept {
    VisitType visit(store.hub, Side::kProducer);
    Section section(visit, DropReason::kEvicted);
    if (!is_plain(store, *flow)) return 0;
    Level limit = store.hub.rules.load().limit;
    for (const std::uint64_t bytes : sizes) {
      if (bytes > limit.bytes || !(store.used() + Level{1, bytes}).is_within(limit) ||
          !store.policy.has_spare())
        break;
      append(store, section, *flow, messages[section.arrived], bytes, kNever);
    }
    return section.arrived;
  }

  // See admission.h.
  [[gnu::noinline]] static PushStatus put(Store& store, VisitType& visit,
                                          OfferType& offer) noexcept {
    FlowType& flow = *offer.inlet;
    Section section(visit, DropReason::kEvicted);
    if (store.hub.attention.load() & kClosed) return PushStatus::kClosed;
    Rules rules = store.hub.rules.load();
    if (rules.limit != offer.rules.limit || rules.overflow != offer.rules.overflow)
      return kTryAgain;
    const bool replaces = is_replacing(flow);
    const PushStatus status = make_room(store, section, offer, replaces);
    if (status != PushStatus::kAccepted) return status;
    if (flow.keeps_latest && (!replaces || flow.first != nullptr)) flow.newest_ticket = 0;
    return replaces ? replace(store, section, offer)
                    : append(store, section, flow, offer.message, offer.bytes, offer.deadline);
  }

  static PushStatus would_refuse(Store& store, VisitType& /*visit*/, OfferType& offer) noexcept {
    Level used = store.used();
    if ((used + offer.cost()).is_within(offer.rules.limit)) return PushStatus::kAccepted;
    const Locked locked(&store.mutex());
    const bool replaces = is_replacing(*offer.inlet);
    return judge(store, offer, lacking_for(store, offer, replaces), replaces);
  }

  static void note_refusal(Store& store, const OfferType& offer, PushStatus why) noexcept {
    const Locked locked(&store.mutex());
    Stats& stats = offer.inlet->rare;
    ++stats.rejections[static_cast<std::size_t>(why)];
    add_level(offer.cost(), stats.rejected, stats.rejected_bytes);
    if (offer.rules.overflow == Overflow::kDropIncoming)
      add_level(offer.cost(), stats.dropped, stats.dropped_bytes);
  }

 private:
  WEIR_INLINE static bool is_plain(Store& store, const FlowType& flow) noexcept {
    return !store.hub.attention.has(kCharged | kTtl | kClosed | kPaused) && !flow.keeps_latest &&
           store.hub.line.reason() == PushStatus::kAccepted;
  }
  static bool is_replacing(const FlowType& flow) noexcept {
    return flow.keeps_latest && flow.held.count != 0;
  }

  // A new value needs room only for the bytes that it adds.
  WEIR_INLINE static Level lacking_for(Store& store, const OfferType& offer,
                                       bool replaces) noexcept {
    Level cost = replaces ? offer.cost().beyond(offer.inlet->held) : offer.cost();
    return replaces && cost == Level{} ? cost : (store.used() + cost).beyond(offer.rules.limit);
  }

  // A push that cannot make room from its own priority and those below evicts nothing.
  WEIR_INLINE static PushStatus judge(Store& store, const OfferType& offer, Level lacking,
                                      bool replaces) noexcept {
    const FlowType& flow = *offer.inlet;
    if (lacking == Level{}) return PushStatus::kAccepted;
    if (offer.rules.grows()) return refusal_for(lacking.beyond(kMostLevel - offer.rules.limit));
    const bool can_evict =
        offer.may_evict && lacking.is_within(store.policy.held_up_to(flow.tier.priority) -
                                             (replaces ? flow.held : Level{}));
    return can_evict ? PushStatus::kAccepted : refusal_for(lacking);
  }

  WEIR_INLINE static PushStatus make_room(Store& store, Section& section, const OfferType& offer,
                                          bool replaces) noexcept {
    FlowType& flow = *offer.inlet;
    Level lacking = lacking_for(store, offer, replaces);
    const PushStatus refusal = judge(store, offer, lacking, replaces);
    if (refusal != PushStatus::kAccepted) return refusal;
    if (!replaces && !store.policy.has_spare()) return PushStatus::kNoMemory;
    if (WEIR_UNLIKELY(offer.rules.grows()) && lacking != Level{}) {
      Tally<typename Store::Sync>& tally = section.visit.me().tally;
      return tally.count(tally.over_limit, 1), ++flow.rare.accepted_over_limit, refusal;
    }
    while (lacking != Level{}) {
      if (section.is_full()) return kTryAgain;
      FlowType* const spared = replaces ? &flow : nullptr;
      lacking = lacking.beyond(store.evict_first(
          section, *store.policy.victim(lacking.count != 0, flow.tier.priority, spared)));
    }
    return PushStatus::kAccepted;
  }

  WEIR_INLINE static PushStatus append(Store& store, Section& section, FlowType& flow, T& message,
                                       std::uint64_t bytes, TimePoint deadline) noexcept {
    store.policy.append(flow, message, bytes, deadline);
    return accept(store, section, flow);
  }

  // The new message keeps the old one's place in line, even on the shelf.
  [[gnu::noinline]] static PushStatus replace(Store& store, Section& section,
                                              OfferType& offer) noexcept {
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
      store.policy.note_change(flow, offer.cost() - old);
    } else {
      store.hub.lent.add_alone(offer.cost() - old);
      flow.in_batches += offer.cost() - old;
      swap_in(store.hub.own.shelf.amend_first(flow, offer.bytes, offer.deadline));
    }
    store.count_replaced(flow, old);
    store.count_exit(section.visit, flow, Exit::kEvicted, old);
    return accept(store, section, flow);
  }

  WEIR_INLINE static PushStatus accept(Store& store, Section& section, FlowType& flow) noexcept {
    Level load = flow.held + flow.in_batches;
    if (WEIR_UNLIKELY(!load.is_within(flow.peak))) flow.peak = flow.peak.at_least(load);
    store.hub.raise_peak(store.used());
    ++section.arrived;
    return PushStatus::kAccepted;
  }
};

}  // namespace weir::internal
