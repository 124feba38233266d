// One flow: its messages, its statistics, and its key in each ranking.
//
// When a flow is freed, this object waits for the next flow of its priority. So a search that still
// has its address finds a flow there, empty or not.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "weir/flow_options.h"
#include "weir/internal/calls/loans.h"
#include "weir/internal/flow/flow_counts.h"
#include "weir/internal/flow/flow_messages.h"
#include "weir/internal/flow/tier.h"

namespace weir::internal {

constexpr Key key_of_number(std::uint64_t number) noexcept { return kHighestKey - number; }
// Deadlines that are within four microseconds can share a key.
constexpr Key key_of_deadline(TimePoint deadline) noexcept {
  const auto left = static_cast<std::uint64_t>(kNever.time_since_epoch().count()) -
                    static_cast<std::uint64_t>(deadline.time_since_epoch().count());
  return std::max<Key>(left >> (64 - kKeyBits), 1);
}
constexpr TimePoint earliest_deadline_with(Key key) noexcept {
  if (key <= 1) return kNever;
  const std::uint64_t left = ((key + 1) << (64 - kKeyBits)) - 1;
  return TimePoint(Duration(static_cast<std::uint64_t>(kNever.time_since_epoch().count()) - left));
}

// `Owner` is told of the flow's loans. What says "relaxed" here is a setting or a hint.
template <class T, class Sync, class Owner>
class Flow final : public Lender<T, Sync> {
 public:
  using TierType = Tier<Flow, Sync>;
  using Messages = FlowMessages<T, Sync>;
  using Store = typename Messages::Store;
  using Front = typename Messages::Front;

  Flow(Owner& owner, int own_priority) noexcept : priority(own_priority), owner_(owner) {}

  // For a flow that holds nothing and has no handle.
  void begin(const Store& store, const FlowOptions& options) noexcept {
    weight_.store(static_cast<std::uint32_t>(options.weight), kRelaxed);
    keeps_latest_.store(options.keep_latest, kRelaxed);
    first_level_ = messages.last_level(store);
    counts.clear();
  }

  [[nodiscard]] std::uint32_t weight() const noexcept { return weight_.load(kRelaxed); }
  [[nodiscard]] bool keeps_latest() const noexcept { return keeps_latest_.load(kRelaxed); }
  [[nodiscard]] FlowOptions options() const noexcept {
    return {priority, weight(), keeps_latest()};
  }

  [[nodiscard, gnu::always_inline]] Front front(const Store& store) noexcept {
    return messages.front(store, keeps_latest());
  }
  // What eviction could remove.
  [[nodiscard, gnu::always_inline]] Load load(const Store& store) const noexcept {
    // Through has_returns(), of a push and a batch that comes back, one sees the other.
    const Load returned = WEIR_UNLIKELY(this->has_returns()) ? this->returned() : Load{};
    return messages.load(store, keeps_latest()) + returned;
  }

  // Asks for the cache lines together, so that their waits overlap.
  [[gnu::always_inline]] void prefetch_to_remove(Ranking ranking) const noexcept {
    messages.prefetch_head();
    counts.prefetch();
    if (ranking != kNextToServe) messages.prefetch_to_measure();
  }

  // A double's bits rise with it. Two quotients get one key only if they agree to twelve digits.
  [[nodiscard, gnu::always_inline]] Key key_of_load(Ranking ranking, Load load) const noexcept {
    const auto held = static_cast<double>(ranking == kMostBytes ? load.bytes : load.count);
    return load.count == 0 ? 0 : (std::bit_cast<Key>(held / weight()) >> (63 - kKeyBits)) + 1;
  }

  // A listed flow has no bound of 0, so a push need not insist on its keys. A push lists it with
  // the word that it read before it insisted, and so fails if the flow was found empty meanwhile.
  // [flow-read] and [flow-changed], all three.
  [[nodiscard, gnu::always_inline]] std::uint64_t listing() const noexcept {
    return listing_.load(kSeqCst);
  }
  static constexpr std::uint64_t kListed = 1;
  void list(std::uint64_t seen) noexcept {
    listing_.compare_exchange_strong(seen, seen | kListed, kSeqCst, kRelaxed);
  }
  void unlist() noexcept {
    for (std::uint64_t seen = listing();
         !listing_.compare_exchange_strong(seen, (seen | kListed) + 1, kSeqCst, kRelaxed);) {
    }
  }

  // Lent messages are part of the load. Its parts are not read at one moment, so `most` caps it.
  [[nodiscard]] Stats stats(const Store& store, Load most) noexcept {
    Stats stats = counts.read();
    const Load load = count_accepted(store, stats).at_most(most);
    add_load(stats, load, kNoLimit);
    counts.raise_peak(load);
    stats.peak_count = std::max(stats.peak_count, load.count);
    stats.peak_bytes = std::max(stats.peak_bytes, load.bytes);
    return stats;
  }

  // The queue is one holder, and each handle is another. The last destroys the flow.
  // [released] seq_cst; pairs with itself and with [unheld].
  void hold() noexcept { holders_.fetch_add(1, kRelaxed); }
  void release() noexcept {
    if (holders_.fetch_sub(1, kSeqCst) == 1) destroy<Sync>(this);
  }
  [[nodiscard]] bool is_unused(const Store& store) noexcept {
    if (holders_.load(kAcquire) != 1) return false;  // [unheld]
    Stats stats = counts.read();
    return count_accepted(store, stats).count == 0;
  }

  void end_loan(std::uint64_t count, const Receipt& sum, Exit exit,
                Refund refund) noexcept override {
    owner_.end_loan(*this, {count, sum.bytes}, exit, refund);
  }
  void lose(T& message, DropReason reason) noexcept override { owner_.lose(message, reason); }
  void announce_return() noexcept override { owner_.announce_return(*this); }
  [[nodiscard]] bool is_superseded(std::uint64_t ticket) const noexcept override {
    return keeps_latest() && (latest_loan.load(kRelaxed) != ticket || messages.has_latest());
  }

  // The first cache line is what every call reads.
  typename TierType::Seat seat;
  const int priority;

 private:
  // Returns the load: what was accepted, and has not been counted as gone.
  Load count_accepted(const Store& store, Stats& stats) const noexcept {
    const Load gone{stats.delivered + stats.evicted + stats.expired,
                    stats.delivered_bytes + stats.evicted_bytes + stats.expired_bytes};
    if (!keeps_latest()) {
      const Level last = messages.last_level(store);
      stats.accepted = count_near(gone.count, last.position() - first_level_.position());
      stats.accepted_bytes = last.low_bytes - first_level_.low_bytes;
    }
    return stats.accepted > gone.count ? Load{stats.accepted, stats.accepted_bytes} - gone : Load{};
  }

  Atomic<Sync, std::uint32_t> weight_{1};
  Atomic<Sync, bool> keeps_latest_{false};
  Atomic<Sync, std::uint64_t> listing_{0};

  Owner& owner_;
  Atomic<Sync, std::uint64_t> holders_{1};
  Level first_level_;

 public:
  // When flows take turns: its place in line, and how much of its turn it has had.
  Atomic<Sync, std::uint64_t> turn{0};
  Atomic<Sync, std::uint32_t> served{0};
  Atomic<Sync, std::uint64_t> latest_loan{0};  // Its ticket, or 0 after a push.
  Flow* next_spare = nullptr;

  Messages messages;
  FlowCounts<Sync> counts;
};

}  // namespace weir::internal
