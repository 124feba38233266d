// Messages in one order, for any number of producers and consumers. Lock-free.
//
//    head                                           tail
//     |                                              |
//   [left last]  ->  [message]  ->  [message]  ->  [message]
//
// A push is one CAS of the tail. The link that consumers watch is a plain store after it, so a
// stalled producer leaves a gap, which readers cross by walking back from the tail.
// A pop or an eviction is one CAS of the head, and whoever wins it owns the messages passed over.
// What is read from nodes before a CAS may be stale. If so, the CAS fails.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "weir/internal/calls/request.h"
#include "weir/internal/chain/node_store.h"

namespace weir::internal {

template <class T, class Sync>
class Chain {
 public:
  using Store = NodeStore<T, Sync>;
  using Header = NodeHeader<Sync>;
  using CursorType = Cursor<T, Sync>;

  // For a queue of lanes: a pop never answers kUnsure, and any number of lanes is affordable.
  static constexpr bool kLinksLate = false;
  static constexpr std::uint32_t kManyLanes = UINT32_MAX;

  // A node, as it was while it had this place.
  struct Stop {
    Place place;
    Header* node = nullptr;
    Level level;
  };

  using Slot = typename Store::Slot;

  // How far an eviction has walked.
  struct Walk {
    Slot slot{};
    Level level;
  };

  // The messages after `from`, up to `last`, which a CAS of the head has made this thread's.
  struct Run {
    Slot from{};
    NodeRef last = kNoNode;
    Load load;  // Its bytes are modulo 2^64.
  };

  // Chains that share a store can give one node the same position. So each starts its byte total
  // far from the others', by its number, and a stamp then also tells whose it is.
  explicit Chain(std::uint32_t number = 0) noexcept {
    const std::uint64_t own = (std::uint64_t{number} << kNumberShift) & ~kPositionMask;
    sentinel_.write({kFirstLevel.stamp | own, kFirstLevel.low_bytes}, kNoNode, kNever);
  }

  // [end-read] seq_cst, both; with [tail-swap] and [head-swap], all threads agree on one order of
  // the two ends' changes. The tail also publishes its node.
  [[nodiscard, gnu::always_inline]] Place tail() const noexcept { return {tail_.load(kSeqCst)}; }
  [[nodiscard, gnu::always_inline]] Place head() const noexcept { return {head_.load(kSeqCst)}; }

  // [tail-swap] seq_cst; pairs with [end-read].
  [[gnu::always_inline]] bool swap_tail(Place from, Place to) noexcept {
    return tail_.compare_exchange_strong(from.word, to.word, kSeqCst, kRelaxed);
  }

  [[gnu::always_inline]] void prefetch_tail() const noexcept { prefetch_for_write(&tail_); }
  [[gnu::always_inline]] void prefetch_head() const noexcept { prefetch_for_write(&head_); }

  [[nodiscard, gnu::always_inline]] Header* header(const Store& store, NodeRef ref) const noexcept {
    return WEIR_UNLIKELY(ref == kSentinel) ? &sentinel_ : store.at(ref).node;
  }

  // The level is stale unless it has the position that the caller expects.
  [[nodiscard, gnu::always_inline]] Stop read(const Store& store, Place place) const noexcept {
    Header* const node = header(store, place.node());
    return {place, node, node->level()};
  }

  [[nodiscard, gnu::always_inline]] Stop read_head(const Store& store) const noexcept {
    for (;;) {
      const Stop stop = read(store, head());
      if (WEIR_LIKELY(stop.level.position() == stop.place.position())) return stop;
    }
  }

  // A push leaves its bytes' total on the tail's own cache line, so that the next need not fetch
  // its node. Each word holds half, under the tail's position. Relaxed: a wrong one does not match.
  [[gnu::always_inline]] void leave_hint(Place tail, Level level) noexcept {
    const bool fits = ((level.stamp & ~kPositionMask) | level.low_bytes >> 2 * kPositionShift) == 0;
    const Position tag = tail.position() - (fits ? 0 : kOneStep);
    hint_low_.store(tag | (level.low_bytes & ~kPositionMask), kRelaxed);
    hint_high_.store(tag | (level.low_bytes >> kPositionShift & ~kPositionMask), kRelaxed);
  }

