// The limits and the strategy, as pushes read them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "weir/internal/link.h"
#include "weir/internal/node.h"
#include "weir/internal/sync.h"
#include "weir/options.h"
#include "weir/results.h"

namespace weir::internal {

// A number of messages and their bytes.
struct Load {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  [[nodiscard]] constexpr bool is_within(Load limit) const noexcept {
    return count <= limit.count && bytes <= limit.bytes;
  }
};

struct Rules {
  Load limit;
  Overflow overflow = Overflow::kReject;

  // Throws std::invalid_argument, naming the option.
  static Rules from(const Limits& limits) {
    if (to_string(limits.overflow).empty()) {
      throw std::invalid_argument("weir: overflow is " +
                                  std::to_string(static_cast<int>(limits.overflow)) +
                                  ", which is not a strategy");
    }
    return {{checked("max_count", limits.max_count), checked("max_bytes", limits.max_bytes)},
            limits.overflow};
  }

  [[nodiscard]] Limits to_limits() const noexcept {
    Limits limits{.overflow = overflow};
    if (limit.count != kUnlimited) limits.max_count = limit.count;
    if (limit.bytes != kUnlimited) limits.max_bytes = limit.bytes;
    return limits;
  }

  static std::uint64_t checked(const char* option, std::optional<std::uint64_t> value) {
    if (value > kLargestLimit) {
      throw std::invalid_argument(std::string("weir: ") + option + " is " + std::to_string(*value) +
                                  ", above 2^63-1. Was it a negative number?");
    }
    return value.value_or(kUnlimited);
  }
};

// Two copies of the rules; the end link says which is in force. The other is overwritten only after
// the end link has changed, so a reader has read whole rules if it finds the link as it was.
template <class Sync>
class RuleBook {
 public:
  explicit RuleBook(const Rules& rules) noexcept { write(0, rules, 0); }

  // [rules-read] acquire; pairs with [rules-written], so that whoever sees newer rules than `end`
  // names then sees that the end link has changed.
  [[gnu::always_inline]] Rules read(Link end) const noexcept {
    const Page& page = pages_[end.rules_index()];
    const std::uint64_t count = page.max_count.load(kAcquire);
    const std::uint64_t bytes = page.max_bytes.load(kAcquire);
    return {{count, bytes}, page.overflow.load(kAcquire)};
  }

  // How often the rules had been replaced when `end` was the end link.
  [[nodiscard]] std::uint64_t changes(Link end) const noexcept {
    return pages_[end.rules_index()].changes.load(kAcquire);  // [rules-read]
  }

  // [rules-written] release; pairs with [rules-read].
  void write(unsigned index, const Rules& rules, std::uint64_t changes) noexcept {
    pages_[index].changes.store(changes, kRelease);
    pages_[index].max_count.store(rules.limit.count, kRelease);
    pages_[index].max_bytes.store(rules.limit.bytes, kRelease);
    pages_[index].overflow.store(rules.overflow, kRelease);
  }

 private:
  struct Page {
    Atomic<Sync, std::uint64_t> max_count{0};
    Atomic<Sync, std::uint64_t> max_bytes{0};
    Atomic<Sync, std::uint64_t> changes{0};
    Atomic<Sync, Overflow> overflow{Overflow::kReject};
  };

  std::array<Page, 2> pages_{};
};

}  // namespace weir::internal
