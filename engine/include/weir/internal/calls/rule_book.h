// A queue's limits and strategy, which pushes read while set_limits() may be replacing them.
#pragma once

#include <array>
#include <cstdint>

#include "weir/internal/budget/load.h"
#include "weir/internal/platform/sync.h"

namespace weir::internal {

// Two pages, of which the owner says which is in force. A page's edition is written first and read
// last, so a reader that finds the edition which it expects has read that edition's rules.
template <class Sync>
class RuleBook {
 public:
  explicit RuleBook(const Rules& rules) noexcept { write(false, rules, 0); }

  // [rules-read] acquire, each; pairs with [rules-written].
  [[nodiscard, gnu::always_inline]] Rules read(bool page) const noexcept {
    const std::uint64_t count = pages_[page].max_count.load(kAcquire);
    const std::uint64_t bytes = pages_[page].max_bytes.load(kAcquire);
    return {{count, bytes}, pages_[page].overflow.load(kAcquire)};
  }
  [[nodiscard, gnu::always_inline]] std::uint64_t edition(bool page) const noexcept {
    return pages_[page].edition.load(kAcquire);  // [rules-read]
  }

  // [rules-written] release, each; pairs with [rules-read], so that whoever sees new rules then
  // sees the new edition, and that the page had gone out of force.
  void write(bool page, const Rules& rules, std::uint64_t edition) noexcept {
    pages_[page].edition.store(edition, kRelease);
    pages_[page].max_count.store(rules.limit.count, kRelease);
    pages_[page].max_bytes.store(rules.limit.bytes, kRelease);
    pages_[page].overflow.store(rules.overflow, kRelease);
  }

 private:
  struct Page {
    Atomic<Sync, std::uint64_t> edition{0};
    Atomic<Sync, std::uint64_t> max_count{0};
    Atomic<Sync, std::uint64_t> max_bytes{0};
    Atomic<Sync, Overflow> overflow{Overflow::kReject};
  };

  std::array<Page, 2> pages_{};
};

}  // namespace weir::internal
