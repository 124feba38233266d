// One flow's messages: a chain of them, or a slot for the latest. Lock-free.
//
// Nodes pass between flows, so what is read from one holds only if the word that led to it is found
// unchanged afterwards.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "weir/internal/chain/chain.h"

namespace weir::internal {

// Gives each node its message's number in the order of arrival.
template <class Sync>
struct Numbered : Sync {};
template <class Sync>
struct NodeExtra<Numbered<Sync>> {
  Atomic<Sync, std::uint64_t> arrival{0};  // [field-written] and [field-read], as in NodeHeader.
};

template <class T, class Sync>
class FlowMessages {
 public:
  using ChainType = Chain<T, Numbered<Sync>>;
  using Store = typename ChainType::Store;
  using CursorType = typename ChainType::CursorType;
  using Stop = typename ChainType::Stop;

  // The first message, as it was at one moment.
  struct Front {
    bool exists = false;
    bool in_slot = false;
    std::uint64_t arrival = 0;
    std::uint64_t bytes = 0;
    TimePoint deadline = kNever;
    Stop from{};  // For the slot, only its place is set.
    Stop first{};
  };

  [[nodiscard, gnu::always_inline]] Front front(const Store& store, bool in_slot) noexcept {
    if (in_slot) return latest(store);
    __builtin_prefetch(first_hint_.load(kRelaxed));
    for (Front front;;) {
      front.first = front.from = chain_.read_head(store);
      front.exists = chain_.step(store, front.first) && front.first.place.node() != kSentinel;
      if (front.exists) describe(store, front, front.first.place.node(), front.from.level);
      if ((front.exists || chain_.tail().node() == front.from.place.node()) &&
          chain_.head() == front.from.place) {
        return front;
      }
    }
  }

  // False if that is no longer the first.
  [[gnu::always_inline]] bool take(Store& store, const Front& front, CursorType* own,
                                   std::optional<T>& out) noexcept {
    if (front.in_slot) return swap_latest(store, front, kNoNode, own, out);
    if (const NodeRef from = front.from.place.node(); from != kSentinel)
      prefetch_for_write(store.at(from).marks);
    typename ChainType::Run run;
    typename ChainType::Walk walk{store.at(front.first.place.node()), front.first.level};
    if (!chain_.try_trim(store, front.from.place, walk, walk.level, {}, run)) return false;
    if (const NodeRef next = front.first.node->next(); next != kNoNode) {
      first_hint_.store(store.at(next).node, kRelaxed);
      __builtin_prefetch(store.at(next).node);
    }
    chain_.head_note.fetch_add(front.bytes, kSeqCst);  // [flow-changed]
    chain_.finish(store, run, own, [&out](T& message) { out.emplace(std::move(message)); });
    return true;
  }

  // Links the cursor's node, which holds the message, and numbers it with `number()`. That is asked
  // after the tail has been read, so numbers rise along a chain. False if the flow is closed.
  template <class Number>
  [[gnu::always_inline]] bool append(const Store& store, CursorType& cursor, std::uint64_t bytes,
                                     TimePoint deadline, Number number) noexcept {
    for (;;) {
      const Place tail = chain_.tail();
      if (WEIR_UNLIKELY(tail.has(Place::kClosed))) return false;
      const Stop last = chain_.read_tail(store, tail, tail.position());
      const Level level = last.level.then(bytes);
      const Place place = tail.then(cursor.ref);
      cursor.node->write(level, tail.node(), deadline);
      cursor.node->arrival.store(number(), kRelease);
      if (WEIR_UNLIKELY(!chain_.swap_tail(tail, place))) continue;
      chain_.leave_hint(place, level);
      last.node->link(cursor.ref);
      return true;
    }
  }

  // Puts the cursor's node in the slot, and what was there in `out`. False if the slot has changed.
  bool replace(Store& store, const Front& old, CursorType& cursor, std::uint64_t bytes,
               TimePoint deadline, std::uint64_t arrival, std::optional<T>& out) noexcept {
    cursor.node->write({0, bytes}, kNoNode, deadline);
    cursor.node->arrival.store(arrival, kRelease);
    return swap_latest(store, old, cursor.ref, &cursor, out);
  }

