// Single tries at the commonest pushes and pops. They take the same steps as Inflow and Outflow,
// and leave to those whatever is rare: deadlines, waiting producers, new chunks, new rules, a
// closed queue, totals that carry, and every lost race. These are the calls that earn leases and
// prepare Leased.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weir/internal/core.h"
#include "weir/internal/outflow.h"

namespace weir::internal {

enum class Try : std::uint8_t {
  kDone,
  kCountLimit,
  kByteLimit,
  kEmpty,
  kUntried,
  kLeaseAtStake,  // This end's lease is out, or may be earned.
  kHidden,        // The answer lies behind another thread's lease on the other end.
  kMoved,         // The tail moved while a refusal was being confirmed.
  kLostRace,
  kNotCommon
};

// With `kLeasing`, a try uses or earns the lease on its end. Without, it is smaller, and declines.
template <class T, class Sync, bool kLeasing>
class Express {
 public:
  using Record = Caller<Sync>;
  using NodeType = Node<T, Sync>;

  [[gnu::always_inline]] Express(Core<T, Sync>& core, Record& record) noexcept
      : core_(core), record_(record) {}

  // A refusal has been counted, and is under kReject or kDropIncoming.
  [[gnu::always_inline]] Try push(T& message, std::uint64_t bytes) noexcept {
    Sync::note_write(&record_.cursor);
    if (WEIR_UNLIKELY(record_.cursor.next == record_.cursor.end)) change_block(core_, record_);
    Tail<Sync> tail;
    const bool found = core_.chain.read_tail_at_hint(tail);
    if (!kLeasing && WEIR_UNLIKELY(core_.chain.tail_lease().is_at_stake(record_.claims.tail))) {
      return Try::kLeaseAtStake;
    }
    if (WEIR_UNLIKELY(!found)) return Try::kLostRace;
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
      make_room(tail.end, total);
    }
    return outcome;
  }

  // On kDone the caller owns `taken`, and must clear it before its call ends.
  [[gnu::always_inline]] Try pop(NodeType*& taken) noexcept {
    const Place head = core_.chain.head_place();
    NodeHeader<Sync>* node = &core_.chain.store().header(head.node());
    const std::uint64_t total_before = node->low_total();
    const std::uint64_t tail_mark = core_.chain.tail_lease().mark();
    const Link link = node->link();
    Place first = head;
    if (!core_.chain.store().follow(link, first, node)) {
      if (!link.is_end() || !link.belongs_to(head)) return Try::kNotCommon;
      // "Empty" takes effect at the read of that link: the head cannot be past the last node.
      return core_.chain.tail_lease().hid_nothing_since(tail_mark, record_.claims.tail)
                 ? Try::kEmpty
                 : Try::kHidden;
    }
    if (WEIR_UNLIKELY(core_.has_deadlines())) return Try::kNotCommon;
    if (!kLeasing && WEIR_UNLIKELY(core_.chain.head_lease().is_at_stake(record_.claims.head))) {
      return Try::kLeaseAtStake;
    }
    if (WEIR_UNLIKELY(!advance_head(head, first, node, 1))) return Try::kLostRace;
    // No prefetch: close behind a producer, that would take the lines that it is about to swap.
    taken = static_cast<NodeType*>(node);
    const std::uint64_t total = node->low_total();
    core_.settle(record_, Exit::kDelivered, {1, total - total_before});
    record_.known.follow_own_pop(total);
    return Try::kDone;
  }

  // Evicts for the message that has replaced `end`.
  [[gnu::always_inline]] void make_room(Link end, ByteTotal total) noexcept {
    const Try outcome = evict(end, total);
    if (WEIR_UNLIKELY(outcome != Try::kDone)) finish_eviction(core_, record_, end, total, outcome);
  }

 private:
  template <class, class, bool>
  friend class Express;

