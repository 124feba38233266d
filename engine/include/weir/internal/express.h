// Single tries at the commonest pushes and pops, small enough to inline. They take the same steps
// as Inflow and Outflow, and leave to those whatever is rare: deadlines, waiting producers, a new
// block, a closed queue, totals that carry, and every retry.
#pragma once

#include <cstdint>
#include <new>
#include <optional>
#include <utility>

#include "weir/internal/core.h"
#include "weir/internal/outflow.h"

namespace weir::internal {

enum class Try : std::uint8_t { kDone, kCountLimit, kByteLimit, kEmpty, kLostRace, kNotCommon };

template <class T, class Sync>
class Express {
 public:
  using Record = Caller<Sync>;

  [[gnu::always_inline]] Express(Core<T, Sync>& core, Record& record) noexcept
      : core_(core), record_(record) {}

  // A refusal is counted, and is under kReject or kDropIncoming.
  [[gnu::always_inline]] Try push(T& message, std::uint64_t bytes) noexcept {
    Tail<Sync> tail;
    if (!core_.chain.read_tail_at_hint(tail)) [[unlikely]]
      return Try::kLostRace;
    ByteTotal total = tail.total;
    if (__builtin_add_overflow(total.low, bytes, &total.low)) [[unlikely]]
      return Try::kNotCommon;
    Known<Sync>& known = record_.known;
    if (tail.end.word - known.base_end <= known.safe_count.load(kRelaxed) &&
        total.high == known.base_total.high &&
        total.low - known.base_total.low <= known.safe_bytes) {
      return put(tail, total, message, bytes);
    }

    Stop head;
    if (!core_.chain.read_unforwarded(core_.chain.head_place(), head) ||
        head.total.high != total.high) [[unlikely]] {
      return Try::kNotCommon;
    }
    // A head that has passed a stale tail gives a count of 0, or one above any limit that matters:
    // the swap, or the second look at the tail, then fails.
    const Load after{(tail.end.position() - head.place.position()) & kPositionMask,
                     total.low - head.total.low};
    if (!tail.end.shares_era_with({known.base_end})) [[unlikely]]
      return Try::kNotCommon;
    if (after.is_within({known.safe_count.load(kRelaxed), known.safe_bytes})) {
      const Try outcome = put(tail, total, message, bytes);
      if (outcome == Try::kDone) [[likely]] {
        known.base_end = tail.end.word - after.count;
        known.base_total = head.total;
      }
      return outcome;
    }

    return push_by_rules(tail, head, after, message, bytes);
  }

  [[gnu::always_inline]] Try pop(std::optional<T>& message) noexcept {
    const Place head = core_.chain.head_place();
    const auto& base = core_.chain.store().header(head.node());
    const std::uint64_t total_before = base.low_total();
    const Link link = base.link();
    if (!link.leads_to_message()) [[unlikely]] {
      return link.is_end() && link.belongs_to(head) ? Try::kEmpty : Try::kNotCommon;
    }
    if (core_.has_deadlines()) [[unlikely]]
      return Try::kNotCommon;
    if (!core_.chain.advance_head(head, link.next())) [[unlikely]]
      return Try::kLostRace;
    auto& node = core_.chain.store().node(link.next().node());
    node.prefetch_ahead();
    core_.settle(record_, Exit::kDelivered, {1, node.low_total() - total_before});
    message.emplace(std::move(node.message()));
    node.clear();
    return Try::kDone;
  }

 private:
  // For a push that is over the limits, or makes a new peak.
  [[gnu::always_inline]] Try push_by_rules(const Tail<Sync>& tail, const Stop& head, Load after,
                                           T& message, std::uint64_t bytes) noexcept {
    const Rules rules = core_.rules.read(tail.end);
    const bool fits = after.is_within(rules.limit);
    if (tail.end.is_closed() || bytes > rules.limit.bytes || rules.limit.count == 0) [[unlikely]] {
      return Try::kNotCommon;
    }
    if (rules.overflow == Overflow::kDropOldest || rules.overflow == Overflow::kGrow || fits) {
      const ByteTotal total{tail.total.low + bytes, tail.total.high};
      const Try outcome = put(tail, total, message, bytes);
      if (outcome != Try::kDone) [[unlikely]]
        return outcome;
      if (!fits && rules.overflow == Overflow::kDropOldest) {
        after = evict(head, after, rules.limit, tail.end, total);
      } else if (!fits) {
        record_.tally.accept_over_limit();
      }
      record_.tally.raise_peak(after);
      return Try::kDone;
    }
    // A refusal takes effect at the read of the head, if the tail was the same before and after.
    if (rules.overflow == Overflow::kBlock || !tail.is_current() || core_.has_deadlines())
        [[unlikely]] {
      return Try::kNotCommon;
    }
    const bool by_count = after.count > rules.limit.count;
    record_.tally.reject(by_count ? PushStatus::kCountLimit : PushStatus::kByteLimit, bytes);
    if (rules.overflow == Overflow::kDropIncoming) core_.drop_refused(message);
    return by_count ? Try::kCountLimit : Try::kByteLimit;
  }
  [[gnu::always_inline]] Try put(const Tail<Sync>& tail, ByteTotal total, T& message,
                                 std::uint64_t bytes) noexcept {
    Sync::note_write(&record_.cursor);
    const NodeRef ref = record_.cursor.next;
    if (ref == record_.cursor.end) [[unlikely]]
      return Try::kNotCommon;
    auto& node = core_.chain.store().node(ref);
    if (!node.is_vacant() || tail.end.is_last_of_era()) [[unlikely]]
      return Try::kNotCommon;
    if (!core_.pool.charge_if_roomy(record_.pool_account, {1, bytes})) [[unlikely]]
      return Try::kNotCommon;
    node.prefetch_ahead();
    node.fill(message, Tenant::kMessage);
    node.stamp({tail.end.word + 1}, total);
    if (!core_.chain.append(tail, ref, Place::of(ref, tail.end.position()))) [[unlikely]] {
      node.give_back(message);
      core_.pool.credit(record_.pool_account, {1, bytes});
      return Try::kLostRace;
    }
    record_.cursor.next = ref + 1;
    core_.arrivals.announce();
    return Try::kDone;
  }

  // As Outflow::trim().
  [[gnu::always_inline]] Load evict(const Stop& head, Load after, Load limit, Link end,
                                    ByteTotal total) noexcept {
    Stop last = head;
    Load left = after;
    do {
      if (!last.link.leads_to_message() || !core_.chain.read_unforwarded(last.link.next(), last))
          [[unlikely]] {
        return trim(core_, record_, end, total, limit);
      }
      left = {left.count - 1, total.low - last.total.low};
    } while (!left.is_within(limit));
    if (!core_.chain.advance_shared_head(head.place, last.place)) [[unlikely]] {
      return trim(core_, record_, end, total, limit);
    }
    core_.settle(record_, Exit::kEvicted, {after.count - left.count, after.bytes - left.bytes});
    Place next = head.link.next();
    for (std::uint64_t count = after.count - left.count; count > 0; --count) {
      auto& node = core_.chain.store().node(next.node());
      next = node.link().next();
      node.prefetch_ahead();
      if (core_.sink) core_.sink(std::move(node.message()), DropReason::kEvicted);
      node.clear();
    }
    return left;
  }

  [[gnu::noinline]] static Load trim(Core<T, Sync>& core, Record& record, Link end, ByteTotal total,
                                     Load limit) noexcept {
    return Outflow(core, record).trim(core.chain.head(), end.position(), total, limit);
  }

  Core<T, Sync>& core_;
  Record& record_;
};

}  // namespace weir::internal
