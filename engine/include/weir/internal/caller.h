// What a queue keeps for one thread that calls it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "weir/internal/chain.h"
#include "weir/internal/node.h"
#include "weir/internal/node_store.h"
#include "weir/internal/pool_charges.h"
#include "weir/internal/sync.h"
#include "weir/internal/tally.h"

namespace weir::internal {

// What a producer remembers of the head and the rules, so that most pushes read neither.
template <class Sync>
struct Known {
  // A thread that both pushes and pops need not read again the head that it has just moved. If
  // others have moved it too, this leaves the count too high, which is safe.
  [[gnu::always_inline]] void follow_own_pop(std::uint64_t total) noexcept {
    Sync::add_alone(base_end, 1);
    base_low = total;
  }

  // An end link minus this is the count after one more push; or is huge, if the rules have changed.
  // set_limits() clears it, so a thread that is idle for 2^24 changes takes no old era for a new
  // one. shrink() clears it too, so that `safe` is worked out again.
  Atomic<Sync, std::uint64_t> base_end{0};
  std::uint64_t base_low = 0;
  std::uint32_t base_high = 0;
  Overflow overflow = Overflow::kReject;
  // A load within this is within the limit, is no new peak, and has memory prepared for it.
  Load safe;
  Load limit;
};

// A refusal for lack of room. While neither end moves, any message from its size up gets the same.
template <class Sync>
struct LastRefusal {
  static constexpr std::uint64_t kNone = ~std::uint64_t{0};  // No head is this.

  // shrink() clears it before it frees `tail`.
  Atomic<Sync, std::uint64_t> head{kNone};
  const NodeHeader<Sync>* tail = nullptr;
  Link end{};
  std::uint64_t least_bytes = 0;
  PushStatus status = PushStatus::kAccepted;
};

// The tail as a thread left it. Along its block, the rest follows from the cursor.
template <class Sync>
struct OwnTail {
  NodeHeader<Sync>* node = nullptr;
  std::uint64_t total_low = 0;
  std::uint64_t end_less_cursor = 0;
  std::uint64_t position_less_cursor = 0;
  std::uintptr_t address_less_cursor = 0;
  std::uint32_t total_high = 0;
};

// Between calls, a record's activity is its thread's id. Otherwise it is one of these.
inline constexpr ThreadId kInCall = 1;
inline constexpr ThreadId kAwaited = 2;  // A call that shrink() has seen.

template <class Sync>
struct Caller {
  void update_safe_load(std::uint64_t sure_capacity) noexcept {
    const Load peak = tally.peak();
    known.safe = {std::min({peak.count, known.limit.count, sure_capacity}),
                  std::min(peak.bytes, known.limit.bytes)};
  }

  // Lets leased pushes use the cursor, from its `next_node`, for the message that replaces `end`.
  template <class NodeType>
  void lease_cursor(Link end, const NodeType* next_node) noexcept {
    const std::uint64_t position = end.position() & kPositionMask;
    own_tail.end_less_cursor = end.word - cursor.next;
    own_tail.position_less_cursor = position - cursor.next;
    own_tail.address_less_cursor =
        reinterpret_cast<std::uintptr_t>(next_node) - cursor.next * sizeof(NodeType);
    cursor.leased_end = std::min(cursor.end, cursor.next + (kPositionMask - position));
  }

  // Two stores in a row to one cache line cost the time of one, hence the order.
  Atomic<Sync, ThreadId> activity{Sync::thread_id()};
  // The two ends as this thread left them, which hold for as long as it has their leases.
  NodeHeader<Sync>* own_head = nullptr;
  Cursor cursor;
  OwnTail<Sync> own_tail;
  Known<Sync> known;
  Claims claims;
  [[no_unique_address]] LastRefusal<Sync> last_refusal;  // The next member fits in its padding.
  std::uint32_t free_losses = 0;                         // See back_off().
  PoolCharges::Memo pool_account = nullptr;
  Tally<Sync> tally;
};

}  // namespace weir::internal
