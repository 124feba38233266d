// A flow, its messages, and the priority that it belongs to. All of it is under the queue's mutex,
// but for the count of a flow's handles.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "weir/flow_options.h"
#include "weir/internal/core/loans.h"
#include "weir/internal/flows/ranking.h"

namespace weir::internal {

// A list through the members `older` and `newer`.
template <class Item>
struct List {
  WEIR_INLINE void append(Item& item) noexcept {
    item.older = std::exchange(newest, &item);
    item.newer = nullptr;
    (item.older != nullptr ? item.older->newer : oldest) = &item;
  }
  WEIR_INLINE void remove(Item& item) noexcept {
    (item.older != nullptr ? item.older->newer : oldest) = item.newer;
    (item.newer != nullptr ? item.newer->older : newest) = item.older;
  }

  Item* oldest = nullptr;
  Item* newest = nullptr;
};

template <class T, class Sync>
struct alignas(kLineBytes) Flow {
  using Source = typename Loans<T, Sync>::Source;

  struct Node {
    Node() noexcept {}
    ~Node() {}

    Node* next = nullptr;  // In its flow, or among the spare ones.
    Node* older = nullptr;
    Node* newer = nullptr;
    Flow* flow = nullptr;
    std::uint64_t bytes = 0;
    TimePoint deadline = kNever;
    union {
      T message;
    };
  };

  // Who is served next: one of these is in use, for the whole queue or for each priority.
  struct Line {
    List<Node> by_arrival;
    List<Flow> by_turns;
  };

  enum Slot { kByCount, kByBytes, kByDeadline };

  struct alignas(kLineBytes) Tier {
    explicit Tier(int of) noexcept : priority(of) {}

    Level held;  // As a flow's.
    Line line;
    const int priority;
    alignas(kLineBytes) Ranking<Flow, kByCount> by_count;
    Ranking<Flow, kByBytes> by_bytes;
  };

  static Flow& of(Source& source) noexcept { return *static_cast<FlowSource&>(source).flow; }

  // Throws std::bad_alloc.
  Flow(std::string_view its_name, const FlowOptions& its_options, Tier& its_tier)
      : tier(its_tier), options(its_options), name(its_name) {
    source.flow = this;
  }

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

  // Numbers that are not negative compare as their bits do.
  WEIR_INLINE std::int64_t key_for(std::uint64_t amount) const noexcept {
    const auto share = static_cast<double>(static_cast<std::int64_t>(amount)) /
                       static_cast<double>(options.weight);
    return held.count != 0 ? std::bit_cast<std::int64_t>(share) : kUnranked;
  }
  // Only its first message can expire. The loans see to that if it is on the shelf.
  [[nodiscard]] TimePoint first_deadline() const noexcept {
    return first != nullptr && source.shelved.count() == 0 ? first->deadline : kNever;
  }

  [[nodiscard]] Stats stats() const noexcept {
    Stats all = rare;
    add_level(held + in_batches, all.count, all.bytes);
    add_level(accepted, all.accepted, all.accepted_bytes);
    add_level(exits[0], all.delivered, all.delivered_bytes);
    add_level(exits[1], all.evicted, all.evicted_bytes);
    add_level(exits[2], all.expired, all.expired_bytes);
    add_level(peak, all.peak_count, all.peak_bytes);
    return all;
  }

  // Two cache lines change with its traffic.
  Node* first = nullptr;
  Node* last = nullptr;
  Level held;  // What can be evicted: its list, and its part of the shelf.
  Level accepted;
  std::uint32_t slots[3]{};
  std::uint32_t served = 0;  // In this turn.
  Level exits[3];
  Level peak;

  Tier& tier;
  const FlowOptions options;
  Level in_batches;
  Flow* older = nullptr;
  Flow* newer = nullptr;
  struct FlowSource : Source {
    Flow* flow = nullptr;
  } source;
  std::uint64_t newest_ticket = 0;  // That of its newest message, if that has been lent.
  Stats rare;                       // Refusals and replacements.
  const std::string name;

 private:
  Atomic<Sync, std::uint64_t> references_{1};
};

}  // namespace weir::internal
