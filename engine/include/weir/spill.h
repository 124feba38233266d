// A queue whose overflow goes to disk and comes back in order.
//
// Order: linearizable FIFO across memory and disk, for any number of threads. While anything is
//   on disk new messages follow it there, and pushes move the oldest back as memory has room.
// Limits: the Options bound the memory part, as does their pool; the DiskBuffer bounds the rest.
// Progress: while nothing is on disk, a push that fits and any try_pop are lock-free and make no
//   system call. Everything else takes this queue's mutex, and may wait for the disk.
// Failure: a full disk or a failed write refuses the new message and loses no other. A message
//   that comes back damaged is counted and reported, never delivered.
// Not promised: persistence. Nothing outlives the queue.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

#include "weir/internal/event_count.h"
#include "weir/internal/spill_tiers.h"
#include "weir/internal/waiting.h"
#include "weir/queue.h"
#include "weir/spill_codec.h"
#include "weir/spill_disk.h"
#include "weir/spill_stats.h"

namespace weir {

template <class T, SpillCodec<T> Codec = ByteCodec<T>>
class SpillQueue {
 public:
  using value_type = T;

  // `options.overflow` must be left at kReject, or this throws std::invalid_argument. The sink
  // receives expired messages.
  explicit SpillQueue(DiskBuffer& disk, const Options& options = {}, Sink<T> sink = {},
                      Codec codec = {})
      : tiers_(disk, options, std::move(sink), std::move(codec)) {}

  // Never waits for room. Refuses with kClosed, kTooLarge (it fits neither memory nor the disk
  // limit), kDiskLimit, kDiskError or kNoMemory, and then the argument keeps its value.
  PushResult push(T&& message, std::uint64_t bytes, const Expiry& expiry = {}) {
    if (tiers_.try_push_to_memory(message, bytes, expiry)) return announce(PushStatus::kAccepted);
    return announce(tiers_.push_behind_disk(message, bytes, expiry));
  }

  PushResult push(const T& message, std::uint64_t bytes, const Expiry& expiry = {}) {
    return push(T(message), bytes, expiry);
  }

  // The same as push(), for code that is written for any queue.
  PushResult try_push(T&& message, std::uint64_t bytes, const Expiry& expiry = {}) {
    return push(std::move(message), bytes, expiry);
  }

  PushResult try_push(const T& message, std::uint64_t bytes, const Expiry& expiry = {}) {
    return push(T(message), bytes, expiry);
  }

  // Queues the message on disk even if memory has room.
  PushResult spill(const T& message, std::uint64_t bytes, const Expiry& expiry = {}) {
    return announce(tiers_.push_to_disk(message, bytes, expiry));
  }

  [[nodiscard]] std::optional<T> try_pop() {
    for (;;) {
      const std::uint64_t epoch = tiers_.epoch();
      if (std::optional<T> message = tiers_.memory().try_pop()) return message;
      if (tiers_.disk_empty_since(epoch)) return std::nullopt;
      if (auto taken = tiers_.take_from_disk(kAnySize)) return std::move(taken->message);
    }
  }

  // These wait for a message, or until the queue is closed and drained.
  [[nodiscard]] PopResult<T> pop() { return pop_by(internal::kNever); }
  template <class OtherClock, class OtherDuration>
  [[nodiscard]] PopResult<T> pop_until(
      std::chrono::time_point<OtherClock, OtherDuration> deadline) {
    return pop_by(internal::steady_deadline<Sync>(deadline));
  }
  template <class Rep, class Period>
  [[nodiscard]] PopResult<T> pop_for(std::chrono::duration<Rep, Period> timeout) {
    return pop_by(internal::deadline_after<Sync>(timeout));
  }

  // Calls consume(T&&) or consume(T&&, bytes), which must not throw, for messages within the
  // budget, in order. Other consumers may take messages between those that come from disk.
  template <class Consume>
  std::size_t try_pop_batch(Budget budget, Consume&& consume) {
    while (budget.max_count > 0) {
      const std::uint64_t epoch = tiers_.epoch();
      if (const std::size_t count = tiers_.memory().try_pop_batch(budget, consume)) return count;
      if (tiers_.disk_empty_since(epoch)) break;
      if (const std::size_t count = pop_batch_from_disk(budget, consume)) return count;
    }
    return 0;
  }

  // Sends overdue messages at the head to the sink. Pops and a push that finds no room do it too.
  std::size_t expire() { return tiers_.expire(); }

  // The limits of the memory part. Lowering them moves nothing; `overflow` must be kReject.
  void set_limits(const Limits& limits) { tiers_.set_limits(limits); }
  [[nodiscard]] Limits limits() const { return tiers_.memory().limits(); }

  // Refuses further pushes and wakes every waiting pop. What is queued can still be popped.
  void close() {
    tiers_.close();
    arrivals_.announce();
  }
  [[nodiscard]] bool closed() const { return tiers_.memory().closed(); }

  void shrink() { tiers_.memory().shrink(); }

  // Includes this queue's write and read buffers.
  [[nodiscard]] std::size_t memory_bytes() const {
    return sizeof(*this) - sizeof(Queue<T>) + tiers_.memory_bytes();
  }
  [[nodiscard]] SpillStats stats() const { return tiers_.stats(); }

 private:
  using Sync = internal::NativeSync;
  static constexpr std::uint64_t kAnySize = Budget{}.max_bytes;

  PushResult announce(PushStatus status) {
    if (status == PushStatus::kAccepted) arrivals_.announce();
    return {status};
  }

  PopResult<T> pop_by(TimePoint deadline) {
    // The wait cannot throw, so it ends early and the codec's exception is thrown from here.
    std::exception_ptr failure;
    const auto end_no_lease = [] {};  // Every push is announced here, leased or not.
    PopResult<T> result =
        internal::pop_or_wait<T>(arrivals_, deadline, end_no_lease, [&](bool& drained) {
          try {
            std::optional<T> message = try_pop();
            if (message || !closed()) return message;
            drained = true;
            return try_pop();  // A push may have come between the first look and the close.
          } catch (...) {
            failure = std::current_exception();
            drained = true;
            return std::optional<T>();
          }
        });
    if (failure) std::rethrow_exception(failure);
    return result;
  }

  template <class Consume>
  std::size_t pop_batch_from_disk(Budget budget, Consume& consume) {
    std::size_t count = 0;
    while (count < budget.max_count) {
      auto taken = tiers_.take_from_disk(count == 0 ? kAnySize : budget.max_bytes);
      if (!taken) break;
      ++count;
      if constexpr (std::is_invocable_v<Consume&, T&&, std::uint64_t>) {
        consume(std::move(taken->message), taken->bytes);
      } else {
        consume(std::move(taken->message));
      }
      if (taken->bytes > budget.max_bytes) break;
      budget.max_bytes -= taken->bytes;
    }
    return count;
  }

  internal::SpillTiers<T, Codec> tiers_;
  internal::EventCount<Sync> arrivals_;
};

}  // namespace weir
