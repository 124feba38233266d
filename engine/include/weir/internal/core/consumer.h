// Every way to pop, wait and borrow, written once over a core's one try.
//
// The core is a Core, or that of a queue which is made of several. It has try_pop_plainly(), pop(),
// is_plainly_empty(), size(), may_have_message(), closed(), is_full(), outlet(), arrivals() and
// for_each_attention().
#pragma once

#include "weir/internal/core/loan.h"
#include "weir/internal/library.h"
#include "weir/internal/waiting/hold.h"
#include "weir/internal/waiting/wait.h"

namespace weir::internal {

template <class CoreType>
class Consumer {
  using Sync = typename CoreType::Sync;
  using T = typename CoreType::Value;
  using LoanPointer = std::unique_ptr<Loan<T, Sync>>;

 public:
  WEIR_INLINE explicit Consumer(CoreType& core) noexcept : core_(core) {}

  [[gnu::noinline]] std::optional<T> try_pop() {
    std::optional<T> message;
    if (core_.is_plainly_empty()) return message;
    Into<T> into{message};
    look({}, into);
    return message;
  }

  [[gnu::noinline]] PopStatus pop(std::optional<T>& out, const Wait& wait) {
    Into<T> into{out};
    return wait_for(wait, [&](bool needs_answer) {
      if (!needs_answer && core_.try_pop_plainly(out)) return Found::kMessage;
      return look({.needs_answer = needs_answer}, into);
    });
  }

  template <class Consume>
  WEIR_INLINE std::size_t pop_batch(Budget budget, Consume& consume) {
    Consuming<Consume> taker{core_, consume, level_of(budget.max_count, budget.max_bytes)};
    while (taker.taken.count < taker.most.count && taker.taken.bytes <= taker.most.bytes &&
           look({.most = taker.most - taker.taken, .is_first = taker.taken.count == 0}, taker) ==
               Found::kMessage) {
    }
    return taker.taken.count;
  }

  // kMessage if the batch has reached its budget; otherwise what ended it.
  [[gnu::noinline]] Found lend(LoanPointer& loan, Budget budget, bool needs_answer) {
    const Level most = level_of(budget.max_count, budget.max_bytes);
    for (Lending taker{core_, loan, most.count};;) {
      const Level lent = loan ? Level{loan->size(), loan->bytes()} : Level{};
      if (lent.count >= most.count || lent.bytes > most.bytes) return Found::kMessage;
      const Found found = look({.most = most - lent,
                                .is_first = lent.count == 0,
                                .needs_answer = needs_answer,
                                .after_ticket = lent.count != 0 ? loan->last_ticket() : 0},
                               taker);
      if (found != Found::kMessage)
        return lent.count != 0 && lent.bytes == most.bytes ? Found::kMessage : found;
    }
  }

  [[gnu::noinline]] void wait_and_lend(LoanPointer& loan, Budget budget, const Wait& first,
                                       const Wait& linger) {
    const auto has_any = [&loan] { return loan && loan->size() != 0; };
    Found last = Found::kNothing;
    wait_for(first, [&](bool needs_answer) {
      last = lend(loan, budget, needs_answer);
      return has_any() ? Found::kMessage : last;
    });
    if (has_any() && is_nothing(last) && linger.timeout > Duration::zero())
      last = gather(loan, budget, linger.started<Sync>());
    // This call may have been woken for a message that it has left.
    if (has_any() && !is_nothing(last)) core_.arrivals().sleepers.wake_one();
  }

  // A queue with a descriptor cannot take short sleeps, so from now on its pushes make real fences.
  [[gnu::noinline]] int ready_fd() {
    Descriptor<Sync>& ready = core_.arrivals().ready;
    if (ready.number() >= 0) return ready.number();
    core_.for_each_attention(
        [](Attention<Sync>& each) { each.fence_everyone(each.set(kWatched)); });
    core_.outlet().maker.keep_caller_loaded();
    ready.template open<&CoreType::may_have_message>(core_);
    return ready.number();
  }

 private:
  using Look = FunctionRef<Found, bool>;
  static constexpr int kBeatsBetweenLoans = 64;

  template <class Consume>
  struct Consuming {
    static constexpr bool kLends = false;
    static constexpr bool kMayThrow = true;

    // It takes no more than was queued, or else producers, and `consume` itself, could keep it
    // going.
    WEIR_INLINE void prepare(std::uint64_t count, bool is_all) noexcept {
      if (taken.count == 0 && count < most.count)
        most.count = is_all ? count : std::clamp(core.size(), count, most.count);
    }
    WEIR_INLINE void count(Level amount) noexcept { taken += amount; }
    WEIR_INLINE void operator()(T&& message, const auto& receipt) const {
      if constexpr (std::is_invocable_v<Consume&, T&&, std::uint64_t>) {
        consume(std::move(message), receipt.bytes);
      } else {
        consume(std::move(message));
      }
    }

