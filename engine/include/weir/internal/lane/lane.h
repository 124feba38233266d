// One producer's messages, and the credit that it has yet to spend.
//
// The credit is a ceiling on the tail, so the CAS that links a message also pays for it. Any thread
// takes the rest back by clearing a flag in that same word.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "weir/internal/budget/shared_budget.h"
#include "weir/internal/calls/loans.h"
#include "weir/internal/chain/place.h"
#include "weir/internal/lane/lane_tree.h"

namespace weir::internal {

// In a lane's tail.
inline constexpr std::uint64_t kHasCredit = Place::kFirstFlag;
inline constexpr std::uint64_t kAwake = Place::kFirstFlag << 1;  // Clear: consumers may pass it by.

// `Owner` is told of the lane's loans.
template <class T, class Sync, class ChainType, class Owner>
class Lane final : public Lender<T, Sync> {
 public:
  using Tree = LaneTree<Lane, Sync>;
  using Store = typename ChainType::Store;

  Lane(std::uint32_t number, Owner& owner) noexcept : index(number), owner_(owner), chain(number) {}

  // For the producer, while the tail has no credit. Relaxed: [tail-swap] publishes it.
  void set_ceiling(Level level, Load credit) noexcept {
    last_position_.store(level.position() + credit.count * kOneStep, kRelaxed);
    last_bytes_.store(level.low_bytes + credit.bytes, kRelaxed);
  }

  // False if the tail has changed. `to` is `tail`, perhaps with other flags.
  bool swap_without_credit(const Store& store, SharedBudget<Sync>& budget, Place tail,
                           Place to) noexcept {
    Load unspent;
    if (tail.has(kHasCredit)) {
      // Relaxed: if these are of a later lot, the CAS fails.
      unspent = {(last_position_.load(kRelaxed) - tail.position()) >> kPositionShift,
                 last_bytes_.load(kRelaxed) - chain.read(store, tail).level.low_bytes};
    }
    if (!chain.swap_tail(tail, {to.word & ~kHasCredit})) return false;
    if (tail.has(kHasCredit)) budget.recall(unspent);
    return true;
  }

  void give_up_credit(const Store& store, SharedBudget<Sync>& budget) noexcept {
    for (Place tail = chain.tail();
         tail.has(kHasCredit) && !swap_without_credit(store, budget, tail, tail);) {
      tail = chain.tail();
    }
  }

  void close(const Store& store, SharedBudget<Sync>& budget) noexcept {
    Place tail = chain.tail();
    while (!swap_without_credit(store, budget, tail, {tail.word | Place::kClosed}))
      tail = chain.tail();
    if (tail.has(kAwake)) Tree::mark_ready(*this);  // Its last push may have yet to.
  }

  // What eviction could remove.
  [[nodiscard]] Load load(const Store& store) const noexcept {
    Load load;
    chain.measure(store, load);
    return load + this->returned();
  }

  // For a consumer that has found the lane empty. Waking a lane costs its producer some cache
  // misses, so one that is soon used again is given longer the next time. Relaxed: these are only
  // hints.
  [[gnu::always_inline]] void note_empty(const Store& store, SharedBudget<Sync>& budget) noexcept {
    const std::uintptr_t looks = chain.head_note.load(kRelaxed) + 1;
    chain.head_note.store(looks, kRelaxed);
    if (WEIR_UNLIKELY(looks >= patience_.load(kRelaxed))) park(store, budget);
  }
  [[gnu::always_inline]] void note_message() noexcept { chain.head_note.store(0, kRelaxed); }

  // For a push that has found the lane parked, after its CAS.
  void wake() noexcept {
    constexpr Duration kSoon = std::chrono::microseconds(200);
    constexpr std::uint32_t kMostPatience = Sync::kLooksBeforeSleep * 32 + 1;
    const bool soon = now() - parked_at_.load(kRelaxed) < kSoon.count();
    patience_.store(soon ? std::min(8 * patience_.load(kRelaxed), kMostPatience) : 1, kRelaxed);
    Tree::mark_ready(*this);
  }

  void end_loan(std::uint64_t count, const Receipt& sum, Exit exit,
                Refund refund) noexcept override {
    owner_.end_loan({count, sum.bytes}, exit, refund);
  }
  void lose(T& message, DropReason reason) noexcept override { owner_.lose(message, reason); }
  void announce_return() noexcept override {
    Tree::mark_ready(*this);
    owner_.hub().arrivals.announce_one();
  }

  const std::uint32_t index;
  Atomic<Sync, bool> has_producer{true};
  typename Tree::Seat seat;

 private:
  static Duration::rep now() noexcept { return Sync::steady_now().time_since_epoch().count(); }

  [[gnu::noinline]] void park(const Store& store, SharedBudget<Sync>& budget) noexcept {
    note_message();
    const Place tail = chain.tail();
    if (tail.has(kAwake) && (chain.head().position() != tail.position() ||
                             !swap_without_credit(store, budget, tail, {tail.word & ~kAwake}))) {
      return;
    }
    parked_at_.store(now(), kRelaxed);
    Tree::unmark(*this, [this] { return !chain.tail().has(kAwake) && !this->has_returns(); });
  }

  Owner& owner_;
  Atomic<Sync, std::uint32_t> patience_{1};
  Atomic<Sync, Duration::rep> parked_at_{0};
  // The producer writes these once for each lot, so they are not among what every pop reads.
  alignas(kLineBytes) Atomic<Sync, Position> last_position_{0};
  Atomic<Sync, std::uint64_t> last_bytes_{0};

 public:
  mutable ChainType chain;
};

}  // namespace weir::internal
