// How messages leave a track: to a consumer, into a batch, or to the sink. Each function is given a
// view of the head whose first cell is published.
#pragma once

#include <cstdint>
#include <optional>

#include "weir/internal/core/request.h"
#include "weir/internal/core/visit.h"
#include "weir/internal/track/track.h"

namespace weir::internal {

template <class Cells, class HubType>
class Leaving {
  using Sync = typename HubType::Sync;
  using Value = typename Cells::Value;
  using Source = typename HubType::Source;
  using Receipt = typename HubType::Receipt;
  using VisitType = Visit<HubType>;
  using HeadType = Head<Cells, Sync>;
  using View = typename HeadType::View;
  using RunType = Run<Cells, Sync>;

 public:
  // No value if the view was stale.
  static std::optional<MessageInfo> describe_first(const HeadType& head,
                                                   const View& view) noexcept {
    const std::uint64_t word = view.read(view.index);
    const MessageInfo info = describe(word >> kSizeShift, view.block->deadline(view.index, word));
    return head.is_at(view) ? std::optional(info) : std::nullopt;
  }

  // Gives a run to `taker`, and says in `taken` how much that was.
  template <class Taker>
  WEIR_INLINE static Found take(VisitType& visit, Source& source, HeadType& head, const View& view,
                                const Request& request, Taker& taker, Level& taken) {
    auto& hub = visit.hub;
    Level amount = HeadType::measure_plain(
        view, std::min(request.most.count, std::max<std::uint64_t>(request.longest_run.count, 1)));
    if (WEIR_UNLIKELY(amount.count == 0 ||
                      amount.bytes > std::min(request.most.bytes, request.longest_run.bytes))) {
      Level unusual;
      const Found found = measure_unusual(hub, View(view), request, Taker::kLends, unusual);
      amount = unusual;
      if (found != Found::kMessage) return head.is_at(view) ? found : Found::kLostRace;
    }
    const bool has_caught_up = (Taker::kMayThrow || Taker::kLends) &&
                               amount.count < request.most.count && amount.count <= view.index &&
                               (view.read(view.index - amount.count) & kParityBit) != 0;
    if (has_caught_up && amount.count > 1 && !visit.is_guest())
      visit.me().pace.catch_up(amount.count, 80);
    taker.prepare(amount.count, has_caught_up && !request.is_of_a_part);
    if constexpr (Taker::kLends) hub.lent.add({1, 0});
    const RunMark<Taker::kMayThrow> mark(visit);
    if (WEIR_UNLIKELY(!head.claim(view, amount))) {
      if constexpr (Taker::kLends) hub.lent.add(Level{} - Level{1, 0});
      return Found::kLostRace;
    }
    taken = amount;
    RunType run(view, amount.count);
    if constexpr (Taker::kLends) {
      hub.lent.add(amount - Level{1, 0});
      while (!run.is_empty()) {
        run.hand_next([&](Value& message, std::uint64_t size, auto deadline_of) {
          taker(std::move(message),
                Receipt{size, deadline_of(), &source, hub.top.loans.next_ticket()});
        });
      }
    } else {
      deliver(visit, source, run, taker);
      taker.count(amount);
    }
    return Found::kMessage;
  }

  // The overdue messages from `view` on.
  static Level measure_overdue(HubType& hub, const View& view) noexcept {
    if ((view.read(view.index) & kHasDeadline) == 0) return {};
    const TimePoint now = hub.timing.now();
    return HeadType::measure(view, [now](Level, std::uint64_t, TimePoint deadline) {
      return deadline != kNever && deadline <= now;
    });
  }

  // For a run that has been claimed, and counted as gone.
  WEIR_INLINE static void lose(VisitType& visit, RunType run, Exit exit) noexcept {
    while (!run.is_empty())
      run.hand_next([&](Value& message, auto...) { visit.lose(message, reason_for(exit)); });
  }

  // Evicts the source's first shelved message, if `is_short()` under the lock. Returns what went.
  template <class IsShort>
  static Level evict_shelved(VisitType& visit, Source& source, IsShort is_short) noexcept {
    auto& loans = visit.hub.top.loans;
    std::optional<Value> message;
    Level amount;
    {
      const Locked locked(&loans.mutex);
      const Receipt* const first = loans.first(&source);
      if (first == nullptr || !is_short()) return {};
      amount = {1, first->bytes};
      message.emplace(loans.remove(*first, Exit::kEvicted));
    }
    visit.hub.announce_full();
    visit.lose(*message, DropReason::kEvicted);
    return amount;
  }

