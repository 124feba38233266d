// The shards of a ShardedQueue, as its consumers and its total see them.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "weir/queue.h"

namespace weir::internal {

template <class T, class SyncType>
class ShardSet {
 public:
  using Sync = SyncType;
  using Value = T;
  static constexpr bool kMayThrow = false;

  ShardSet(std::size_t count, Level total, const Options& options, Sink<T> sink)
      : sink_(std::move(sink)), outlet_(options) {
    if (count == 0 || count > kLargestLimit)
      bad_option("weir: shard_count is %ld, and must be at least 1", count);
    if (total != kMostLevel) outlet_.total = &total_.emplace(*this, total);
    shards.reserve(count);
    while (shards.size() < count) {
      // All shards call the one sink, so a sink with state sees every loss.
      shards.emplace_back(new Queue<T, Sync>(QueueAccess::make_part<T, Sync>(
          options, sink_ ? Sink<T>(std::cref(sink_)) : nullptr, outlet_)));
    }
    repair_.start(*this, &outlet_.mutex);
  }
  // A call in one shard may be using another.
  ~ShardSet() {
    arrivals().waiting.await_absence();
    for_each([](Part& each) { each.await_stragglers(); });
    repair_.stop();
  }

  // A pop touches nothing here once it has its message, so the turn is counted beforehand.
  WEIR_INLINE bool try_pop_plainly(std::optional<T>& out) noexcept {
    typename Callers<Turn, Sync>::Caller* turn = nullptr;
    if (WEIR_UNLIKELY(!turns_.find(Side::kConsumer, turn) || outlet_.shelf.has_any())) return false;
    const std::uint64_t popped = turn->popped.load(kRelaxed);
    if (WEIR_UNLIKELY(popped >= Sync::kRunLength)) return false;
    turn->popped.store(popped + 1, kRelaxed);
    if (WEIR_LIKELY(part(turn->shard.load(kRelaxed)).try_pop_plainly(out))) return true;
    turn->popped.store(popped, kRelaxed);
    return false;
  }

  static bool is_plainly_empty() noexcept { return false; }

  template <class Taker>
  [[gnu::noinline]] Found pop(Request& request, Taker& taker) {
    if (const Found found = outlet_.pop_given_back(request, taker); found != Found::kNothing)
      return found;
    Turn& turn = turns_.find_or_add(Side::kConsumer);
    std::size_t index = turn.shard.load(kRelaxed);
    std::uint64_t popped = turn.popped.load(kRelaxed);
    // A batch that asks again has most likely emptied its last shard.
    if (popped >= Sync::kRunLength || !request.is_first) index = next(index), popped = 0;
    request.most.count = std::min(request.most.count, Sync::kRunLength);
    request.is_of_a_part = true;
    Found all = Found::kDrained;
    for (std::size_t left = shards.size(); left > 0; --left, index = next(index), popped = 0) {
      turn.shard.store(index, kRelaxed);
      turn.popped.store(popped + request.most.count, kRelaxed);
      // A batch would otherwise wait for one shard's cells after another's.
      if (!kTakesOne<Taker>) prefetch_first(part(next(index)));
      const Found found = part(index).pop(request, taker);
      if (found == Found::kMessage || found == Found::kKept) return found;
      if (all != Found::kUnsure && found != Found::kDrained) all = found;
    }
    turn.shard.store(index, kRelaxed);
    turn.popped.store(0, kRelaxed);
    return all;
  }

  std::size_t expire() noexcept {
    return sum([](Part& each) { return each.expire(); });
  }
  std::uint64_t size() noexcept {
    const std::uint64_t count = sum([](Part& each) { return each.size(); });
    return total_ ? std::min(count,
                             std::max(total_->account.limit.count, total_->account.peak().count))
                  : count;
  }
  std::optional<MessageInfo> front() noexcept {
    auto info = outlet_.shelf.has_any() ? outlet_.shelf.front(nullptr) : std::nullopt;
    const Turn& turn = turns_.find_or_add(Side::kOther);
    std::size_t index = turn.shard.load(kRelaxed);
    if (turn.popped.load(kRelaxed) >= Sync::kRunLength) index = next(index);
    for (std::size_t left = shards.size(); left > 0 && !info; --left, index = next(index))
      info = part(index).front();
    return info;
  }
  bool may_have_message() noexcept { return closed() || front().has_value(); }
  bool is_full() noexcept {
    return sum([](Part& each) { return each.is_full(); }) != 0 ||
           (total_ && limits().overflow != Overflow::kGrow && !total_->account.has_room({1, 1}));
  }

  Arrivals<Sync>& arrivals() noexcept { return outlet_.arrivals; }
  Outlet<T, Sync>& outlet() noexcept { return outlet_; }
  void for_each_attention(auto act) noexcept {
    for_each([&act](Part& each) { each.for_each_attention(act); });
  }

  // These act on one shard after another, not on all at one moment.

