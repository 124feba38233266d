// Programs in which threads race, and now and then one falls far behind.
#include <array>
#include <vector>

#include "tests/engine/checks/program.h"

namespace weir::test {
namespace {

// What the threads do beside pushing and popping.
enum class Mix { kTraffic, kUpkeep, kLoans, kShrinking, kNewThreads };

class MixedCalls final : public Audited {
 public:
  MixedCalls(Family family, Mix mix) : MixedCalls(family, mix, options_of(family, mix)) {}

  void thread(unsigned index) override {
    for (const Move move : programs_[index]) {
      if (sim::random(4) == 0) sim::stall_after(sim::random(150));
      make(move);
    }
    queue.settle();
  }

 private:
  MixedCalls(Family family, Mix mix, const Options& options) : Audited(family, options) {
    queue.has_deadlines = sim::random(6) == 0;
    warm_up(10);
    if (!options.single_producer) {
      queue.sink_pushes = sim::random(3) == 0 ? 6 : 0;
      queue.has_odd_fills = sim::random(3) == 0;
    }
    for (unsigned thread = 2 + sim::random(3); thread-- > 0;) {
      for (unsigned calls = 1 + sim::random(8); calls > 0; --calls) {
        Move move = any_move(mix);
        // One thread sets the limits, so that the last are known. The shards' total is fixed.
        if (move == Move::kSetLimits && (thread != 0 || family == Family::kShards))
          move = Move::kPush;
        const bool pushes = move == Move::kPush || move == Move::kPushBatch;
        const bool is_declared = pushes ? options.single_producer : options.single_consumer;
        programs_[!is_declared ? thread : pushes ? 0 : 1].push_back(move);
      }
    }
  }

  static Options options_of(Family family, Mix mix) {
    Options options = any_options();
    if (mix == Mix::kTraffic && family != Family::kShards) {
      options.single_producer = sim::random(8) == 0;
      options.single_consumer = sim::random(8) == 0;
    }
    // It never runs out, but a Queue's pushes take a try of their own.
    if (family == Family::kQueue && sim::random(4) == 0) options.ttl = std::chrono::hours(1);
    return options;
  }

  static Move any_move(Mix mix) {
    using enum Move;
    if (mix == Mix::kLoans && sim::random(2) == 0) return any_of(std::array{kTake, kSettle});
    if (mix == Mix::kShrinking && sim::random(4) == 0) return kShrink;
    if (mix == Mix::kNewThreads && sim::random(3) == 0)
      return any_of(std::array{kRestart, kRestart, kRestart, kOpenHandle, kShrink});
    if ((mix == Mix::kUpkeep && sim::random(3) == 0) ||
        (mix == Mix::kLoans && sim::random(6) == 0)) {
      return any_of(std::array{kOpenHandle, kClose, kSetLimits, kSetLimits, kShrink, kExpire,
                               kObserve, kPeek});
    }
    return any_of(
        std::array{kPush, kPush, kPush, kPush, kPush, kPushBatch, kPop, kPop, kPop, kPopBatch});
  }

  std::array<std::vector<Move>, sim::kMaxThreads> programs_;
};

// Three threads stall within their calls, while a fourth reuses the blocks that they have read.
class LappedCalls final : public Audited {
 public:
  explicit LappedCalls(Family family)
      : Audited(family,
                {.max_count = 2 + 4 * sim::random(2),
                 .overflow = any_of(std::array{Overflow::kReject, Overflow::kDropOldest})}) {
    warm_up(10);
  }

  void thread(unsigned index) override {
    if (index == 0) {
      for (unsigned turn = 0; turn < 20; ++turn) make(turn % 2 == 0 ? Move::kPush : Move::kPop);
      return;
    }
    for (unsigned calls = 0; calls < 4; ++calls) {
      sim::stall_after(sim::random(60));
      make(sim::random(2) == 0 ? Move::kPop : Move::kPush);
    }
  }
};

// Two pushes need room, and one given-back message may have enough for both.
class EvictionsAfterAReturn final : public Audited {
 public:
  explicit EvictionsAfterAReturn(Family family)
      : Audited(family, {.max_bytes = 3, .overflow = Overflow::kDropOldest}) {
    for (unsigned pushes = 0; pushes < 2; ++pushes) queue.push();
    queue.take();
    queue.settle();
  }

  void thread(unsigned index) override {
    sim::stall_after(sim::random(100));
    make(index < 3 ? Move::kPush : Move::kPop);
  }
};

// The queue is never empty, though its track and its shelf each are at some time.
class PopBesideAReturn final : public Audited {
 public:
  explicit PopBesideAReturn(Family family) : Audited(family, {.max_count = 2}) {
    queue.push();
    queue.take();
    queue.settle();
  }

