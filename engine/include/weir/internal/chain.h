// The queue's messages as a linked list, and the two swaps that change it.
//
// The head names the node of the message that left last, whose total is the base that bytes are
// counted from. A push swaps the last node's end link for a link to its own finished node. Whoever
// swaps the head owns the messages that it passes over. Count and bytes are differences between the
// two ends, so no counter is shared.
#pragma once

#include <cstdint>

#include "weir/internal/back_off.h"
#include "weir/internal/link.h"
#include "weir/internal/node.h"
#include "weir/internal/node_store.h"
#include "weir/internal/rules.h"
#include "weir/internal/sole_writer.h"
#include "weir/internal/sync.h"

namespace weir::internal {

// The last node at some moment. `total` is true only if `end` is later found unchanged.
template <class Sync>
struct Tail {
  NodeHeader<Sync>* node;
  Link end;
  ByteTotal total;

  [[nodiscard]] Position position() const noexcept { return end.position() - 1; }
  [[nodiscard]] bool is_current() const noexcept { return node->link().word == end.word; }
};

// A node as it was at one position.
struct Stop {
  Place place;
  Link link;
  ByteTotal total;

  // The messages after this one, up to `position`, which must not come before it.
  [[nodiscard]] Load load_up_to(Position position, ByteTotal total_there) const noexcept {
    return {(position - place.position()) & kPositionMask, total_there.since(total)};
  }
};

template <class T, class Sync>
class Chain {
 public:
  using Header = NodeHeader<Sync>;
  using Writer = SoleWriter<Sync>;
  static constexpr Link kFirstEnd = Link::first_end(Sync::kFirstPosition + 1);

  Chain(bool single_producer, bool single_consumer) noexcept
      : tail_writer_(single_producer), head_writer_(single_consumer) {
    store_.header(kSentinel).stamp(kFirstEnd, {Sync::kFirstByteTotal, 0});
  }

  [[nodiscard]] NodeStore<T, Sync>& store() noexcept { return store_; }
  [[nodiscard]] const NodeStore<T, Sync>& store() const noexcept { return store_; }
  [[nodiscard]] Writer& tail_writer() noexcept { return tail_writer_; }
  [[nodiscard]] Writer& head_writer() noexcept { return head_writer_; }

  // [head-read] seq_cst; pairs with [head-swap].
  [[gnu::always_inline]] Place head_place() const noexcept { return {head_.load(kSeqCst)}; }

  // False if the node has been reused since it stood at `place`. `link` is never a forward.
  bool read(Place place, Stop& stop) const noexcept {
    if (!read_unforwarded(place, stop)) return false;
    if (stop.link.is_forward()) stop.link = store_.header(kSentinel).link();
    return stop.link.belongs_to(place);
  }

  // The same, but `link` may be a forward.
  [[gnu::always_inline]] bool read_unforwarded(Place place, Stop& stop) const noexcept {
    const Header& node = store_.header(place.node());
    const ByteTotal total = node.total();
    stop = {place, node.link(), total};
    return stop.link.belongs_to(place);
  }

  Stop head() const noexcept {
    Stop stop{};
    while (!read(head_place(), stop)) [[unlikely]] {
      }
    return stop;
  }

  // False if another push has just got in, or the hint is behind for some other reason.
  [[gnu::always_inline]] bool read_tail_at_hint(Tail<Sync>& tail) const noexcept {
    // [hint-read] acquire; pairs with [hint-written].
    return read_tail(Place{tail_hint_.load(kAcquire)}, tail);
  }

  [[gnu::always_inline]] Tail<Sync> tail() const noexcept {
    Tail<Sync> found{};
    if (read_tail_at_hint(found)) [[likely]] {
      return found;
    }
    return walk_to_tail();
  }

  // A push takes effect here, unless it has to evict. `last` is the place of its last node.
  [[gnu::always_inline]] bool append(const Tail<Sync>& tail, NodeRef first, Place last) noexcept {
    const Link link = Link::to(Place::of(first, tail.end.position()));
    if (!tail_writer_.swap(tail.node->link_word(), tail.end.word, link.word)) return false;
    advance_hint(last);
    return true;
  }

  // The caller must share the tail.
  bool replace_end(const Tail<Sync>& tail, Link link) noexcept {
    return Writer::swap_shared(tail.node->link_word(), tail.end.word, link.word);
  }

  // A pop takes effect here.
  [[gnu::always_inline]] bool advance_head(Place from, Place to) noexcept {
    return head_writer_.swap(head_, from.word, to.word);
  }
  // So do eviction and expiry, for which the head is always shared.
  [[gnu::always_inline]] bool advance_shared_head(Place from, Place to) noexcept {
    return Writer::swap_shared(head_, from.word, to.word);
  }

  void back_off_from_tail(std::uint32_t& free_losses) const noexcept {
    back_off<Sync>(tail_hint_, free_losses);
  }
  void back_off_from_head(std::uint32_t& free_losses) const noexcept {
    back_off<Sync>(head_, free_losses);
  }

  // If the queue is empty, lets the sentinel stand in for its one node, which would otherwise keep
  // a chunk alive. For one thread at a time, which must share both ends.
  void rest_on_sentinel() noexcept {
    const Stop last = head();
    if (!last.link.is_end() || last.place.node() == kSentinel) return;
    const Place place = Place::of(kSentinel, last.place.position());
    store_.header(kSentinel).stamp(last.link, last.total);
    const Link forward = Link::to(Place::of(kSentinel, last.link.position()));
    if (!replace_end({&store_.header(last.place.node()), last.link, last.total}, forward)) return;
    advance_shared_head(last.place, place);  // If this fails, the head is past both.
    advance_hint(place);
  }

  // Makes the hint no older than the head is now.
  void refresh_hint() const noexcept { advance_hint(head_place()); }

 private:
  [[gnu::always_inline]] bool read_tail(Place place, Tail<Sync>& tail) const noexcept {
    Header& node = store_.header(place.node());
    const Link link = node.link();
    tail = {&node, link, node.total()};
    return link.is_end() && link.belongs_to(place);
  }

  [[gnu::noinline]] Tail<Sync> walk_to_tail() const noexcept {
    // [hint-read] acquire; pairs with [hint-written].
    Place place{tail_hint_.load(kAcquire)};
    Tail<Sync> found{};
    while (!read_tail(place, found)) {
      if (!found.end.belongs_to(place)) {
        place = head_place();
      } else {
        place = found.end.is_forward() ? Place::of(kSentinel, place.position()) : found.end.next();
      }
    }
    advance_hint(place);
    return found;
  }

  // The check keeps a thread that was preempted after its swap from setting the hint far back.
  [[gnu::always_inline]] void advance_hint(Place place) const noexcept {
    if (distance(Place{tail_hint_.load(kRelaxed)}.position(), place.position()) >= 0) [[likely]] {
      // [hint-written] release; pairs with [hint-read], for the node's total and its chunk.
      tail_hint_.store(place.word, kRelease);
    }
  }

  static constexpr Place kStart = Place::of(kSentinel, Sync::kFirstPosition);

  // Some place at or before the tail.
  alignas(kIsolationBytes) mutable Atomic<Sync, std::uint64_t> tail_hint_{kStart.word};
  Writer tail_writer_;

  alignas(kIsolationBytes) Atomic<Sync, std::uint64_t> head_{kStart.word};
  Writer head_writer_;

  alignas(kIsolationBytes) NodeStore<T, Sync> store_;
};

}  // namespace weir::internal
