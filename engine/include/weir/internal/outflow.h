// The three ways out of a queue: delivery, eviction and expiry. Each is one swap of the head.
//
// What is read from nodes before that swap may be stale. If so, the swap fails.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "weir/internal/core.h"

namespace weir::internal {

template <class T, class Sync>
class Outflow {
 public:
  using Record = Caller<Sync>;

  Outflow(Core<T, Sync>& core, Record& record) noexcept : core_(core), record_(record) {}

  // Sets `drained` if the queue is both empty and closed.
  std::optional<T> pop(bool& drained) noexcept {
    core_.take_turn_at_head(record_);
    for (;;) {
      const std::uint64_t tail_mark = core_.chain.tail_lease().mark();
      const Stop head = core_.chain.head();
      if (head.link.is_end()) {
        if (!confirm_empty(head, tail_mark)) continue;
        drained = head.link.is_closed();
        return std::nullopt;
      }
      const Place first = head.link.next();
      auto& node = core_.chain.store().node(first.node());
      if (std::optional<TimePoint> now;
          node.has_deadline() && is_overdue(first.node(), now) && expire() > 0) {
        continue;
      }
      if (!core_.chain.advance_head(record_.claims, head.place, first)) {
        core_.back_off_from_head(record_);
        continue;
      }
      node.prefetch_ahead();
      core_.settle(record_, Exit::kDelivered, {1, node.low_total() - head.total.low});
      record_.known.follow_own_pop(node.low_total());
      return node.take();
    }
  }

  template <class Consume>
  std::size_t pop_batch(Budget budget, Consume& consume) {
    core_.take_turn_at_head(record_);
    while (budget.max_count > 0) {
      if (core_.has_deadlines()) expire();
      const bool may_evict = core_.may_evict();
      const std::uint64_t tail_mark = core_.chain.tail_lease().mark();
      const Stop head = core_.chain.head();
      if (head.link.is_end()) {
        if (confirm_empty(head, tail_mark)) return 0;
        continue;
      }
      Load most{budget.max_count, budget.max_bytes};
      if (may_evict && !clamp_to_pushes_in_effect(head, most)) continue;
      Stop last{};
      if (!find_batch_end(head, most, last) || may_evict != core_.may_evict()) continue;
      if (core_.chain.advance_head(record_.claims, head.place, last.place))
        return deliver(head, last, consume);
      // A long walk would lose to single pops for ever.
      budget.max_count = (head.load_up_to(last.place.position(), last.total).count + 1) / 2;
      core_.back_off_from_head(record_);
    }
    return 0;
  }

  // Moves the head just far enough for the messages up to `newest` to be within `limit`. The push
  // or the change of limits that asks for this takes effect when the head gets there, whoever
  // moves it. Returns what was then left of those messages.
  Load trim(Stop head, Position newest, ByteTotal total, Load limit) noexcept {
    // Where the head must go does not depend on where it is, so a lost race costs no second walk.
    for (Stop last = head;; head = core_.chain.head()) {
      if (distance(head.place.position(), last.place.position()) <= 0) last = head;
      if (distance(head.place.position(), newest) <= 0) return {};
      Load left = last.load_up_to(newest, total);
      bool whole = true;
      while (whole && !left.is_within(limit)) {
        whole = step(last);
        left = last.load_up_to(newest, total);
      }
      if (!whole) {
        last = head;
      } else if (last.place.word == head.place.word) {
        return left;
      } else if (core_.chain.advance_head(record_.claims, head.place, last.place)) {
        discard(head, last, Exit::kEvicted);
        return left;
      }
    }
  }

  // Removes the overdue messages at the head.
  std::size_t expire() noexcept {
    // [deadline-seen] seq_cst; pairs with [first-deadline].
    if ((core_.detours.load(kSeqCst) & kDeadlines) == 0) return 0;
    std::optional<TimePoint> now;
    for (;;) {
      const std::uint64_t lease = core_.chain.head_lease().reveal(record_.claims.head);
      const Stop head = core_.chain.head();
      Stop last = head;
      bool whole = true;
      while (whole && !last.link.is_end() && is_overdue(last.link.next().node(), now)) {
        whole = step(last);
      }
      if (!whole) continue;
      if (last.place.word == head.place.word) {
        if (core_.chain.head_lease().reveal(record_.claims.head) == lease &&
            core_.chain.head_place().word == head.place.word) {
          return 0;
        }
      } else if (core_.chain.advance_head(record_.claims, head.place, last.place)) {
        return discard(head, last, Exit::kExpired);
      }
    }
  }

 private:
  using NodeType = Node<T, Sync>;

  // The messages that a swap of the head has made this thread's.
  struct Run {
    NodeType* node;
    NodeRef ref;
    std::uint64_t count;
    std::uint64_t total_before;
  };

  Run run_between(const Stop& head, const Stop& last) const noexcept {
    const NodeRef first = head.link.next().node();
    return {&core_.chain.store().node(first), first,
            head.load_up_to(last.place.position(), last.total).count, head.total.low};
  }