  void thread(unsigned index) override {
    if (index == 0) {
      sim::stall_after(sim::random(40));
      queue.pop();
    } else if (index == 1) {
      queue.push();
      queue.pop();
    }
  }
};

// A batch fills the limit that is being set, so all that is queued has yet to be evicted.
class TakeBesideLowerLimits final : public Audited {
 public:
  explicit TakeBesideLowerLimits(Family family) : Audited(family, {.max_count = 6}) {
    for (unsigned pushes = 0; pushes < 5; ++pushes) queue.push();
  }

  void thread(unsigned index) override {
    if (index == 0) {
      sim::stall_after(sim::random(60));
      queue.set_limits({.max_count = 1, .overflow = Overflow::kDropOldest});
    } else {
      queue.take();
      queue.settle();
    }
  }
};

// A push has yet to evict when the strategy changes, and the others take all that they can.
class TakeBesideANewStrategy final : public Audited {
 public:
  explicit TakeBesideANewStrategy(Family family)
      : Audited(family, {.max_count = 1, .overflow = Overflow::kDropOldest}) {
    queue.push();
  }

  void thread(unsigned index) override {
    if (index == 0) {
      sim::stall_after(sim::random(80));
      queue.push();
    } else if (index == 1) {
      for (unsigned turns = sim::random(80); turns > 0; --turns) sim::yield();
      queue.set_limits({.max_count = 1});
      queue.take();
      for (unsigned turns = sim::random(200); turns > 0; --turns) sim::yield();
      queue.settle();
    }
  }
};

// A push that comes after the limit is lowered to one, and one that overlaps it, cannot both fit.
class PushBesideALowerLimit final : public Audited {
 public:
  explicit PushBesideALowerLimit(Family family)
      : Audited(family, {.max_count = 8,
                         .ttl = sim::random(2) == 0 ? std::chrono::hours(1) : Duration::max()}) {
    for (unsigned calls = 2 + sim::random(3); calls > 0; --calls) queue.push(), queue.pop();
  }

  void thread(unsigned index) override {
    if (index == 0) sim::stall_after(sim::random(30));
    if (index == 1) queue.set_limits({.max_count = 1});
    if (index <= 1 && queue.push() == PushStatus::kAccepted && std::exchange(is_full_, true))
      sim::fail("a push missed the lower limit");
  }

 private:
  bool is_full_ = false;
};

// One thread acts, and then another, with nothing but seq_cst to order them.
class OneAfterAnother final : public Audited {
 public:
  explicit OneAfterAnother(Family family)
      : Audited(family, {.max_count = 1}),
        changes_rules_(family != Family::kShards && sim::random(2) == 0) {}

  void thread(unsigned index) override {
    if (index == 0) {
      queue.push();
      changes_rules_ ? queue.set_limits({.max_count = 1, .overflow = Overflow::kGrow})
                     : (queue.take(), queue.settle());
      is_done_ = true;
    } else if (index == 1) {
      if (changes_rules_) queue.pop(), queue.push();
      while (!is_done_) sim::yield();
      if (!changes_rules_) return void(queue.queued() > 0 && queue.pop(true));
      if (queue.push() != PushStatus::kAccepted) sim::fail("a push missed the new rules");
    }
  }

 private:
  const bool changes_rules_;
  bool is_done_ = false;
};

}  // namespace

void add_racing_programs(std::vector<Program>& programs) {
  for (const Family family : kFamilies) {
    const std::uint64_t many = family == Family::kQueue || family == Family::kLanes ? 3000 : 1000;
    programs.insert(programs.end(),
                    {program_of<MixedCalls>("Traffic", family, 2 * many, Mix::kTraffic),
                     program_of<MixedCalls>("Upkeep", family, many, Mix::kUpkeep),
                     program_of<MixedCalls>("Loans", family, many, Mix::kLoans),
                     program_of<MixedCalls>("Shrinking", family, many / 2, Mix::kShrinking),
                     program_of<MixedCalls>("NewThreads", family, many / 2, Mix::kNewThreads),
                     program_of<LappedCalls>("Reuse", family, many / 2),
                     program_of<EvictionsAfterAReturn>("EvictionsAfterAReturn", family, many / 2),
                     program_of<PopBesideAReturn>("PopBesideAReturn", family, many / 2),
                     program_of<OneAfterAnother>("OneAfterAnother", family, many / 5)});
    if (family == Family::kShards) continue;  // Their total is fixed.
    programs.insert(programs.end(),
                    {program_of<TakeBesideLowerLimits>("TakeBesideLowerLimits", family, many / 4),
                     program_of<TakeBesideANewStrategy>("TakeBesideANewStrategy", family, many / 4),
                     program_of<PushBesideALowerLimit>("PushBesideALowerLimit", family, many / 4)});
  }
}

}  // namespace weir::test
