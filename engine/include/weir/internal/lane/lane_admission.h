// How a message that its lane has no credit for is paid for, and who loses if the budget is spent.
//
// A lane's share is the limit divided by the number of lanes that hold messages. The victim is the
// oldest of a lane that is over its share, and the pushing lane is asked first. So a lane that
// stays within its share loses nothing, unless one message needs more than the others hold beyond
// theirs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "weir/internal/budget/census.h"
#include "weir/internal/budget/striped_budget.h"
#include "weir/internal/lane/lane_state.h"

namespace weir::internal {

template <class T, class Sync, class ChainType>
class LaneAdmission : public LaneState<T, Sync, ChainType> {
  using State = LaneState<T, Sync, ChainType>;

 public:
  using State::State;
  using typename State::LaneType;

  // A lane with no producer and no messages, or a new one. Null if there is no memory.
  LaneType* claim_lane() noexcept {
    constexpr unsigned kProbes = 8;
    const std::uint32_t count = lanes_.count();
    for (unsigned probes = std::min(kProbes, count); probes > 0; --probes) {
      LaneType* const lane = lanes_.at(hand_.fetch_add(1, kRelaxed) % count);
      // [lane-claimed] acquire; pairs with [lane-left].
      if (lane == nullptr || lane->has_producer.exchange(true, kAcquire)) continue;
      if (may_inherit(*lane)) return lane;
      release_lane(*lane);
    }
    return lanes_.add(static_cast<State&>(*this));
  }
  // [lane-left] release; pairs with [lane-claimed].
  static void release_lane(LaneType& lane) noexcept { lane.has_producer.store(false, kRelease); }

  [[nodiscard]] TimePoint first_deadline() noexcept {
    if ((this->era() & State::kHasDeadlines) == 0) return kNever;
    TimePoint first = hub_.loans.first(nullptr).value_or(Receipt{}).deadline;
    const Visit visit(callers_);
    lanes_.for_each_ready([&](LaneType& lane) {
      first = std::min(first, lane.chain.front(store_).value_or(Receipt{}).deadline);
    });
    return first;
  }

 protected:
  using State::budget_;
  using State::callers_;
  using State::hub_;
  using State::lanes_;
  using State::store_;
  using typename State::Caller;
  using typename State::Record;
  using typename State::Visit;
  ~LaneAdmission() = default;

  // The lane of the thread or the declared side that `key` names. Null if there is no memory.
  LaneType* lane_of(Record& visited, CallerKey key) noexcept {
    Record* const own = visited.is_spare() ? callers_.record_for(key) : &visited;
    if (own == nullptr) return nullptr;
    if (key == kEachThread && own->key == kTheProducer) this->note(State::kHasSharedLane);
    // [own-lane] acquire and release: threads that are exiting share one record.
    LaneType* lane = own->state.lane.load(kAcquire);
    // A thread's first push may run on a spare record. Relaxed: no other thread uses this now.
    const std::uint32_t serial = own->key == kTheProducer ? 0 : Sync::thread_serial();
    const bool inherited = own->state.lane_serial.load(kRelaxed) != serial;
    if (inherited) own->state.lane_serial.store(serial, kRelaxed);
    if (lane != nullptr && !(inherited && !may_inherit(*lane))) return lane;
    LaneType* const claimed = claim_lane();
    if (claimed == nullptr) return nullptr;
    const bool swapped = own->state.lane.compare_exchange_strong(lane, claimed, kRelease, kRelaxed);
    if (LaneType* const spare = swapped ? lane : claimed) release_lane(*spare);
    visited.state.is_noisy = false;
    return own->state.lane.load(kAcquire);
  }

  // Charges the budget for one message, unless `has_credit`, and the pool. Either both or neither.
  Answer pay(Record& record, LaneType& lane, std::uint64_t bytes, const Rules& rules,
             bool has_credit) noexcept {
    const auto pay_pool = [&] {
      Load own;
      const auto evictable = [&] { return own = this->evictable(); };
      const auto evict = [&](auto lacking) {
        return evict_fullest(record, &Load::bytes, own, lacking, Refund::kNotThePool);
      };
      return !hub_.pool.exists() || hub_.pool.charge(bytes, rules.evicts(), evictable, evict);
    };
    constexpr Answer kBackPressure{PushStatus::kBackPressure, Shortage::kPool};
    // A push that the pool refuses must not have evicted anything.
    if (rules.evicts() && !pay_pool()) return kBackPressure;
    const PushStatus status =
        has_credit ? PushStatus::kAccepted : pay_budget(record, lane, {1, bytes}, rules);
    if (status != PushStatus::kAccepted) {
      if (rules.evicts() && hub_.pool.exists()) hub_.pool.refund({1, bytes});
      return {status, Shortage::kBudget};
    }
    if (rules.evicts() || pay_pool()) return {};
    if (!has_credit) budget_.give({1, bytes});
    return kBackPressure;
  }

  // Evicts until the budget is within its limit, or nothing can go.
  void trim(Record& record) noexcept {
    for (;;) {
      const Rules rules = this->era_.rules();
      const auto excess = [&] { return this->load().beyond(rules.limit); };
      const Load needed = rules.evicts() ? excess() : Load{};
      if (needed == Load{}) return;
      const auto freed =
          evict_fullest(record, measure_of(needed), rules.limit, excess, Refund::kNotTheBudget);
      if (!freed) return;
      budget_.give(*freed);
    }
  }

