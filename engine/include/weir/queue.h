// A queue with exact count and byte limits, for any number of producers and consumers.
//
// Order: linearizable FIFO, answers of "full" and "empty" included.
// Limits: never rounded. They count queued messages, and the sizes that pushes state.
// Progress: try_push, try_pop, their batch forms, expire, close and the observers are lock-free,
//   apart from allocation. So is push, except under kBlock. pop and the timed calls may sleep.
//   set_limits and shrink take locks that no push or pop takes.
//   Without leases_supported(), those and close may wait for a declared single producer or
//   consumer.
// Not promised: that a victim reaches the sink on the thread, or before the return, of the push
//   that displaced it; that try_push succeeds under kBlock while another producer waits.
//
// docs/guarantees.md has the algorithm and the evidence.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "weir/clock.h"
#include "weir/internal/contest.h"
#include "weir/internal/core.h"
#include "weir/internal/express.h"
#include "weir/internal/inflow.h"
#include "weir/internal/leased.h"
#include "weir/internal/outflow.h"
#include "weir/internal/upkeep.h"
#include "weir/internal/waiting.h"
#include "weir/memory_pool.h"
#include "weir/options.h"
#include "weir/results.h"
#include "weir/stats.h"

namespace weir {

namespace internal {
enum class EmptyBraces {};
}

// Whether this build, C library and kernel let Options::leases take effect.
inline bool leases_supported() noexcept { return internal::restart_slot() != 0; }

template <class T, class Sync>
class ShardedQueue;

// `Sync` is for weir's own checks.
template <class T, class Sync = internal::NativeSync>
class Queue {
  static_assert(std::is_nothrow_move_constructible_v<T> && std::is_nothrow_destructible_v<T>,
                "weir::Queue needs a T that moves and is destroyed without throwing");

 public:
  using value_type = T;

  Queue() : Queue(Options{}) {}
  // Without this, Queue({}) could also mean a copy.
  explicit Queue(internal::EmptyBraces /*no_options*/) : Queue() {}
  // Throws std::invalid_argument, naming the option, or std::bad_alloc for `reserve`.
  explicit Queue(const Options& options, Sink<T> sink = {})
      : Queue(options, std::move(sink), nullptr) {}

  // A refused message stays with the caller, except under kDropIncoming. Only push() under kBlock
  // and its timed forms wait. The forms that take `const T&` push a copy.

  [[gnu::always_inline]] PushResult try_push(T&& message, std::uint64_t bytes,
                                             const Expiry& expiry = {}) noexcept {
    return push_by(message, bytes, expiry, kNoWait);
  }
  [[gnu::always_inline]] PushResult push(T&& message, std::uint64_t bytes,
                                         const Expiry& expiry = {}) noexcept {
    return push_by(message, bytes, expiry, internal::kNever);
  }
  template <class OtherClock, class OtherDuration>
  PushResult push_until(T&& message, std::uint64_t bytes,
                        std::chrono::time_point<OtherClock, OtherDuration> deadline,
                        const Expiry& expiry = {}) noexcept {
    return push_by(message, bytes, expiry, internal::steady_deadline<Sync>(deadline));
  }
  template <class Rep, class Period>
  PushResult push_for(T&& message, std::uint64_t bytes, std::chrono::duration<Rep, Period> timeout,
                      const Expiry& expiry = {}) noexcept {
    return push_by(message, bytes, expiry, internal::deadline_after<Sync>(timeout));
  }

  PushResult try_push(const T& message, std::uint64_t bytes, const Expiry& expiry = {}) {
    return try_push(T(message), bytes, expiry);
  }
  PushResult push(const T& message, std::uint64_t bytes, const Expiry& expiry = {}) {
    return push(T(message), bytes, expiry);
  }
  template <class OtherClock, class OtherDuration>
  PushResult push_until(const T& message, std::uint64_t bytes,
                        std::chrono::time_point<OtherClock, OtherDuration> deadline,
                        const Expiry& expiry = {}) {
    return push_until(T(message), bytes, deadline, expiry);
  }
  template <class Rep, class Period>
  PushResult push_for(const T& message, std::uint64_t bytes,
                      std::chrono::duration<Rep, Period> timeout, const Expiry& expiry = {}) {
    return push_for(T(message), bytes, timeout, expiry);
  }

