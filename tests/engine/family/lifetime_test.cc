// What users' callbacks and destructors may do to a queue.
#include <pthread.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "tests/engine/family/family.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(Hazards, all_kinds());
WEIR_FAMILY_SUITE(HazardsInOverload, in_memory());

TEST_P(Hazards, ABatchConsumerThatThrowsCostsOnlyTheMessageThatItWasHanded) {
  Losses losses;
  const auto queue = make(never_refusing(100), into(losses));
  push_all(*queue, range(1, 100));
  const auto consume = [](int value) {
    if (value == 3) throw std::runtime_error("no");
  };
  EXPECT_THROW(queue->try_pop_batch({}, consume), std::runtime_error);
  EXPECT_THAT(losses, IsEmpty());
  EXPECT_EQ(drain(*queue), range(4, 100));
}

TEST_P(Hazards, ABatchConsumerThatPushesAgainSeesEachMessageOnce) {
  const auto queue = make({.max_count = 3});
  push_all(*queue, range(1, 3));
  EXPECT_EQ(queue->try_pop_batch({}, [&queue](int value) { queue->push(value + 3, 1); }), 3U);
  EXPECT_EQ(drain(*queue), range(4, 6));
}

// The sanitizers see a late access.
TEST_P(Hazards, ItMayBeDestroyedOnceItsLastReplyIsPoppedOrItIsSeenClosed) {
  constexpr int kRounds = 900;
  std::atomic<AnyQueue*> job = nullptr;
  on_threads(2, [&job](int index) {
    for (int round = 0; round < kRounds; ++round) {
      if (index == 0) {
        job.wait(nullptr);
        AnyQueue* const queue = job.exchange(nullptr);
        round % 3 == 0 ? queue->close() : void(queue->push(1, 1));
        continue;
      }
      const auto queue = make(never_refusing(1));
      if (round % 3 == 2) queue->push(0, 1);  // The reply may have to wait for room.
      job = queue.get();
      job.notify_one();
      PopResult<int> last = queue->pop();
      if (last.value == 0) last = queue->pop();
      EXPECT_EQ(last.status, round % 3 == 0 ? PopStatus::kClosed : PopStatus::kDelivered);
    }
  });
}

TEST_P(Hazards, TheDestructorDoesNotCallTheSink) {
  Losses losses;
  EXPECT_EQ(push_all(*make({}, into(losses)), range(1, 5)), 5);
  EXPECT_THAT(losses, IsEmpty());
}

TEST_P(Hazards, AFirstCallFromAKeysDestructorLeaksNothing) {
  const auto queue = make();
  pthread_key_t key{};
  ASSERT_EQ(pthread_key_create(&key, [](void* each) { static_cast<AnyQueue*>(each)->push(1, 1); }),
            0);
  std::size_t early = 0;
  for (int i = 0; i < 200; ++i) {
    std::jthread([&] { pthread_setspecific(key, queue.get()); }).join();
    EXPECT_EQ(queue->try_pop(), 1);
    if (i == 30) early = queue->memory_bytes();
  }
  EXPECT_EQ(queue->memory_bytes(), early);
  pthread_key_delete(key);
}

TEST_P(HazardsInOverload, ASinkThatPushesKeepsABoundedStack) {
  constexpr int kLimit = 2000;
  std::unique_ptr<AnyQueue> queue;
  int depth = 0;
  int deepest = 0;
  Ints lost;
  queue =
      make({.max_count = kLimit, .overflow = Overflow::kDropOldest}, [&](int&& value, DropReason) {
        deepest = std::max(deepest, ++depth);
        lost.push_back(value);
        if (value > 0) queue->push(-value, kIntBytes);
        --depth;
      });
  push_all(*queue, range(1, kLimit + 1), kIntBytes);
  EXPECT_LE(deepest, 3);
  EXPECT_EQ(queue->size(), std::size_t{kLimit});
  EXPECT_EQ(queue->stats().evicted, lost.size());
  lost.resize(kLimit);
  EXPECT_EQ(lost, range(1, kLimit));
}

TEST_P(HazardsInOverload, ASinkMayCallWhatIsNotTraffic) {
  std::unique_ptr<AnyQueue> queue;
  queue = make({.max_count = 2, .overflow = Overflow::kDropOldest}, [&](int&&, DropReason) {
    EXPECT_LE(queue->stats().count, 2U);
    queue->set_limits({.max_count = 5});
    queue->shrink();
    queue->close();
  });
  EXPECT_EQ(push_all(*queue, range(1, 2)), 2);
  queue->push(3, 1);
  EXPECT_EQ(queue->push(4, 1).status, PushStatus::kClosed);
  EXPECT_EQ(queue->try_pop(), 2);
}

}  // namespace
}  // namespace weir::test
