// What users' callbacks and destructors may do to a queue.
#include <pthread.h>

#include <memory>
#include <stdexcept>

#include "tests/engine/queue/family.h"

namespace weir::test {
namespace {

template <class AnyQueue>
class Hazards : public ::testing::Test {};
TYPED_TEST_SUITE(Hazards, Family, FamilyNames);

TYPED_TEST(Hazards, ABatchConsumerThatThrowsCostsOnlyTheMessageThatItWasHanded) {
  Losses losses;
  TypeParam queue({.max_count = 100, .overflow = Overflow::kBlock}, into(losses));
  push_all(queue, range(1, 100));
  const auto consume = [](int value) {
    if (value == 3) throw std::runtime_error("no");
  };
  EXPECT_THROW(queue.try_pop_batch({}, consume), std::runtime_error);
  EXPECT_THAT(losses, IsEmpty());
  EXPECT_EQ(drain(queue), range(4, 100));
}

TYPED_TEST(Hazards, ABatchConsumerThatPushesAgainSeesEachMessageOnce) {
  TypeParam queue({.max_count = 3});
  push_all(queue, range(1, 3));
  EXPECT_EQ(queue.try_pop_batch({}, [&queue](int value) { queue.push(value + 3, 1); }), 3U);
  EXPECT_EQ(drain(queue), range(4, 6));
}

// The sanitizers see a late access.
TYPED_TEST(Hazards, ItMayBeDestroyedOnceItsLastReplyIsPoppedOrItIsSeenClosed) {
  constexpr int kRounds = 900;
  std::atomic<TypeParam*> job = nullptr;
  on_threads(2, [&job](int index) {
    for (int round = 0; round < kRounds; ++round) {
      if (index == 0) {
        job.wait(nullptr);
        TypeParam* const queue = job.exchange(nullptr);
        round % 3 == 0 ? queue->close() : void(queue->push(1, 1));
        continue;
      }
      const auto queue =
          std::make_unique<TypeParam>(Options{.max_count = 1, .overflow = Overflow::kBlock});
      if (round % 3 == 2) queue->push(0, 1);  // The reply may have to wait for room.
      job = queue.get();
      job.notify_one();
      while (queue->pop().value == 0) {
      }
    }
  });
}

TYPED_TEST(Hazards, ASinkThatPushesKeepsABoundedStack) {
  constexpr int kLimit = 2000;
  std::optional<TypeParam> queue;
  int depth = 0;
  int deepest = 0;
  Ints lost;
  queue.emplace(Options{.max_count = kLimit, .overflow = Overflow::kDropOldest},
                [&](int&& value, DropReason) {
                  deepest = std::max(deepest, ++depth);
                  lost.push_back(value);
                  if (value > 0) queue->push(-value, 1);
                  --depth;
                });
  push_all(*queue, range(1, kLimit + 1));
  EXPECT_LE(deepest, 3);
  EXPECT_EQ(queue->size(), std::size_t{kLimit});
  EXPECT_EQ(queue->stats().evicted, lost.size());
  EXPECT_EQ(Ints(lost.begin(), lost.begin() + kLimit), range(1, kLimit));
}

TYPED_TEST(Hazards, AFirstCallFromAKeysDestructorLeaksNothing) {
  TypeParam queue;
  pthread_key_t key{};
  ASSERT_EQ(pthread_key_create(&key, [](void* each) { static_cast<TypeParam*>(each)->push(1, 1); }),
            0);
  std::size_t early = 0;
  for (int i = 0; i < 200; ++i) {
    std::jthread([&] { pthread_setspecific(key, &queue); }).join();
    EXPECT_EQ(queue.try_pop(), 1);
    if (i == 30) early = queue.memory_bytes();
  }
  EXPECT_EQ(queue.memory_bytes(), early);
  pthread_key_delete(key);
}

TYPED_TEST(Hazards, TheLongestDurationsMeanNever) {
  using std::chrono::hours;
  using std::chrono::milliseconds;
  ManualClock clock;
  clock.advance(1h);
  TypeParam queue({.ttl = hours::max(), .clock = &clock});
  queue.push(1, 1);
  queue.push(2, 1, Expiry::after(milliseconds::max()));
  queue.push(3, 1, Expiry{.ttl = Duration::max()});
  queue.push(4, 1, Expiry::at(std::chrono::time_point<std::chrono::steady_clock, hours>::max()));
  queue.push(5, 1, Expiry::after(hours::min()));
  clock.advance(hours::max());
  EXPECT_EQ(clock.now(), TimePoint::max());
  EXPECT_EQ(drain(queue), range(1, 4));
}

}  // namespace
}  // namespace weir::test