  // Pushes in order, and stops at the first refusal. `size_of(message)` gives its bytes.
  // Other producers' messages may come between those of a batch.
  template <std::invocable<const T&> SizeOf>
  BatchResult try_push_batch(std::span<T> messages, SizeOf size_of, const Expiry& expiry = {}) {
    return push_batch_by(messages, size_of, expiry, kNoWait);
  }
  template <std::invocable<const T&> SizeOf>
  BatchResult push_batch(std::span<T> messages, SizeOf size_of, const Expiry& expiry = {}) {
    return push_batch_by(messages, size_of, expiry, internal::kNever);
  }

  // Overdue messages at the head go to the sink first.
  [[nodiscard, gnu::always_inline]] std::optional<T> try_pop() noexcept {
    Popped popped{Try::kUntried};
    const internal::ThreadId id = Sync::thread_id();
    Record* record = core_.head_holder.get();
    if (WEIR_LIKELY(Callers::enter(record, id))) {
      popped.outcome = Leased(core_, *record).pop(popped.node);
    } else if (record = core_.callers.find(); !Callers::enter(record, id)) {
      record = nullptr;
    }
    if (WEIR_LIKELY(record != nullptr)) {
      const Leaving leaving{*record};
      if (WEIR_UNLIKELY(popped.outcome != Try::kDone))
        popped = pop_express(*record, popped.outcome);
      if (WEIR_LIKELY(popped.outcome == Try::kDone)) return popped.node->take();
      if (popped.outcome == Try::kEmpty) return std::nullopt;
    }
    bool drained = false;
    // Not returned as it is: a result that a call writes cannot stay in registers on the fast path.
    std::optional<T> found = pop_in_full(drained);
    if (!found) return std::nullopt;
    return std::optional<T>(std::in_place, std::move(*found));
  }

  // Waits for a message, or until the queue is closed and drained.
  [[nodiscard]] PopResult<T> pop() noexcept { return pop_by(internal::kNever); }
  template <class OtherClock, class OtherDuration>
  [[nodiscard]] PopResult<T> pop_until(
      std::chrono::time_point<OtherClock, OtherDuration> deadline) noexcept {
    return pop_by(internal::steady_deadline<Sync>(deadline));
  }
  template <class Rep, class Period>
  [[nodiscard]] PopResult<T> pop_for(std::chrono::duration<Rep, Period> timeout) noexcept {
    return pop_by(internal::deadline_after<Sync>(timeout));
  }

  // Takes a prefix within the budget in one step, and returns its length: 0 only if the queue is
  // empty. Calls `consume(T&&)` or `consume(T&&, bytes)` for each. If that throws, the rest of the
  // prefix goes to the sink as evicted.
  template <class Consume>
  std::size_t try_pop_batch(Budget budget, Consume consume) {
    return core_.call([&](Record& record) {
      return internal::Outflow(core_, record).pop_batch(budget, consume);
    });
  }

  // Sends the overdue messages at the head to the sink, and returns how many. Pops do this too, and
  // so do pushes that find no room; nothing does it in the background.
  std::size_t expire() noexcept {
    return core_.call([this](Record& record) { return internal::Outflow(core_, record).expire(); });
  }

  // Refuses all further pushes, and wakes every waiting call. What is queued can still be popped.
  void close() noexcept { internal::close(core_); }

  // Under kDropOldest, lower limits evict at once; otherwise the backlog stays. Blocked producers
  // try again under the new rules. Throws std::invalid_argument, and then changes nothing.
  void set_limits(const Limits& limits) {
    internal::set_rules(core_, internal::Rules::from(limits));
  }

