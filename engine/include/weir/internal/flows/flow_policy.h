// Which flow is served, and which loses: a plain sequential policy. Its caller has the lock.
#pragma once

#include <memory>

#include "weir/internal/checked.h"
#include "weir/internal/flows/flow.h"
#include "weir/internal/flows/node_pool.h"

namespace weir::internal {

template <class T, class Sync>
class FlowPolicy {
 public:
  using FlowType = Flow<T, Sync>;
  using Node = typename FlowType::Node;
  using Tier = typename FlowType::Tier;
  using Line = List<InLine>;

  explicit FlowPolicy(Serving serving) noexcept : serving_(serving) {}

  // Throws std::invalid_argument or std::bad_alloc. After it, enrol() needs no memory.
  Tier& tier_for_new_flow(int priority) {
    auto place = tiers_.begin();
    while (place != tiers_.end() && (*place)->priority < priority) ++place;
    if (place == tiers_.end() || (*place)->priority != priority) {
      if (tiers_.size() == kMostPriorities)
        bad_option("weir: priority is %d, and the queue has already used 256 others", priority);
      const Level lowest = tiers_.empty() ? Level{} : held_up_to(tiers_[0]->priority);
      place = tiers_.insert(place, std::make_unique<Tier>(priority));
      (*place)->is_lowest = place == tiers_.begin();
      if (tiers_.size() > 1 && std::exchange(tiers_[1]->is_lowest, false)) tiers_[1]->held = lowest;
    }
    (*place)->by_count.make_room();
    (*place)->by_bytes.make_room();
    by_deadline_.make_room();
    return **place;
  }
  void enrol(FlowType& flow) noexcept {
    flow.tier.by_count.add(flow);
    flow.tier.by_bytes.add(flow);
    by_deadline_.add(flow);
  }
  void strike_off(FlowType& flow) noexcept {
    flow.tier.by_count.remove(flow);
    flow.tier.by_bytes.remove(flow);
    by_deadline_.remove(flow);
  }

  // The pool must have a spare. After one or more of these, the caller counts them.
  WEIR_INLINE void append(FlowType& flow, T& message, std::uint64_t bytes,
                          TimePoint deadline) noexcept {
    Node& node = nodes.take();
    ::new (static_cast<void*>(std::addressof(node.message))) T(std::move(message));
    node.next = nullptr;
    node.flow = &flow;
    node.bytes = bytes;
    node.deadline = deadline;
    const bool was_empty = flow.first == nullptr;
    (was_empty ? flow.first : flow.last->next) = &node;
    flow.last = &node;
    if (!serving_.by_turns) {
      line_of(flow).append(node);
      expect_after(node.older, &node, &flow.first);
    }
    if (serving_.by_turns && was_empty) line_of(flow).append(flow), flow.served = 0;
  }

  // Calls `use(message)` for the flow's first, and returns its cost.
  template <bool kIsServed = false, class Use>
  WEIR_INLINE Level remove_first(FlowType& flow, Use use) noexcept {
    Node& node = *std::exchange(flow.first, flow.first->next);
    Level cost{1, node.bytes};
    if (!serving_.by_turns) {
      Line& line = line_of(flow);
      expect_after(&node != line.oldest ? node.older : nullptr, node.newer, node.ahead);
      line.remove(node);
    }
    if (serving_.by_turns && flow.first == nullptr) line_of(flow).remove(flow);
    use(node.message);
    node.message.~T();
    kIsServed ? nodes.gather(node) : nodes.put_back(node);
    note_queued(flow, Level{} - cost);
    return cost;
  }

  WEIR_INLINE void note_queued(FlowType& flow, Level change) noexcept {
    queued.add_alone(change);
    note_change(flow, change);
  }
  void note_shelved(FlowType& flow, Level change) noexcept {
    shelved_ += change;
    note_change(flow, change);
  }
  // After any change of what a flow holds, or of its first message.
  WEIR_INLINE void note_change(FlowType& flow, Level change) noexcept {
    flow.held += change;
    if (!flow.tier.is_lowest) flow.tier.held += change;
    flow.tier.by_count.update(flow);
    flow.tier.by_bytes.update(flow);
    by_deadline_.update(flow);
  }

  WEIR_INLINE Line& line_of(FlowType& flow) noexcept {
    return serving_.by_priority ? flow.tier.line : common_line;
  }
  // The flow whose first message a pop would find, or null.
  WEIR_INLINE FlowType* next_served() noexcept {
    if (!serving_.by_priority) return first_in(common_line);
    for (auto tier = tiers_.rbegin(); tier != tiers_.rend(); ++tier) {
      if (FlowType* const flow = first_in((*tier)->line)) return flow;
    }
    return nullptr;
  }
  // As remove_first(), for that flow.
  WEIR_INLINE Level serve(FlowType& flow, auto use) noexcept {
    last_served_ = &flow.first;
    const Level cost = remove_first<true>(flow, use);
    if (!serving_.by_turns || flow.first == nullptr || ++flow.served < flow.options.weight)
      return cost;
    flow.served = 0;
    line_of(flow).remove(flow);
    line_of(flow).append(flow);
    return cost;
  }