  // `count` is by the known head.
  [[gnu::always_inline]] Try push_by_fresh_head(const Tail<Sync>& tail, ByteTotal total,
                                                std::uint64_t count, T& message,
                                                std::uint64_t bytes) noexcept {
    Known<Sync>& known = record_.known;
    const std::uint64_t head_mark = core_.chain.head_lease().mark();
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
      return refuse(place, head_mark, tail, after, message, bytes);
    }
    const Try outcome = put(tail, total, message, bytes);
    if (outcome == Try::kDone && !after.is_within(known.safe)) [[unlikely]] {
      core_.note_growth(record_, after);
    }
    return outcome;
  }

  [[gnu::always_inline]] Try refuse(Place head, std::uint64_t head_mark, const Tail<Sync>& tail,
                                    Load after, T& message, std::uint64_t bytes) noexcept {
    const Known<Sync>& known = record_.known;
    if (core_.chain.head_lease().may_hide_stores(record_.claims.head)) return Try::kHidden;
    if (known.overflow == Overflow::kBlock || core_.has_deadlines()) return Try::kNotCommon;
    if (!core_.chain.confirms_ends(record_.claims, head_mark, tail)) {
      return core_.chain.tail_lease().is_in_the_way(record_.claims.tail) ? Try::kNotCommon
                                                                         : Try::kMoved;
    }
    const bool by_count = after.count > known.limit.count;
    const PushStatus status = by_count ? PushStatus::kCountLimit : PushStatus::kByteLimit;
    record_.tally.reject(status, bytes);
    LastRefusal<Sync>& last = record_.last_refusal;
    last.head.store(head.word, kRelaxed);
    last.tail = tail.node;
    last.end = tail.end;
    const std::uint64_t queued = after.bytes - bytes;
    last.least_bytes = by_count || queued > known.limit.bytes ? 0 : known.limit.bytes - queued + 1;
    last.status = status;
    core_.tail_holder.forget();  // So that the next push looks at that first.
    if (known.overflow == Overflow::kDropIncoming) core_.drop_refused(message);
    return by_count ? Try::kCountLimit : Try::kByteLimit;
  }

  [[gnu::always_inline]] Try put(const Tail<Sync>& tail, ByteTotal total, T& message,
                                 std::uint64_t bytes) noexcept {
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
    if (!core_.chain.template append_one<kLeasing>(
            record_.claims, tail, Place::of(ref, tail.end.position()))) [[unlikely]] {
      node.give_back(message);
      core_.pool.credit(record_.pool_account, {1, bytes});
      return Try::kLostRace;
    }
    record_.cursor.next = ref + 1;
    record_.cursor.leased_end = 0;
    if (kLeasing && core_.chain.tail_lease().is_held_by(record_.claims.tail)) {
      prepare_leased_pushes(node, {tail.end.word + 1}, total);
    }
    core_.arrivals.announce();
    // Now, so that the next message does not wait for it.
    if (!kLeasing && WEIR_UNLIKELY(ref + 1 == record_.cursor.end)) change_block(core_, record_);
    return Try::kDone;
  }

  [[gnu::always_inline]] void prepare_leased_pushes(NodeType& last, Link end,
                                                    ByteTotal total) noexcept {
    // [line-seen] seq_cst; pairs with [line-joined]. Either the waiter ends this lease, or is seen.
    if (core_.detours.load(kSeqCst) != 0) return;
    record_.own_tail.node = &last;
    record_.own_tail.total_low = total.low;
    record_.own_tail.total_high = total.high;

    record_.lease_cursor(end, &last + 1);
    core_.tail_holder.name(record_);
  }

  [[gnu::always_inline]] bool advance_head(Place from, Place to, NodeHeader<Sync>* node,
                                           std::uint64_t count) noexcept {
    if (!core_.chain.template advance_head_by<kLeasing>(record_.claims, from, to, count))
      return false;
    if (kLeasing && core_.chain.head_lease().is_held_by(record_.claims.head)) {
      record_.own_head = node;
      core_.head_holder.name(record_);
    }
    return true;
  }

  [[gnu::noinline]] static void change_block(Core<T, Sync>& core, Record& record) noexcept {
    const Tail<Sync> tail = core.chain.tail();
    auto& store = core.chain.store();
    if (record.cursor.owns_block()) store.return_block(record.cursor, tail.position());
    store.take_free_block(record.cursor, core.passed_test(record, tail.end));
  }

  // One try at Outflow::trim(), for the message that has replaced `end`.
  [[gnu::always_inline]] Try evict(Link end, ByteTotal total) noexcept {
    Known<Sync>& known = record_.known;
    const Place head = core_.chain.head_place();
    NodeHeader<Sync>* node = &core_.chain.store().header(head.node());
    const ByteTotal before = node->total();
    const Link first = node->link();
    const std::int64_t queued = distance(head.position(), end.position());
    if (!first.belongs_to(head) || before.high != total.high || queued <= 0) [[unlikely]] {
      return Try::kLostRace;
    }
    Load left{static_cast<std::uint64_t>(queued), total.low - before.low};
    const Lease<Sync>& lease = core_.chain.head_lease();
    if (WEIR_UNLIKELY(kLeasing ? lease.is_in_the_way(record_.claims.head)
                               : lease.is_at_stake(record_.claims.head)) &&
        !left.is_within(known.limit)) {
      return kLeasing ? Try::kHidden : Try::kLeaseAtStake;
    }
    Place last = head;
    for (Link link = first; !left.is_within(known.limit); link = node->link()) {
      if (!core_.chain.store().follow(link, last, node)) [[unlikely]] {
        return Try::kLostRace;
      }
      left = {left.count - 1, total.low - node->low_total()};
    }
    const Load victims{static_cast<std::uint64_t>(queued) - left.count,
                       total.low - before.low - left.bytes};
    if (victims.count > 0 && WEIR_UNLIKELY(!advance_head(head, last, node, victims.count)))
      return Try::kLostRace;
    known.base_end.store(end.word - left.count, kRelaxed);
    known.base_low = total.low - left.bytes;
    if (!left.is_within(known.safe)) [[unlikely]] {
      core_.note_peak(record_, left);
    }
    if (victims.count > 0) discard(first.next().node(), victims);
    return Try::kDone;
  }

  [[gnu::always_inline]] void discard(NodeRef ref, Load victims) noexcept {
    core_.settle(record_, Exit::kEvicted, victims);
    for (auto* node = &core_.chain.store().node(ref);;) {
      const NodeRef next = node->link().next().node();
      node->prefetch_ahead();
      core_.drop_evicted(*node);
      if (--victims.count == 0) return;
      node = &core_.chain.store().node_after(*node, std::exchange(ref, next), next);
    }
  }

  // After a lost race it stands aside for a busy consumer, whose pops would otherwise lose to
  // evictions.
  [[gnu::noinline]] static void finish_eviction(Core<T, Sync>& core, Record& record, Link end,
                                                ByteTotal total, Try outcome) noexcept {
    for (bool waited = false; outcome != Try::kLostRace;) {
      if (outcome == Try::kHidden) {
        core.chain.head_lease().catch_up(record.claims.head, core.chain.head_place().position(),
                                         waited);
      }
      outcome = Express<T, Sync, true>(core, record).evict(end, total);
      if (outcome == Try::kDone) return;
    }
    core.note_peak(
        record,
        Outflow(core, record).trim(core.chain.head(), end.position(), total, record.known.limit));
    core.back_off_from_head(record);
  }

  Core<T, Sync>& core_;
  Record& record_;
};

}  // namespace weir::internal