  // Frees the memory that holds no message, beyond `reserve`. It waits a little for calls in
  // progress, and frees nothing if one is stuck, or if it is called from the sink.
  void shrink() noexcept { internal::shrink(core_); }

  [[nodiscard]] Stats stats() const noexcept { return internal::collect_stats(core_); }
  [[nodiscard]] Limits limits() const noexcept { return internal::current_limits(core_); }
  [[nodiscard]] bool closed() const noexcept {
    const typename internal::Callers<Sync>::Visit visit(core_.callers);
    return core_.chain.tail().end.is_closed();
  }
  // The oldest message, even if it is overdue.
  [[nodiscard]] std::optional<MessageInfo> front() const noexcept {
    return internal::describe_front(core_);
  }
  // The queue itself and all that it has allocated, but not what the messages own.
  [[nodiscard]] std::size_t memory_bytes() const noexcept {
    return sizeof(Queue) + core_.chain.store().allocated_bytes() + core_.callers.allocated_bytes();
  }

 private:
  friend ShardedQueue<T, Sync>;
  using Record = internal::Caller<Sync>;
  using Callers = internal::Callers<Sync>;
  using Leaving = typename Callers::Leaving;
  using Try = internal::Try;
  using Leased = internal::Leased<T, Sync>;
  using Express = internal::Express<T, Sync, false>;
  using Inflow = internal::Inflow<T, Sync>;

  // On kDone the caller owns `node`, and must clear it before its call ends.
  struct Popped {
    Try outcome;
    internal::Node<T, Sync>* node = nullptr;
  };

  // A small message goes to the slower paths as a copy, so that on the fastest it needs no address.
  using Passed =
      std::conditional_t<std::is_trivial_v<T> && std::is_trivially_copy_constructible_v<T> &&
                             sizeof(T) <= 2 * sizeof(void*),
                         T, T&>;

  // Earlier than any deadline that a caller can state.
  static constexpr TimePoint kNoWait = TimePoint::min();

  Queue(const Options& options, Sink<T> sink, internal::EventCount<Sync>* arrivals)
      : core_(options, std::move(sink), arrivals) {}

  // `wait_until` is kNoWait for a call that must not wait.
  [[gnu::always_inline]] PushResult push_by(T& message, std::uint64_t bytes, const Expiry& expiry,
                                            TimePoint wait_until) noexcept {
    if (expiry.ttl || expiry.deadline)
      return push_expiring(static_cast<Passed>(message), bytes, expiry, wait_until);
    const internal::ThreadId id = Sync::thread_id();
    Record* record = core_.tail_holder.get();
    if (WEIR_LIKELY(Callers::enter(record, id))) {
      if (WEIR_LIKELY(Leased(core_, *record).push(message, bytes))) {
        Callers::leave(*record);
        return {};
      }
    } else if (record = core_.callers.find(); !Callers::enter(record, id)) {
      record = nullptr;
    } else if (core_.refuse_again(*record, message, bytes)) {
      const Leaving leaving{*record};
      return {record->last_refusal.status};
    }
    return push_express(record, static_cast<Passed>(message), bytes, wait_until);
  }

  PushResult push_expiring(Passed message, std::uint64_t bytes, const Expiry& expiry,
                           TimePoint wait_until) noexcept {
    return push_in_full(message, bytes, &expiry, wait_until, false);
  }

  // `entered` is null, or a record whose call this ends.
  [[gnu::noinline]] PushResult push_express(Record* entered, Passed message, std::uint64_t bytes,
                                            TimePoint wait_until) noexcept {
    Try outcome = Try::kNotCommon;
    if (WEIR_LIKELY(entered != nullptr)) {
      const Leaving leaving{*entered};
      // [cursors-kept] acquire; pairs with [cursors-given-back].
      if (WEIR_LIKELY(core_.detours.load(internal::kAcquire) == 0)) {
        if (!core_.tail_holder.names(*entered)) {
          outcome = Express(core_, *entered).push(message, bytes);
        } else {
          outcome = Leased(core_, *entered).push_growing(message, bytes) ? Try::kDone
                                                                         : Try::kLeaseAtStake;
        }
        if (WEIR_UNLIKELY(is_contested(outcome)))
          outcome = contest_push(core_, *entered, message, bytes);
      }
    }
    if (outcome == Try::kDone) return {};
    if (outcome == Try::kCountLimit) return {PushStatus::kCountLimit};
    if (outcome == Try::kByteLimit) return {PushStatus::kByteLimit};
    return push_in_full(message, bytes, nullptr, wait_until, outcome == Try::kLostRace);
  }

