// The calls that are not traffic, as every queue with its own limits has them.
#pragma once

#include <cstddef>

#include "weir/internal/budget/load.h"
#include "weir/options.h"
#include "weir/stats.h"

namespace weir::internal {

template <class Derived>
class UpkeepCalls {
 public:
  // Refuses all further pushes, and wakes every waiting call. What is queued can still be popped.
  void close() noexcept { core().close(); }

  // Under kDropOldest, lower limits evict at once; otherwise the backlog stays. Blocked producers
  // try again under the new rules. Throws std::invalid_argument, and then changes nothing.
  void set_limits(const Limits& limits) { core().set_rules(Rules::from(limits)); }

  // Frees the memory that holds no message, beyond `reserve`. It waits a little for calls in
  // progress, and frees nothing if one is stuck, or if it is called from the sink.
  void shrink() noexcept { core().shrink(); }

  [[nodiscard]] Stats stats() const noexcept { return core().stats(); }
  [[nodiscard]] Limits limits() const noexcept { return core().rules().to_limits(); }
  [[nodiscard]] bool closed() const noexcept { return core().closed(); }
  // The queue itself and all that it has allocated, but not what the messages own.
  [[nodiscard]] std::size_t memory_bytes() const noexcept {
    return sizeof(Derived) + core().allocated_bytes();
  }

 private:
  auto& core() const noexcept { return static_cast<const Derived&>(*this).outlet(); }
};

}  // namespace weir::internal
