// How messages leave a track: to a consumer, into a batch, or to the sink. A view that is given to
// one of these is of the head, and its first cell is published.
//
// The store has find_first(track, view), and note_claim(visit, track, amount) for what is lost.
#pragma once

#include "weir/internal/core/features.h"
#include "weir/internal/track/track.h"

namespace weir::internal {

template <class Store>
class Leaving {
  using Sync = typename Store::Sync;
  using Cells = typename Store::Cells;
  using Value = typename Cells::Value;
  using HubType = typename Store::HubType;
  using Receipt = typename HubType::Receipt;
  using VisitType = Visit<HubType>;
  using TrackType = typename Store::TrackType;
  using HeadType = Head<Cells, Sync>;
  using View = typename HeadType::View;
  using RunType = Run<Cells, Sync>;

 public:
  // The first try of a pop. `try_take()` runs under the caller's mark, and returns what it took.
  WEIR_INLINE static bool try_pop(HubType& hub, typename HubType::Caller& me,
                                  auto try_take) noexcept {
    me.enter();
    Sync::light_fence();  // Pairs with the heavy fence of shrink().
    Level taken;
    if (WEIR_LIKELY((hub.attention.load() & kStopsPops) == 0 && me.pops_left > 0))
      taken = try_take();
    if (WEIR_LIKELY(taken.count != 0)) {
      --me.pops_left;
      me.delivered->add_alone(taken);
      hub.note_exit(taken);
    }
    me.leave();
    return taken.count != 0;
  }

  // These two give a message or a run to `taker`, and say in `taken` how much that was. A message's
  // room is free before the taker sees it, so the taker may push it again.
  WEIR_INLINE static Found take(Store& store, VisitType& visit, TrackType& track, const View& view,
                                const Request& /*first*/, Into<Value>& taker,
                                Level& taken) noexcept {
    const std::uint64_t word = view.read(view.index);
    if (store.hub.own.timing.is_overdue(view.block->deadline(view.index, word)))
      return track.head.is_at(view) ? Found::kOverdue : Found::kLostRace;
    Level amount{1, word >> kSizeShift};
    if (WEIR_UNLIKELY(!track.head.claim(view, amount))) return Found::kLostRace;
    visit.count_exit(Exit::kDelivered, taken = amount);
    RunType(view, 1).hand_next([&](Value& first, auto...) { taker.out.emplace(std::move(first)); });
    return Found::kMessage;
  }
  template <class Taker>
  WEIR_INLINE static Found take(Store& store, VisitType& visit, TrackType& track, const View& view,
                                const Request& request, Taker& taker, Level& taken) {
    auto& hub = store.hub;
    const std::uint64_t longest = std::max<std::uint64_t>(request.longest_run.count, 1);
    Level amount = HeadType::measure_plain(view, std::min(request.most.count, longest));
    if (WEIR_UNLIKELY(amount.count == 0 ||
                      amount.bytes > std::min(request.most.bytes, request.longest_run.bytes))) {
      Level unusual;
      const Found found = measure_unusual(hub, View(view), request, Taker::kLends, unusual);
      amount = unusual;
      if (found != Found::kMessage) return track.head.is_at(view) ? found : Found::kLostRace;
    }
    const bool has_caught_up =
        amount.count < request.most.count && amount.count <= view.index &&
        (view.read(view.index - amount.count) & kParityBit) != 0 &&
        (!Cells::kEndsEarly || view.block->link.count() == view.block->kNoEnd);
    if (!visit.is_guest()) {
      visit.me().pace.count(amount.count);
      // In a part of a larger queue only a pop's first run would wait, so no other reads the clock.
      if (has_caught_up && (hub.only_source == nullptr || (request.is_first && !Taker::kLends)))
        visit.me().pace.catch_up(80);
    }
    taker.prepare(amount.count, has_caught_up && !request.is_of_a_part);
    if (Taker::kLends) hub.lent.add_alone({1, 0});
    const RunMark<Taker::kMayThrow> mark(visit);
    if (WEIR_LIKELY(track.head.claim(view, amount))) taken = amount;
    if (Taker::kLends) hub.lent.add_alone(taken - Level{1, 0});
    if (WEIR_UNLIKELY(taken.count == 0)) return Found::kLostRace;
    RunType run(view, amount.count);
    if constexpr (Taker::kLends) {
      for (std::uint64_t position = view.level.count; !run.is_empty(); ++position) {
        run.hand_next([&](Value& message, std::uint64_t size, auto deadline_of) {
          taker(std::move(message), hub.receipt_for(track, position, size, deadline_of()));
        });
      }
    } else {
      deliver(store, visit, track, run, taker);
      taker.count(amount);
    }
    return Found::kMessage;
  }

  WEIR_COLD static std::optional<MessageInfo> front(Store& store, TrackType& track) noexcept {
    Receipt first;
    return peek(store, track, first) ? std::optional(describe(first.bytes, first.deadline))
                                     : std::nullopt;
  }
  // A track's messages cannot expire behind those that it has on the shelf.
  static TimePoint first_deadline(Store& store, TrackType& track) noexcept {
    Receipt first;
    return track.shelved.count() == 0 && peek(store, track, first) ? first.deadline : kNever;
  }