  // `position` is that of the tail's node. The answer holds if the tail is found unchanged later.
  [[nodiscard, gnu::always_inline]] Stop read_tail(const Store& store, Place tail,
                                                   Position position) const noexcept {
    const std::uint64_t low = hint_low_.load(kRelaxed) ^ tail.position();
    const std::uint64_t high = hint_high_.load(kRelaxed) ^ tail.position();
    if ((low | high) >= kOneStep) return read(store, tail);
    return {tail, header(store, tail.node()), {position, high << kPositionShift | low}};
  }

  // False at the end, or if `stop` is stale.
  [[gnu::always_inline]] bool step(const Store& store, Stop& stop) noexcept {
    NodeRef ref = stop.node->next();
    if (WEIR_UNLIKELY(ref == kNoNode)) {
      ref = find_unlinked(store, stop.place, tail());
      if (ref == kNoNode || ref == kStale) return false;
    }
    const Stop next = read(store, stop.place.then(ref));
    if (WEIR_UNLIKELY(next.level.position() != next.place.position() ||
                      stop.node->level().position() != stop.place.position())) {
      return false;
    }
    stop = next;
    return true;
  }

  // What a pop leaves behind.
  struct Rest {
    Level level;  // Of the new head.
    bool has_more = false;
  };

  // Takes the first message into `out`, or says why not. `mark(head, bytes)` may set the new head's
  // flags, or give nothing to leave the message. On kMessage and kOverdue, it fills in `rest`.
  // A first try calls nothing, and answers kUnsure to whatever would need a call.
  template <bool kFirstTry = false, class Mark>
  [[gnu::always_inline]] Found pop(Store& store, Request request, const Timing<Sync>& timing,
                                   CursorType* own, Mark mark, std::optional<T>& out,
                                   Receipt& receipt, Rest& rest) noexcept {
    const Place from = head();
    if (kFirstTry && WEIR_UNLIKELY(from.node() == kSentinel)) return Found::kUnsure;
    const Slot before = slot<kFirstTry>(store, from.node());
    NodeRef ref = header<kFirstTry>(before).next();
    const Passage passage = ref != kNoNode ? Passage::kPassed : Passage::kPassedUnlinked;
    if (ref == kNoNode) {
      if (request.proof == Proof::kNone) return head() == from ? Found::kNothing : Found::kLostRace;
      const Place end = tail();
      // "Empty" linearizes at that read of the tail.
      if (end.node() == from.node() && head() == from) {
        return end.has(Place::kClosed) ? Found::kDrained : Found::kNothing;
      }
      if (kFirstTry) return Found::kUnsure;
      ref = find_unlinked(store, from, end);
      if (ref == kNoNode || ref == kStale) return Found::kLostRace;
    }
    const Slot first = store.after(before, ref);
    rest.level = first.node->level();
    receipt.bytes = rest.level.low_bytes - header<kFirstTry>(before).low_bytes();
    receipt.deadline = first.node->deadline();
    if (kFirstTry && WEIR_UNLIKELY(receipt.deadline != kNever)) return Found::kUnsure;
    const bool overdue = timing.is_overdue(receipt.deadline);
    if (WEIR_UNLIKELY(!overdue && (request.only_overdue || receipt.bytes > request.max_bytes))) {
      return head() == from ? Found::kKept : Found::kLostRace;
    }
    const std::optional<Place> to = mark(from.then(ref), receipt.bytes);
    if (WEIR_UNLIKELY(!to || !swap_head(from, *to))) return Found::kLostRace;  // Linearizes here.
    rest.has_more = first.node->next() != kNoNode;
    if (rest.has_more) prefetch_after(first);
    out.emplace(std::move(first.node->message));
    Store::empty(first);
    pass<kFirstTry>(store, before, passage, own);
    return overdue ? Found::kOverdue : Found::kMessage;
  }

