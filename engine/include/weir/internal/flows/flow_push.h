// The whole of a push into a flow. It decides, evicts and queues under the queue's mutex.
//
// It counts its message before it evicts, since pops and size() read the count without the mutex.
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
    // It asks for its cache lines all at once. In overload the lock is likely to be held, and to
    // ask early would take them from the holder.
    const bool has_been_full = store.policy.has_been_full();
    __builtin_prefetch(&flow->in_batches);
    __builtin_prefetch(&store.hub.lent);
    if (!has_been_full) prefetch_for_write(&flow->first);
    if (WEIR_LIKELY(is_plain(store, *flow))) {
      Section section(store.hub, nullptr, DropReason::kEvicted);
      if (has_been_full) {
        store.policy.prefetch_for_overload();
        prefetch_for_write(&flow->first);
        prefetch_for_write(&flow->tier);
      }
      if (WEIR_LIKELY(try_plainly(store, section, *flow, message, bytes)))
        return PushStatus::kAccepted;
    }
    return Admission<Store>::run(store, flow, message, bytes, terms);
  }

  // Queues as many as have room under one lock, and returns how many.
  static std::size_t push_run(Store& store, FlowType* flow, T* messages,
                              std::span<const std::uint64_t> sizes) noexcept {
    Section section(store.hub, nullptr, DropReason::kEvicted);
    Level room = store.hub.rules.load().limit - store.used();
    if (!is_plain(store, *flow) || !Level{}.is_within(room)) return 0;
    Level run;
    for (const std::uint64_t bytes : sizes) {
      if (run.count == room.count || bytes > room.bytes - run.bytes ||
          !store.policy.nodes.has_spare())
        break;
      store.policy.nodes.prefetch_ahead();
      store.policy.append(*flow, messages[run.count], bytes, kNever);
      run += {1, bytes};
    }
    store.policy.note_queued(*flow, run);
    accept(store, section, *flow, run.count);
    return run.count;
  }

  // See admission.h.
  [[gnu::noinline]] static PushStatus put(Store& store, VisitType& visit,
                                          OfferType& offer) noexcept {
    FlowType& flow = *offer.inlet;
    if (const PushStatus refusal = refusal_without_lock(store, offer);
        refusal != PushStatus::kAccepted)
      return refusal;
    Section section(store.hub, &visit, DropReason::kEvicted);
    if (store.hub.attention.load() & kClosed) return PushStatus::kClosed;
    if (store.hub.rules.load() != offer.rules) return kTryAgain;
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
  WEIR_INLINE static bool try_plainly(Store& store, Section& section, FlowType& flow, T& message,
                                      std::uint64_t bytes) noexcept {
    Rules rules = store.hub.rules.load();
    if (WEIR_UNLIKELY(store.hub.attention.has(kClosed) || bytes > rules.limit.bytes ||
                      !store.policy.nodes.has_spare()))
      return false;
    Level cost{1, bytes};
    Level lacking = (store.used() + cost).beyond(rules.limit);
    FlowType* victim = nullptr;
    if (lacking != Level{}) {
      if (WEIR_UNLIKELY(!rules.evicts() || store.hub.attention.has(kDeadlines))) return false;
      victim = store.policy.victim(lacking.count != 0, flow.tier.priority, nullptr);
      if (WEIR_UNLIKELY(victim == nullptr ||
                        !(lacking.is_within(victim->held) ||
                          lacking.is_within(store.policy.held_up_to(flow.tier.priority)))))
        return false;
    }
    store.policy.queued.add_alone(cost);
    if (victim != nullptr) {
      lacking = lacking.beyond(store.evict_first(section, *victim));
      if (lacking != Level{} && !evict(store, section, lacking, flow, cost)) return false;
    }
    return append(store, section, flow, message, bytes, kNever), true;
  }

  // A producer that waits for room must not keep taking the lock from the consumer.
  static PushStatus refusal_without_lock(Store& store, const OfferType& offer) noexcept {
    if (offer.may_evict || offer.rules.grows() || offer.inlet->keeps_latest)
      return PushStatus::kAccepted;
    Level lacking = (store.policy.queued.load() + offer.cost()).beyond(offer.rules.limit);
    const bool is_sure = store.hub.lent.count() == 0 && store.hub.rules.load() == offer.rules;
    return is_sure ? refusal_for(lacking) : PushStatus::kAccepted;
  }

  static bool is_replacing(const FlowType& flow) noexcept {
    return flow.keeps_latest && flow.held.count != 0;
  }

  // A new value needs room only for the bytes that it adds.
  WEIR_INLINE static Level lacking_for(Store& store, const OfferType& offer,
                                       bool replaces) noexcept {
    if (!replaces) return (store.used() + offer.cost()).beyond(offer.rules.limit);
    Level added = offer.cost().beyond(offer.inlet->held);
    return {0, added == Level{} ? 0 : (store.used() + added).beyond(offer.rules.limit).bytes};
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
    if (!replaces && !store.policy.nodes.has_spare()) return PushStatus::kNoMemory;
    Level counted = replaces ? Level{} : offer.cost();
    store.policy.queued.add_alone(counted);
    if (lacking == Level{}) return PushStatus::kAccepted;
    if (offer.rules.grows()) return store.count_over_limit(flow), PushStatus::kAccepted;
    return evict(store, section, lacking, flow, counted) ? PushStatus::kAccepted : kTryAgain;
  }

  // There must be enough victims for a push into `flow`. False if the section is full first, and
  // then its message is no longer `counted`. A replacement has counted none, and spares its flow.
  [[gnu::noinline]] static bool evict(Store& store, Section& section, Level lacking, FlowType& flow,
                                      Level counted) noexcept {
    FlowType* const spared = counted.count == 0 ? &flow : nullptr;
    while (WEIR_LIKELY(!section.is_full())) {
      lacking = lacking.beyond(store.evict_first(
          section, *store.policy.victim(lacking.count != 0, flow.tier.priority, spared)));
      if (lacking == Level{}) return true;
    }
    store.policy.queued.add_alone(Level{} - counted);
    return false;
  }

  WEIR_INLINE static PushStatus append(Store& store, Section& section, FlowType& flow, T& message,
                                       std::uint64_t bytes, TimePoint deadline) noexcept {
    store.policy.append(flow, message, bytes, deadline);
    store.policy.note_change(flow, {1, bytes});
    return accept(store, section, flow, 1);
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
      store.policy.note_queued(flow, offer.cost() - old);
    } else {
      store.hub.lent.add_alone(offer.cost() - old);
      flow.in_batches += offer.cost() - old;
      swap_in(
          store.hub.own.shelf.amend_first(flow, flow.end_position(), offer.bytes, offer.deadline));
    }
    store.count_replaced(flow, old);
    store.count_exit(flow, Exit::kEvicted, old);
    return accept(store, section, flow, 1);
  }

  WEIR_INLINE static PushStatus accept(Store& store, Section& section, FlowType& flow,
                                       std::size_t count) noexcept {
    Level load = flow.held + flow.in_batches;
    if (WEIR_UNLIKELY(!load.is_within(flow.peak))) flow.peak = flow.peak.at_least(load);
    store.hub.raise_peak(store.used());
    if (!section.has_evicted) store.policy.nodes.prefetch_next();
    section.arrived = count;
    return PushStatus::kAccepted;
  }
};

}  // namespace weir::internal
