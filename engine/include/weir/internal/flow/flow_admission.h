// How a message is paid for, and who loses if there is no room.
#pragma once

#include <climits>
#include <cstdint>
#include <optional>
#include <utility>

#include "weir/internal/budget/census.h"
#include "weir/internal/flow/flow_state.h"

namespace weir::internal {

template <class T, class Sync>
class FlowAdmission : public FlowState<T, Sync> {
  using State = FlowState<T, Sync>;

 public:
  using State::State;
  using typename State::FlowType;

 protected:
  using State::budget_;
  using State::flows_;
  using State::hub_;
  using State::store_;
  using typename State::Record;
  using typename State::TierType;
  ~FlowAdmission() = default;

  // The messages that a push may evict.
  struct Reach {
    int priority = INT_MAX;
    FlowType* spared = nullptr;  // Its message is being replaced.
  };

  // Charges the budget with `cost`, and the pool for a message of `bytes`. Either both or neither.
  [[gnu::always_inline]] Answer pay(Record& record, FlowType& flow, Reach reach, Load cost,
                                    std::uint64_t bytes, const Rules& rules) noexcept {
    if (WEIR_UNLIKELY(hub_.pool.exists())) return pay_both(record, flow, reach, cost, bytes, rules);
    return pay_budget(record, flow, reach, cost, rules);
  }

  // Evicts until the budget is within its limit, or nothing can go.
  void trim(Record& record) noexcept {
    for (;;) {
      const Rules rules = this->era_.rules();
      const auto excess = [&] { return budget_.used().beyond(rules.limit); };
      const Load needed = rules.evicts() ? excess() : Load{};
      if (needed == Load{} || !evict(record, {}, ranking_for(needed), {}, excess, Refund::kAll))
        return;
    }
  }

 private:
  static Ranking ranking_for(Load lacking) noexcept {
    return lacking.count > 0 ? kMostMessages : kMostBytes;
  }

  Answer pay_budget(Record& record, FlowType& flow, Reach reach, Load cost,
                    const Rules& rules) noexcept {
    if (cost == Load{}) return {};
    bool has_evicted = false;
    const auto make_room = [&](Load missing) -> std::optional<Load> {
      if (rules.overflow == Overflow::kGrow) return std::nullopt;
      if (WEIR_UNLIKELY((this->era() & State::kept(kFirstToExpire)) != 0) && expire(record))
        return Load{};
      if (!rules.evicts()) return std::nullopt;
      const auto lacking = [&] { return budget_.lacking(missing); };
      const Load needed = lacking();
      if (needed == Load{}) return Load{};
      // After the limits were lowered, room that is past them is not the push's to keep.
      const Refund refund = needed.is_within(missing) ? Refund::kNotTheBudget : Refund::kAll;
      const Load wanted = has_evicted ? Load{} : needed;
      const auto freed = evict(record, reach, ranking_for(needed), wanted, lacking, refund);
      if (!freed) return std::nullopt;
      has_evicted = has_evicted || freed->count > 0;
      return refund == Refund::kAll ? Load{} : *freed;
    };
    const PushStatus status = charge_evicting(budget_, cost, make_room);
    if (status == PushStatus::kAccepted) return {};
    if (rules.overflow != Overflow::kGrow) return {status, Shortage::kBudget};
    if (!budget_.overdraw(cost)) return {PushStatus::kByteLimit};
    record.state.tally.accept_over_limit();
    flow.counts.accept_over_limit();
    return {};
  }

  [[gnu::noinline]] Answer pay_both(Record& record, FlowType& flow, Reach reach, Load cost,
                                    std::uint64_t bytes, const Rules& rules) noexcept {
    constexpr Answer kBackPressure{PushStatus::kBackPressure, Shortage::kPool};
    const auto pay_pool = [&] {
      while (!hub_.pool.has_room(bytes) && expire(record)) {
      }
      const auto own = [&] { return evictable(reach, {1, bytes}); };
      return hub_.pool.charge(bytes, rules.evicts(), own, [&](auto lacking) {
        return evict(record, reach, this->pool_ranking_, {}, lacking, Refund::kNotThePool);
      });
    };
    if (!rules.evicts()) {
      const Answer answer = pay_budget(record, flow, reach, cost, rules);
      if (answer.status != PushStatus::kAccepted || pay_pool()) return answer;
      budget_.refund(cost);
      return kBackPressure;
    }
    // Neither may evict for a push that the other refuses.
    Load lacking;
    const auto is_hopeless = [&] {
      lacking = budget_.lacking(cost);
      return !lacking.is_within(evictable(reach, lacking));
    };
    while (cost != Load{} && holds_twice(is_hopeless)) {
      if (!expire(record)) return {lacking.refusal({}), Shortage::kBudget};
    }
    if (!pay_pool()) return kBackPressure;
    const Answer answer = pay_budget(record, flow, reach, cost, rules);
    if (answer.status != PushStatus::kAccepted) hub_.pool.refund({1, bytes});
    return answer;
  }