  bool closed() noexcept {
    return std::all_of(shards.begin(), shards.end(), [](auto& shard) { return shard->closed(); });
  }
  void close() noexcept {
    const typename Presence<Sync>::Stay stay(arrivals().waiting);
    for_each([](Part& each) { each.close(); });
  }
  bool flush(const Wait& wait) { return Flush<Sync>().run(*this, wait); }
  bool find_pending(IsSought is_sought) {
    return std::any_of(shards.begin(), shards.end(), [&](auto& shard) {
      return QueueAccess::core(*shard).find_pending(is_sought);
    });
  }
  int room_fd() {
    return arrivals().room.open(*this, part(0).store.hub.pools_watchers(),
                                total_ ? &total_->account.watchers : nullptr);
  }
  void watch_room() noexcept {
    for_each([](Part& each) { each.watch_room(); });
  }
  Limits limits() noexcept { return part(0).limits(); }
  void set_limits(const Limits& limits) {
    for_each([&limits](Part& each) { each.set_limits(limits); });
  }
  void shrink() noexcept {
    for_each([](Part& each) { each.shrink(); });
  }

  [[nodiscard]] Stats stats() noexcept {
    Stats all;
    for_each([&all](Part& each) { all += each.stats(); });
    if (!total_) return all;
    // The shards are not read at one moment, and have peaked at different ones.
    const Level peak = total_->account.peak();
    const Level load = level_of(all.count, all.bytes).at_most(total_->account.limit.at_least(peak));
    const Level excess = load.beyond(total_->account.limit);
    all.count = load.count;
    all.bytes = load.bytes;
    all.peak_count = std::max(load.count, peak.count);
    all.peak_bytes = std::max(load.bytes, peak.bytes);
    all.excess_count = std::max(all.excess_count, excess.count);
    all.excess_bytes = std::max(all.excess_bytes, excess.bytes);
    return all;
  }

  [[nodiscard]] std::size_t allocated_bytes() noexcept {
    return shards.capacity() * (sizeof(shards[0]) + sizeof(*shards[0])) + turns_.allocated_bytes() +
           outlet_.shelf.allocated_bytes() + sum([](Part& each) { return each.allocated_bytes(); });
  }

  void repair_after_fork() noexcept {
    arrivals().repair_after_fork();
    turns_.repair_after_fork();
    for_each([](Part& each) { each.repair_calls_after_fork(); });
    outlet_.loans.repair_after_fork();
    if (!total_) return;
    Level held;
    for_each([&held](Part& each) { held += each.store.track.load() + each.store.hub.lent.load(); });
    total_->account.refund(total_->account.used() - held);
  }

 private:
  using Part = Core<Ordered<T, Sync>>;

  // Relaxed: any turn is a valid one.
  struct Turn {
    void on_new_thread() noexcept {}
    void on_lost_call() noexcept {}

    Atomic<Sync, std::size_t> shard{0};
    Atomic<Sync, std::uint64_t> popped{0};
  };

  class ShardsTotal final : public Total<Sync> {
   public:
    ShardsTotal(ShardSet& set, Level limit) noexcept : Total<Sync>(limit), set_(set) {}

    Level evictable() noexcept override {
      Level in_batches;
      set_.for_each([&](Part& each) {
        const auto& hub = each.store.hub;
        const Locked locked(hub.lent.count() != 0 ? &set_.outlet_.mutex : nullptr);
        in_batches += hub.lent.load().beyond(hub.shelved.load());
      });
      return this->account.used().beyond(in_batches);
    }

    std::optional<Level> evict_for(Level cost) noexcept override {
      const Price price = Price{}.for_shortage(this->account.lacking(cost));
      const auto is_short = [&] { return !this->account.has_room(cost); };
      const auto census = [&] {
        Fullest<Ordered<T, Sync>> fullest;
        set_.for_each([&](Part& each) { each.store.weigh(fullest, price); });
        return fullest;
      };
      const auto victim = Fullest<Ordered<T, Sync>>::find(census, is_short);
      if (victim.part == nullptr) return victim.is_stale() ? std::optional(Level{}) : std::nullopt;
      typename Part::VisitType visit(victim.part->hub, Side::kEvictor);
      return victim.part->evict_at(visit, victim.head, is_short);
    }

    std::size_t expire() noexcept override { return set_.expire(); }
    TimePoint first_deadline() noexcept override {
      TimePoint first = kNever;
      set_.for_each([&](Part& each) {
        first = std::min(first, Expiring<Ordered<T, Sync>>::first_deadline(each.store));
      });
      return first;
    }

   private:
    ShardSet& set_;
  };

  WEIR_INLINE static void prefetch_first(Part& part) noexcept {
    const void* const cell = part.store.track.head.likely_cell();
    __builtin_prefetch(cell);
    __builtin_prefetch(ahead_of(cell, kLineBytes));
  }
  WEIR_INLINE Part& part(std::size_t index) const noexcept {
    return QueueAccess::core(*shards[index]);
  }
  [[nodiscard]] std::size_t next(std::size_t index) const noexcept {
    return index + 1 == shards.size() ? 0 : index + 1;
  }
  void for_each(auto act) const {
    for (const auto& shard : shards) act(QueueAccess::core(*shard));
  }
  std::uint64_t sum(auto count) const noexcept {
    std::uint64_t all = 0;
    for_each([&](Part& each) { all += count(each); });
    return all;
  }

  const Sink<T> sink_;
  std::optional<ShardsTotal> total_;  // It outlives the outlet's descriptor.
  Outlet<T, Sync> outlet_;
  Callers<Turn, Sync> turns_{false, false};
  typename Sync::Repair repair_;

 public:
  std::vector<std::unique_ptr<Queue<T, Sync>>> shards;
};

}  // namespace weir::internal
