// The calls on a FlowQueue that are not traffic: closing it, changing it, and looking at it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "weir/internal/flow/flow_intake.h"

namespace weir::internal {

template <class T, class Sync>
class FlowCore final : public FlowIntake<T, Sync> {
  using Base = FlowIntake<T, Sync>;

 public:
  using Base::Base;
  using typename Base::FlowType;

  FlowType& open(std::string_view name, const FlowOptions& options) {
    const Visit visit(callers_);
    return flows_.open(static_cast<FlowState<T, Sync>&>(*this), name, options);
  }

  void close() noexcept {
    const Visit visit(callers_);
    this->note(Base::kClosed);
    // A flow's last push may have yet to raise its bounds.
    flows_.close([this](FlowType& flow) {
      TierType::insist(kNextToServe, flow.seat, this->serving_key(flow, flow.front(store_)));
    });
    this->note(Base::kSealed);
    hub_.announce_closed();
  }

  void set_rules(const Rules& rules) noexcept {
    const Visit visit(callers_);
    this->era_.replace_rules(rules, budget_.shared);
    this->trim(visit.record);
    budget_.empty_purses();
    hub_.announce_new_limits();
  }

  void shrink() noexcept {
    const std::lock_guard lock(store_.shrink_mutex());
    const auto take_back = [this](Caller& idle) {
      Sync::note_write(&idle);
      store_.abandon(idle.cursor);
    };
    if (!callers_.await_calls(take_back)) return;
    flows_.retire_spares();
    store_.shrink(budget_.used(), [this] {
      const bool unread = callers_.await_calls([](Caller&) {});
      if (unread) flows_.destroy_retired();
      return unread;
    });
  }

  [[nodiscard]] bool closed() const noexcept { return (this->era() & Base::kClosed) != 0; }
  [[nodiscard]] Rules rules() const noexcept { return this->era_.rules(); }

  [[nodiscard]] std::optional<Receipt> front() noexcept {
    if (const std::optional<Receipt> returned = hub_.loans.first(nullptr)) return returned;
    const Visit visit(callers_);
    typename Base::Front first;
    if (this->next_to_serve(first) == nullptr) return std::nullopt;
    return Receipt{first.bytes, first.deadline};
  }

  [[nodiscard]] Stats stats() noexcept {
    Stats stats;
    callers_.for_each([&stats](auto& record) {
      record.state.tally.add_to(stats);
      stats.accepted += record.state.accepted.load(kRelaxed);
      stats.accepted_bytes += record.state.accepted_bytes.load(kRelaxed);
    });
    const Load load = budget_.used();
    add_load(stats, load, rules().limit);
    const Load peak = budget_.peak().at_least(load);
    stats.peak_count = peak.count;
    stats.peak_bytes = peak.bytes;
    return stats;
  }
  [[nodiscard]] Stats stats(FlowType& flow) noexcept {
    const Visit visit(callers_);
    return flow.stats(store_, budget_.shared.out());
  }
  [[nodiscard]] std::vector<FlowStats> flow_stats() {
    const Visit visit(callers_);
    return flows_.stats(budget_.shared.out());
  }

  [[nodiscard]] std::size_t allocated_bytes() noexcept {
    return store_.allocated_bytes() + callers_.allocated_bytes() + budget_.allocated_bytes() +
           flows_.allocated_bytes();
  }

 private:
  using Base::budget_;
  using Base::callers_;
  using Base::flows_;
  using Base::hub_;
  using Base::store_;
  using typename Base::Caller;
  using typename Base::TierType;
  using typename Base::Visit;
};

}  // namespace weir::internal