  [[gnu::noinline]] PushResult push_in_full(T& message, std::uint64_t bytes, const Expiry* stated,
                                            TimePoint wait_until, bool lost_race) noexcept {
    if (lost_race) core_.back_off_from_tail(*core_.callers.find());
    const Expiry expiry = stated != nullptr ? *stated : Expiry{};
    const auto waits = [wait_until](internal::Answer answer) {
      return wait_until != kNoWait && answer.must_wait();
    };
    const internal::Answer first = core_.call_with_cursor([&](Record& record) {
      Inflow inflow(core_, record);
      const internal::Answer answer =
          inflow.offer(message, bytes, core_.deadline_for(expiry), false);
      if (answer.status != PushStatus::kAccepted && !waits(answer))
        inflow.refuse(message, bytes, answer);
      return answer;
    });
    if (!waits(first)) return {first.status};
    return {internal::wait_to_push(core_, message, bytes, expiry, wait_until, first).status};
  }

  template <class SizeOf>
  BatchResult push_batch_by(std::span<T> messages, SizeOf& size_of, const Expiry& expiry,
                            TimePoint wait_until) {
    std::array<std::uint64_t, Inflow::kMaxGroup> sizes;
    for (std::size_t done = 0; done < messages.size();) {
      const std::span<T> part =
          messages.subspan(done, std::min(sizes.size(), messages.size() - done));
      for (std::size_t i = 0; i < part.size(); ++i) sizes[i] = size_of(std::as_const(part[i]));
      for (std::size_t i = 0; i < part.size();) {
        const std::size_t linked = core_.call_with_cursor([&](Record& record) {
          return Inflow(core_, record)
              .offer_group(part.subspan(i), std::span(sizes).subspan(i, part.size() - i),
                           core_.deadline_for(expiry));
        });
        if (linked == 0) {
          const PushResult result = push_by(part[i], sizes[i], expiry, wait_until);
          if (!result.accepted()) return {done + i, result.status};
        }
        i += std::max<std::size_t>(linked, 1);
      }
      done += part.size();
    }
    return {messages.size()};
  }

  // `outcome` is that of a leased try, if there was one.
  [[gnu::noinline]] Popped pop_express(Record& record, Try outcome) noexcept {
    if (outcome == Try::kUntried) {
      internal::Node<T, Sync>* node = nullptr;
      outcome = Express(core_, record).pop(node);
      if (WEIR_LIKELY(outcome == Try::kDone)) return {outcome, node};
    }
    Popped popped{outcome};
    if (is_contested(outcome)) popped.outcome = contest_pop(core_, record, outcome, popped.node);
    // To stand aside for an evicting producer would lose messages.
    if (popped.outcome == Try::kLostRace && !core_.may_evict()) core_.back_off_from_head(record);
    return {popped.outcome, popped.node};
  }

  [[gnu::noinline]] std::optional<T> pop_in_full(bool& drained) noexcept {
    return core_.call(
        [&](Record& record) { return internal::Outflow(core_, record).pop(drained); });
  }

  PopResult<T> pop_by(TimePoint deadline) noexcept {
    if (std::optional<T> message = try_pop()) return {PopStatus::kDelivered, std::move(message)};
    return internal::pop_or_wait<T>(
        core_.arrivals, deadline, [this] { core_.end_tail_lease(); },
        [this](bool& drained) { return pop_in_full(drained); });
  }

  internal::Core<T, Sync> core_;
};

}  // namespace weir
