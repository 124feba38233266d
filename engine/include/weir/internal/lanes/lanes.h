// The store of a LaneQueue and of a RecordQueue: a track for each producer, under one budget.
// lane_push.h has the push, and this has the rest.
#pragma once

#include "weir/internal/lanes/lane_push.h"
#include "weir/internal/lanes/lane_upkeep.h"

namespace weir::internal {

template <class CellsType, class SyncType>
class Lanes {
 public:
  using Sync = SyncType;
  using Cells = CellsType;
  using Input = typename Cells::Input;
  using Value = typename Cells::Value;
  using Source = typename Loans<Value, Sync>::Source;
  using LaneType = Lane<Cells, Sync>;
  using TrackType = LaneType;
  using Inlet = LaneType;
  using Push = LanePush<Lanes>;
  static constexpr bool kMayBeShard = false;

  // Where a consumer is among the lanes.
  struct Round {
    LaneType* source = nullptr;  // The one that it pops from.
    LaneType* turn = nullptr;    // The last that it came to in turn.
    std::uint64_t runs = 0;
    std::uint64_t empty_looks = 0;
  };
  // The lanes are relaxed: the calls of the record's threads order them.
  struct State {
    void on_new_thread() noexcept {
      if (LaneType* const old = lane.exchange(nullptr, kRelaxed)) former_lane.store(old, kRelaxed);
    }

    Atomic<Sync, LaneType*> lane{nullptr};
    Round round;
    Atomic<Sync, LaneType*> former_lane{nullptr};  // That of a thread which has exited.
  };
  using HubType = Hub<Value, State, Sync>;
  using Caller = typename HubType::Caller;
  using VisitType = Visit<HubType>;
  using OfferType = Offer<Input, LaneType>;
  using View = typename Head<Cells, Sync>::View;
  using Leave = Leaving<Lanes>;
  using Garbage = typename Blocks<Cells, Sync>::Spares;

  explicit Lanes(const typename HubType::Setup& setup)
      : hub(setup, budget.removers), budget(hub.attention, lanes) {}
  void reserve(std::uint64_t messages) { blocks.reserve(messages, kPartlyUsedBlocks); }
  WEIR_COLD ~Lanes() {
    lanes.tree.for_each([this](LaneType& lane) {
      if (lane.block != nullptr) hub.refund(Leave::clear(lane.head, blocks));
    });
    if (Cells::kEndsEarly && !hub.has_forked) blocks.await_readers();
  }

  // The first try of a pop: one CAS of a head that only evictions and other consumers touch.
  WEIR_INLINE bool try_pop_plainly(std::optional<Value>& out) noexcept {
    Caller* me = nullptr;
    if (WEIR_UNLIKELY(!hub.callers.recall(Side::kConsumer, me)) && !(me = find_consumer()))
      return false;
    return Leave::try_pop(hub, *me, [&]() WEIR_INLINE_LAMBDA {
      return me->state.round.source->head.try_take_one(
          [] { return true; }, [&out](Value&& message) { out.emplace(std::move(message)); });
    });
  }
  static bool is_plainly_empty() noexcept { return false; }

  // The rest is the general path. See core.h.

  // These three need a visit. There is no lane if there is no memory.
  LaneType* acquire() noexcept { return lanes.acquire(); }
  LaneType* thread_lane(VisitType& visit) noexcept {
    if (visit.is_guest()) return nullptr;
    LaneType* const own = visit.me().state.lane.load(kRelaxed);
    return WEIR_LIKELY(own != nullptr) ? own : first_lane(visit.me());
  }
  void release(LaneType& lane) noexcept {
    lane.seen = {};
    budget.settle(lane, LaneState::kOrphan);
  }