  // Adds what it has expired to `count`.
  static void expire(Store& store, VisitType& visit, TrackType& track,
                     std::size_t& count) noexcept {
    for (View view; track.shelved.count() == 0 && store.find_first(track, view);) {
      const bool has_deadline = (view.read(view.index) & kHasDeadline) != 0;
      const TimePoint now = has_deadline ? store.hub.own.timing.now() : TimePoint::min();
      Level overdue = HeadType::measure(view, [now](Level, std::uint64_t, TimePoint deadline) {
        return deadline != kNever && deadline <= now;
      });
      if (overdue.count == 0 && track.head.is_at(view)) return;
      if (count == 0 || store.hub.callers.is_alone()) store.sample_peak();
      count += drop(store, visit, track, view, overdue, Exit::kExpired).count;
    }
  }

  // Evicts the oldest, or enough to make up `enough`, unless the head has moved on from `head`.
  // Returns what went.
  static Level evict(Store& store, VisitType& visit, TrackType& track, Level head, Level enough,
                     IsShort is_short) noexcept {
    if (track.shelved.count() != 0) return evict_shelved(store, visit, track, is_short);
    View view;
    if (!store.find_first(track, view) || view.level.count != head.count || !is_short()) return {};
    return drop(store, visit, track, view, HeadType::measure_enough(view, enough), Exit::kEvicted);
  }
  static Level evict_shelved(Store& store, VisitType& visit, TrackType& track,
                             IsShort is_short) noexcept {
    const Level cost = store.features.evict_shelved(store.hub.top.shelf, track, is_short);
    if (cost.count != 0) visit.hub.announce_full();
    return visit.resume_after_callback(), cost;
  }

  // Claims a run that is to be lost, and counts it. False if the head has moved.
  static bool claim(Store& store, VisitType& visit, TrackType& track, const View& view,
                    Level amount, Exit exit) noexcept {
    if (amount.count == 0 || !track.head.claim(view, amount)) return false;
    store.note_claim(visit, track, amount);
    visit.count_exit(exit, amount);
    if (exit == Exit::kEvicted) store.hub.announce_full();
    return true;
  }
  // For a run that has been claimed and counted.
  WEIR_INLINE static void lose(VisitType& visit, RunType run, Exit exit) noexcept {
    while (!run.is_empty())
      run.hand_next([&](Value& message, auto...) { visit.lose(message, reason_for(exit)); });
  }

  // Empties a track that is being destroyed, and returns what it held.
  WEIR_COLD static Level clear(HeadType& head, Blocks<Cells, Sync>& blocks) noexcept {
    Level from = head.level.load();
    for (View view; head.find_first_slowly(blocks, view);) {
      Level amount = HeadType::measure_enough(view, kMostLevel);
      head.level.store(view.level + amount);
      for (RunType run(view, amount.count); !run.is_empty();) run.hand_next([](auto&&...) {});
    }
    head.release(blocks);
    return head.level.load() - from;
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

  WEIR_COLD static bool peek(Store& store, TrackType& track, Receipt& first) noexcept {
    for (View view; store.find_first(track, view);) {
      const std::uint64_t word = view.read(view.index);
      first = {word >> kSizeShift, view.block->deadline(view.index, word)};
      if (track.head.is_at(view)) return true;
    }
    return false;
  }

  [[gnu::noinline]] static Level drop(Store& store, VisitType& visit, TrackType& track,
                                      const View& view, Level amount, Exit exit) noexcept {
    if (!claim(store, visit, track, view, amount, exit)) return {};
    return lose(visit, {view, amount.count}, exit), amount;
  }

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
      if (deadline != kNever && !now) now = hub.own.timing.now();
      found = deadline != kNever && deadline <= *now ? Found::kOverdue : Found::kKept;
      return found == Found::kKept &&
             (before.count == 0 ? request.admits(size) : before.bytes + size <= most.bytes);
    });
    return amount.count != 0 ? Found::kMessage : found;
  }

  template <class Taker>
  WEIR_INLINE static void deliver(Store& store, VisitType& visit, TrackType& track, RunType& run,
                                  Taker taker) {
    const OnExit shelve_the_rest([&]() WEIR_INLINE_LAMBDA {
      if (WEIR_UNLIKELY(!run.is_empty())) shelve(store, visit, track, run);
    });
    auto& hub = store.hub;
    Pair<Sync>* total = &visit.total_of(Exit::kDelivered);
    std::uint64_t thread = visit.thread();
    do {
      run.hand_next([&](Value& message, std::uint64_t size, auto) WEIR_INLINE_LAMBDA {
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

  WEIR_COLD static Pair<Sync>* count_from_afar(VisitType& visit, std::uint64_t size) noexcept {
    visit.resume_after_callback();
    visit.me().tally.count(visit.total_of(Exit::kDelivered), {1, size});
    return &visit.total_of(Exit::kDelivered);
  }

  // The taker has thrown, and the rest of its run go back to the front.
  WEIR_COLD static void shelve(Store& store, VisitType& visit, TrackType& track,
                               RunType run) noexcept {
    auto& hub = store.hub;
    StoreLender<Store>::link(store);
    for (std::uint64_t position = run.next_position(); !run.is_empty(); ++position) {
      run.hand_next([&](Value& message, std::uint64_t size, auto deadline_of) {
        {
          const Locked locked(&hub.top.mutex);
          const Receipt receipt = hub.receipt_for(track, position, size, deadline_of());
          hub.lent.add_alone({1, size});
          store.begin_loan(track);
          if (hub.top.shelf.add(message, receipt)) return;
          track.lender->end_loans({&receipt, 1}, Exit::kEvicted);
        }
        track.lender->lose(message, DropReason::kEvicted);
      });
    }
    visit.resume_after_callback();
    store.keep_to_limits(visit);
  }
};

}  // namespace weir::internal
