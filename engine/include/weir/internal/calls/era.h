// One word that tells a call of a LaneQueue or a FlowQueue whether anything rare has changed. The
// owner's flags lie below kOneEdition. Above them it counts the changes of rules.
#pragma once

#include <cstdint>
#include <mutex>

#include "weir/internal/budget/shared_budget.h"
#include "weir/internal/calls/rule_book.h"

namespace weir::internal {

template <class Sync, std::uint32_t kOneEdition>
class Era {
 public:
  explicit Era(const Rules& rules) noexcept : book_(rules) {}

  // [era-read] seq_cst; with [era-changed], a push sees a new flag, or whoever raised the flag sees
  // the push. It also publishes the rules.
  [[nodiscard, gnu::always_inline]] std::uint32_t now() const noexcept {
    return word_.load(kSeqCst);
  }
  void raise(std::uint32_t flag) noexcept {
    if ((now() & flag) == 0) word_.fetch_or(flag, kSeqCst);  // [era-changed]
  }
  // Only for the thread that raised it.
  void lower(std::uint32_t flag) noexcept {
    word_.fetch_sub(flag, kRelease);  // [era-changed]
  }

  // The rules in force. `seen` becomes the era that they belong to.
  [[nodiscard, gnu::always_inline]] Rules rules(std::uint32_t& seen) const noexcept {
    for (;;) {
      const std::uint32_t edition = (seen = now()) / kOneEdition;
      const Rules found = book_.read(edition % 2 == 1);
      if (WEIR_LIKELY(book_.edition(edition % 2 == 1) == edition)) return found;
    }
  }
  [[nodiscard, gnu::always_inline]] Rules rules() const noexcept {
    std::uint32_t seen = 0;
    return rules(seen);
  }

  void replace_rules(const Rules& rules, SharedBudget<Sync>& budget) noexcept {
    const std::lock_guard lock(writing_);
    const std::uint32_t edition = (now() + kOneEdition) / kOneEdition;
    book_.write(edition % 2 == 1, rules, edition);
    budget.set_limit(rules.limit);
    word_.fetch_add(kOneEdition, kSeqCst);  // [era-changed]
  }

 private:
  typename Sync::Mutex writing_;
  RuleBook<Sync> book_;
  Atomic<Sync, std::uint32_t> word_{0};
};

}  // namespace weir::internal