  template <class Taker>
  WEIR_INLINE Found remove(VisitType& visit, Request request, Taker& taker) {
    request.longest_run = longest_run(Taker::kMayThrow);
    request.is_of_a_part = Taker::kMayThrow && lanes.awake() > 1;
    for (;;) {
      View view;
      LaneType* const lane = choose_source(visit, request.most.count, view);
      if (lane == nullptr) return Found::kNothing;
      // The lane is not parked while a run of its messages may come back.
      Level taken;
      if (!kTakesOne<Taker>) begin_loan(*lane);
      const OnExit count_loans([&]() WEIR_INLINE_LAMBDA {
        if (!kTakesOne<Taker>)
          lane->loans.fetch_add((Taker::kLends ? taken.count : 0) - 1, kRelaxed);
        if (Taker::kLends) victims().note_departures(taken.count);
      });
      const Found found = Leave::take(*this, visit, *lane, view, request, taker, taken);
      if (found != Found::kLostRace) return found;
    }
  }

  bool find_first(LaneType& lane, View& view) noexcept {
    return lane.head.find_first_slowly(blocks, view);
  }
  void note_claim(VisitType& /*visit*/, LaneType& lane, Level amount) noexcept {
    victims().note_departures(lane, amount.count);
    budget.refund(amount);
  }
  std::size_t expire(VisitType& visit) noexcept {
    std::size_t count = 0;
    lanes.tree.for_each_ready([&](LaneType& lane) { Leave::expire(*this, visit, lane, count); });
    return count;
  }

  WEIR_INLINE Victims<LaneType, Sync> victims() noexcept { return {lanes, budget}; }

  // These two make room in a pool.
  Level evictable(const OfferType& /*offer*/) noexcept { return load() + hub.shelved.load(); }
  std::optional<Level> evict_one(VisitType& visit, const OfferType& /*offer*/, Price price,
                                 IsShort is_short) noexcept {
    if (hub.callers.is_alone()) sample_peak();
    const auto census = [&] { return victims().count(nullptr, price); };
    const auto victim = Fullest<LaneType>::find(census, is_short);
    if (victim.part == nullptr) return victim.is_stale() ? std::optional(Level{}) : std::nullopt;
    return Leave::evict(*this, visit, *victim.part, victim.head, {}, is_short);
  }

  std::optional<MessageInfo> front() noexcept {
    std::optional<MessageInfo> info;
    lanes.tree.find_ready(
        [&](auto& lane) { return (info = Leave::front(*this, lane)).has_value(); });
    return info;
  }
  TimePoint first_deadline() noexcept {
    TimePoint first = kNever;
    lanes.tree.for_each_ready(
        [&](LaneType& lane) { first = std::min(first, Leave::first_deadline(*this, lane)); });
    return first;
  }

  bool find_pending(IsSought is_sought) { return find_in_blocks(blocks, hub.top.loans, is_sought); }

  std::uint64_t count() noexcept { return load().count; }
  Level add_to(Stats& stats) noexcept {
    add_level(retired, stats.accepted, stats.accepted_bytes);
    lanes.tree.for_each(
        [&](LaneType& lane) { add_level(lane.tail.load(), stats.accepted, stats.accepted_bytes); });
    return load();
  }
  [[gnu::noinline]] void sample_peak() noexcept {
    Level lent = hub.lent.load();
    hub.raise_peak(load() + lent);
  }

  void begin_loan(LaneType& lane) noexcept { lane.loans.fetch_add(1, kRelaxed); }
  void end_loan(Source& source, Level amount, Exit exit) noexcept {
    static_cast<LaneType&>(source).loans.fetch_sub(amount.count, kRelaxed);
    if (exit != Exit::kDelivered) budget.refund(amount);
  }
  void note_shelf(Source& /*source*/, Level change) noexcept {
    if (change.count != 1) victims().note_departures(1);
  }
  bool was_replaced(const typename HubType::Receipt& /*receipt*/) noexcept { return false; }

