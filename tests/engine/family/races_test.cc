// Answers that must be right beside another thread's call.
#include "tests/engine/family/family.h"
#include "tests/engine/family/message.h"
#include "tests/support/threads.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(Races, all_kinds());
WEIR_FAMILY_SUITE(RacesInOverload, in_memory());
// A FlowQueue may move a message under its lock.
WEIR_FAMILY_SUITE(StoppedThread, all_but({Kind::kFlows}));

TEST_P(Races, TheOnlyConsumerPopsWhatEmptyHasShownIt) {
  const auto queue = make({.max_count = 64});
  const auto produce = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) queue->try_push(1, 1);
  };
  const std::jthread one(produce);
  const std::jthread two(produce);
  repeat_race(1'000'000, [&](int) {
    while (queue->empty()) {
    }
    EXPECT_TRUE(queue->try_pop());
  });
}

TEST_P(StoppedThread, InAPushDoesNotMakeTheQueueLookAsIfItHadAMessage) {
  const auto queue = make({.max_count = 64});
  const Stall producer([&] {
    on_next_touch = Stall::here;
    queue->push(1, 1);
  });
  ASSERT_TRUE(producer.is_reached());
  EXPECT_TRUE(queue->empty() || queue->try_pop());
}

TEST_P(StoppedThread, InAPushOrAPopHoldsUpNoOtherAndKeepsItsMessage) {
  const auto queue = make({.max_count = 64});
  queue->push(-1, kIntBytes);
  Stall consumer([&] {
    on_next_touch = Stall::here;
    EXPECT_EQ(queue->try_pop(), -1);
  });
  ASSERT_TRUE(consumer.is_reached());
  Stall producer([&] {
    on_next_touch = Stall::here;
    EXPECT_TRUE(queue->push(-2, kIntBytes).accepted());
  });
  ASSERT_TRUE(producer.is_reached());
  for (const int value : range(1, 3000)) {
    ASSERT_TRUE(queue->push(value, kIntBytes).accepted());
    ASSERT_EQ(queue->try_pop(), value);
  }
  consumer.finish();
  producer.finish();
  EXPECT_THAT(drain(*queue), ElementsAre(-2));
}

// Spins, so that both sides of a race start together, but not for long on a shared CPU.
void await_change(const std::atomic<int>& word, int from) {
  for (int spins = 0; word == from; ++spins) {
    if (spins > 20'000) std::this_thread::yield();
  }
}

// Either the pop is first and nothing is evicted, or the push is first and evicts message 1.
TEST_P(RacesInOverload, APushBesideThePopOfAGivenBackMessageIsAcceptedAndEvictsNoOther) {
  for (const int limit : {1, 2}) {
    std::atomic<int> evicted = 0;
    const auto queue = make({.max_count = limit, .overflow = Overflow::kDropOldest},
                            [&](int&& value, DropReason) { evicted = value; });
    std::atomic<int> begun = 0;
    std::atomic<int> ended = 0;
    const std::jthread consumer([&] {
      for (int round = 0; await_change(begun, round), begun > 0; ended = ++round) queue->try_pop();
    });
    repeat_race(10'000, [&](int round) {
      drain(*queue);
      push_all(*queue, range(1, limit));
      queue->take({1})->give_back();
      ++begun;
      for (std::atomic<int> delay = round % 100; delay > 0;) --delay;
      EXPECT_TRUE(queue->push(3, 1).accepted());
      await_change(ended, round);
      EXPECT_NE(evicted, 2);
    });
    begun = -1;
  }
}

}  // namespace
}  // namespace weir::test