    CoreType& core;
    Consume& consume;
    Level most;
    Level taken{};
  };

  struct Lending {
    static constexpr bool kLends = true;
    static constexpr bool kMayThrow = false;
    static constexpr std::uint64_t kRunOfABacklog = 4;
    static constexpr std::uint64_t kUsualBatch = 64;

    // Where more runs are likely to follow, one allocation serves a usual batch.
    void prepare(std::uint64_t count, bool is_all) {
      if (loan) return loan->make_room(count);
      loan = std::make_unique<Loan<T, Sync>>(core.outlet());
      const bool expects_more = !is_all && count >= kRunOfABacklog;
      loan->make_room(expects_more ? std::max(count, std::min(most, kUsualBatch)) : count);
    }
    void count(Level /*amount*/) const noexcept {}
    WEIR_INLINE void operator()(T&& message, const auto& receipt) noexcept {
      loan->add(std::move(message), receipt);
    }

    CoreType& core;
    LoanPointer& loan;
    std::uint64_t most;
  };

  template <class Taker>
  WEIR_INLINE Found look(Request&& request, Taker& taker) {
    // A core of several parts changes the request in place, since a copy would stall on its stores.
    const bool needs_answer = request.needs_answer;
    const Found found = core_.pop(request, taker);
    if (found == Found::kNothing && needs_answer) core_.arrivals().ready.clear();
    return found;
  }

  // Calls `look(needs_answer)` until it finds something. It spins for a few microseconds, and then
  // sleeps.
  [[gnu::noinline]] PopStatus wait_for(const Wait& given, Look look, int beats = 1) {
    constexpr int kBeatsPerClockRead = 16;
    Found found = look(false);
    const Wait wait = is_nothing(found) ? given.started<Sync>() : given;
    for (int spun = 0; spun < Sync::kLooksBeforeSleep && is_nothing(found); spun += beats) {
      if (spun % kBeatsPerClockRead == 0 && wait.is_over<Sync>()) break;
      Sync::spin(static_cast<unsigned>(beats));
      found = look(false);
    }
    if (is_nothing(found)) found = wait.is_over<Sync>() ? look(true) : sleep(wait, look);
    if (is_nothing(found)) return wait.is_stopped() ? PopStatus::kStopped : PopStatus::kTimedOut;
    return found == Found::kDrained ? PopStatus::kClosed : PopStatus::kDelivered;
  }

  WEIR_COLD Found sleep(const Wait& wait, Look look) {
    constexpr std::chrono::milliseconds kUnsureSleep{1};
    Arrivals<Sync>& arrivals = core_.arrivals();
    const typename Presence<Sync>::Stay stay(arrivals.waiting);
    Found found = Found::kNothing;
    const auto look_once_more = [&] {
      if (!is_nothing(found = look(true)) || wait.is_over<Sync>()) return kStayAwake;
      const TimePoint soon = found == Found::kUnsure ? Sync::steady_now() + kUnsureSleep : kNever;
      return std::min(wait.deadline, soon);
    };
    const auto look_and_sleep = [&] {
      for (Hold<CoreType, Sync> hold(core_, arrivals.waiting);
           hold.sleep(arrivals.sleepers, look_once_more);) {
      }
    };
    wait.run(look_and_sleep, [&arrivals] { arrivals.sleepers.wake_all(); });
    return found;
  }

  // Adds to a batch that has its first message. Each arrival starts a new wait, so while they come
  // quickly it does not sleep, and no push has to wake it.
  Found gather(LoanPointer& loan, Budget budget, const Wait& wait) {
    const typename Presence<Sync>::Stay lingering(core_.arrivals().lingering);
    const std::uint32_t times_full = core_.arrivals().times_full();
    Found last = Found::kNothing;
    std::size_t had = 0;
    const auto look_for_more = [&](bool needs_answer) {
      last = lend(loan, budget, needs_answer);
      const bool is_over = core_.closed() || core_.arrivals().times_full() != times_full ||
                           (needs_answer && core_.is_full());
      if (is_over) had = SIZE_MAX;
      return is_nothing(last) && had != loan->size() ? Found::kKept : last;
    };
    while (is_nothing(last) && had < loan->size() && !wait.is_over<Sync>()) {
      had = loan->size();
      wait_for(wait, look_for_more, kBeatsBetweenLoans);
    }
    return last;
  }

  CoreType& core_;
};

}  // namespace weir::internal
