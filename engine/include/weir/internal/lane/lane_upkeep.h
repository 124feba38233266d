// The calls on a queue of lanes that are not traffic: closing it, changing it, and looking at it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

#include "weir/internal/lane/lane_admission.h"
#include "weir/stats.h"

namespace weir::internal {

template <class T, class Sync, class ChainType>
class LaneUpkeep : public LaneAdmission<T, Sync, ChainType> {
  using Base = LaneAdmission<T, Sync, ChainType>;

 public:
  using Base::Base;
  using typename Base::LaneType;

  void close() noexcept {
    const Visit visit(callers_);
    this->note(Base::kClosed);
    lanes_.for_each([this](LaneType& lane) { lane.close(store_, budget_); });
    this->note(Base::kSealed);
    hub_.announce_closed();
  }

  void set_rules(const Rules& rules) noexcept {
    const Visit visit(callers_);
    this->era_.replace_rules(rules, budget_);
    this->empty_holders();
    this->trim(visit.record);
    hub_.announce_new_limits();
  }

  void shrink() noexcept {
    const std::lock_guard lock(store_.shrink_mutex());
    const auto take_back = [this](Caller& idle) {
      Sync::note_write(&idle);
      store_.abandon(idle.cursor);
    };
    if (!callers_.await_calls(take_back)) return;
    this->note(Base::kShrinking);
    lanes_.for_each([this](LaneType& lane) { lane.chain.rest_on_sentinel(store_); });
    this->era_.lower(Base::kShrinking);
    store_.shrink(this->load(), [this] { return callers_.await_calls([](Caller&) {}); });
  }

  [[nodiscard]] bool closed() const noexcept { return (this->era() & Base::kClosed) != 0; }
  [[nodiscard]] Rules rules() const noexcept { return this->era_.rules(); }

  [[nodiscard]] std::optional<Receipt> front() noexcept {
    std::optional<Receipt> first = hub_.loans.first(nullptr);
    const Visit visit(callers_);
    if (!first)
      lanes_.find_ready(
          nullptr, [&](LaneType& lane) { return (first = lane.chain.front(store_)).has_value(); });
    return first;
  }

  [[nodiscard]] Stats stats() noexcept {
    const Visit visit(callers_);
    const Load load = this->load();
    visit.record.state.tally.raise_peak(load);
    Stats stats;
    callers_.for_each([&stats](auto& record) { record.state.tally.add_to(stats); });
    add_load(stats, load, rules().limit);
    Position positions = 0;
    lanes_.for_each([&](LaneType& lane) {
      Load unused;
      const Level last = lane.chain.measure(store_, unused).level;
      positions += last.position() - Sync::kFirstPosition * kOneStep;
      stats.accepted_bytes += last.low_bytes - Sync::kFirstByteTotal;
    });
    stats.accepted =
        count_near(stats.delivered + stats.evicted + stats.expired + load.count, positions);
    return stats;
  }

  [[nodiscard]] std::size_t allocated_bytes() noexcept {
    return store_.allocated_bytes() + callers_.allocated_bytes() + lanes_.allocated_bytes();
  }

 protected:
  using Base::budget_;
  using Base::callers_;
  using Base::hub_;
  using Base::lanes_;
  using Base::store_;
  using typename Base::Caller;
  using typename Base::Record;
  using typename Base::Visit;
  ~LaneUpkeep() = default;
};

}  // namespace weir::internal
