#include <latch>

#include "tests/engine/queue/helpers.h"

namespace weir::test {
namespace {

TEST(Threads, AThousandShortLivedProducersLeaveTheWholeCapacity) {
  Queue<int> queue({.max_count = 1000});
  for (int i = 0; i < 1000; ++i) {
    std::jthread([&queue, i] { queue.push(i, 1); }).join();
    ASSERT_EQ(queue.try_pop(), i);
  }
  EXPECT_LT(queue.memory_bytes(), 16'000U) << "each inherits its predecessor's record";
  EXPECT_EQ(push_all(queue, range(1, 1001)), 1000);
}

// The bytes leave no slack. The count does, since each of the other pushes may hold a second place.
TEST(Threads, ThoseThatPopThenPushOnAFullQueueAreNeverRefused) {
  Queue<int> queue({.max_count = 4 + 3, .max_bytes = 40});
  push_all(queue, range(1, 4), 10);
  on_threads(4, [&queue](int) {
    for (int i = 0; i < 30'000; ++i) {
      const std::optional<int> value = queue.try_pop();
      ASSERT_TRUE(value);
      ASSERT_EQ(queue.push(*value, 10).status, PushStatus::kAccepted);
    }
  });
  EXPECT_THAT(drain(queue), ::testing::UnorderedElementsAre(1, 2, 3, 4));
}

TEST(Threads, AQueueOfOneThatIsOverwrittenNeverLooksEmpty) {
  Queue<int> queue({.max_count = 1, .overflow = Overflow::kDropOldest});
  std::atomic<bool> done = false;
  on_threads(3, [&](int index) {
    while (index > 0 && !done) queue.push(index, 1);
    for (int i = 0; index == 0 && i < 5000; ++i) {
      queue.push(0, 1);
      EXPECT_EQ(queue.stats().count, 1U);
      EXPECT_TRUE(queue.try_pop());
    }
    done = true;
  });
}

TEST(Threads, AThreadMayCallWhileItsThreadLocalsAreDestroyed) {
  struct Farewell {
    ~Farewell() { queue->push(2, 1); }
    Queue<int>* queue;
  };
  Queue<int> queue;
  std::jthread([&queue] {
    static thread_local const Farewell farewell{&queue};
    queue.push(1, 1);
  }).join();
  EXPECT_THAT(drain(queue), ElementsAre(1, 2));
}

TEST(Threads, AThreadStuckInTheSinkHoldsUpNoOneAndKeepsItsMessage) {
  std::latch stuck(1);
  std::latch released(1);
  Queue<int> queue({.max_count = 2, .overflow = Overflow::kDropOldest},
                   [&](int&& lost, DropReason) {
                     if (lost != -1) return;
                     stuck.count_down();
                     released.wait();
                     EXPECT_EQ(lost, -1);
                   });
  std::jthread victim([&queue] { push_all(queue, {-1, 0, 0}); });
  stuck.wait();
  push_all(queue, range(1, 50'000));
  EXPECT_THAT(drain(queue), ElementsAre(49'999, 50'000));
  queue.shrink();
  released.count_down();
}

TEST(Threads, PeaksAreSampledOftenEnoughWhileAnotherThreadPops) {
  Queue<int> queue;
  for (int round = 1; round <= 20; ++round) {
    push_all(queue, range(1, 50 * round));
    std::jthread([&queue] { drain(queue); }).join();
  }
  EXPECT_THAT(queue.stats().peak_count,
              ::testing::AllOf(::testing::Ge(1000U - 256), ::testing::Le(1000U)));
}

}  // namespace
}  // namespace weir::test
