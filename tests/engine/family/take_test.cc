// Messages that are lent, and then committed or given back.
#include <array>

#include "tests/engine/family/family.h"
#include "tests/support/threads.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(Take, all_kinds());
WEIR_FAMILY_SUITE(TakeInOverload, in_memory());

TEST_P(Take, ABatchKeepsItsRoomUntilItIsCommitted) {
  const auto queue = make({.max_bytes = 1000});
  EXPECT_EQ(push_all(*queue, range(1, 10), 100), 10);
  const auto batch = queue->take({.max_bytes = 550});
  EXPECT_EQ(batch->values(), range(1, 5));
  EXPECT_EQ(batch->bytes(), 500U);
  EXPECT_EQ(queue->try_push(11, 1).status, refusal(PushStatus::kByteLimit));
  EXPECT_EQ(queue->size(), 10U);
  EXPECT_EQ(queue->stats().delivered, 0U);
  batch->commit(2);
  EXPECT_EQ(batch->values(), range(3, 5));
  EXPECT_EQ(push_all(*queue, range(11, 13), 100), 2);
  batch->commit();
  EXPECT_EQ(queue->stats().delivered_bytes, 500U);
  EXPECT_EQ(drain(*queue), range(6, 12));
  EXPECT_TRUE(queue->empty() && queue->take()->empty());
}

TEST_P(Take, PeaksKeepWhatWasSampledAndNeverPassTheTruth) {
  const auto queue = make();
  for (const int last : {2, 2, 29}) {
    push_all(*queue, range(1, last));
    queue->take()->commit();
  }
  EXPECT_LE(queue->stats().peak_count, 29U);
  push_all(*queue, range(1, 30));
  EXPECT_EQ(queue->stats().peak_count, 30U);
  queue->take()->commit();
  EXPECT_EQ(queue->stats().peak_count, 30U);
}

TEST_P(Take, BatchesGoBackInTheirOrderHoweverTheyEnd) {
  const auto queue = make();
  push_all(*queue, range(1, 9));
  const auto first = queue->take({2});
  const auto second = queue->take({2});
  const auto third = queue->take({2});
  first->give_back();
  third->assign_empty();
  EXPECT_EQ(queue->try_pop(), 1);
  second->commit(1);
  second->give_back();
  EXPECT_THAT(queue->take({5})->values(), ElementsAre(2, 4, 5, 6, 7));
  EXPECT_THAT(drain(*queue), ElementsAre(2, 4, 5, 6, 7, 8, 9));
}

TEST_P(Take, AMessageThatIsGivenBackKeepsItsDeadlineAndItsChargeInThePool) {
  ManualClock clock;
  MemoryPool pool({.capacity_bytes = 1000});
  Losses losses;
  auto queue = make({.ttl = 10s, .clock = &clock, .pool = &pool}, into(losses));
  queue->push(1, 10);
  clock.advance(5s);
  push_all(*queue, range(2, 3), 10);
  EXPECT_EQ(queue->take({2})->size(), 2U);
  EXPECT_EQ(pool.stats().used_bytes, 30U);
  clock.advance(5s);
  EXPECT_THAT(queue->take({1})->values(), ElementsAre(2));
  EXPECT_EQ(losses, (Losses{{1, DropReason::kExpired}}));
  EXPECT_EQ(pool.stats().used_bytes, 20U);
  queue.reset();
  EXPECT_EQ(pool.stats().used_bytes, 0U);
}

TEST_P(Take, AClosedQueueIsNotDrainedWhileABatchMayComeBack) {
  const auto queue = make();
  queue->push(1, 1);
  const auto batch = queue->take();
  queue->close();
  EXPECT_EQ(queue->pop_for(2ms).status, PopStatus::kTimedOut);
  auto popped = start_waiting([&] { return queue->pop().value; });
  batch->give_back();
  EXPECT_EQ(popped.get(), 1);
  EXPECT_EQ(queue->pop().status, PopStatus::kClosed);
}

TEST_P(Take, TheLastCommitOfAClosedQueueEndsEveryWait) {
  const auto queue = make();
  queue->push(1, 1);
  const auto batch = queue->take();
  queue->close();
  const auto pop = [&] { return queue->pop().status; };
  std::array waits{start_waiting(pop), start_waiting(pop)};
  batch->commit();
  for (auto& each : waits) EXPECT_EQ(each.get(), PopStatus::kClosed);
}

TEST_P(TakeInOverload, AProducerWaitsUntilTheBatchIsCommitted) {
  const auto queue = make({.max_count = 1, .overflow = Overflow::kBlock});
  queue->push(1, 1);
  const auto batch = queue->take();
  auto pushed = start_waiting([&] { return queue->push(2, 1).status; });
  EXPECT_FALSE(is_ready(pushed, kMoment));
  batch->commit();
  EXPECT_EQ(pushed.get(), PushStatus::kAccepted);
}

TEST_P(TakeInOverload, ABatchPastALoweredLimitLeavesNoMessageUncounted) {
  const auto queue = make({.max_bytes = 10, .overflow = Overflow::kDropOldest});
  queue->push(1, 6);
  queue->push(0, 0);
  const auto batch = queue->take({1});
  queue->set_limits({.max_bytes = 5, .overflow = Overflow::kDropOldest});
  batch->give_back();
  const std::size_t size = queue->size();
  EXPECT_EQ(drain(*queue).size(), size);
}

TEST_P(TakeInOverload, EvictionSparesABatchUntilItIsGivenBack) {
  Losses losses;
  const auto queue =
      make({.max_count = 4, .max_bytes = 8, .overflow = Overflow::kDropOldest}, into(losses));
  push_all(*queue, range(1, 4));
  auto batch = queue->take({2});
  EXPECT_TRUE(queue->try_push(5, 1).accepted());
  EXPECT_FALSE(queue->try_push(0, 7).accepted()) << "it could fit only by evicting the batch";
  EXPECT_EQ(losses, (Losses{{3, DropReason::kEvicted}}));
  batch.reset();
  EXPECT_TRUE(queue->try_push(6, 1).accepted());
  EXPECT_THAT(drain(*queue), ElementsAre(2, 4, 5, 6));
}

TEST_P(TakeInOverload, OrderAndTheLimitHoldThroughRetriesUnderLoad) {
  constexpr int kEach = 3000;
  std::atomic<int> lost = 0;
  const auto queue = make({.max_bytes = 400, .overflow = Overflow::kDropOldest},
                          [&](int&&, DropReason) { ++lost; });
  std::atomic<int> producing = 2;
  std::atomic<int> refused = 0;
  std::array<int, 2> latest{-1, -1};
  int delivered = 0;
  on_threads(3, [&](int index) {
    for (int i = 0; index < 2 && i < kEach; ++i) {
      const std::uint64_t bytes = kIntBytes + static_cast<std::uint64_t>(i % 9);
      refused += queue->push(2 * i + index, bytes).accepted() ? 0 : 1;
    }
    if (index < 2 && --producing == 0) queue->close();
    for (int round = 0; index == 2; ++round) {
      const auto batch = queue->wait_batch({16}, 0s);
      if (batch->empty()) break;
      ASSERT_LE(queue->stats().bytes, 400U);
      for (std::size_t i = 0; round % 3 == 0 && !batch->empty() && i < 8; ++i, ++delivered) {
        const int value = batch->at(0);
        ASSERT_LT(std::exchange(latest[static_cast<std::size_t>(value % 2)], value), value);
        batch->commit(1);
      }
    }
  });
  EXPECT_EQ(delivered + lost + refused, 2 * kEach);
}

}  // namespace
}  // namespace weir::test
