// The queue's messages as a linked list, and the two swaps that change it.
//
// The head names the node of the message that left last, whose total is the base that bytes are
// counted from. A push swaps the last node's end link for a link to its own finished node. Whoever
// swaps the head owns the messages that it passes over. Count and bytes are differences between the
// two ends, so no counter is shared.
#pragma once

#include <cstdint>

#include "weir/internal/back_off.h"
#include "weir/internal/lease.h"
#include "weir/internal/link.h"
#include "weir/internal/node.h"
#include "weir/internal/node_store.h"
#include "weir/internal/rules.h"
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

// One thread's standing at both ends.
struct Claims {
  Claim tail;
  Claim head;
};

template <class T, class Sync>
class Chain {
 public:
  using Header = NodeHeader<Sync>;
  static constexpr Link kFirstEnd = Link::first_end(Sync::kFirstPosition + 1);

  Chain(bool single_producer, bool single_consumer, bool leases) noexcept
      : tail_lease_(tail_, single_producer, leases), head_lease_(head_, single_consumer, leases) {
    store_.header(kSentinel).stamp(kFirstEnd, {Sync::kFirstByteTotal, 0});
  }

  [[nodiscard]] NodeStore<T, Sync>& store() noexcept { return store_; }
  [[nodiscard]] const NodeStore<T, Sync>& store() const noexcept { return store_; }
  // Even a look at the queue may have to end a lease.
  [[nodiscard]] Lease<Sync>& tail_lease() const noexcept { return tail_lease_; }
  [[nodiscard]] Lease<Sync>& head_lease() const noexcept { return head_lease_; }

  // [head-read] seq_cst; pairs with [head-swap].
  [[gnu::always_inline]] Place head_place() const noexcept { return {head_.place.load(kSeqCst)}; }
  // Relaxed: the holder of the lease wrote it, or else its next store fails.
  [[gnu::always_inline]] Place own_head_place() const noexcept {
    return {head_.place.load(kRelaxed)};
  }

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
    return read_tail(Place{tail_.place.load(kAcquire)}, tail);
  }

  [[gnu::always_inline]] Tail<Sync> tail() const noexcept {
    Tail<Sync> found{};
    if (read_tail_at_hint(found)) [[likely]] {
      return found;
    }
    return walk_to_tail();
  }

  // Whether the tail is still `seen`. If not, a lease must not keep the next try from succeeding.
  bool stays_at(const Tail<Sync>& seen) const noexcept {
    if (seen.is_current()) return true;
    tail_lease_.end_chase();
    return false;
  }

  // A push takes effect at one of these three, unless it has to evict. The first ends any lease,
  // the second can use or earn one, and the third needs it. `last` is the place of its last node.
  bool append(const Claims& mine, const Tail<Sync>& tail, NodeRef first, Place last) noexcept {
    if (!replace_end(mine, tail, Link::to(Place::of(first, tail.end.position())))) return false;
    advance_hint(last);
    return true;
  }
  template <bool kLeasing>
  [[gnu::always_inline]] bool append_one(Claims& mine, const Tail<Sync>& tail,
                                         Place last) noexcept {
    auto& word = tail.node->link_word();
    if (!(kLeasing ? tail_lease_.store_or_swap(mine.tail, word, tail.end.word, last.word, 1)
                   : Lease<Sync>::swap_unleased(mine.tail, word, tail.end.word, last.word, 1))) {
      return false;
    }
    advance_hint(last);
    return true;
  }
  [[gnu::always_inline]] bool store_link(const Claims& mine, Header& tail, Place last) noexcept {
    if (!tail_lease_.store(mine.tail, tail.link_word(), last.word)) return false;
    set_hint(last);
    return true;
  }

  bool replace_end(const Claims& mine, const Tail<Sync>& tail, Link link) noexcept {
    return tail_lease_.swap(mine.tail, tail.node->link_word(), tail.end.word, link.word);
  }

  // A pop, an eviction or an expiry takes effect at one of these three, which differ as above.
  bool advance_head(const Claims& mine, Place from, Place to) noexcept {
    return head_lease_.swap(mine.head, head_.place, from.word, to.word);
  }
  template <bool kLeasing>
  [[gnu::always_inline]] bool advance_head_by(Claims& mine, Place from, Place to,
                                              std::uint64_t count) noexcept {
    const auto length = static_cast<std::uint16_t>(count);
    return kLeasing
               ? head_lease_.store_or_swap(mine.head, head_.place, from.word, to.word, length)
               : Lease<Sync>::swap_unleased(mine.head, head_.place, from.word, to.word, length);
  }
  [[gnu::always_inline]] bool store_head(const Claims& mine, Place to) noexcept {
    return head_lease_.store(mine.head, head_.place, to.word);
  }

  // Whether both ends were the true ones when the head was read. `tail` was read before that, and
  // so was `head_mark`. The head may have moved since: a busy consumer would never let it stand
  // still.
  [[gnu::always_inline]] bool confirms_ends(const Claims& mine, std::uint64_t head_mark,
                                            const Tail<Sync>& tail) const noexcept {
    return head_lease_.hid_nothing_since(head_mark, mine.head) &&
           !tail_lease_.may_hide_stores(mine.tail) && tail.is_current();
  }

  // A thread that stands aside keeps no lease, which others would have to take by force.
  bool back_off_from_tail(const Claims& mine, std::uint32_t& free_losses) const noexcept {
    return back_off_from(tail_, mine, free_losses);
  }
  void back_off_from_head(const Claims& mine, std::uint32_t& free_losses) const noexcept {
    back_off_from(head_, mine, free_losses);
  }

  // If the queue is empty, lets the sentinel stand in for its one node, which would otherwise keep
  // a chunk alive. For one thread at a time.
  void rest_on_sentinel(const Claims& mine) noexcept {
    const Stop last = head();
    if (!last.link.is_end() || last.place.node() == kSentinel) return;
    const Place place = Place::of(kSentinel, last.place.position());
    store_.header(kSentinel).stamp(last.link, last.total);
    const Link forward = Link::to(Place::of(kSentinel, last.link.position()));
    if (!replace_end(mine, {&store_.header(last.place.node()), last.link, last.total}, forward))
      return;
    advance_head(mine, last.place, place);  // If this fails, the head is past both.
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
    Place place{tail_.place.load(kAcquire)};
    Tail<Sync> found{};
    for (unsigned steps = 1; !read_tail(place, found); ++steps) {
      if (steps % 16 == 0) tail_lease_.end_chase();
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
    if (distance(Place{tail_.place.load(kRelaxed)}.position(), place.position()) >= 0) [[likely]] {
      set_hint(place);
    }
  }
  // [hint-written] release; pairs with [hint-read], for the node's total and its chunk.
  [[gnu::always_inline]] void set_hint(Place place) const noexcept {
    tail_.place.store(place.word, kRelease);
  }

  [[gnu::noinline]] bool back_off_from(const End<Sync>& end, const Claims& mine,
                                       std::uint32_t& free_losses) const noexcept {
    tail_lease_.give_back(mine.tail);
    head_lease_.give_back(mine.head);
    return back_off<Sync>(end.place, free_losses);
  }

  static constexpr Place kStart = Place::of(kSentinel, Sync::kFirstPosition);

  End<Sync> tail_{kStart.word};  // A hint: some place at or before the tail.
  End<Sync> head_{kStart.word};

  alignas(kIsolationBytes) mutable Lease<Sync> tail_lease_;
  mutable Lease<Sync> head_lease_;
  NodeStore<T, Sync> store_;
};

}  // namespace weir::internal
