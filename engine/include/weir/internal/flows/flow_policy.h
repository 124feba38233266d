// Which flow is served, and which loses: a plain sequential policy. Its caller has the lock.
#pragma once

#include <memory>

#include "weir/internal/checked.h"
#include "weir/internal/flows/flow.h"

namespace weir::internal {

template <class T, class Sync>
class FlowPolicy {
 public:
  using FlowType = Flow<T, Sync>;
  using Node = typename FlowType::Node;
  using Tier = typename FlowType::Tier;

  explicit FlowPolicy(Serving serving) noexcept : serving_(serving) {}
  FlowPolicy(const FlowPolicy&) = delete;
  FlowPolicy& operator=(const FlowPolicy&) = delete;
  ~FlowPolicy() { free_spares(0); }

  // Throws std::invalid_argument or std::bad_alloc. After it, enrol() needs no memory.
  Tier& tier_for_new_flow(int priority) {
    auto place =
        std::ranges::find_if(tiers_, [=](const auto& each) { return each->priority >= priority; });
    if (place == tiers_.end() || (*place)->priority != priority) {
      if (tiers_.size() == kMostPriorities)
        bad_option("weir: priority is %d, and the queue has already used 256 others", priority);
      place = tiers_.insert(place, std::make_unique<Tier>(priority));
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

  // False if there is no memory. Otherwise append() needs none.
  WEIR_INLINE bool has_spare() noexcept { return spares_ != nullptr || add_spare(); }
  [[gnu::noinline]] bool add_spare() noexcept {
    Node* const node = create<Node, Sync>();
    if (node == nullptr) return false;
    node->next = std::exchange(spares_, node);
    return ++nodes_, true;
  }

  WEIR_INLINE void append(FlowType& flow, T& message, std::uint64_t bytes,
                          TimePoint deadline) noexcept {
    Node& node = *std::exchange(spares_, spares_->next);
    ::new (static_cast<void*>(std::addressof(node.message))) T(std::move(message));
    node.next = nullptr;
    node.flow = &flow;
    node.bytes = bytes;
    node.deadline = deadline;
    const bool was_empty = flow.first == nullptr;
    (was_empty ? flow.first : flow.last->next) = &node;
    flow.last = &node;
    if (!serving_.by_turns) line_of(flow).by_arrival.append(node);
    if (serving_.by_turns && was_empty) line_of(flow).by_turns.append(flow), flow.served = 0;
    queued.add_alone({1, bytes});
    note_change(flow, {1, bytes});
  }

  // Calls `use(message)` for the flow's first, and returns its cost.
  template <class Use>
  WEIR_INLINE Level remove_first(FlowType& flow, Use use) noexcept {
    Node& node = *std::exchange(flow.first, flow.first->next);
    Level cost{1, node.bytes};
    if (!serving_.by_turns) line_of(flow).by_arrival.remove(node);
    if (serving_.by_turns && flow.first == nullptr) line_of(flow).by_turns.remove(flow);
    use(node.message);
    node.message.~T();
    node.next = std::exchange(spares_, &node);
    queued.add_alone(Level{} - cost);
    note_change(flow, Level{} - cost);
    return cost;
  }

  // After any change of what a flow holds, or of its first message.
  WEIR_INLINE void note_change(FlowType& flow, Level change) noexcept {
    flow.held += change;
    flow.tier.held += change;
    flow.tier.by_count.update(flow);
    flow.tier.by_bytes.update(flow);
    by_deadline_.update(flow);
  }

  // The flow whose first message a pop would find, or null.
  WEIR_INLINE FlowType* next_served() noexcept {
    if (!serving_.by_priority) return first_in(line_);
    for (auto tier = tiers_.rbegin(); tier != tiers_.rend(); ++tier) {
      if (FlowType* const flow = first_in((*tier)->line)) return flow;
    }
    return nullptr;
  }
  // As remove_first(), for that flow.
  WEIR_INLINE Level serve(FlowType& flow, auto use) noexcept {
    __builtin_prefetch(flow.first->newer);
    const Level cost = remove_first(flow, use);
    if (!serving_.by_turns || flow.first == nullptr || ++flow.served < flow.options.weight)
      return cost;
    flow.served = 0;
    line_of(flow).by_turns.remove(flow);
    line_of(flow).by_turns.append(flow);
    return cost;
  }

  // What a push of that priority could evict.
  WEIR_INLINE Level held_up_to(int priority) const noexcept {
    Level sum;
    for (const auto& tier : tiers_) {
      if (tier->priority > priority) break;
      sum += tier->held;
    }
    return sum;
  }
  // Of the lowest priority that holds anything, the flow that holds most for its weight.
  WEIR_INLINE FlowType* victim(bool by_count, int most_priority, FlowType* spared) noexcept {
    for (const auto& tier : tiers_) {
      if (tier->priority > most_priority) break;
      if (tier->held.count == 0) continue;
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
    free_spares(kept_nodes);
    by_deadline_.shrink();
    for (const auto& tier : tiers_) tier->by_count.shrink(), tier->by_bytes.shrink();
  }
  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    std::size_t bytes = nodes_ * sizeof(Node) + by_deadline_.allocated_bytes() +
                        tiers_.capacity() * sizeof(tiers_[0]);
    for (const auto& tier : tiers_)
      bytes += sizeof(Tier) + tier->by_count.allocated_bytes() + tier->by_bytes.allocated_bytes();
    return bytes;
  }

  alignas(kLineBytes) Pair<Sync> queued;  // Any thread may read it.
  Level delivered;                        // Other than in batches.

 private:
  using Line = typename FlowType::Line;
  static constexpr std::size_t kMostPriorities = 256;

  WEIR_INLINE Line& line_of(FlowType& flow) noexcept {
    return serving_.by_priority ? flow.tier.line : line_;
  }
  WEIR_INLINE FlowType* first_in(const Line& line) const noexcept {
    if (serving_.by_turns) return line.by_turns.oldest;
    return line.by_arrival.oldest != nullptr ? line.by_arrival.oldest->flow : nullptr;
  }
  void free_spares(std::uint64_t kept_nodes) noexcept {
    for (; spares_ != nullptr && nodes_ > kept_nodes; --nodes_)
      destroy<Sync>(std::exchange(spares_, spares_->next));
  }

  Node* spares_ = nullptr;
  Line line_;
  std::uint64_t nodes_ = 0;

  alignas(kLineBytes) const Serving serving_;
  std::vector<std::unique_ptr<Tier>> tiers_;  // From the lowest priority.
  Ranking<FlowType, FlowType::kByDeadline> by_deadline_;
};

}  // namespace weir::internal
