#include <latch>

#include "tests/engine/queue/helpers.h"
#include "weir/lane_queue.h"

namespace weir::test {
namespace {

template <class Body>
void on_a_new_thread(Body body) {
  std::jthread(std::move(body)).join();
}

TEST(Lanes, ThreadsUseTheWholeLimitAndNoMore) {
  for (const int threads : {2, 7, 40}) {
    LaneQueue<int> queue({.max_count = 5000, .max_bytes = 30'000});
    std::latch all_have_credit(threads);
    on_threads(threads, [&](int index) {
      queue.push(index, 7);
      all_have_credit.arrive_and_wait();
      while (index % 2 == 0 && queue.push(index, 7).accepted()) {
      }
    });
    EXPECT_EQ(queue.stats().count, 30'000U / 7) << "the idle ones' credit is taken back";
    EXPECT_EQ(queue.push(0, 6).status, PushStatus::kByteLimit);
    EXPECT_TRUE(queue.push(0, 5).accepted());
  }
}

TEST(Lanes, EachProducersOrderHoldsAndNothingIsLost) {
  constexpr int kProducers = 4;
  constexpr int kEach = 5000;
  LaneQueue<int> queue({.max_count = 300, .overflow = Overflow::kBlock});
  std::atomic<int> producing = kProducers;
  std::atomic<int> received = 0;
  on_threads(kProducers + 2, [&](int index) {
    for (int i = 0; index < kProducers && i < kEach; ++i) queue.push(i * kProducers + index, 1);
    if (index < kProducers) return --producing == 0 ? queue.close() : void();
    std::vector<int> latest(kProducers, -1);
    for (; auto message = queue.pop(); ++received) {
      ASSERT_LT(std::exchange(latest[static_cast<std::size_t>(*message % kProducers)], *message),
                *message);
    }
  });
  EXPECT_EQ(received, kProducers * kEach);
}

TEST(Lanes, ThreadsThatPopThenPushOnAFullQueueLoseNothing) {
  LaneQueue<int> queue({.max_count = 64, .overflow = Overflow::kDropOldest});
  push_all(queue, range(1, 64));
  on_threads(4, [&queue](int) {
    for (int i = 0; i < 5000; ++i) queue.push(*queue.pop(), 1);
  });
  EXPECT_THAT(drain(queue), ::testing::UnorderedElementsAreArray(range(1, 64)));
}

TEST(Lanes, AQuietProducerLosesNothingToNoisyOnesBeforeOrAfterIt) {
  Losses losses;
  LaneQueue<int> queue({.max_count = 100, .overflow = Overflow::kDropOldest}, into(losses));
  on_a_new_thread([&] { push_all(queue, Ints(500, 0)); });
  on_a_new_thread([&] { push_all(queue, range(1, 33)); });
  on_a_new_thread([&] { push_all(queue, Ints(500, 0)); });
  EXPECT_EQ(losses, Losses(933, {0, DropReason::kEvicted}));
  Ints kept = drain(queue);
  std::erase(kept, 0);
  EXPECT_EQ(kept, range(1, 33));
}

TEST(Lanes, ALaneThatIsExactlyAtItsShareLosesNothing) {
  Losses losses;
  LaneQueue<int> queue({.max_bytes = 1000, .overflow = Overflow::kDropOldest}, into(losses));
  auto quiet = queue.producer();
  for (int i = 1; i <= 100; ++i) {
    push_all(queue, Ints(20, 0), 30);
    quiet.push(i, 5);
  }
  EXPECT_EQ(losses, Losses(losses.size(), {0, DropReason::kEvicted}));
  EXPECT_GT(queue.stats().bytes, 970U);
}

TEST(Lanes, NoLaneStarvesBehindABusyOneOrBehindTheConsumersOwn) {
  for (const bool own : {false, true}) {
    LaneQueue<int> queue;
    auto busy = queue.producer();
    auto quiet = queue.producer();
    push_all(quiet, range(1, 100));
    int heard = 0;
    for (int i = 0; i < 500; ++i) {
      own ? push_all(queue, {0, 0}) : push_all(busy, {0, 0});
      heard += queue.try_pop() != 0 ? 1 : 0;
    }
    EXPECT_EQ(heard, 100) << own;
  }
}

TEST(Lanes, AProducerMovesBetweenThreadsAndItsMessagesOutliveIt) {
  LaneQueue<int> queue;
  auto producer = queue.producer();
  for (int i = 0; i < 10; ++i) {
    on_a_new_thread([&] {
      auto moved = std::move(producer);
      push_all(moved, range(10 * i, 10 * i + 9));
      producer = std::move(moved);
    });
  }
  producer = queue.producer();
  EXPECT_EQ(drain(queue), range(0, 99));
}

TEST(Lanes, ThoseOfDepartedProducersAreUsedAgain) {
  LaneQueue<int> queue;
  for (int i = 0; i < 300; ++i) {
    on_a_new_thread([&] { queue.push(i, 1); });
    queue.producer().push(i, 1);
    if (i % 3 == 0) drain(queue);
  }
  EXPECT_LT(queue.memory_bytes(), 16'000U);
}

TEST(Lanes, ShrinkFreesABurstWhateverLanesItWentThrough) {
  LaneQueue<int> queue;
  auto producer = queue.producer();
  push_all(producer, range(1, 20'000));
  on_a_new_thread([&] { push_all(queue, range(1, 20'000)); });
  drain(queue);
  queue.shrink();
  EXPECT_LT(queue.memory_bytes(), 5000U);
  EXPECT_TRUE(producer.push(1, 1).accepted() && queue.try_pop());
}

struct LoadCountingSync : internal::NativeSync {
  template <class Value>
  struct Atomic : internal::NativeAtomic<Value> {
    using internal::NativeAtomic<Value>::NativeAtomic;
    Value load(std::memory_order order) const {
      ++loads;
      return internal::NativeAtomic<Value>::load(order);
    }
  };
  static inline std::uint64_t loads = 0;
};

TEST(Lanes, APopsCostDoesNotGrowWithTheIdleLanes) {
  const auto loads_beside = [](int idle) {
    LaneQueue<int, LoadCountingSync> queue;
    auto busy = queue.producer();
    std::vector<LaneQueue<int, LoadCountingSync>::Producer> others;
    for (int i = 0; i < idle; ++i) others.emplace_back(queue.producer()).push(i, 1);
    EXPECT_EQ(drain(queue).size(), static_cast<std::size_t>(idle));
    std::uint64_t loads = 0;
    for (int i = 0; i < 1000; ++i) {
      busy.push(i, 1);
      LoadCountingSync::loads = 0;
      EXPECT_EQ(drain(queue), Ints{i});
      loads += LoadCountingSync::loads;
    }
    return loads;
  };
  EXPECT_LT(loads_beside(3000), 2 * loads_beside(1));
}

}  // namespace
}  // namespace weir::test
