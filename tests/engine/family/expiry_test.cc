// Deadlines, and the front of the queue where they are met.
#include "tests/engine/family/family.h"
#include "tests/support/threads.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(Deadlines, all_kinds());
WEIR_FAMILY_SUITE(DeadlinesUnderBlock, in_memory());
WEIR_FAMILY_SUITE(Front, in_memory());

TEST_P(Deadlines, AreMetAtTheHeadAndTheEarlierApplies) {
  ManualClock clock;
  Losses losses;
  const auto queue = make({.ttl = 10s, .clock = &clock}, into(losses));
  queue->push(1, 1);
  queue->push(2, 2, Expiry::after(1s));
  queue->push(3, 3, Expiry::after(1h));
  clock.advance(1s);
  EXPECT_EQ(queue->expire(), 0U);
  EXPECT_EQ(queue->try_pop(), 1);
  EXPECT_EQ(queue->expire(), 1U);
  clock.advance(9s);
  EXPECT_EQ(queue->try_pop(), std::nullopt);
  EXPECT_EQ(losses, (Losses{{2, DropReason::kExpired}, {3, DropReason::kExpired}}));
  EXPECT_EQ(queue->stats().expired_bytes, 5U);
}

TEST_P(Deadlines, MayBeginAnywhereInABacklog) {
  ManualClock clock;
  const auto queue = make({.clock = &clock});
  push_all(*queue, range(1, 100));
  for (const int value : range(101, 200)) queue->push(value, 1, Expiry::after(1s));
  push_all(*queue, range(201, 210));
  clock.advance(1s);
  EXPECT_EQ(queue->try_pop_batch({100}, [](int value) { EXPECT_LE(value, 100); }), 100U);
  EXPECT_EQ(queue->take()->values(), range(201, 210));
  EXPECT_EQ(queue->stats().expired, 100U);
}

TEST_P(Deadlines, MakeRoomBeforeAnythingIsRefusedOrEvicted) {
  for (const Overflow overflow : bounding_strategies()) {
    ManualClock clock;
    Losses losses;
    const auto queue = make({.max_count = 2, .overflow = overflow, .clock = &clock}, into(losses));
    queue->push(1, 1, Expiry::after(1s));
    queue->push(2, 1);
    clock.advance(1s);
    EXPECT_TRUE(queue->try_push(3, 1).accepted());
    EXPECT_EQ(losses, (Losses{{1, DropReason::kExpired}}));
    EXPECT_EQ(drain(*queue), range(2, 3));
  }
}

TEST_P(Deadlines, AQueueThatHasNoneReadsNoClock) {
  struct CountingClock final : Clock {
    TimePoint now() const noexcept override { return TimePoint(Duration(++reads)); }
    mutable int reads = 0;
  } clock;
  for (const Overflow overflow : bounding_strategies()) {
    const auto queue = make({.max_count = 5, .overflow = overflow, .clock = &clock});
    push_all(*queue, range(1, 100));
    queue->expire();
    queue->take({2})->commit(1);
    drain(*queue);
  }
  EXPECT_EQ(clock.reads, 0);
}

TEST_P(Deadlines, TheLongestDurationsMeanNever) {
  using std::chrono::hours;
  using std::chrono::milliseconds;
  ManualClock clock;
  clock.advance(1h);
  const auto queue = make({.ttl = hours::max(), .clock = &clock});
  queue->push(1, 1);
  queue->push(2, 1, Expiry::after(milliseconds::max()));
  queue->push(3, 1, Expiry{.ttl = Duration::max()});
  queue->push(4, 1, Expiry::at(std::chrono::time_point<std::chrono::steady_clock, hours>::max()));
  queue->push(5, 1, Expiry::after(hours::min()));
  clock.advance(hours::max());
  EXPECT_EQ(clock.now(), TimePoint::max());
  EXPECT_EQ(drain(*queue), range(1, 4));
}

TEST_P(DeadlinesUnderBlock, MakeRoomWithoutAConsumer) {
  const auto steady = make({.max_bytes = 10, .overflow = Overflow::kBlock});
  steady->push(1, 10, Expiry::after(5ms));
  EXPECT_TRUE(steady->push(2, 10).accepted());

  ManualClock clock;
  const auto manual =
      make({.max_bytes = 10, .overflow = Overflow::kBlock, .ttl = 1h, .clock = &clock});
  manual->push(1, 10);
  auto status = start_waiting([&] { return manual->push(2, 10).status; });
  clock.advance(1h);
  EXPECT_EQ(status.get(), PushStatus::kAccepted);
}

TEST_P(DeadlinesUnderBlock, MakeRoomOnceABatchHasBroughtThemToTheFront) {
  for (const bool gives_back : {true, false}) {
    ManualClock clock;
    const auto queue = make({.max_count = 2, .overflow = Overflow::kBlock, .clock = &clock});
    queue->push(1, 1, gives_back ? Expiry::after(1h) : Expiry{});
    queue->push(2, 1, gives_back ? Expiry{} : Expiry::after(1h));
    auto batch = gives_back ? queue->take({1}) : nullptr;
    auto status = start_waiting([&] { return queue->push(3, 1).status; });
    std::this_thread::sleep_for(5 * kMoment);  // Its first sleeps are short.
    batch = gives_back ? nullptr : queue->take({1});
    clock.advance(1h);
    EXPECT_TRUE(is_ready(status));
    queue->close();
    EXPECT_EQ(status.get(), PushStatus::kAccepted);
  }
}

TEST_P(DeadlinesUnderBlock, ASinkThatPushesDoesNotWaitBehindItsOwnThread) {
  ManualClock clock;
  std::unique_ptr<AnyQueue> queue;
  queue = make({.max_bytes = 10, .overflow = Overflow::kBlock, .clock = &clock},
               [&queue](int&& lost, DropReason) { queue->push(-lost, kIntBytes); });
  queue->push(1, 10, Expiry::after(1h));
  auto status = start_waiting([&] { return queue->push(2, 5).status; });
  clock.advance(1h);
  EXPECT_EQ(status.get(), PushStatus::kAccepted);
  EXPECT_THAT(drain(*queue), ::testing::UnorderedElementsAre(-1, 2));
}

TEST_P(Front, IsTheNextMessageEvenIfItIsOverdueOrGivenBack) {
  ManualClock clock;
  const auto queue = make({.clock = &clock});
  EXPECT_FALSE(queue->front());
  queue->push(1, 10);
  queue->push(2, 20, Expiry::after(1s));
  EXPECT_EQ(queue->front().value().deadline, std::nullopt);
  const auto batch = queue->take({1});
  clock.advance(1h);
  EXPECT_EQ(queue->front().value().bytes, 20U);
  EXPECT_EQ(queue->front().value().deadline, TimePoint(1s));
  batch->give_back();
  EXPECT_EQ(queue->front().value().bytes, 10U);
  EXPECT_THAT(drain(*queue), ElementsAre(1));
  EXPECT_FALSE(queue->front());
}

}  // namespace
}  // namespace weir::test
