// The calls that are not traffic, which every type of queue has.
#pragma once

#include <cstddef>

#include "weir/internal/library.h"
#include "weir/internal/waiting/wait.h"
#include "weir/options.h"
#include "weir/stats.h"

namespace weir {

// `Derived` has a member `core_`.
template <class Derived>
class UpkeepCalls {
 public:
  // Refuses all further pushes, and wakes every waiting call. What is queued can still be popped.
  void close() noexcept { core().close(); }

  // These wait until all that was accepted before the call has been delivered or lost. A message is
  // delivered once it has been popped and any `read` or `consume` has returned, or once its batch
  // has been committed. So a callback, or a thread that holds a batch, would wait for itself.
  // They are false if the time ran out or a stop was requested first. They throw std::bad_alloc.

  bool flush(const StopToken& stop = {}) { return core().flush(internal::Wait().or_until(stop)); }
  template <class Rep, class Period>
  bool flush_for(std::chrono::duration<Rep, Period> timeout, const StopToken& stop = {}) {
    return core().flush(internal::Wait::at_most(timeout).or_until(stop));
  }
  template <class OtherClock, class OtherDuration>
  bool flush_until(std::chrono::time_point<OtherClock, OtherDuration> deadline,
                   const StopToken& stop = {}) {
    return core().flush(internal::Wait::until(deadline).or_until(stop));
  }

  // A descriptor that is readable while a push may find room, and once the queue is closed. A push
  // that is refused for want of room clears it, until anything leaves or expires. The queue owns
  // it. The first call may throw std::system_error.
  [[nodiscard]] int room_fd() { return core().room_fd(); }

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
