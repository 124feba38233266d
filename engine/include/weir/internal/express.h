// Single tries at the commonest pushes and pops, small enough to inline. They take the same steps
// as Inflow and Outflow, and leave to those whatever is rare: deadlines, waiting producers, growth,
// new rules, a closed queue, totals that carry, and every retry.
#pragma once

#include <cstdint>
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

  // A refusal has been counted, and is under kReject or kDropIncoming.
  [[gnu::always_inline]] Try push(T& message, std::uint64_t bytes) noexcept {
    Tail<Sync> tail;
    if (!core_.chain.read_tail_at_hint(tail)) [[unlikely]] {
      return Try::kLostRace;
    }
    const Known<Sync>& known = record_.known;
    ByteTotal total = tail.total;
    if (__builtin_add_overflow(total.low, bytes, &total.low) || total.high != known.base_high)
        [[unlikely]] {
      return Try::kNotCommon;
    }
    const std::uint64_t count = tail.end.word - known.base_end.load(kRelaxed);
    if (Load{count, total.low - known.base_low}.is_within(known.safe)) {
      return put(tail, total, message, bytes);
    }
    // Such a count means other rules than the known ones, or a closed queue.
    if (count >> kNodeRefBits != 0 || bytes > known.limit.bytes) [[unlikely]] {
      return Try::kNotCommon;
    }
    if (known.overflow != Overflow::kDropOldest) {
      return push_by_fresh_head(tail, total, count, message, bytes);
    }
    const Try outcome = put(tail, total, message, bytes);
    if (outcome == Try::kDone) [[likely]] {
      if (!evict(tail.end, total)) [[unlikely]] {
        trim(core_, record_, tail.end, total);
      }
    }
    return outcome;
  }

  // On kDone the caller owns `node`, and must clear it before its call ends.
  [[gnu::always_inline]] Try pop(Node<T, Sync>*& node) noexcept {
    const Place head = core_.chain.head_place();
    auto& base = core_.chain.store().header(head.node());
    const std::uint64_t total_before = base.low_total();
    const Link link = base.link();
    // Guessing the neighbour lets the next pop start before this link has arrived from memory.
    Place first = head.neighbour();
    if (opaque(link.word ^ first.word) == 0) [[likely]] {
      node = &static_cast<Node<T, Sync>&>(base) + 1;
    } else if (link.leads_to_message()) {
      first = link.next();
      node = nullptr;
    } else {
      return link.is_end() && link.belongs_to(head) ? Try::kEmpty : Try::kNotCommon;
    }
    if (core_.has_deadlines()) [[unlikely]] {
      return Try::kNotCommon;
    }
    if (!core_.chain.advance_head(head, first)) [[unlikely]] {
      return Try::kLostRace;
    }
    if (node == nullptr) [[unlikely]] {
      node = &core_.chain.store().node(first.node());
    }
    node->prefetch_ahead();
    const std::uint64_t total = node->low_total();
    core_.settle(record_, Exit::kDelivered, {1, total - total_before});
    // A thread that both pushes and pops need not read again the head that it has just moved.
    Known<Sync>& known = record_.known;
    const std::uint64_t base_end = known.base_end.load(kRelaxed);
    if (total_before == known.base_low && distance(base_end, head.position()) == 0 &&
        total >= total_before) {
      known.base_end.store(base_end + 1, kRelaxed);
      known.base_low = total;
    }
    return Try::kDone;
  }

 private:
  // `count` is by the known head.
  [[gnu::always_inline]] Try push_by_fresh_head(const Tail<Sync>& tail, ByteTotal total,
                                                std::uint64_t count, T& message,
                                                std::uint64_t bytes) noexcept {
    Known<Sync>& known = record_.known;
    const Place place = core_.chain.head_place();
    if (const std::uint64_t moved =
            (place.position() - (tail.end.position() - count)) & kPositionMask) {
      Stop head;
      if (!core_.chain.read_unforwarded(place, head) || head.total.high != total.high)
          [[unlikely]] {
        return Try::kNotCommon;
      }
      count -= moved;  // If the head has passed `tail`, that is stale, and is found out below.
      known.base_end.store(tail.end.word - count, kRelaxed);
      known.base_low = head.total.low;
    }
    const Load after{count, total.low - known.base_low};
    if (!after.is_within(known.limit) && known.overflow != Overflow::kGrow) {
      return refuse(tail, after, message, bytes);
    }
    const Try outcome = put(tail, total, message, bytes);
    if (outcome == Try::kDone && !after.is_within(known.safe)) [[unlikely]] {
      if (!after.is_within(known.limit)) record_.tally.accept_over_limit();
      core_.note_peak(record_, after);
    }
    return outcome;
  }

  [[gnu::always_inline]] Try refuse(const Tail<Sync>& tail, Load after, T& message,
                                    std::uint64_t bytes) noexcept {
    const Overflow overflow = record_.known.overflow;
    // A refusal takes effect at the read of the head, if the tail was the same before and after.
    if (overflow == Overflow::kBlock || !tail.is_current() || core_.has_deadlines()) [[unlikely]] {
      return Try::kNotCommon;
    }
    const bool by_count = after.count > record_.known.limit.count;
    record_.tally.reject(by_count ? PushStatus::kCountLimit : PushStatus::kByteLimit, bytes);
    if (overflow == Overflow::kDropIncoming) core_.drop_refused(message);
    return by_count ? Try::kCountLimit : Try::kByteLimit;
  }

  [[gnu::always_inline]] Try put(const Tail<Sync>& tail, ByteTotal total, T& message,
                                 std::uint64_t bytes) noexcept {
    Sync::note_write(&record_.cursor);
    const NodeRef ref = record_.cursor.next;
    if (ref == record_.cursor.end) [[unlikely]] {
      return Try::kNotCommon;
    }
    auto& node = core_.chain.store().node(ref);
    if (!node.is_vacant() || tail.end.is_last_of_era() ||
        !core_.pool.charge_if_roomy(record_.pool_account, {1, bytes})) [[unlikely]] {
      return Try::kNotCommon;
    }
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
    if (ref + 1 == record_.cursor.end) [[unlikely]] {
      change_block(core_, record_.cursor, tail.end.position());
    }
    return Try::kDone;
  }

  [[gnu::noinline]] static void change_block(Core<T, Sync>& core, Cursor& cursor,
                                             Position newest) noexcept {
    core.chain.store().return_block(cursor, newest);
    core.chain.store().take_free_block(cursor, [&core] { return core.chain.head_place(); });
  }

  // One try at Outflow::trim(), for the message that has replaced `end`.
  [[gnu::always_inline]] bool evict(Link end, ByteTotal total) noexcept {
    Known<Sync>& known = record_.known;
    const Place head = core_.chain.head_place();
    NodeHeader<Sync>* node = &core_.chain.store().header(head.node());
    const ByteTotal before = node->total();
    const Link first = node->link();
    const std::int64_t queued = distance(head.position(), end.position());
    if (!first.belongs_to(head) || before.high != total.high || queued <= 0) [[unlikely]] {
      return false;
    }
    Load left{static_cast<std::uint64_t>(queued), total.low - before.low};
    Place last = head;
    for (Link link = first; !left.is_within(known.limit); link = node->link()) {
      if (!follow(link, last, node)) [[unlikely]] {
        return false;
      }
      left = {left.count - 1, total.low - node->low_total()};
    }
    const Load victims{static_cast<std::uint64_t>(queued) - left.count,
                       total.low - before.low - left.bytes};
    if (victims.count > 0 && !core_.chain.advance_shared_head(head, last)) [[unlikely]] {
      return false;
    }
    known.base_end.store(end.word - left.count, kRelaxed);
    known.base_low = total.low - left.bytes;
    if (!left.is_within(known.safe)) [[unlikely]] {
      core_.note_peak(record_, left);
    }
    if (victims.count > 0) discard(first.next().node(), victims);
    return true;
  }

  // Steps to the next message. False if there is none, or the node has been reused.
  [[gnu::always_inline]] bool follow(Link link, Place& place,
                                     NodeHeader<Sync>*& node) const noexcept {
    const Place neighbour = place.neighbour();
    if (opaque(link.word ^ neighbour.word) == 0) [[likely]] {
      place = neighbour;
      node = static_cast<Node<T, Sync>*>(node) + 1;
      return true;
    }
    if (!link.leads_to_message() || !link.belongs_to(place)) return false;
    place = link.next();
    node = &core_.chain.store().header(place.node());
    return true;
  }

  [[gnu::always_inline]] void discard(NodeRef ref, Load victims) noexcept {
    core_.settle(record_, Exit::kEvicted, victims);
    for (auto* node = &core_.chain.store().node(ref);;) {
      const NodeRef next = node->link().next().node();
      node->prefetch_ahead();
      if (core_.sink) core_.sink(std::move(node->message()), DropReason::kEvicted);
      node->clear();
      if (--victims.count == 0) return;
      node = &core_.chain.store().node_after(*node, std::exchange(ref, next), next);
    }
  }

  // Then stands aside for a busy consumer, whose pops would otherwise lose to evictions.
  [[gnu::noinline]] static void trim(Core<T, Sync>& core, Record& record, Link end,
                                     ByteTotal total) noexcept {
    core.note_peak(
        record,
        Outflow(core, record).trim(core.chain.head(), end.position(), total, record.known.limit));
    core.chain.back_off_from_head(record.free_losses);
  }

  Core<T, Sync>& core_;
  Record& record_;
};

}  // namespace weir::internal