  void seal(std::uint64_t word) noexcept { hub.attention.fence_everyone(word); }
  void void_ceilings() noexcept { budget.recall(); }
  // Evicts down to limits that have been lowered.
  WEIR_COLD void apply_rules(VisitType& visit) noexcept {
    Level excess;
    const auto is_short = [&] {
      Rules rules = hub.rules.load();
      excess = rules.evicts() ? held().beyond(rules.limit) : Level{};
      return excess != Level{};
    };
    while (is_short()) {
      auto victim = victims().choose(nullptr, {}, excess, is_short);
      if (victim.part == nullptr && (load() + hub.shelved.load()).count == 0) {
        // A push that has had its last look at the rules may have yet to move its tail.
        victim.part = lanes.tree.find_ready([](auto& lane) { return lane.head.may_hold(); });
        if (victim.part == nullptr) return;
        victim.head = victim.part->head.level.load();
      }
      // A 16th at a time keeps the shares even.
      if (victim.part == nullptr) continue;
      const Level enough = excess.at_most(victim.held / 16);
      Leave::evict(*this, visit, *victim.part, victim.head, enough, is_short);
    }
  }
  void keep_to_limits(VisitType& /*visit*/) noexcept {}  // What is not delivered has kept its room.
  [[nodiscard]] bool is_finished() noexcept {
    return lanes.tree.find_ready([](LaneType& lane) { return !lane.is_empty(); }) == nullptr;
  }

  // A first try leaves no mark but this.
  [[nodiscard]] bool is_at_rest() noexcept {
    return lanes.tree.find_ready([](LaneType& lane) { return lane.is_busy(); }) == nullptr;
  }
  void shrink(Garbage& garbage) noexcept { LaneUpkeep<Lanes>::shrink(*this, garbage); }
  void free(Garbage& garbage) noexcept { blocks.free_all(garbage); }
  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    return blocks.allocated_bytes() + lanes.tree.allocated_bytes();
  }

  // A record is read outside its pop, so no mark shows that its reader has vanished.
  void forget_readers() noexcept {
    lanes.tree.for_each([](LaneType& lane) { lane.forked_at = lane.head.level.count(); });
  }
  void repair_messages() noexcept { LaneUpkeep<Lanes>::repair_after_fork(*this); }
  void repair_room() noexcept { budget.repair_after_fork(held()); }

  // Where a first try that has no credit goes on, by the strategy.
  WEIR_INLINE auto& if_full(Overflow overflow) noexcept {
    return if_full_[static_cast<std::size_t>(overflow)];
  }

  HubType hub;
  Features<Lanes> features;
  OnDemand<bool(Lanes&, VisitType&, LaneType&, const OfferType&, Level) noexcept, Sync> evict_for;
  LaneBudget<LaneType, Sync> budget;
  Blocks<Cells, Sync> blocks;
  LaneSet<LaneType, Sync> lanes;
  Level retired;  // What the lanes that have been freed had accepted. Under the lock.

 private:
  static constexpr std::uint64_t kPartlyUsedBlocks = 14;
  // Beyond this, a new thread carries on in the lane of one that has exited, to save their areas.
  static constexpr std::uint64_t kMostRecordLanes = 64;

  [[gnu::noinline]] Caller* find_consumer() noexcept {
    return hub.callers.memorize(Side::kConsumer, hub.callers.search(Side::kConsumer));
  }
  LaneType* first_lane(Caller& caller) noexcept {
    State& me = caller.state;
    LaneType* lane = me.former_lane.exchange(nullptr, kRelaxed);
    if (lane != nullptr && !(Cells::kEndsEarly && lanes.awake() >= kMostRecordLanes)) {
      release(*std::exchange(lane, nullptr));
    }
    if (lane == nullptr) lane = acquire();
    if (lane != nullptr) lane->caller = &caller;
    me.lane.store(lane, kRelaxed);
    return lane;
  }

