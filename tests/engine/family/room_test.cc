// The descriptor that a producer in an event loop waits on.
#include "tests/engine/family/family.h"
#include "tests/support/threads.h"
#include "weir/memory_pool.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(Room, all_kinds());
WEIR_FAMILY_SUITE(RoomInMemory, in_memory());
WEIR_FAMILY_SUITE(RoomAndNewLimits, all_but({Kind::kShardTotal}));

void expect_refusal_clears(AnyQueue& queue, std::uint64_t bytes = 1) {
  EXPECT_FALSE(queue.try_push(0, bytes).accepted());
  EXPECT_FALSE(is_readable(queue.room_fd()));
}

TEST_P(Room, ARefusalClearsItUntilAMessageLeaves) {
  for (const Overflow overflow : refusing_strategies()) {
    const auto queue = make({.max_count = 300, .overflow = overflow});
    // Long enough for pushes, refusals and pops to be on their first tries.
    for (int i = 0; i < 1000; ++i) queue->try_push(i, 1), queue->try_push(i, 1), queue->try_pop();
    const int room = queue->room_fd();
    EXPECT_EQ(queue->room_fd(), room);
    for (int round = 0; round < 600; ++round) {
      ASSERT_TRUE(is_readable(room));
      ASSERT_TRUE(queue->try_push(1, 1).accepted());
      expect_refusal_clears(*queue);
      expect_refusal_clears(*queue);
      round % 2 == 0 ? void(queue->try_pop()) : void(queue->try_pop_batch({1}, [](int) {}));
    }
  }
}

TEST_P(Room, AMessageThatNeedsMoreThanIsFreeClearsItEachTime) {
  const auto queue = make({.max_bytes = 10});
  push_all(*queue, range(1, 4), 2);
  const int room = queue->room_fd();
  for (int pops = 0; pops < 2; ++pops) {
    expect_refusal_clears(*queue, 6);
    queue->try_pop();
    EXPECT_TRUE(is_readable(room));
  }
  EXPECT_TRUE(queue->try_push(5, 6).accepted());
}

TEST_P(Room, AMessageThatCouldNeverFitLeavesItReadable) {
  const auto queue = make({.max_bytes = 10});
  const int room = queue->room_fd();
  EXPECT_EQ(queue->try_push(1, 11).status, PushStatus::kTooLarge);
  EXPECT_TRUE(is_readable(room));
}

TEST_P(Room, ABatchKeepsItsRoomUntilItIsCommitted) {
  const auto queue = make({.max_count = 1});
  const int room = queue->room_fd();
  queue->push(1, 1);
  expect_refusal_clears(*queue);
  const auto batch = queue->take();
  EXPECT_FALSE(is_readable(room));
  batch->commit();
  EXPECT_TRUE(is_readable(room));
}

TEST_P(Room, AClosedQueueStaysReadable) {
  const auto queue = make({.max_count = 1});
  const int room = queue->room_fd();
  queue->push(1, 1);
  expect_refusal_clears(*queue);
  queue->close();
  EXPECT_TRUE(is_readable(room));
  EXPECT_EQ(queue->try_push(2, 1).status, PushStatus::kClosed);
  EXPECT_TRUE(is_readable(room));
}

TEST_P(Room, ItWakesWhenAMessageIsDueToExpire) {
  ManualClock clock;
  for (const Clock* const each : {static_cast<Clock*>(nullptr), static_cast<Clock*>(&clock)}) {
    const auto queue = make({.max_count = 1, .clock = each});
    const int room = queue->room_fd();
    queue->push(1, 1, Expiry::after(20ms));
    while (!queue->try_push(2, 1).accepted()) {
      ASSERT_TRUE(is_readable(room, kPatience));
      clock.advance(10ms);
    }
    std::this_thread::sleep_for(kMoment);
    expect_refusal_clears(*queue);
  }
}

TEST_P(Room, ItWakesForADeadlineThatABatchHasUncovered) {
  const auto queue = make({.max_count = 2});
  const int room = queue->room_fd();
  queue->push(1, 1);
  queue->push(2, 1, Expiry::after(0s));
  EXPECT_FALSE(queue->try_push(3, 1).accepted());
  const auto batch = queue->take({1});
  EXPECT_TRUE(is_readable(room, kPatience));
  EXPECT_TRUE(queue->try_push(3, 1).accepted());
}

TEST_P(Room, ItWakesWhenAnotherFreesThePool) {
  MemoryPool pool({.capacity_bytes = 100, .back_pressure_level = 1});
  const auto queue = make({.pool = &pool});
  const int room = queue->room_fd();
  for (int round = 0; round < 2; ++round) {
    auto other = make({.pool = &pool});
    other->room_fd();
    other->push(1, 100);
    expect_refusal_clears(*queue);
    round == 0 ? void(other->try_pop()) : other.reset();
    EXPECT_TRUE(is_readable(room));
  }
}

TEST_P(Room, NoWakeUpIsLost) {
  constexpr int kEach = 2000;
  const auto queue = make({.max_bytes = 4});
  const int room = queue->room_fd();
  on_threads(3, [&](int index) {
    for (int received = 0; index == 2 && received < 2 * kEach && queue->pop();) ++received;
    for (int sent = 0; index < 2 && sent < kEach && !queue->closed();) {
      if (queue->try_push(1, 1 + static_cast<std::uint64_t>(sent % 3)).accepted()) {
        ++sent;
      } else if (!is_readable(room, kPatience)) {
        ADD_FAILURE() << "asleep after " << sent;
        queue->close();
      }
    }
  });
}

TEST_P(RoomInMemory, ABatchThatIsGivenBackCanBeEvicted) {
  const auto queue = make({.max_count = 1, .overflow = Overflow::kDropOldest});
  const int room = queue->room_fd();
  queue->push(1, 1);
  const auto batch = queue->take();
  expect_refusal_clears(*queue);
  batch->give_back();
  EXPECT_TRUE(is_readable(room));
}

TEST_P(RoomInMemory, ItWakesWhenABlockedProducerLeavesTheLine) {
  const auto queue = make({.max_bytes = 4, .overflow = Overflow::kBlock});
  const int room = queue->room_fd();
  queue->push(1, 1);
  std::stop_source stop;
  auto large = start_waiting([&] { return queue->push(2, 4, stop.get_token()); });
  while (queue->try_push(3, 0).accepted()) std::this_thread::yield();
  stop.request_stop();
  large.wait();
  EXPECT_TRUE(is_readable(room));
}

TEST_P(RoomAndNewLimits, HigherLimitsRaiseIt) {
  const auto queue = make({.max_count = 1});
  const int room = queue->room_fd();
  queue->push(1, 1);
  expect_refusal_clears(*queue);
  queue->set_limits({.max_count = 2});
  EXPECT_TRUE(is_readable(room));
}

}  // namespace
}  // namespace weir::test
