#include <future>

#include "tests/engine/queue/family.h"

namespace weir::test {
namespace {

template <class AnyQueue>
class Take : public ::testing::Test {};
TYPED_TEST_SUITE(Take, Family, FamilyNames);

TYPED_TEST(Take, ABatchKeepsItsRoomUntilItIsCommitted) {
  TypeParam queue({.max_bytes = 1000});
  EXPECT_EQ(push_all(queue, range(1, 10), 100), 10);
  auto batch = queue.take({.max_bytes = 550});
  EXPECT_EQ(contents(batch), range(1, 5));
  EXPECT_EQ(batch.bytes(), 500U);
  EXPECT_EQ(queue.try_push(11, 1).status, PushStatus::kByteLimit);
  EXPECT_EQ(queue.size(), 10U);
  EXPECT_EQ(queue.stats().delivered, 0U);
  batch.commit(2);
  EXPECT_EQ(contents(batch), range(3, 5));
  EXPECT_EQ(push_all(queue, range(11, 13), 100), 2);
  batch.commit();
  EXPECT_EQ(queue.stats().delivered_bytes, 500U);
  EXPECT_EQ(drain(queue), range(6, 12));
  EXPECT_TRUE(queue.empty() && queue.take().empty());
}

TYPED_TEST(Take, ABatchPastALoweredLimitLeavesNoMessageUncounted) {
  TypeParam queue({.max_bytes = 10, .overflow = Overflow::kDropOldest});
  queue.push(1, 6);
  queue.push(2, 0);
  auto batch = queue.take({1});
  queue.set_limits({.max_bytes = 5, .overflow = Overflow::kDropOldest});
  batch.give_back();
  const std::size_t size = queue.size();
  EXPECT_EQ(drain(queue).size(), size);
}

TYPED_TEST(Take, OneThreadsPeaksAreExact) {
  TypeParam queue;
  for (const int last : {2, 2, 29}) {
    push_all(queue, range(1, last));
    queue.take().commit();
  }
  EXPECT_EQ(queue.stats().peak_count, 29U);
}

TYPED_TEST(Take, BatchesGoBackInTheirOrderHoweverTheyEnd) {
  TypeParam queue;
  push_all(queue, range(1, 9));
  auto first = queue.take({2});
  auto second = queue.take({2});
  auto third = queue.take({2});
  first.give_back();
  third = {};
  EXPECT_EQ(queue.try_pop(), 1);
  second.commit(1);
  second.give_back();
  EXPECT_THAT(contents(queue.take({5})), ElementsAre(2, 4, 5, 6, 7));
  EXPECT_THAT(drain(queue), ElementsAre(2, 4, 5, 6, 7, 8, 9));
}

TYPED_TEST(Take, EvictionSparesABatchUntilItIsGivenBack) {
  Losses losses;
  TypeParam queue({.max_count = 4, .max_bytes = 8, .overflow = Overflow::kDropOldest},
                  into(losses));
  push_all(queue, range(1, 4));
  {
    const auto batch = queue.take({2});
    EXPECT_TRUE(queue.try_push(5, 1).accepted());
    EXPECT_EQ(queue.try_push(0, 7).accepted(), false) << "it could fit only by evicting the batch";
    EXPECT_EQ(losses, (Losses{{3, DropReason::kEvicted}}));
  }
  EXPECT_TRUE(queue.try_push(6, 1).accepted());
  EXPECT_THAT(drain(queue), ElementsAre(2, 4, 5, 6));
}

TYPED_TEST(Take, AMessageThatIsGivenBackKeepsItsDeadlineAndItsChargeInThePool) {
  ManualClock clock;
  MemoryPool pool({.capacity_bytes = 1000});
  Losses losses;
  {
    TypeParam queue({.ttl = 10s, .clock = &clock, .pool = &pool}, into(losses));
    queue.push(1, 10);
    clock.advance(5s);
    push_all(queue, range(2, 3), 10);
    EXPECT_EQ(queue.take({2}).size(), 2U);
    EXPECT_EQ(pool.stats().used_bytes, 30U);
    clock.advance(5s);
    EXPECT_THAT(contents(queue.take({1})), ElementsAre(2));
    EXPECT_EQ(losses, (Losses{{1, DropReason::kExpired}}));
    EXPECT_EQ(pool.stats().used_bytes, 20U);
  }
  EXPECT_EQ(pool.stats().used_bytes, 0U);
}

TYPED_TEST(Take, AClosedQueueIsNotDrainedWhileABatchMayComeBack) {
  TypeParam queue({.max_count = 1, .overflow = Overflow::kBlock});
  queue.push(1, 1);
  auto batch = queue.take();
  auto pushed = std::async(std::launch::async, [&] { return queue.push(2, 1).status; });
  EXPECT_EQ(pushed.wait_for(5ms), std::future_status::timeout);
  batch.commit();
  EXPECT_EQ(pushed.get(), PushStatus::kAccepted);
  batch = queue.take();
  queue.close();
  EXPECT_EQ(queue.pop_for(2ms).status, PopStatus::kTimedOut);
  auto popped = std::async(std::launch::async, [&] { return queue.pop().value; });
  batch.give_back();
  EXPECT_EQ(popped.get(), 2);
  EXPECT_EQ(queue.pop().status, PopStatus::kClosed);
}

TYPED_TEST(Take, OrderAndTheLimitHoldThroughRetriesUnderLoad) {
  constexpr int kEach = 3000;
  std::atomic<int> lost = 0;
  TypeParam queue({.max_bytes = 200, .overflow = Overflow::kDropOldest},
                  [&](int&&, DropReason) { ++lost; });
  std::atomic<int> producing = 2;
  std::atomic<int> refused = 0;
  std::array<int, 2> latest{-1, -1};
  int delivered = 0;
  on_threads(3, [&](int index) {
    for (int i = 0; index < 2 && i < kEach; ++i) {
      refused += queue.push(2 * i + index, static_cast<std::uint64_t>(i % 9)).accepted() ? 0 : 1;
    }
    if (index < 2 && --producing == 0) queue.close();
    for (int round = 0; index == 2; ++round) {
      auto batch = queue.wait_batch({16}, 0s);
      if (batch.empty()) break;
      ASSERT_LE(queue.stats().bytes, 200U);
      for (std::size_t i = 0; round % 3 == 0 && !batch.empty() && i < 8; ++i, ++delivered) {
        ASSERT_LT(std::exchange(latest[static_cast<std::size_t>(batch[0] % 2)], batch[0]),
                  batch[0]);
        batch.commit(1);
      }
    }
  });
  EXPECT_EQ(delivered + lost + refused, 2 * kEach);
}

TYPED_TEST(Take, AWaitingBatchEndsAtItsBudgetOrItsLingerTime) {
  TypeParam queue;
  auto by_count =
      std::async(std::launch::async, [&] { return contents(queue.wait_batch({3}, 1h)); });
  for (const int i : range(1, 3)) {
    std::this_thread::sleep_for(1ms);
    queue.push(i, 10);
  }
  EXPECT_EQ(by_count.get(), range(1, 3));
  EXPECT_EQ(contents(queue.wait_batch({.max_bytes = 20}, 1h)), range(1, 2));
  EXPECT_EQ(contents(queue.wait_batch({.max_bytes = 25}, 1h)), range(1, 2));
  const auto start = std::chrono::steady_clock::now();
  queue.wait_batch({10}, 5ms).commit();
  EXPECT_GE(std::chrono::steady_clock::now() - start, 5ms);
  EXPECT_TRUE(queue.wait_batch_for({10}, 1h, 1ms).empty());
  queue.push(4, 1);
  queue.close();
  queue.wait_batch({10}, std::chrono::hours::max()).commit();
  EXPECT_EQ(queue.stats().delivered, 4U);
}

TEST(TakeAcrossSources, AGivenBackBatchIsTakenAgainAsItWas) {
  const auto check = [](auto& queue) {
    const Ints first = contents(queue.take({150}));
    EXPECT_EQ(first.size(), 150U);
    EXPECT_EQ(contents(queue.take({150})), first);
  };
  ShardedQueue<int> shards(3);
  LaneQueue<int> lanes;
  for (int source = 0; source < 3; ++source) {
    const Ints values = range(100 * source, 100 * source + 99);
    push_all(shards.shard(static_cast<std::size_t>(source)), values);
    std::jthread([&] { push_all(lanes, values); }).join();
  }
  check(shards);
  check(lanes);
  EXPECT_EQ(drain(shards.shard(1)), range(100, 199));
}

}  // namespace
}  // namespace weir::test