  // One try at moving the head from `from` just far enough for the messages up to `newest` to be
  // within `limit`. `last` is how far an earlier try got, so a lost race costs no second walk.
  // A first try needs a head that is not the sentinel, and fails at a gap.
  template <bool kFirstTry = false>
  [[gnu::always_inline]] bool try_trim(const Store& store, Place from, Walk& last, Level newest,
                                       Load limit, Run& run) noexcept {
    const Slot start = slot<kFirstTry>(store, from.node());
    const Level base = header<kFirstTry>(start).level();
    if (WEIR_UNLIKELY(base.position() != from.position())) return false;
    if (last.slot.ref == kNoNode || !is_before(from.position(), last.level.position()))
      last = {start, base};
    if (WEIR_UNLIKELY(is_before(newest.position(), last.level.position()))) return true;
    while (!newest.since(last.level).is_within(limit)) {
      const Header& node = header<kFirstTry>(last.slot);
      const Position position = last.level.position();
      NodeRef ref = node.next();
      if (!kFirstTry && ref == kNoNode)
        ref = find_unlinked(store, Place{position}.on(last.slot.ref), tail());
      if (WEIR_UNLIKELY(ref == kNoNode || ref == kStale)) return last = {}, false;
      last.slot = store.after(last.slot, ref);
      last.level = last.slot.node->level();
      // The CAS would show a stale walk too, but a later try goes on from this one.
      if (WEIR_UNLIKELY(last.level.position() != position + kOneStep ||
                        (!kFirstTry && node.level().position() != position))) {
        return last = {}, false;
      }
    }
    if (last.level.position() == from.position()) return true;
    if (WEIR_UNLIKELY(
            !swap_head(from, {last.level.position() | (from.word & kFlags) | last.slot.ref})))
      return false;
    run = {start,
           last.slot.ref,
           {last.level.since(base).count, last.level.low_bytes - base.low_bytes}};
    return true;
  }

  // Calls `take(message)` for each message of a run, and lets go of its node.
  template <bool kFirstTry = false, class Take>
  [[gnu::always_inline]] void finish(Store& store, const Run& run, CursorType* own,
                                     Take take) noexcept {
    for (Slot before = run.from; before.ref != run.last;) {
      NodeRef ref = header<kFirstTry>(before).next();
      const Passage passage =
          kFirstTry || ref != kNoNode ? Passage::kPassed : Passage::kPassedUnlinked;
      if (!kFirstTry && ref == kNoNode) {
        for (ref = run.last; store.at(ref).node->previous() != before.ref;) {
          ref = store.at(ref).node->previous();
        }
      }
      const Slot next = store.after(before, ref);
      prefetch_after(next);
      pass<kFirstTry>(store, before, passage, own);
      take(next.node->message);
      Store::empty(next);
      before = next;
    }
  }

  // For a chain whose tail is at its node's position. Returns the tail that the load was read at.
  Stop measure(const Store& store, Load& load) const noexcept {
    for (;;) {
      const Stop last = read(store, tail());
      const Stop first = read_head(store);
      const std::uint64_t own = sentinel_.level().stamp;
      const std::uint64_t foreign =
          ((last.level.stamp ^ own) | (first.level.stamp ^ own)) & ~kPositionMask;
      if (last.level.position() != last.place.position() ||
          (foreign >> kNumberShift != 0 && (head() != first.place || tail() != last.place))) {
        continue;
      }
      load = is_before(first.level.position(), last.level.position())
                 ? last.level.since(first.level)
                 : Load{};
      return last;
    }
  }

  // The first message, even if it is overdue.
  [[nodiscard]] std::optional<Receipt> front(const Store& store) noexcept {
    for (;;) {
      const Stop from = read_head(store);
      Stop first = from;
      const bool found = step(store, first);
      const Receipt receipt{first.level.low_bytes - from.level.low_bytes, first.node->deadline()};
      const bool empty = !found && tail().node() == from.place.node();
      if (head() == from.place && (found || empty)) {
        return found ? std::optional(receipt) : std::nullopt;
      }
    }
  }

  // If the chain is empty, lets go of the node that left last. One thread at a time.
  void rest_on_sentinel(Store& store) noexcept {
    const Stop from = read_head(store);
    const Place end = tail();
    const Passage passage = sentinel_passage_.load(kAcquire);  // [sentinel-free]
    if (end.node() != from.place.node() || head() != from.place || passage == Passage::kNone ||
        (passage == Passage::kPassedUnlinked && sentinel_.next() == kNoNode)) {
      return;
    }
    sentinel_.write(from.level, kNoNode, kNever);
    sentinel_passage_.store(Passage::kNone, kRelaxed);  // [tail-swap] publishes it.
    if (!swap_tail(end, end.on(kSentinel))) {
      return sentinel_passage_.store(Passage::kPassed, kRelaxed);
    }
    swap_head(from.place, from.place.on(kSentinel));  // If this fails, a reader has done it.
    store.pass(store.at(from.place.node()), Passage::kPassed, nullptr);
  }