  // What a pop has claimed and not yet handed over cannot be evicted, so it must leave enough that
  // can.
  WEIR_INLINE Level longest_run(bool calls_user) const noexcept {
    Level run{Sync::kRunLength, kMostLevel.bytes};
    if (!calls_user) return run;
    Rules rules = hub.rules.load();
    return rules.evicts() ? run.at_most(rules.limit / 8) : run;
  }

  // Null if every lane was empty at some moment of the call.
  WEIR_INLINE LaneType* choose_source(VisitType& visit, std::uint64_t pops, View& view) noexcept {
    if (WEIR_UNLIKELY(visit.is_guest()))
      return lanes.tree.find_ready([&](LaneType& lane) { return find_first(lane, view); });
    Caller& me = visit.me();
    while (me.pops_left <= 0 || !me.state.round.source->head.find_first(blocks, view)) {
      if (!move_on(visit)) return nullptr;
    }
    me.pops_left -= static_cast<std::int64_t>(std::min(pops, Sync::kRunLength));
    return me.state.round.source;
  }

  [[gnu::noinline]] static bool may_hold(const LaneType& lane) noexcept {
    return lane.head.may_hold();
  }

  // A run that ends goes on to the next lane in turn. A lane that is empty sends the consumer to
  // its own first, and then round all of them.
  [[gnu::noinline]] bool move_on(VisitType& visit) noexcept {
    Caller& me = visit.me();
    Round& round = me.state.round;
    LaneType* const own = me.state.lane.load(kRelaxed);
    if (me.pops_left > 0 && own != nullptr && own != round.source && own->block != nullptr &&
        may_hold(*own))
      return round.source = own, true;
    LaneType* found = round.source;
    if (found == nullptr || me.pops_left > 0 || lanes.awake() > 1 || !may_hold(*found)) {
      if (found != nullptr) lanes.pass_by(*found);
      found = lanes.tree.find_ready(round.turn, [&](LaneType& lane) {
        return may_hold(lane) || (lanes.pass_by(lane), ++round.empty_looks, false);
      });
    }
    if (WEIR_UNLIKELY(round.empty_looks >= Sync::kLooksPerSweep)) {
      round.empty_looks = 0;
      LaneUpkeep<Lanes>::cool_idle_lanes(*this);
    }
    if (found == nullptr) {
      if (hub.callers.is_alone())
        me.pops_left = 0, round.runs = 0;  // So that its next pop samples the peak.
      return false;
    }
    visit.total_of(Exit::kDelivered);
    if (me.pops_left > 0 && found == round.source) return true;
    if (round.runs++ % (4 * lanes.awake()) == 0) sample_peak();
    round.source = round.turn = found;
    // A lane that is taken more than a 16th below its share has to evict from the others.
    const Rules rules = hub.rules.load();
    const bool is_crowded = rules.evicts() && lanes.awake() > Sync::kLanesNeverParked;
    const std::uint64_t run = is_crowded ? rules.limit.count / lanes.awake() / 64 : UINT64_MAX;
    me.pops_left = static_cast<std::int64_t>(std::clamp<std::uint64_t>(run, 2, Sync::kRunLength));
    return true;
  }

  [[gnu::noinline]] Level load() noexcept {
    Level sum;
    lanes.tree.for_each_ready([&sum](LaneType& lane) { sum += lane.load(); });
    return sum;
  }
  // With the loans, and with the pushes in progress that have been paid for.
  Level held() noexcept {
    Level sum = hub.lent.load();
    lanes.tree.for_each_ready([&sum](LaneType& lane) {
      Level paid = lane.spent.load().at_most(lane.ceiling.load());
      sum += paid.beyond(lane.head.level.load());
    });
    return sum;
  }

  using Try = PushStatus(Lanes&, LaneType&, Input&, std::uint64_t,
                         const Terms&) noexcept(!Cells::kEndsEarly);
  OnDemand<Try, Sync> if_full_[5];
};

}  // namespace weir::internal
