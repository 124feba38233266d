// The calls that are not traffic, which every type of queue has.
#pragma once

#include <cstddef>

#include "weir/options.h"
#include "weir/stats.h"

namespace weir {

// `Derived` has a member `core_`.
template <class Derived>
class UpkeepCalls {
 public:
  // Refuses all further pushes, and wakes every waiting call. What is queued can still be popped.
  void close() noexcept { core().close(); }

  // In force when it returns. Under kDropOldest, lower limits evict at once; otherwise the backlog
  // stays. Blocked producers try again. Throws std::invalid_argument, and then changes nothing.
  void set_limits(const Limits& limits) { core().set_limits(limits); }

  // Frees the memory that holds no message, beyond `reserve`. Other calls wait meanwhile. It frees
  // nothing if one of them is stuck, or if it is called from the sink.
  void shrink() noexcept { core().shrink(); }

  [[nodiscard]] auto stats() const noexcept { return core().stats(); }
  [[nodiscard]] Limits limits() const noexcept { return core().limits(); }
  [[nodiscard]] bool closed() const noexcept { return core().closed(); }
  // The queue itself and all that it has allocated, but not batches or what the messages own.
  [[nodiscard]] std::size_t memory_bytes() const noexcept {
    return sizeof(Derived) + core().allocated_bytes();
  }

 private:
  auto& core() const noexcept { return static_cast<const Derived&>(*this).core_; }
};

}  // namespace weir