  // A pop would meet these cache lines one after another.
  WEIR_INLINE void prefetch_for_pop() const noexcept {
    prefetch_for_write(likely_node());
    prefetch_for_write(likely_flow());
    if (!tiers_.empty()) tiers_.front()->prefetch();
  }
  // What an eviction writes, and the line that the last pop has taken away.
  WEIR_INLINE void prefetch_for_overload() noexcept {
    tiers_.front()->prefetch();
    prefetch_for_write(&evicted);
    if (last_served_ != nullptr) prefetch_for_write(std::exchange(last_served_, nullptr));
  }
  // The flow's next eviction writes to the neighbours of its first. A consumer's processor fetches
  // such lines unasked, and a push that waits for one runs out of room for its other stores.
  WEIR_INLINE static void prefetch_for_eviction(const FlowType& flow) noexcept {
    if (flow.first == nullptr) return;
    prefetch_for_write(flow.first->older);
    prefetch_for_write(flow.first->newer);
    __builtin_prefetch(flow.first->next);
  }
  // These three need no lock.
  WEIR_INLINE bool has_been_full() const noexcept { return has_been_full_.load(kRelaxed); }
  WEIR_INLINE const void* likely_node() const noexcept { return likely_node_.load(kRelaxed); }
  WEIR_INLINE const void* likely_flow() const noexcept { return likely_flow_.load(kRelaxed); }

  // What a push of that priority could evict.
  [[nodiscard]] Level held_up_to(int priority) const noexcept {
    Level sum = queued.load_own() + shelved_;
    for (auto tier = tiers_.rbegin(); (*tier)->priority > priority; ++tier) sum -= (*tier)->held;
    return sum;
  }
  // Of the lowest priority that holds anything, the flow that holds most for its weight.
  WEIR_INLINE FlowType* victim(bool by_count, int most_priority, FlowType* spared) noexcept {
    if (WEIR_UNLIKELY(!has_been_full())) has_been_full_.store(true, kRelaxed);
    for (const auto& tier : tiers_) {
      if (tier->priority > most_priority) break;
      if (!tier->is_lowest && tier->held.count == 0) continue;
      const auto top_of = [&](auto& ranking) WEIR_INLINE_LAMBDA {
        const bool spares = spared != nullptr && &spared->tier == tier.get();
        return spares ? ranking.top_beside(*spared) : ranking.top();
      };
      FlowType* const flow = by_count ? top_of(tier->by_count) : top_of(tier->by_bytes);
      if (flow != nullptr) return flow;
    }
    return nullptr;
  }
  FlowType* first_to_expire() noexcept { return by_deadline_.top(); }

  void shrink(std::uint64_t kept_nodes) noexcept {
    has_been_full_.store(false, kRelaxed);
    nodes.shrink(kept_nodes);
    by_deadline_.shrink();
    for (const auto& tier : tiers_) tier->by_count.shrink(), tier->by_bytes.shrink();
  }
  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    std::size_t bytes = nodes.allocated_bytes() + by_deadline_.allocated_bytes() +
                        tiers_.capacity() * sizeof(tiers_[0]);
    for (const auto& tier : tiers_)
      bytes += sizeof(Tier) + tier->by_count.allocated_bytes() + tier->by_bytes.allocated_bytes();
    return bytes;
  }

  alignas(kIsolationBytes) Level evicted;  // Other than from the shelf.
  NodePool<Node, Sync> nodes;
  // What changes at every call is in one cache line.
  alignas(kIsolationBytes) Pair<Sync> queued;  // Any thread may read it.
  Line common_line;
  typename Sync::Mutex mutex;

 private:
  static constexpr std::size_t kMostPriorities = 256;

  WEIR_INLINE void expect_after(InLine* older, const InLine* node, const void* flow) noexcept {
    if (older != nullptr) return void(static_cast<Node*>(older)->ahead = flow);
    likely_node_.store(node, kRelaxed);
    likely_flow_.store(flow, kRelaxed);
  }
  WEIR_INLINE FlowType* first_in(const Line& line) const noexcept {
    if (serving_.by_turns || line.oldest == nullptr) return static_cast<FlowType*>(line.oldest);
    return static_cast<Node*>(line.oldest)->flow;
  }

  // Relaxed: they are only prefetched.
  NativeAtomic<const void*> likely_node_{nullptr};
  NativeAtomic<const void*> likely_flow_{nullptr};
  const void* last_served_ = nullptr;

  alignas(kIsolationBytes) const Serving serving_;
  NativeAtomic<bool> has_been_full_{false};  // Relaxed: it only chooses what to prefetch.
  Level shelved_;
  std::vector<std::unique_ptr<Tier>> tiers_;  // From the lowest priority.
  Ranking<FlowType, FlowType::kByDeadline> by_deadline_;
};

}  // namespace weir::internal
