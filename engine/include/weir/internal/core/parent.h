// What a queue that is made of Queues has of its own: the consumers' side, which they all share.
#pragma once

#include "weir/internal/core/hub.h"
#include "weir/internal/core/request.h"

namespace weir::internal {

template <class T, class Sync>
struct Parent {
  // Throws std::invalid_argument.
  explicit Parent(const Options& options) : timing(options) {}

  // Messages that were given back come first, whichever part they are from.
  template <class Taker>
  WEIR_INLINE Found pop_given_back(const Request& request, Taker& taker) {
    while (WEIR_UNLIKELY(outlet.loans.has_shelved())) {
      const Found found = [&] {
        const Locked locked(Taker::kLends ? &outlet.loans.mutex : nullptr);
        return pop_shelved(outlet.loans, nullptr, timing, request, taker);
      }();
      if (found != Found::kOverdue) return found;
      expire_shelved(outlet.loans, nullptr, timing);
    }
    return Found::kNothing;
  }

  std::optional<MessageInfo> first_given_back() noexcept {
    if (!outlet.loans.has_shelved()) return std::nullopt;
    const Locked locked(&outlet.loans.mutex);
    const auto* const first = outlet.loans.first(nullptr);
    return first != nullptr ? std::optional(describe(first->bytes, first->deadline)) : std::nullopt;
  }

  [[nodiscard]] std::size_t allocated_bytes() noexcept {
    const Locked locked(&outlet.loans.mutex);
    return outlet.loans.allocated_bytes();
  }

  const Timing<Sync> timing;
  Outlet<T, Sync> outlet;
};

}  // namespace weir::internal
