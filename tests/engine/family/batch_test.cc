// Pushes and pops of several messages at once.
#include "tests/engine/family/family.h"
#include "tests/support/threads.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(BatchPop, all_kinds());
WEIR_FAMILY_SUITE(BatchPush, in_memory());

std::pair<int, PushStatus> outcome(const BatchResult& result) {
  return {static_cast<int>(result.count), result.status};
}

TEST_P(BatchPop, KeepsToBothBudgets) {
  const auto queue = make();
  push_all(*queue, range(1, 200), 2);
  const auto popped = [&](Budget budget) {
    Ints values;
    const std::size_t count =
        queue->try_pop_batch(budget, [&](int each) { values.push_back(each); });
    EXPECT_EQ(count, values.size());
    return values;
  };
  EXPECT_EQ(popped({.max_count = 100, .max_bytes = 7}), range(1, 3));
  EXPECT_EQ(popped({.max_bytes = 1}), range(4, 4)) << "an oversize head goes alone";
  EXPECT_THAT(popped({.max_count = 0}), IsEmpty());
  EXPECT_EQ(popped({.max_count = 100}), range(5, 104));
  EXPECT_EQ(popped({}), range(105, 200));
  EXPECT_EQ(queue->stats().delivered_bytes, 400U);
}

TEST_P(BatchPush, StopsAtTheFirstRefusal) {
  for (const Overflow overflow : refusing_strategies()) {
    for (const auto& [options, status] :
         {std::pair{Options{.max_count = 150, .overflow = overflow}, PushStatus::kCountLimit},
          {Options{.max_bytes = 301, .overflow = overflow}, PushStatus::kByteLimit}}) {
      Losses losses;
      const auto queue = make(options, into(losses));
      EXPECT_EQ(outcome(queue->try_push_batch({}, 2)), std::pair(0, PushStatus::kAccepted));
      EXPECT_EQ(outcome(queue->try_push_batch(range(1, 200), 2)), std::pair(150, status));
      EXPECT_EQ(queue->stats().rejected, 1U);
      EXPECT_EQ(losses.size(), overflow == Overflow::kDropIncoming ? 1U : 0U);
      EXPECT_EQ(drain(*queue), range(1, 150));
      queue->close();
      EXPECT_EQ(outcome(queue->push_batch(range(1, 2), 2)), std::pair(0, PushStatus::kClosed));
    }
  }
}

TEST_P(BatchPush, LongerThanTheLimitEvictsItsOwnFirstMessages) {
  Ints lost;
  const auto queue = make({.max_count = 50, .overflow = Overflow::kDropOldest},
                          [&](int&& value, DropReason) { lost.push_back(value); });
  push_all(*queue, range(1, 10));
  EXPECT_EQ(outcome(queue->push_batch(range(11, 200), 1)), std::pair(190, PushStatus::kAccepted));
  EXPECT_EQ(lost, range(1, 150));
  EXPECT_EQ(drain(*queue), range(151, 200));
}

TEST_P(BatchPush, WaitsForRoomAndWakesItsConsumer) {
  const auto queue = make({.max_count = 7, .overflow = Overflow::kBlock});
  auto received = start_waiting([&] {
    Ints values;
    while (auto message = queue->pop()) values.push_back(*message);
    return values;
  });
  EXPECT_EQ(outcome(queue->push_batch(range(1, 200), 1)), std::pair(200, PushStatus::kAccepted));
  queue->close();
  EXPECT_EQ(received.get(), range(1, 200));
}

TEST_P(BatchPush, GivesEachMessageItsExpiry) {
  ManualClock clock;
  const auto queue = make({.clock = &clock});
  queue->push_batch(range(1, 100), 1, Expiry::after(1s));
  queue->push_batch(range(101, 102), 1);
  clock.advance(1s);
  EXPECT_EQ(drain(*queue), range(101, 102));
}

TEST_P(BatchPush, ThatIsStoppedSaysHowFarItGot) {
  const auto queue = make({.max_count = 3, .overflow = Overflow::kBlock});
  std::stop_source stop;
  auto pushed = start_waiting([&] { return queue->push_batch(range(1, 5), 1, stop.get_token()); });
  stop.request_stop();
  EXPECT_EQ(outcome(pushed.get()), std::pair(3, PushStatus::kStopped));
  EXPECT_EQ(drain(*queue), range(1, 3));
}

TEST_P(BatchPush, ThatIsStoppedGoesInWithItsExpiryIfItNeedNotWait) {
  ManualClock clock;
  const auto queue = make({.max_count = 3, .overflow = Overflow::kBlock, .clock = &clock});
  std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(outcome(queue->push_batch(range(1, 3), 1, stop.get_token(), Expiry::after(1s))),
            std::pair(3, PushStatus::kAccepted));
  clock.advance(1s);
  EXPECT_EQ(queue->expire(), 3U);
}

}  // namespace
}  // namespace weir::test
