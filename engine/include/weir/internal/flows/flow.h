// A flow, its messages, and the priority that it belongs to. All of it is under the queue's mutex,
// but for the count of a flow's handles.
#pragma once

#include <bit>

#include "weir/flow_options.h"
#include "weir/internal/core/loans.h"
#include "weir/internal/flows/ranking.h"

namespace weir::internal {

// A place in a line: that of a message, or of a flow where flows take turns.
struct InLine {
  InLine* older = nullptr;
  InLine* newer = nullptr;
};

template <class T, class Sync>
struct Flow : Loans<T, Sync>::Source, InLine {
  struct alignas(std::max(kLineBytes / 2, alignof(T))) Node : InLine {
    Node() noexcept {}
    ~Node() {}

    Node* next = nullptr;  // In its flow.
    Flow* flow = nullptr;
    const void* ahead = nullptr;  // To prefetch: the flow of the next in line, or a later spare.
    std::uint64_t bytes = 0;
    TimePoint deadline = kNever;
    union {
      T message;
    };
  };

  enum Order { kByCount, kByBytes, kByDeadline };

  struct alignas(kLineBytes) Tier {
    explicit Tier(int of) noexcept : priority(of) {}
    WEIR_INLINE bool is_ranked() const noexcept {
      return by_count.is_in_use() || by_bytes.is_in_use();
    }
    WEIR_INLINE void prefetch() const noexcept { by_count.prefetch(), by_bytes.prefetch(); }

    // As a flow's. That of the lowest is not kept, so that one priority needs no such line.
    Level held;
    List<InLine> line;  // Where priorities are served apart.
    alignas(kLineBytes) const int priority;
    bool is_lowest = false;
    Ranking<Flow, kByCount> by_count;
    Ranking<Flow, kByBytes> by_bytes;
  };

  // Throws std::bad_alloc.
  Flow(std::string_view its_name, const FlowOptions& its_options, Tier& its_tier)
      : tier(its_tier),
        per_weight(1 / static_cast<double>(its_options.weight)),
        keeps_latest(its_options.keep_latest),
        options(its_options),
        name(its_name) {}

  // The queue has one reference, and each handle another. The last of them frees it.
  void hold() noexcept { references_.fetch_add(1, kRelaxed); }
  void release() noexcept {
    // [released] acq_rel; pairs with itself and with [unreferenced].
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }
  // [unreferenced] acquire; pairs with [released].
  [[nodiscard]] bool is_dead() const noexcept {
    return held.count + in_batches.count == 0 && references_.load(kAcquire) == 1;
  }

  // The highest key is that of the flow which holds most for its weight, or which expires first.
  WEIR_INLINE std::int64_t key(int order) const noexcept {
    if (order == kByDeadline) {
      // Only its first message can expire. The shelf sees to that if it is there.
      const bool has_first = first != nullptr && this->shelved.count() == 0;
      return has_first ? ~first->deadline.time_since_epoch().count() : kUnranked;  // As kNever is.
    }
    const auto amount = static_cast<std::int64_t>(order == kByCount ? held.count : held.bytes);
    // Numbers that are not negative compare as their bits do.
    const auto share = std::bit_cast<std::int64_t>(static_cast<double>(amount) * per_weight);
    return held.count != 0 ? share : kUnranked;
  }

  // Its messages are numbered in the order in which they were accepted.
  WEIR_INLINE std::uint64_t first_position() const noexcept {
    return this->shelved.count() + in_batches.count + delivered.count + evicted.count +
           expired.count;
  }
  [[nodiscard]] std::uint64_t end_position() const noexcept {
    return first_position() + held.count - this->shelved.count();
  }

  WEIR_INLINE Level& total_of(Exit exit) noexcept {
    return exit == Exit::kDelivered ? delivered : exit == Exit::kEvicted ? evicted : expired;
  }
  [[nodiscard]] Stats stats() const noexcept {
    Stats all = rare;
    add_level(held + in_batches, all.count, all.bytes);
    add_level(held + in_batches + delivered + evicted + expired, all.accepted, all.accepted_bytes);
    add_level(delivered, all.delivered, all.delivered_bytes);
    add_level(evicted, all.evicted, all.evicted_bytes);
    add_level(expired, all.expired, all.expired_bytes);
    add_level(peak, all.peak_count, all.peak_bytes);
    return all;
  }

  Tier& tier;
  const double per_weight;
  std::uint32_t slots[3]{};  // By Order.
  const bool keeps_latest;

  // Pushes, pops and evictions write one cache line. Batches write the next.
  alignas(kLineBytes) Node* first = nullptr;
  Node* last = nullptr;
  Level held;  // What can be evicted: its list, and its part of the shelf.
  Level evicted;
  Level delivered;
  Level in_batches;
  Level peak;
  Level expired;

  std::int64_t served = 0;          // In this turn.
  std::uint64_t newest_ticket = 0;  // That of its newest message, if that has been lent.
  const FlowOptions options;
  Stats rare;  // Refusals and replacements.
  const std::string name;

 private:
  Atomic<Sync, std::uint64_t> references_{1};
};

}  // namespace weir::internal