  // It reads the two ends, and no node. The bytes may include those of pops in progress.
  [[nodiscard, gnu::always_inline]] Load load(const Store& store, bool in_slot) const noexcept {
    if (in_slot) {
      const Front front = latest(store);
      return front.exists ? Load{1, front.bytes} : Load{};
    }
    const std::uint64_t gone = chain_.head_note.load(kSeqCst);  // [flow-read]
    const Position head = chain_.head().position();
    const Level last = last_level(store);
    return {(last.position() - head) >> kPositionShift, last.low_bytes - gone};
  }

  [[nodiscard, gnu::always_inline]] Level last_level(const Store& store) const noexcept {
    for (;;) {
      const Place tail = chain_.tail();
      const Level level = chain_.read_tail(store, tail, tail.position()).level;
      if (WEIR_LIKELY(chain_.tail() == tail)) return level;
    }
  }

  [[nodiscard]] bool has_latest() const noexcept { return slot().node() != kNoNode; }

  void close() noexcept {
    slot_.fetch_or(Place::kClosed, kSeqCst);  // [flow-changed]
    for (Place tail = chain_.tail(); !chain_.swap_tail(tail, {tail.word | Place::kClosed});) {
      tail = chain_.tail();
    }
  }

  // One thread at a time. True if the chain then holds no node.
  bool let_go_of_nodes(Store& store) noexcept {
    chain_.rest_on_sentinel(store);
    return chain_.head().node() == kSentinel && chain_.tail().node() == kSentinel;
  }

  void destroy_messages(Store& store) noexcept {
    chain_.destroy_messages(store);
    if (has_latest()) store.at(slot().node()).node->clear();
  }

  [[gnu::always_inline]] void prefetch_tail() const noexcept { chain_.prefetch_tail(); }
  [[gnu::always_inline]] void prefetch_last_node(const Store& store) const noexcept {
    prefetch_for_write(chain_.header(store, chain_.tail().node()));
  }
  [[gnu::always_inline]] void prefetch_head() const noexcept { chain_.prefetch_head(); }
  [[gnu::always_inline]] void prefetch_to_measure() const noexcept {
    __builtin_prefetch(&chain_);
    __builtin_prefetch(&slot_);
  }

  FlowMessages() noexcept { chain_.head_note.store(Sync::kFirstByteTotal, kRelaxed); }

 private:
  // [flow-read] seq_cst; pairs with [flow-changed], as a chain's ends do.
  [[nodiscard]] Place slot() const noexcept { return {slot_.load(kSeqCst)}; }

  static void describe(const Store& store, Front& front, NodeRef ref, Level before) noexcept {
    const auto& node = *store.at(ref).node;
    front.arrival = node.arrival.load(kAcquire);
    front.deadline = node.deadline();
    front.bytes = node.level().low_bytes - before.low_bytes;
  }

  [[nodiscard]] Front latest(const Store& store) const noexcept {
    for (;;) {
      Front front{.in_slot = true};
      front.from.place = slot();
      front.exists = front.from.place.node() != kNoNode;
      if (front.exists) describe(store, front, front.from.place.node(), {});
      if (slot() == front.from.place) return front;
    }
  }

  bool swap_latest(Store& store, const Front& old, NodeRef next, CursorType* own,
                   std::optional<T>& out) noexcept {
    Place seen = old.from.place;
    // [flow-changed]
    if (!slot_.compare_exchange_strong(seen.word, seen.then(next).word, kSeqCst, kRelaxed))
      return false;
    if (!old.exists) return true;
    const auto left = store.at(seen.node());
    out.emplace(std::move(left.node->message));
    Store::empty(left);
    store.pass(left, Passage::kPassed, own);
    return true;
  }

  [[no_unique_address]] ChainType chain_;  // Its head's note counts the bytes that have left.
  Atomic<Sync, std::uint64_t> slot_{0};    // A Place. It fits on the head's cache line.
  // Probably the first message's node, which can then be fetched along with the one before it.
  Atomic<Sync, const Node<T, Numbered<Sync>>*> first_hint_{nullptr};
};

}  // namespace weir::internal