  [[gnu::noinline]] bool expire(Record& record) noexcept {
    if ((this->era() & State::kept(kFirstToExpire)) == 0) return false;
    return (this->has_returns() &&
            this->drop_returned(record, nullptr, Exit::kExpired, Refund::kAll)) ||
           this->expire_one(record);
  }

  // Evicts the victim, unless all that is in reach is less than `wanted`. Gives Load{} instead if
  // nothing is `lacking()` any more.
  template <class Lacking>
  std::optional<Load> evict(Record& record, Reach reach, Ranking ranking, Load wanted,
                            Lacking lacking, Refund refund) noexcept {
    if (WEIR_UNLIKELY((this->era() & State::complete(ranking)) == 0)) start_ranking(ranking);
    Load held;
    const auto key_of = [&](FlowType& flow) {
      held = &flow != reach.spared ? flow.load(store_) : Load{};
      return flow.key_of_load(ranking, held);
    };
    prefetch_for_write(&this->numbers_);
    std::optional<Load> freed;
    while (!freed) {
      const std::uint64_t arrivals = this->numbers_drawn();
      FlowType* const victim = find_victim(reach, ranking, key_of);
      const bool is_enough = victim != nullptr &&
                             (wanted.is_within(held) || wanted.is_within(evictable(reach, wanted)));
      // A thread that was preempted may have searched a drained queue. Its choice stands if room is
      // still lacking, and no more has come meanwhile than the calls in progress could bring.
      const Load needed = lacking();
      if (needed == Load{}) {
        freed = Load{};
      } else if (this->numbers_drawn() - arrivals > this->callers_.count()) {
        continue;
      } else if (is_enough) {
        // What the rest of the push will write comes while it waits for the victim's nodes.
        TierType::prefetch(ranking, victim->seat);
        victim->counts.raise_peak(held);
        freed = this->drop_first(record, *victim, Exit::kEvicted, refund);
        // Now, while its cache lines are here. The next search would have to fetch them.
        TierType::refresh(ranking, victim->seat, key_of);
      } else if (victim == nullptr || wanted.is_within(needed)) {
        break;
      } else {
        wanted = needed;
      }
    }
    if (reach.spared != nullptr) this->rank_load(*reach.spared, this->era(), TierType::insist);
    return freed;
  }

  template <class KeyOf>
  [[gnu::always_inline]] FlowType* find_victim(Reach reach, Ranking ranking,
                                               KeyOf key_of) noexcept {
    for (TierType* tier = flows_.lowest(); tier != nullptr && tier->priority <= reach.priority;
         tier = flows_.above(tier)) {
      if (FlowType* const victim = tier->first(ranking, key_of)) return victim;
    }
    return nullptr;
  }

  // It stops counting once it has found `enough`.
  [[gnu::noinline]] Load evictable(Reach reach, Load enough) noexcept {
    const Ranking ranking =
        (this->era() & State::complete(kMostMessages)) != 0 ? kMostMessages : kMostBytes;
    if ((this->era() & State::complete(ranking)) == 0) start_ranking(ranking);
    Load sum;
    const auto add = [&](FlowType& flow) {
      const Load load = flow.load(store_);
      if (&flow != reach.spared) sum += load;
      if (load.count == 0) {
        TierType::refresh(ranking, flow.seat, [&](FlowType& own) {
          return own.key_of_load(ranking, own.load(store_));
        });
      }
      return enough.is_within(sum);
    };
    for (TierType* tier = flows_.lowest();
         tier != nullptr && tier->priority <= reach.priority && !tier->find(ranking, 1, add);) {
      tier = flows_.above(tier);
    }
    return sum;
  }

  // Each thread that finds it incomplete does all of this, so that none waits for another.
  [[gnu::noinline]] void start_ranking(Ranking ranking) noexcept {
    this->note(State::kept(ranking));
    for (TierType* tier = flows_.lowest(); tier != nullptr; tier = flows_.above(tier)) {
      tier->for_each(
          [&](FlowType& flow) { this->rank_load(flow, State::kept(ranking), TierType::insist); });
    }
    this->note(State::complete(ranking));
  }
};

}  // namespace weir::internal
