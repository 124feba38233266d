// The pushes and pops of a thread that holds the lease on their end. No one else moves that end, so
// these work from what the thread remembers of it, and move it with a plain store. If the lease has
// ended, what they read is stale, and that store is not made.
//
// What they decline goes to Express. They wake no one: a call ends the other side's lease before it
// sleeps.
#pragma once

#include <cstdint>

#include "weir/internal/core.h"
#include "weir/internal/express.h"

namespace weir::internal {

template <class T, class Sync>
class Leased {
 public:
  using Record = Caller<Sync>;
  using NodeType = Node<T, Sync>;

  [[gnu::always_inline]] Leased(Core<T, Sync>& core, Record& record) noexcept
      : core_(core), record_(record) {}

  [[gnu::always_inline]] bool push(T& message, std::uint64_t bytes) noexcept {
    const Known<Sync>& known = record_.known;
    const OwnTail<Sync>& tail = record_.own_tail;
    if (WEIR_UNLIKELY(!core_.tail_holder.names(record_))) return false;
    Sync::note_write(&record_.cursor);
    do {
      const NodeRef ref = record_.cursor.next;
      const std::uint64_t end = ref + tail.end_less_cursor;
      std::uint64_t total = 0;
      if (WEIR_UNLIKELY(__builtin_add_overflow(tail.total_low, bytes, &total))) return false;
      if (WEIR_UNLIKELY(ref >= record_.cursor.leased_end)) continue;
      if (known.overflow == Overflow::kDropOldest) {
        if (WEIR_UNLIKELY(bytes > known.limit.bytes) || !put(ref, end, total, message, bytes))
          return false;
        if (total - known.base_low > known.safe.bytes ||
            end - known.base_end.load(kRelaxed) > known.safe.count) {
          evict(core_, record_, end, total);
        }
        return true;
      }
      if (WEIR_LIKELY(total - known.base_low <= known.safe.bytes) &&
          WEIR_LIKELY(end - known.base_end.load(kRelaxed) <= known.safe.count)) {
        return put(ref, end, total, message, bytes);
      }
    } while (renew(core_, record_, bytes));
    return false;
  }

  // For a message that push() has just declined, in case it is a new peak, of the queue or its
  // pool, or is allowed over the limit.
  [[gnu::always_inline]] bool push_growing(T& message, std::uint64_t bytes) noexcept {
    const Known<Sync>& known = record_.known;
    const NodeRef ref = record_.cursor.next;
    const std::uint64_t end = ref + record_.own_tail.end_less_cursor;
    const std::uint64_t total = record_.own_tail.total_low + bytes;
    const Load after{end - known.base_end.load(kRelaxed), total - known.base_low};
    // Under kDropOldest push() has not looked at the head, so `after` would be a false peak.
    if (known.overflow == Overflow::kDropOldest || ref >= record_.cursor.leased_end ||
        total < bytes || after.count >> kNodeRefBits != 0 ||
        !(known.overflow == Overflow::kGrow || after.is_within(known.limit)) ||
        !put(ref, end, total, message, bytes, true)) {
      return false;
    }
    core_.note_growth(record_, after);
    return true;
  }

  // On kDone the caller owns `node`, and must clear it before its call ends. Any other outcome but
  // kEmpty is for contest_pop(), since the lease may have to be given back. See Express::pop() for
  // why it does not prefetch.
  [[gnu::always_inline]] Try pop(NodeType*& node) noexcept {
    if (WEIR_UNLIKELY(!core_.head_holder.names(record_))) return Try::kLeaseAtStake;
    auto* const base = static_cast<NodeType*>(record_.own_head);
    Place head = core_.chain.own_head_place();
    const Link link = base->link();
    if (WEIR_UNLIKELY(core_.has_deadlines())) return Try::kLeaseAtStake;
    if (head.step_to_neighbour(link.next())) {
      if (WEIR_UNLIKELY(!core_.chain.store_head(record_.claims, head))) return Try::kLeaseAtStake;
      node = base + 1;
    } else if (link.leads_to_message() && core_.chain.store_head(record_.claims, link.next())) {
      node = &core_.chain.store().node(link.next().node());
    } else {
      return link.is_end() ? judge_empty(core_, record_) : Try::kLeaseAtStake;
    }
    const std::uint64_t total = node->low_total();
    account(Exit::kDelivered, {1, total - record_.known.base_low});
    record_.known.follow_own_pop(total);
    record_.own_head = node;
    return Try::kDone;
  }

 private:
  // To read the link again at once would keep taking a busy producer's cache lines from it.
  [[gnu::noinline]] static Try judge_empty(const Core<T, Sync>& core,
                                           const Record& record) noexcept {
    const Lease<Sync>& tail_lease = core.chain.tail_lease();
    if (!core.chain.head_lease().is_held_by(record.claims.head) ||
        !tail_lease.is_in_the_way(record.claims.tail)) {
      return Try::kLeaseAtStake;
    }
    return tail_lease.is_promised() ? Try::kEmpty : Try::kHidden;
  }

