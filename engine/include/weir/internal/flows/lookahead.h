// The cache lines that a consumer's next pop will probably need. A pop would meet them one after
// another, with the lock held; this lets it ask for them all at once, beforehand.
//
// All of it is relaxed: the addresses are only prefetched, and a tier lasts as long as its queue.
#pragma once

#include "weir/internal/flows/flow_policy.h"

namespace weir::internal {

template <class T, class Sync>
class Lookahead {
  using Policy = FlowPolicy<T, Sync>;
  using FlowType = typename Policy::FlowType;

 public:
  void on_new_thread() noexcept {}

  // False if the last pop left nothing.
  WEIR_INLINE bool prefetch() const noexcept {
    const auto* const tier = tier_.load(kRelaxed);
    if (tier == nullptr) return false;
    tier->prefetch();
    if (const void* const flow = flow_.load(kRelaxed)) prefetch_for_write(flow);
    if (const void* const node = node_.load(kRelaxed)) __builtin_prefetch(node);
    return true;
  }

  // The rest need the lock.
  WEIR_INLINE void forget() noexcept { tier_.store(nullptr, kRelaxed); }

  // After a pop from `flow`, at which `served` stood first in line. If others have moved the line
  // since the last pop they may again, and to look further would only take their cache lines.
  WEIR_INLINE void note_pop(Policy& policy, FlowType& flow, const InLine* served) noexcept {
    if (policy.queued.count() == 0) return;
    const FlowType* const next = first_.load(kRelaxed) == served ? policy.next_served() : nullptr;
    first_.store(policy.line_of(flow).oldest, kRelaxed);
    tier_.store(&(next != nullptr ? *next : flow).tier, kRelaxed);
    flow_.store(next != nullptr ? &next->first : nullptr, kRelaxed);
    node_.store(next != nullptr ? next->first->newer : nullptr, kRelaxed);
  }

 private:
  std::atomic<const typename Policy::Tier*> tier_{nullptr};
  std::atomic<const void*> flow_{nullptr};
  std::atomic<const void*> node_{nullptr};
  std::atomic<const InLine*> first_{nullptr};
};

}  // namespace weir::internal
