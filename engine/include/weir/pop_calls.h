// The calls of a consumer, which every type of queue has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "weir/batch.h"
#include "weir/internal/core/consumer.h"
#include "weir/internal/library.h"
#include "weir/results.h"

namespace weir {

// `Derived` has a member `core_`. Only a SpillQueue's pops throw, with an exception from its codec.
template <class Derived, class T, class Sync>
class PopCalls {
 public:
  using value_type = T;
  using BatchType = Batch<T, Sync>;

  // Overdue messages at the head go to the sink first.
  [[nodiscard]] WEIR_INLINE std::optional<T> try_pop() noexcept(is_nothrow()) {
    std::optional<T> message;
    if (WEIR_UNLIKELY(!core().try_pop_plainly(message))) return consumer().try_pop();
    return message;
  }

  // These wait for a message, until the queue is closed and drained, or until a stop is requested.

  [[nodiscard]] PopResult<T> pop(const StopToken& stop = {}) noexcept(is_nothrow()) {
    return pop_by([&] { return internal::Wait().or_until(stop); });
  }
  template <class OtherClock, class OtherDuration>
  [[nodiscard]] PopResult<T> pop_until(std::chrono::time_point<OtherClock, OtherDuration> deadline,
                                       const StopToken& stop = {}) noexcept(is_nothrow()) {
    return pop_by([&] { return internal::Wait::until(deadline).or_until(stop); });
  }
  template <class Rep, class Period>
  [[nodiscard]] PopResult<T> pop_for(std::chrono::duration<Rep, Period> timeout,
                                     const StopToken& stop = {}) noexcept(is_nothrow()) {
    return pop_by([&] { return internal::Wait::at_most(timeout).or_until(stop); });
  }

  // Pops what is queued, within the budget, and returns how many: 0 only if the queue is empty.
  // Calls `consume(T&&)` or `consume(T&&, bytes)` for each. If that throws, the rest stay queued.
  // Other consumers may take messages between these.
  template <class Consume>
  std::size_t try_pop_batch(Budget budget, Consume&& consume) {
    return consumer().pop_batch(budget, consume);
  }

  // Lends what is queued, within the budget. It never waits for a message.
  // Throws std::bad_alloc, and then the messages stay queued.
  [[nodiscard]] BatchType take(Budget budget = {}) {
    BatchType batch;
    consumer().lend(batch.loan_, budget, true);
    return batch;
  }

  // Waits for a first message, and then until the budget is reached, `linger` has passed, or the
  // queue can take no more. It returns early, perhaps with nothing, if the queue is closed or a
  // stop is requested.
  template <class Rep, class Period>
  [[nodiscard]] BatchType wait_batch(Budget budget, std::chrono::duration<Rep, Period> linger,
                                     const StopToken& stop = {}) {
    return wait_batch_for(budget, linger, Duration::max(), stop);
  }
  // The same, but it waits at most `timeout` for the first.
  template <class Rep, class Period, class Timeout>
  [[nodiscard]] BatchType wait_batch_for(Budget budget, std::chrono::duration<Rep, Period> linger,
                                         Timeout timeout, const StopToken& stop = {}) {
    BatchType batch;
    consumer().wait_and_lend(batch.loan_, budget, internal::Wait::at_most(timeout).or_until(stop),
                             internal::Wait::at_most(linger).or_until(stop));
    return batch;
  }

  // Sends the overdue messages at the head to the sink, and returns how many. Pops do this too, and
  // so do pushes that find no room; nothing does it in the background.
  std::size_t expire() noexcept(is_nothrow()) { return core().expire(); }

  // A descriptor that is readable while there may be a message, and once the queue is closed. A pop
  // that finds none clears it. The queue owns it. The first call may throw std::system_error.
  [[nodiscard]] int ready_fd() { return consumer().ready_fd(); }

  // The message that a pop would find, even if it is overdue. In lanes and shards it is the first
  // of any one of them.
  [[nodiscard]] std::optional<MessageInfo> front() const noexcept(is_nothrow()) {
    return core().front();
  }

  // Lent messages are included.
  [[nodiscard]] std::size_t size() const noexcept { return core().size(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

 private:
  static constexpr bool is_nothrow() noexcept { return !decltype(Derived::core_)::kMayThrow; }
  WEIR_INLINE auto& core() const noexcept { return static_cast<const Derived&>(*this).core_; }
  WEIR_INLINE auto consumer() const noexcept { return internal::Consumer(core()); }

  template <class MakeWait>
  WEIR_INLINE PopResult<T> pop_by(MakeWait make_wait) {
    PopResult<T> result{PopStatus::kDelivered};
    if (!core().try_pop_plainly(result.value))
      result.status = consumer().pop(result.value, make_wait());
    return result;
  }
};

}  // namespace weir
