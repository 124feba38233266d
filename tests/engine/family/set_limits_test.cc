// Limits that change while a queue runs.
#include <list>
#include <stdexcept>

#include "tests/engine/family/family.h"
#include "tests/engine/family/message.h"
#include "tests/support/threads.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(NewLimits, all_but({Kind::kShardTotal}));
WEIR_FAMILY_SUITE(NewStrategy, all_but({Kind::kShardTotal, Kind::kSpill}));

TEST_P(NewLimits, AreShownOnceTheyAreAccepted) {
  const auto queue = make({.max_count = 3});
  EXPECT_THROW(queue->set_limits({.max_count = kHuge}), std::invalid_argument);
  EXPECT_EQ(queue->limits(), Limits{.max_count = 3});
  for (const Overflow overflow : bounding_strategies()) {
    const Limits limits{.max_bytes = 7, .overflow = overflow};
    queue->set_limits(limits);
    EXPECT_EQ(queue->limits(), limits);
  }
}

TEST_P(NewLimits, LowerOnesKeepTheBacklogAndRefuseUntilItFits) {
  for (const Overflow overflow : refusing_strategies()) {
    const auto queue = make({.max_count = 1000, .overflow = overflow});
    push_all(*queue, range(1, 10));
    queue->set_limits({.max_count = 4, .overflow = overflow});
    for (const int expected : range(1, 7)) {
      EXPECT_EQ(queue->try_push(0, 1).status, refusal(PushStatus::kCountLimit));
      EXPECT_EQ(queue->try_pop(), expected);
    }
    EXPECT_EQ(push_all(*queue, range(11, 12)), 1);
    EXPECT_EQ(drain(*queue), range(8, 11));
  }
}

TEST_P(NewLimits, HigherOnesAreUsableAtOnce) {
  const auto queue = make({.max_count = 2});
  EXPECT_EQ(push_all(*queue, range(1, 200)), 2);
  queue->set_limits({.max_bytes = 100});
  EXPECT_EQ(push_all(*queue, range(3, 200)), 98);
  EXPECT_EQ(drain(*queue), range(1, 100));
}

TEST_P(NewLimits, BindAProducerThatHadCreditUnderTheOldOnes) {
  const auto queue = make({.max_count = 10'000});
  Stall producer([&] {
    push_all(*queue, range(1, 10));
    Stall::here();
    EXPECT_EQ(push_all(*queue, range(11, 100)), 2);
  });
  ASSERT_TRUE(producer.is_reached());
  queue->set_limits({.max_count = 12});
}

TEST_P(NewStrategy, DropOldestTrimsAtOnce) {
  Losses losses;
  const auto queue = make({.max_count = 10}, into(losses));
  push_all(*queue, range(1, 10));
  queue->set_limits({.max_count = 4});
  EXPECT_EQ(queue->stats().excess_count, 6U);
  queue->set_limits({.max_count = 4, .overflow = Overflow::kDropOldest});
  EXPECT_EQ(losses.size(), 6U);
  EXPECT_EQ(drain(*queue), range(7, 10));
}

TEST_P(NewStrategy, AnswersBlockedProducers) {
  for (const auto& [limits, expected] :
       {std::pair{Limits{.max_bytes = 15, .overflow = Overflow::kBlock}, PushStatus::kAccepted},
        {Limits{.max_bytes = 4, .overflow = Overflow::kBlock}, PushStatus::kTooLarge},
        {Limits{.max_bytes = 10, .overflow = Overflow::kDropOldest}, PushStatus::kAccepted},
        {Limits{.max_bytes = 10, .overflow = Overflow::kReject}, PushStatus::kByteLimit}}) {
    const auto queue = make({.max_bytes = 10, .overflow = Overflow::kBlock});
    queue->push(1, 10);
    auto status = start_waiting([&] { return queue->push(2, 5).status; });
    queue->set_limits(limits);
    EXPECT_EQ(status.get(), expected);
  }
}

TEST_P(NewStrategy, PushesThatOverlapALoweringLeaveTheQueueWithinIt) {
  for (const auto& [pushes, limit] : {std::pair{1, 5U}, {1, 0U}, {8, 5U}}) {
    const auto queue = make({.max_count = 100, .overflow = Overflow::kDropOldest});
    push_all(*queue, range(1, 10));
    std::list<Stall> stalled;
    for (int i = 0; i < pushes; ++i) {
      stalled.emplace_back([&] {
        on_next_touch = Stall::here;
        queue->push(0, 1);
      });
      // Under a lock, only the first gets that far.
      ASSERT_TRUE(stalled.back().is_reached(kMoment) || stalled.front().is_reached());
    }
    const Limits lower{.max_count = limit, .overflow = Overflow::kDropOldest};
    auto lowered = start_waiting([&] { queue->set_limits(lower); });
    for (Stall& each : stalled) each.release();
    stalled.clear();
    lowered.get();
    const Stats stats = queue->stats();
    EXPECT_LE(stats.count, limit) << pushes << " pushes";
    EXPECT_EQ(stats.accepted, stats.evicted + drain(*queue).size());
  }
}

}  // namespace
}  // namespace weir::test