 private:
  // The budget, as charge_evicting() uses it.
  struct Till {
    PushStatus try_charge(Load cost) noexcept {
      return last = queue.budget_.charge(cost, [this] { queue.empty_holders(); });
    }
    void refund(Load credit) noexcept { queue.budget_.give(credit); }

    LaneAdmission& queue;
    PushStatus last = PushStatus::kAccepted;
  };

  static bool is_empty(const LaneType& lane) noexcept {
    return lane.chain.tail().position() == lane.chain.head().position() && !lane.has_returns();
  }

  // A quiet producer must not answer for a noisy one's backlog, unless memory matters more.
  [[nodiscard]] bool may_inherit(const LaneType& lane) const noexcept {
    return is_empty(lane) || lanes_.count() >= ChainType::kManyLanes;
  }

  PushStatus pay_budget(Record& record, LaneType& lane, Load cost, const Rules& rules) noexcept {
    Caller& me = record.state;
    Till till{*this};
    me.is_tight = false;
    const PushStatus status = charge_evicting(till, cost, [&](Load missing) -> std::optional<Load> {
      if (!std::exchange(me.is_tight, true) && !budget_.has_holders()) {
        me.tally.raise_peak(budget_.out().at_most(rules.limit));
      }
      if (rules.overflow == Overflow::kGrow) return std::nullopt;
      if ((this->era() & State::kHasDeadlines) != 0 && expire_heads(record)) return Load{};
      if (!rules.evicts()) return std::nullopt;
      return evict_for(record, lane, cost, missing, rules.limit,
                       till.last == PushStatus::kCountLimit ? &Load::count : &Load::bytes);
    });
    if (status == PushStatus::kAccepted || rules.overflow != Overflow::kGrow) return status;
    if (!budget_.overdraw(cost)) return PushStatus::kByteLimit;
    me.tally.accept_over_limit();
    return PushStatus::kAccepted;
  }

  bool expire_heads(Record& record) noexcept {
    bool any = false;
    lanes_.for_each_ready([&](LaneType& lane) {
      while (this->drop_first(record, lane, Exit::kExpired, Refund::kAll)) any = true;
    });
    return any;
  }

  [[gnu::always_inline]] std::optional<Load> evict_for(Record& record, LaneType& own, Load cost,
                                                       Load missing, Load limit,
                                                       Measure measure) noexcept {
    Caller& me = record.state;
    const auto lacking = [&] {
      if (budget_.has_holders()) this->empty_holders();
      return budget_.out().excess_with(missing, budget_.limit());
    };
    if (WEIR_UNLIKELY(hub_.loans.is_open())) {
      const auto is_hopeless = [&] {
        const Load held = this->evictable();
        return !lacking().is_within(held);
      };
      if (holds_twice(is_hopeless)) return std::nullopt;
      limit = limit.beyond(this->lent());
    }
    const std::uint64_t held = own.load(store_).*measure + cost.*measure;
    for (bool counted = false;; counted = true) {
      std::uint32_t sharers = this->sharers_.load(kRelaxed);
      if (sharers == 0 || counted) sharers = count_sharers(own);
      const std::uint64_t share = limit.*measure / sharers;
      // A lane that has been over its share goes on paying for itself while it is near that, so
      // that noisy lanes leave each other's cache lines alone.
      me.is_noisy = held > (me.is_noisy ? nearly(share) : share);
      std::optional<Load> freed;
      if (me.is_noisy) freed = evict(record, own);
      if (freed) return freed;
      me.last_victim = lanes_.find_ready(me.last_victim, [&](LaneType& lane) {
        return lane.load(store_).*measure > share && (freed = evict(record, lane));
      });
      if (freed) return freed;
      if (counted) return evict_fullest(record, measure, limit, lacking, Refund::kNotTheBudget);
    }
  }

  std::optional<Load> evict(Record& record, LaneType& lane) noexcept {
    return this->drop_first(record, lane, Exit::kEvicted, Refund::kNotTheBudget);
  }

  std::uint32_t count_sharers(const LaneType& own) noexcept {
    std::uint32_t count = 1;
    lanes_.for_each_ready(
        [&](LaneType& lane) { count += &lane != &own && !is_empty(lane) ? 1 : 0; });
    this->sharers_.store(count, kRelaxed);
    return count;
  }

  // Load{} if nothing is `lacking()` any more, and empty if no lane holds a message.
  template <class Lacking>
  [[gnu::noinline]] std::optional<Load> evict_fullest(Record& record, Measure measure,
                                                      Load expected, Lacking lacking,
                                                      Refund refund) noexcept {
    const auto count = [this](Census<LaneType>& census) {
      lanes_.for_each_ready([&](LaneType& lane) { census.add(lane, lane.load(store_)); });
    };
    for (;;) {
      const auto census = Census<LaneType>::take(measure, expected, count, lacking);
      if (census.lacking == Load{}) return Load{};
      if (census.fullest == nullptr) return std::nullopt;
      if (const auto freed = this->drop_first(record, *census.fullest, Exit::kEvicted, refund))
        return freed;
    }
  }

  Atomic<Sync, std::uint32_t> hand_{0};  // Relaxed: any lane is a good one to look at next.
};

}  // namespace weir::internal