  // Calls `take(message, bytes)` for each message. If that throws, `run` is what is left.
  template <class Take>
  [[gnu::always_inline]] void take_all(Run& run, Take take) {
    const auto& store = core_.chain.store();
    struct Progress {
      ~Progress() { run = left; }
      Run& run;
      Run left = run;
    } progress{run};
    for (Run& left = progress.left; left.count > 0;) {
      NodeType& node = *left.node;
      const std::uint64_t total = node.low_total();
      const std::uint64_t bytes = total - std::exchange(left.total_before, total);
      if (WEIR_LIKELY(--left.count > 0)) {
        const NodeRef next = node.link().next().node();
        left.node = &store.node_after(node, std::exchange(left.ref, next), next);
      }
      const typename NodeType::Clearing clearing{node};
      take(node.message(), bytes);
    }
  }

  // The head cannot be past the last node, so an end link there means "empty", unless it is stale.
  bool confirm_empty(const Stop& head, std::uint64_t tail_mark) noexcept {
    Lease<Sync>& lease = core_.chain.tail_lease();
    if (lease.hid_nothing_since(tail_mark, record_.claims.tail)) return true;
    lease.catch_up(record_.claims.tail, head.place.position(), waited_);
    return false;
  }

  // False if `stop` is stale.
  bool step(Stop& stop) const noexcept {
    return !stop.link.is_end() && core_.chain.read(stop.link.next(), stop);
  }

  bool is_overdue(NodeRef node, std::optional<TimePoint>& now) const noexcept {
    const TimePoint deadline = core_.deadline_of(node);
    if (deadline == kNever) return false;
    if (!now) now = core_.now();
    return deadline <= *now;
  }

  // Beyond the limits lie pushes that have yet to evict, and so to take effect. False if the tail
  // changed while it was read.
  bool clamp_to_pushes_in_effect(const Stop& head, Load& most) const noexcept {
    const Tail<Sync> tail = core_.chain.tail();
    const Rules rules = core_.rules.read(tail.end);
    most.count = std::min(most.count, head.load_up_to(tail.position(), tail.total).count);
    if (rules.overflow == Overflow::kDropOldest) {
      most = {std::min(most.count, rules.limit.count), std::min(most.bytes, rules.limit.bytes)};
    }
    return core_.chain.stays_at(tail);
  }

  // At least one message, unless it is overdue or the walk went stale. Only the swap of the head
  // shows that the last node was not stale.
  bool find_batch_end(const Stop& head, Load most, Stop& last) noexcept {
    const auto& store = core_.chain.store();
    std::optional<TimePoint> now;
    Place place = head.link.next();
    NodeType* node = &store.node(place.node());
    if (node->has_deadline() && is_overdue(place.node(), now)) return false;
    const bool by_count_alone = most.bytes == kUnlimited;
    for (std::uint64_t count = 1; count < most.count; ++count) {
      node->prefetch_ahead(2 * kPrefetchNodes);
      Place next_place = place;
      NodeHeader<Sync>* next = node;
      if (!store.follow(node->link(), next_place, next)) break;
      if (WEIR_UNLIKELY(next->has_deadline()) && is_overdue(next_place.node(), now)) break;
      if (!by_count_alone && next->total().since(head.total) > most.bytes) break;
      place = next_place;
      node = static_cast<NodeType*>(next);
    }
    last = {place, {}, node->total()};
    return true;
  }

  std::size_t discard(const Stop& head, const Stop& last, Exit exit) noexcept {
    Run run = run_between(head, last);
    const std::size_t count = run.count;
    core_.settle(record_, exit, {count, last.total.low - head.total.low});
    sink_all(run, exit == Exit::kExpired ? DropReason::kExpired : DropReason::kEvicted);
    return count;
  }

  void sink_all(Run& run, DropReason reason) noexcept {
    take_all(run, [this, reason](T& message, std::uint64_t /*bytes*/) {
      if (core_.sink) core_.sink(std::move(message), reason);
    });
  }

  template <class Consume>
  std::size_t deliver(const Stop& head, const Stop& last, Consume& consume) {
    // If `consume` throws, the rest cannot be put back. They go to the sink.
    struct Delivery {
      ~Delivery() {
        const Load lost{run.count, last_total - run.total_before};
        outflow.record_.tally.leave(Exit::kDelivered,
                                    {all.count - lost.count, all.bytes - lost.bytes});
        if (lost.count == 0) return;
        outflow.record_.tally.leave(Exit::kEvicted, lost);
        outflow.sink_all(run, DropReason::kEvicted);
      }
      Outflow& outflow;
      Run run;
      const std::uint64_t last_total;
      const Load all{run.count, last_total - run.total_before};
    } delivery{*this, run_between(head, last), last.total.low};
    core_.pool.credit(record_.pool_account, delivery.all);
    core_.room.announce();
    take_all(delivery.run, [&consume](T& message, [[maybe_unused]] std::uint64_t bytes) {
      if constexpr (std::is_invocable_v<Consume&, T&&, std::uint64_t>) {
        consume(std::move(message), bytes);
      } else {
        consume(std::move(message));
      }
    });
    return delivery.all.count;
  }

  Core<T, Sync>& core_;
  Record& record_;
  bool waited_ = false;  // For the holder of the tail.
};

}  // namespace weir::internal
