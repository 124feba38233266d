// The calls on a Queue that are not traffic: closing it, changing it, and looking at it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

#include "weir/internal/queue/intake.h"
#include "weir/stats.h"

namespace weir::internal {

template <class T, class Sync>
class QueueCore final : public Intake<T, Sync> {
  using Base = Intake<T, Sync>;

 public:
  using Base::Base;
  // Here, while the object is still of the type that those calls are using.
  ~QueueCore() { this->await_stragglers(); }

  void close() noexcept {
    const Visit visit(callers_);
    change_tail(visit.record, [this](Place tail) {
      return backlog_.chain.swap_tail(tail, {tail.word | Place::kClosed});
    });
    hub_.announce_closed();
    if (parent_.outlet != nullptr) parent_.outlet->arrivals.announce_all();
  }

  void set_rules(const Rules& rules) noexcept {
    const Visit visit(callers_);
    const Level newest =
        change_tail(visit.record, [&](Place tail) { return backlog_.replace_rules(tail, rules); });
    this->settle_evictions(visit.record, newest, rules);
    hub_.announce_new_limits();
  }

  void shrink() noexcept {
    const std::lock_guard lock(backlog_.store.shrink_mutex());
    const auto take_back = [this](Caller& idle) {
      Sync::note_write(&idle);
      backlog_.store.abandon(idle.cursor);
      idle.safe = {};  // So that the next push makes sure of its memory again.
    };
    if (!callers_.await_calls(take_back)) return;
    backlog_.chain.rest_on_sentinel(backlog_.store);
    const auto view = backlog_.view();
    backlog_.store.shrink(view.tail.level.since(view.front.head.level),
                          [this] { return callers_.await_calls([](Caller&) {}); });
  }

  [[nodiscard]] bool closed() const noexcept { return backlog_.chain.tail().has(Place::kClosed); }

  [[nodiscard]] Rules rules() noexcept {
    const Visit visit(callers_);
    return backlog_.view().rules;
  }

  [[nodiscard]] Load load() noexcept {
    const Visit visit(callers_);
    auto view = backlog_.view();
    return backlog_.load(view);
  }
  [[nodiscard]] std::uint64_t count_up_to(std::uint64_t /*most*/) noexcept { return load().count; }

  [[nodiscard]] std::optional<Receipt> front() noexcept {
    if (const std::optional<Receipt> returned = this->loans().first(this)) return returned;
    const Visit visit(callers_);
    return backlog_.chain.front(backlog_.store);
  }
  [[nodiscard]] TimePoint first_deadline() noexcept {
    if (parent_.total != nullptr) return parent_.total->first_deadline();
    return own_first_deadline();
  }
  [[nodiscard]] TimePoint own_first_deadline() noexcept {
    return has_deadlines() ? front().value_or(Receipt{}).deadline : kNever;
  }
  [[nodiscard]] bool has_deadlines() const noexcept {
    return (this->era() & Base::kHasDeadlines) != 0;
  }

  [[nodiscard]] Stats stats() noexcept {
    const Visit visit(callers_);
    auto view = backlog_.view();
    const Load load = backlog_.load(view);
    visit.record.state.tally.raise_peak(load);
    Stats stats;
    callers_.for_each([&stats](auto& record) { record.state.tally.add_to(stats); });
    add_load(stats, load, view.rules.limit);
    if (load.bytes == kUnlimited)
      stats.bytes = view.tail.level.low_bytes - view.front.base().low_bytes;
    stats.accepted_bytes = view.tail.level.low_bytes - Sync::kFirstByteTotal;
    stats.accepted = count_near(stats.delivered + stats.evicted + stats.expired + load.count,
                                view.tail.level.position() - Sync::kFirstPosition * kOneStep);
    return stats;
  }

  [[nodiscard]] std::size_t allocated_bytes() noexcept {
    return backlog_.store.allocated_bytes() + callers_.allocated_bytes();
  }

 private:
  using Base::backlog_;
  using Base::callers_;
  using Base::hub_;
  using Base::parent_;
  using typename Base::Caller;
  using typename Base::Record;
  using typename Base::Visit;

  // The pushes before the change take effect first. Returns the level of the last.
  template <class Change>
  Level change_tail(Record& record, Change change) noexcept {
    for (;;) {
      const auto view = backlog_.view();
      this->settle_evictions(record, view.tail.level, view.rules);
      if (change(view.tail.place)) return view.tail.level;
    }
  }
};

}  // namespace weir::internal