  // For a destructor. Returns what was queued.
  Load destroy_messages(Store& store) noexcept {
    Run run;
    for (Walk last; !try_trim(store, head(), last, read(store, tail()).level, {}, run);) {
    }
    finish(store, run, nullptr, [](T&) {});
    return run.load;
  }

 private:
  static constexpr Level kFirstLevel{Sync::kFirstPosition << kPositionShift, Sync::kFirstByteTotal};
  static constexpr std::uint64_t kFlags = kOneStep - Place::kFirstFlag;
  static constexpr int kNumberShift = 6;
  static constexpr NodeRef kStale = ~NodeRef{0};

  // [head-swap] seq_cst; pairs with [end-read].
  [[gnu::always_inline]] bool swap_head(Place from, Place to) noexcept {
    return head_.compare_exchange_strong(from.word, to.word, kSeqCst, kRelaxed);
  }

  // The sentinel's slot has no node. A first try knows that it does not meet it.
  template <bool kFirstTry>
  [[gnu::always_inline]] static Slot slot(const Store& store, NodeRef ref) noexcept {
    return !kFirstTry && ref == kSentinel ? Slot{nullptr, nullptr, kSentinel, 0} : store.at(ref);
  }
  template <bool kFirstTry>
  [[gnu::always_inline]] const Header& header(Slot at) const noexcept {
    return !kFirstTry && at.node == nullptr ? sentinel_ : *at.node;
  }

  template <bool kFirstTry>
  [[gnu::always_inline]] void pass(Store& store, Slot left, Passage passage,
                                   CursorType* own) noexcept {
    if (kFirstTry || left.node != nullptr) return store.pass(left, passage, own);
    sentinel_passage_.store(passage, kRelease);  // [sentinel-left]; pairs with [sentinel-free].
  }

  // A producer fills its block in order, so the next nodes there are likely to be wanted soon.
  [[gnu::always_inline]] static void prefetch_after(Slot slot) noexcept {
    const std::uint32_t left = ~slot.ref & slot.block_mask;
    if (left >= 1) __builtin_prefetch(slot.node + 1);
    if (left >= 3) __builtin_prefetch(slot.node + 3);
  }

  // The node after one that has no link: kNoNode if `end` is that node, or kStale.
  // No node from `from` on is reused while the head has not passed it.
  [[gnu::noinline]] NodeRef find_unlinked(const Store& store, Place from, Place end) noexcept {
    for (NodeRef ref = end.node();;) {
      const NodeRef previous = ref == from.node() ? kNoNode : header(store, ref)->previous();
      const Place now = head();
      if (now.position() == from.position() ? now.node() != from.node()
                                            : is_before(from.position(), now.position())) {
        return kStale;
      }
      if (ref == from.node()) return kNoNode;
      if (previous == from.node()) return ref;
      if (ref == kSentinel) {  // rest_on_sentinel() has moved the tail, and not yet the head.
        swap_head(now, now.on(kSentinel));
        return kStale;
      }
      ref = previous;
    }
  }

  alignas(kIsolationBytes) Atomic<Sync, std::uint64_t> tail_{kFirstLevel.position() + kSentinel};
  Atomic<Sync, std::uint64_t> hint_low_{kFirstLevel.position() - kOneStep};
  Atomic<Sync, std::uint64_t> hint_high_{kFirstLevel.position() - kOneStep};
  alignas(kLineBytes) mutable Header sentinel_;
  Atomic<Sync, Passage> sentinel_passage_{Passage::kNone};

  alignas(kIsolationBytes) Atomic<Sync, std::uint64_t> head_{kFirstLevel.position() + kSentinel};

 public:
  // For the owner's use, on the head's cache line.
  Atomic<Sync, std::uintptr_t> head_note{0};
};

}  // namespace weir::internal
