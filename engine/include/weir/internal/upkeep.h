// The calls that change a queue's rules or its memory, and those that only look at it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include "weir/internal/core.h"
#include "weir/internal/outflow.h"
#include "weir/stats.h"

namespace weir::internal {

// Both ends of the queue and its rules, as they were at one moment.
template <class Sync>
struct Snapshot {
  Stop head;
  Tail<Sync> tail;
  Rules rules;
  std::uint64_t accepted;

  [[nodiscard]] Load load() const noexcept { return head.load_up_to(tail.position(), tail.total); }
  // A push or a change of limits has yet to evict.
  [[nodiscard]] bool needs_trim() const noexcept {
    return rules.overflow == Overflow::kDropOldest && !load().is_within(rules.limit);
  }
};

// The caller must be in a call or a visit.
template <class T, class Sync>
Snapshot<Sync> read_ends(const Core<T, Sync>& core) noexcept {
  for (Stop before = core.chain.head();;) {
    const Tail<Sync> tail = core.chain.tail();
    const Rules rules = core.rules.read(tail.end);
    const std::uint64_t accepted =
        tail.end.pushes_since(core.chain.kFirstEnd, core.rules.changes(tail.end));
    if (!core.chain.stays_at(tail)) continue;
    const Stop after = core.chain.head();
    // It is enough that either end stood still while the other was read.
    if (after.place.word == before.place.word || core.chain.stays_at(tail))
      return {after, tail, rules, accepted};
    before = after;
  }
}

// What `look` finds while no lease hides a store.
template <class T, class Sync, class Look>
auto look_openly(const Core<T, Sync>& core, Look look) noexcept {
  const Claims mine = core.callers.own_claims();
  const auto reveal = [&] {
    const std::uint64_t tail = core.chain.tail_lease().reveal(mine.tail);
    return std::pair(tail, core.chain.head_lease().reveal(mine.head));
  };
  for (;;) {
    const auto before = reveal();
    const auto found = look();
    if (reveal() == before) return found;
  }
}

template <class T, class Sync>
Snapshot<Sync> take_snapshot(const Core<T, Sync>& core) noexcept {
  return look_openly(core, [&core] { return read_ends(core); });
}

// The messages whose pushes have taken effect: the prefix that fits. Empty if `seen` is stale.
template <class T, class Sync>
std::optional<Stop> last_in_effect(const Core<T, Sync>& core, const Snapshot<Sync>& seen) noexcept {
  for (Stop last = seen.head, next{};; last = next) {
    if (last.link.is_end() || !core.chain.read(last.link.next(), next)) return std::nullopt;
    if (!seen.head.load_up_to(next.place.position(), next.total).is_within(seen.rules.limit))
      return last;
  }
}

template <class T, class Sync>
Limits current_limits(const Core<T, Sync>& core) noexcept {
  const typename Callers<Sync>::Visit visit(core.callers);
  return read_ends(core).rules.to_limits();
}

template <class T, class Sync>
Stats collect_stats(const Core<T, Sync>& core) noexcept {
  const typename Callers<Sync>::Visit visit(core.callers);
  Snapshot<Sync> seen{};
  std::optional<Stop> last;
  // An eviction in progress is over in a moment, unless its thread is stalled. Only then walk.
  for (int looks = 1; !last; ++looks) {
    seen = take_snapshot(core);
    if (!seen.needs_trim()) {
      last = Stop{Place{seen.tail.position()}, seen.tail.end, seen.tail.total};
    } else if (looks % Sync::kLooksBeforeWalk == 0) {
      last = last_in_effect(core, seen);
    }
  }
  const Load load = seen.head.load_up_to(last->place.position(), last->total);
  const auto excess = [](std::uint64_t amount, std::uint64_t limit) {
    return amount > limit ? amount - limit : 0;
  };
  Stats stats{.count = load.count,
              .bytes = last->total.low - seen.head.total.low,
              .accepted = seen.accepted,
              .accepted_bytes = seen.tail.total.low - Sync::kFirstByteTotal,
              .excess_count = excess(load.count, seen.rules.limit.count),
              .excess_bytes = excess(load.bytes, seen.rules.limit.bytes)};
  core.callers.add_tallies_to(stats);
  return stats;
}

template <class T, class Sync>
std::optional<MessageInfo> read_front(const Core<T, Sync>& core) noexcept {
  for (;;) {
    const Stop head = core.chain.head();
    if (head.link.is_end()) return std::nullopt;
    const TimePoint deadline = core.deadline_of(head.link.next().node());
    Stop first{};
    if (!core.chain.read(head.link.next(), first)) continue;
    if (core.chain.head_place().word != head.place.word) {
      core.chain.head_lease().end_chase();
      continue;
    }
    return MessageInfo{first.total.low - head.total.low,
                       deadline == kNever ? std::nullopt : std::optional(deadline)};
  }
}

template <class T, class Sync>
std::optional<MessageInfo> describe_front(const Core<T, Sync>& core) noexcept {
  const typename Callers<Sync>::Visit visit(core.callers);
  return look_openly(core, [&core] { return read_front(core); });
}

template <class T, class Sync>
void finish_evictions(Core<T, Sync>& core, Caller<Sync>& record,
                      const Snapshot<Sync>& seen) noexcept {
  if (!seen.needs_trim()) return;
  Outflow(core, record).trim(seen.head, seen.tail.position(), seen.tail.total, seen.rules.limit);
}

// Calls `install` until it has swapped the end link. Evictions under the old rules are finished
// before that, and those under the new ones after it.
template <class T, class Sync, class Install>
void change_end(Core<T, Sync>& core, Install install) noexcept {
  core.call([&](Caller<Sync>& record) {
    for (;;) {
      const Snapshot<Sync> seen = take_snapshot(core);
      finish_evictions(core, record, seen);
      if (install(record.claims, seen.tail)) break;
    }
    finish_evictions(core, record, take_snapshot(core));
  });
  core.room.announce();
}

template <class T, class Sync>
void close(Core<T, Sync>& core) noexcept {
  change_end(core, [&core](const Claims& mine, const Tail<Sync>& tail) {
    return core.chain.replace_end(mine, tail, tail.end.closed());
  });
  core.arrivals.announce();
}

// Sends each thread's next push down the general path. Relaxed: a push that misses it is still
// right.
template <class T, class Sync>
void forget_known_heads(Core<T, Sync>& core) noexcept {
  core.callers.for_each([](Caller<Sync>& record) { record.known.base_end.store(0, kRelaxed); });
}

template <class T, class Sync>
void set_rules(Core<T, Sync>& core, const Rules& rules) noexcept {
  if (rules.overflow == Overflow::kDropOldest) {
    core.share_head_for_good();
    core.has_evicting_rules.store(true, kRelaxed);  // See may_evict().
  }
  change_end(core, [&](const Claims& mine, const Tail<Sync>& tail) {
    // The lock is not held while evicting, so a sink may change the limits too.
    const std::lock_guard lock(core.rules_mutex);
    if (!tail.is_current()) return false;  // Or else the other page may be the one in force.
    const Link end = tail.end.with_other_rules();
    core.rules.write(end.rules_index(), rules, core.rules.changes(tail.end) + 1);
    return core.chain.replace_end(mine, tail, end);
  });
  // Pushes see the new era in the end link; this only forestalls its wrap-around.
  forget_known_heads(core);
  core.line.wake_everyone();
}

// False if a call is stuck. Each await_calls() publishes the relaxed stores before it.
template <class T, class Sync>
bool take_back_cursors(Core<T, Sync>& core) noexcept {
  core.detours.fetch_add(kTakingCursors, kRelaxed);
  bool none_stuck = core.callers.await_calls([](Caller<Sync>&) {});
  if (none_stuck) {
    // Leased pushes do not look for detours, but from here on no one names a holder for them.
    core.tail_holder.clear();
    none_stuck = core.callers.await_calls(
        [&core](Caller<Sync>& record) { core.return_block(record.cursor); });
  }
  // [cursors-given-back] release; pairs with [cursors-kept].
  core.detours.fetch_sub(kTakingCursors, kRelease);
  return none_stuck;
}

// Waits until no call can reach a retired chunk. False, and publishes, as above.
template <class T, class Sync>
bool await_readers(Core<T, Sync>& core) noexcept {
  // Calls in progress may still leave pointers into those chunks, and later calls may follow them.
  if (!core.callers.await_calls([](Caller<Sync>&) {})) return false;
  core.chain.refresh_hint();
  core.head_holder.clear();
  core.callers.for_each([](Caller<Sync>& record) {
    record.last_refusal.head.store(LastRefusal<Sync>::kNone, kRelaxed);
  });
  return core.callers.await_calls([](Caller<Sync>&) {});
}

template <class T, class Sync>
void shrink(Core<T, Sync>& core) noexcept {
  if (core.callers.is_inside_call()) return;  // It would wait for itself.
  const std::lock_guard lock(core.shrink_mutex);
  Chain<T, Sync>& chain = core.chain;

  // Closing chunks that cannot be freed would only make producers allocate.
  if (!take_back_cursors(core)) return;
  chain.rest_on_sentinel(core.callers.own_claims());

  const std::uint64_t backlog = read_ends(core).load().count;
  if (!chain.store().retire_idle_chunks(backlog, [&chain] { return chain.head_place(); })) return;
  if (await_readers(core)) {
    chain.store().free_retired_chunks();
    forget_known_heads(core);
  } else {
    chain.store().reopen_retired_chunks(chain.head_place().position() - 1);
  }
}

}  // namespace weir::internal
