// Queues that share a MemoryPool.
#include "tests/engine/family/family.h"
#include "tests/support/threads.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(InAPool, all_kinds());
WEIR_FAMILY_SUITE(InAFullPool, in_memory());

TEST_P(InAPool, PushesAreRefusedFromItsLevelUntilItsResumeLevel) {
  for (const Overflow overflow :
       among({Overflow::kReject, Overflow::kDropIncoming, Overflow::kBlock, Overflow::kGrow})) {
    MemoryPool pool({.capacity_bytes = 1000, .resume_level = 0.5, .per_message_overhead = 10});
    const auto first = make({.pool = &pool});
    const auto second = make({.overflow = overflow, .pool = &pool});
    EXPECT_EQ(push_all(*first, range(1, 10), 40), 10);
    EXPECT_EQ(push_all(*second, range(1, 10), 40), 5);
    EXPECT_EQ(pool.stats().used_bytes, 750U);
    first->take({4})->commit();
    EXPECT_EQ(second->try_push(0, 0).status, refusal(PushStatus::kBackPressure));
    first->try_pop();
    EXPECT_FALSE(pool.refusing());
    EXPECT_TRUE(second->try_push(0, 0).accepted());
  }
}

TEST_P(InAPool, BytesMayBeLeftOutAndEverythingIsGivenBack) {
  MemoryPool pool({.capacity_bytes = 1000, .per_message_overhead = 3});
  auto queue = make({.pool = &pool, .pool_counts_bytes = false});
  EXPECT_EQ(push_all(*queue, range(1, 5), 600), 5);
  EXPECT_EQ(pool.stats().used_bytes, 15U);
  queue->try_pop();
  EXPECT_EQ(pool.stats().used_bytes, 12U);
  queue.reset();
  EXPECT_EQ(pool.stats().used_bytes, 0U);
}

TEST_P(InAPool, CreditThatAnIdleThreadHoldsIsTakenBack) {
  MemoryPool pool({.capacity_bytes = 1'000'000});
  const auto other = make({.pool = &pool});
  const Stall idle([&] {
    push_all(*other, range(1, 20), 100);
    Stall::here();
  });
  ASSERT_TRUE(idle.is_reached());
  EXPECT_EQ(push_all(*make({.pool = &pool}), range(1, 8000), 100), 7480);
}

TEST_P(InAPool, OverdueMessagesExpireWhenItIsFull) {
  for (const Overflow overflow :
       among({Overflow::kReject, Overflow::kDropIncoming, Overflow::kDropOldest, Overflow::kBlock,
              Overflow::kGrow})) {
    // One more makes the pool refuse until it has fallen to its resume level.
    for (const int offered : {75, 76}) {
      ManualClock clock;
      MemoryPool pool({.capacity_bytes = 10'000});
      const auto queue = make({.overflow = overflow, .ttl = 1s, .clock = &clock, .pool = &pool});
      push_all(*queue, Ints(static_cast<std::size_t>(offered), 0), 100);
      const std::uint64_t evicted = queue->stats().evicted;
      clock.advance(1h);
      EXPECT_EQ(queue->try_push(1, 100).status, PushStatus::kAccepted) << to_string(overflow);
      EXPECT_EQ(queue->stats().evicted, evicted);
      EXPECT_THAT(drain(*queue), ElementsAre(1));
    }
  }
}

TEST_P(InAFullPool, ABlockedPushSleepsUntilAMessageIsOverdue) {
  ManualClock clock;
  MemoryPool pool({.capacity_bytes = 100, .back_pressure_level = 1});
  const auto queue =
      make({.overflow = Overflow::kBlock, .ttl = 1s, .clock = &clock, .pool = &pool});
  push_all(*queue, range(1, 10), 10);
  auto status = start_waiting([&] { return queue->push_for(11, 10, kPatience).status; });
  clock.advance(1s);
  EXPECT_EQ(status.get(), PushStatus::kAccepted);
}

TEST_P(InAFullPool, ABlockedPushWaitsForAnotherQueueToMakeRoom) {
  MemoryPool pool({.capacity_bytes = 100, .back_pressure_level = 1, .resume_level = 0.5});
  const auto hog = make({.pool = &pool});
  const auto queue = make({.overflow = Overflow::kBlock, .pool = &pool});
  EXPECT_EQ(push_all(*hog, range(1, 10), 10), 10);
  EXPECT_EQ(queue->push_for(1, 10, 2ms).status, PushStatus::kTimedOut);
  EXPECT_EQ(queue->push(1, 101).status, PushStatus::kBackPressure) << "it could never fit";
  auto status = start_waiting([&] { return queue->push(1, 10).status; });
  hog->take({4})->commit();
  EXPECT_FALSE(is_ready(status, kMoment));
  hog->try_pop();
  EXPECT_EQ(status.get(), PushStatus::kAccepted);

  status = start_waiting([&] { return queue->push(2, 90).status; });
  queue->close();
  EXPECT_EQ(status.get(), PushStatus::kClosed);
}

TEST_P(InAFullPool, DropOldestEvictsItsOwnOnlyIfThatMakesTheRoom) {
  MemoryPool pool({.capacity_bytes = 100, .back_pressure_level = 1});
  const auto other = make({.pool = &pool});
  const auto queue = make({.overflow = Overflow::kDropOldest, .pool = &pool});
  other->push(0, 55);
  EXPECT_EQ(push_all(*queue, range(1, 6), 10), 6);
  EXPECT_TRUE(queue->push(7, 25).accepted());
  EXPECT_EQ(pool.stats().used_bytes, 100U);
  EXPECT_EQ(pool.stats().refusals, 0U);
  EXPECT_EQ(queue->push(8, 46).status, PushStatus::kBackPressure);
  EXPECT_THAT(drain(*queue), ElementsAre(5, 6, 7));
}

}  // namespace
}  // namespace weir::test