  // Takes the next block, or else looks at the head again. False if that does not help.
  [[gnu::noinline]] static bool renew(Core<T, Sync>& core, Record& record,
                                      std::uint64_t bytes) noexcept {
    Cursor& cursor = record.cursor;
    if (cursor.leased_end == 0 || !core.chain.tail_lease().is_held_by(record.claims.tail))
      return false;
    const Link end{cursor.next + record.own_tail.end_less_cursor};
    if (cursor.next < cursor.leased_end) return finds_room(core, record, end, bytes);
    if (cursor.next != cursor.end) return false;
    core.chain.store().return_block(cursor, end.position() - 1);
    if (core.chain.tail_lease().is_asked_of(record.claims.tail)) {
      record.free_losses = 0;
      core.back_off_from_tail(record);
      return false;
    }
    if (!core.chain.store().take_free_block(cursor, core.passed_test(record, end))) return false;
    // With the lease gone, the block might have held the positions that come next: see may_stamp().
    if (!core.chain.tail_lease().is_held_by(record.claims.tail)) return false;
    record.lease_cursor(end, &core.chain.store().node(cursor.next));
    return true;
  }

  static bool finds_room(Core<T, Sync>& core, Record& record, Link end,
                         std::uint64_t bytes) noexcept {
    Known<Sync>& known = record.known;
    const std::uint64_t base_end = known.base_end.load(kRelaxed);
    Stop head{};
    if (!core.chain.read_unforwarded(core.chain.head_place(), head)) return false;
    const std::int64_t moved = distance(base_end, head.place.position());
    if (moved <= 0 || distance(head.place.position(), end.position()) <= 0) return false;
    const std::uint64_t new_base_end = base_end + static_cast<std::uint64_t>(moved);
    known.base_end.store(new_base_end, kRelaxed);
    known.base_low = head.total.low;
    return Load{end.word - new_base_end, record.own_tail.total_low + bytes - known.base_low}
        .is_within(known.safe);
  }

  [[gnu::always_inline]] bool charge(std::uint64_t bytes, bool growing) noexcept {
    return growing ? core_.pool.charge_if_roomy(record_.pool_account, {1, bytes})
                   : core_.pool.charge_again(record_.pool_account, bytes);
  }

  [[gnu::always_inline]] bool put(NodeRef ref, std::uint64_t end, std::uint64_t total, T& message,
                                  std::uint64_t bytes, bool growing = false) noexcept {
    OwnTail<Sync>& tail = record_.own_tail;
    auto* const node =
        reinterpret_cast<NodeType*>(ref * sizeof(NodeType) + tail.address_less_cursor);
    if (WEIR_UNLIKELY(!node->is_vacant()) || WEIR_UNLIKELY(!charge(bytes, growing))) {
      return false;
    }
    node->prefetch_ahead();
    node->fill(message, Tenant::kMessage);
    node->stamp({end + 1}, {total, tail.total_high});
    const Place place{ref * opaque(Place::of(1, 1).word) + tail.position_less_cursor};
    if (WEIR_UNLIKELY(!core_.chain.store_link(record_.claims, *tail.node, place))) {
      node->give_back(message);
      core_.pool.credit_again(record_.pool_account, {1, bytes});
      return false;
    }
    Sync::note_write(&record_.cursor);
    record_.cursor.next = ref + 1;
    tail.node = node;
    tail.total_low = total;
    return true;
  }

  // For the message that has replaced `end`.
  [[gnu::noinline]] static void evict(Core<T, Sync>& core, Record& record, std::uint64_t end,
                                      std::uint64_t total) noexcept {
    Known<Sync>& known = record.known;
    if (WEIR_UNLIKELY(!core.chain.head_lease().is_held_by(record.claims.head)))
      return make_room(core, record);
    Place head = core.chain.own_head_place();
    // The lease keeps `base_low` exact, but not `base_end`.
    const Load after{(end - head.position()) & kPositionMask, total - known.base_low};
    if (WEIR_UNLIKELY(after.is_within(known.limit))) return make_room(core, record);
    auto* node = static_cast<NodeType*>(record.own_head);
    auto* last = node;
    Load left = after;
    do {
      if (!head.step_to_neighbour(last->link().next())) return make_room(core, record);
      left = {left.count - 1, total - (++last)->low_total()};
    } while (!left.is_within(known.limit));
    if (WEIR_UNLIKELY(!left.is_within(known.safe)) ||
        WEIR_UNLIKELY(!core.chain.store_head(record.claims, head))) {
      return make_room(core, record);
    }
    record.own_head = last;
    known.base_end.store(end - left.count, kRelaxed);
    known.base_low = total - left.bytes;
    Leased(core, record)
        .account(Exit::kEvicted, {after.count - left.count, after.bytes - left.bytes});
    node->prefetch_ahead();
    do {
      core.drop_evicted(*++node);
    } while (node != last);
  }

  [[gnu::noinline]] static void make_room(Core<T, Sync>& core, Record& record) noexcept {
    const OwnTail<Sync>& tail = record.own_tail;
    Express<T, Sync, true>(core, record)
        .make_room({record.cursor.next - 1 + tail.end_less_cursor},
                   {tail.total_low, tail.total_high});
  }

  [[gnu::always_inline]] void account(Exit exit, Load load) noexcept {
    record_.tally.leave(exit, load);
    core_.pool.credit_again(record_.pool_account, load);
  }

  Core<T, Sync>& core_;
  Record& record_;
};

}  // namespace weir::internal
