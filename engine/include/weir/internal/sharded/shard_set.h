// The shards of a ShardedQueue, as its consumers and its budget see them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "weir/internal/budget/census.h"
#include "weir/queue.h"

namespace weir::internal {

template <class T, class Sync>
class ShardSet {
 public:
  // Long enough to stay out of the producers' way, and short enough to starve no shard.
  static constexpr std::uint32_t kRunLength = 64;

  ShardSet(std::size_t count, Load total, const Options& options, Sink<T> sink)
      : sink_(std::move(sink)), hub_(options) {
    if (count == 0 || count > kLargestLimit) {
      throw std::invalid_argument("weir: shard_count is " +
                                  std::to_string(static_cast<std::ptrdiff_t>(count)) +
                                  ", and must be at least 1");
    }
    if (total != kNoLimit) total_.emplace(*this, total);
    shards.reserve(count);
    while (shards.size() < count) {
      // All shards call the one sink, so a sink with state sees every loss.
      shards.emplace_back(new Queue<T, Sync>(
          QueueAccess::make_part<T, Sync>(options, sink_ ? Sink<T>(std::cref(sink_)) : nullptr,
                                          {&hub_, total_ ? &*total_ : nullptr})));
    }
  }
  // A call in one shard may be using another.
  ~ShardSet() {
    hub_.await_stragglers();
    turns_.await_stragglers();
    for (std::size_t i = 0; i < shards.size(); ++i) core(i).await_stragglers();
  }

  // What PopCalls needs.
  Outlet<T, Sync>& hub() noexcept { return hub_; }
  Loans<T, Sync>& loans() noexcept { return hub_.loans; }
  Lender<T, Sync>* lender() noexcept { return nullptr; }
  [[nodiscard]] bool has_returns() const noexcept { return hub_.loans.has_returns(); }

  [[nodiscard]] std::uint64_t count_up_to(std::uint64_t most) noexcept {
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < shards.size() && count < most; ++i) count += core(i).load().count;
    return count;
  }

  [[gnu::noinline]] Found pop(Request request, std::optional<T>& out, Receipt& receipt) noexcept {
    const typename Callers<Turn, Sync>::Visit visit(turns_, kEachThread);
    Turn& turn = visit.record.state;
    Found all = Found::kDrained;
    for (std::size_t left = shards.size(); left > 0; --left) {
      const Found found = core(turn.shard).pop(request, out, receipt);
      const bool removed = found == Found::kMessage || found == Found::kOverdue;
      if (found == Found::kLostRace || (found == Found::kKept && !request.only_overdue))
        return found;
      if (!removed || ++turn.popped == kRunLength) turn = {next(turn.shard), 0};
      if (removed) return found;
      if (all != Found::kKept && found != Found::kDrained) all = found;
    }
    return all;
  }

  void close() noexcept {
    const typename Presence<Sync>::Stay stay(hub_.waiting);
    for (const auto& shard : shards) shard->close();
  }

  [[nodiscard]] Stats stats() const noexcept {
    Stats sum;
    for (const auto& shard : shards) sum += shard->stats();
    if (!total_) return sum;
    // The shards are not read at one moment, and have peaked at different ones.
    const Load peak = total_->peak();
    const Load most = total_->shared.limit().at_least(peak);
    sum.count = std::min(sum.count, most.count);
    sum.bytes = std::min(sum.bytes, most.bytes);
    sum.peak_count = std::max(sum.count, std::min(sum.peak_count, peak.count));
    sum.peak_bytes = std::max(sum.bytes, std::min(sum.peak_bytes, peak.bytes));
    const Load excess = Load{sum.count, sum.bytes}.beyond(total_->shared.limit());
    sum.excess_count = std::max(sum.excess_count, excess.count);
    sum.excess_bytes = std::max(sum.excess_bytes, excess.bytes);
    return sum;
  }

  [[nodiscard]] std::size_t allocated_bytes() noexcept {
    std::size_t bytes = shards.capacity() * sizeof(shards[0]) + turns_.allocated_bytes() +
                        (total_ ? total_->allocated_bytes() : 0);
    for (const auto& shard : shards) bytes += shard->memory_bytes();
    return bytes;
  }

 private:
  struct Turn {
    std::size_t shard = 0;
    std::uint32_t popped = 0;
  };

  class ShardsTotal final : public Total<Sync> {
   public:
    ShardsTotal(ShardSet& set, Load limit) : Total<Sync>(limit), set_(set) {}

    bool expire_one() noexcept override {
      for (std::size_t i = 0; i < set_.shards.size(); ++i) {
        if (set_.core(i).has_deadlines() && set_.shards[i]->expire() > 0) return true;
      }
      return false;
    }

    TimePoint first_deadline() noexcept override {
      TimePoint first = kNever;
      for (std::size_t i = 0; i < set_.shards.size(); ++i) {
        first = std::min(first, set_.core(i).own_first_deadline());
      }
      return first;
    }

    std::optional<Load> evict_from_fullest(Load missing) noexcept override {
      const auto lacking = [&] { return this->lacking(missing); };
      const auto count = [&](auto& census) {
        for (std::size_t i = 0; i < set_.shards.size(); ++i) {
          census.add(set_.core(i), set_.core(i).evictable());
        }
      };
      for (Load needed = lacking(); needed != Load{};) {
        const auto census = Census<QueueCore<T, Sync>>::take(measure_of(needed),
                                                             this->shared.limit(), count, lacking);
        needed = census.lacking;
        if (needed == Load{} || measure_of(needed) != census.measure) continue;
        // Credit that calls in progress hold will be back, or will be a message that can go.
        if (census.most == 0 || (set_.loans().is_open() && !needed.is_within(census.all)))
          return std::nullopt;
        if (const auto freed = census.fullest->evict_one(Refund::kNotTheBudget)) return freed;
      }
      return Load{};
    }

   private:
    ShardSet& set_;
  };

  QueueCore<T, Sync>& core(std::size_t index) const noexcept {
    return QueueAccess::core(*shards[index]);
  }
  [[nodiscard]] std::size_t next(std::size_t index) const noexcept {
    return index + 1 == shards.size() ? 0 : index + 1;
  }

  const Sink<T> sink_;
  Outlet<T, Sync> hub_;
  std::optional<ShardsTotal> total_;
  Callers<Turn, Sync> turns_;

 public:
  std::vector<std::unique_ptr<Queue<T, Sync>>> shards;
};

}  // namespace weir::internal