  // Empties a track that is being destroyed, and returns what it held.
  static Level clear(HeadType& head, Blocks<Cells, Sync>& blocks) noexcept {
    Level from = head.level.load();
    View view;
    while (head.find_first(blocks, view)) {
      Level amount = HeadType::measure_enough(view, kMostLevel);
      head.level.store(view.level + amount);
      for (RunType run(view, amount.count); !run.is_empty();) run.hand_next([](auto&&...) {});
    }
    head.release(blocks);
    return view.level - from;
  }

 private:
  // Keeps a closed queue from saying that it is drained while messages may come back.
  template <bool kIsNeeded>
  struct RunMark {
    // Relaxed: the claim publishes it.
    WEIR_INLINE explicit RunMark(VisitType& visit) noexcept : runs(visit.me().runs) {
      if (kIsNeeded) runs.fetch_add(1, kRelaxed);
    }
    WEIR_INLINE ~RunMark() {
      if (kIsNeeded) runs.fetch_sub(1, kRelease);  // [run-ended]; pairs with [runs-read].
    }
    Atomic<Sync, std::uint64_t>& runs;
  };

  // For deadlines, and for a run that is over the bytes. A pop takes no later message that has a
  // deadline, since that could be overdue by the time that its turn came.
  [[gnu::noinline]] static Found measure_unusual(HubType& hub, const View& view,
                                                 const Request& request, bool lends,
                                                 Level& amount) noexcept {
    Level most = request.most.at_most(request.longest_run);
    std::optional<TimePoint> now;
    Found found = Found::kLostRace;
    amount = HeadType::measure(view, [&](Level before, std::uint64_t size, TimePoint deadline) {
      if (before.count != 0 && (before.count >= most.count || (deadline != kNever && !lends)))
        return false;
      if (deadline != kNever && !now) now = hub.timing.now();
      found = deadline != kNever && deadline <= *now ? Found::kOverdue : Found::kKept;
      return found == Found::kKept &&
             (before.count == 0 ? request.admits(size) : before.bytes + size <= most.bytes);
    });
    return amount.count != 0 ? Found::kMessage : found;
  }

  // A message's room is free before the taker sees it, so the taker may push it again.
  template <class Taker>
  WEIR_INLINE static void deliver(VisitType& visit, Source& source, RunType& run, Taker taker) {
    struct Rest {
      WEIR_INLINE ~Rest() {
        if (Taker::kMayThrow && WEIR_UNLIKELY(!run.is_empty())) shelve(visit, source, run);
      }
      VisitType& visit;
      Source& source;
      RunType& run;
    } rest{visit, source, run};
    auto& hub = visit.hub;
    Pair<Sync>* total = &visit.total_of(Exit::kDelivered);
    std::uint64_t thread = visit.thread();
    do {
      run.hand_next([&](Value & message, std::uint64_t size, auto) __attribute__((always_inline)) {
        if (WEIR_LIKELY(Sync::is_on_thread(thread))) {
          total->add_alone({1, size});
        } else {
          total = count_from_afar(visit, size);
          thread = visit.thread();
        }
        hub.note_exit({1, size});
        taker(std::move(message), Receipt{size});
      });
    } while (!run.is_empty());
  }

  [[gnu::noinline]] static Pair<Sync>* count_from_afar(VisitType& visit,
                                                       std::uint64_t size) noexcept {
    visit.resume_after_callback();
    visit.me().tally.count(visit.total_of(Exit::kDelivered), {1, size});
    return &visit.total_of(Exit::kDelivered);
  }

  // The taker has thrown, and the rest of its run go back to the front.
  [[gnu::noinline]] static void shelve(VisitType& visit, Source& source, RunType run) noexcept {
    auto& hub = visit.hub;
    while (!run.is_empty()) {
      run.hand_next([&](Value& message, std::uint64_t size, auto deadline_of) {
        {
          const Locked locked(&hub.top.loans.mutex);
          hub.lender.begin_loan(source, {1, size});
          if (hub.top.loans.shelve(message,
                                   {size, deadline_of(), &source, hub.top.loans.next_ticket()}))
            return;
          hub.lender.end_loan(source, {1, size}, 0, Exit::kEvicted);
        }
        hub.lender.lose(message, DropReason::kEvicted);
      });
    }
    hub.lender.keep_to_limits();
  }
};

}  // namespace weir::internal
