// The consumer's calls that every queue has, across memory and disk.
#include <poll.h>

#include <stdexcept>
#include <thread>

#include "tests/engine/spill/fixture.h"

namespace weir::test {
namespace {

TEST(SpillTake, ABatchKeepsItsRoomInMemoryAndOnDisk) {
  TestDisk disk({.max_bytes = 100 * kRecordBytes});
  TextQueue queue(disk.buffer, {.max_count = 5});
  ASSERT_EQ(fill(queue, 0, 1000), 105);
  auto batch = queue.take({30});
  ASSERT_EQ(batch.size(), 30U);
  EXPECT_EQ(batch[29], numbered(29));
  EXPECT_EQ(fill(queue, 105, 1000), 105);
  EXPECT_EQ(queue.size(), 105U);
  batch.commit(20);
  EXPECT_EQ(queue.stats().delivered, 20U);
  batch.give_back();
  EXPECT_EQ(fill(queue, 105, 1000), 125);
  EXPECT_EQ(drain(queue), numbers(20, 125));
  EXPECT_EQ(queue.stats().delivered, 125U);
  EXPECT_EQ(disk.buffer.stats().used_bytes, 0U);
}

TEST(SpillTake, AQueueThatEndsWithMessagesGivenBackFreesTheirDisk) {
  TestDisk disk;
  {
    TextQueue queue(disk.buffer, {.max_count = 5});
    fill(queue, 0, 50);
    EXPECT_EQ(queue.take().size(), 50U);
  }
  EXPECT_EQ(disk.buffer.stats().used_bytes, 0U);
}

TEST(SpillTake, TheDescriptorFollowsTheDisk) {
  TestDisk disk;
  TextQueue queue(disk.buffer, {.max_count = 0});
  pollfd ready{queue.ready_fd(), POLLIN, 0};
  EXPECT_EQ(poll(&ready, 1, 0), 0);
  fill(queue, 0, 3);
  EXPECT_EQ(poll(&ready, 1, 0), 1);
  EXPECT_EQ(drain(queue), numbers(0, 3));
  EXPECT_EQ(poll(&ready, 1, 0), 0);
}

TEST(SpillTake, ABatchConsumerThatThrowsCostsOnlyItsMessage) {
  TestDisk disk;
  TextQueue queue(disk.buffer, {.max_count = 5});
  fill(queue, 0, 50);
  for (int i = 0; i < 10; ++i) {
    EXPECT_THROW(queue.try_pop_batch({}, [](std::string&&) { throw std::runtime_error("no"); }),
                 std::runtime_error);
  }
  EXPECT_EQ(drain(queue), numbers(10, 50));
}

TEST(SpillTake, ASinkThatPushesKeepsABoundedStack) {
  ManualClock clock;
  TestDisk disk({.max_bytes = 500 * kRecordBytes});
  std::optional<TextQueue> queue;
  int depth = 0;
  int deepest = 0;
  queue.emplace(disk.buffer,
                Options{.max_count = 0, .ttl = std::chrono::seconds(1), .clock = &clock},
                [&](std::string&&, DropReason) {
                  deepest = std::max(deepest, ++depth);
                  fill(*queue, 0, 2);
                  --depth;
                });
  ASSERT_EQ(fill(*queue, 0, 1000), 500);
  clock.advance(std::chrono::seconds(1));
  queue->expire();
  EXPECT_EQ(queue->stats().expired, 500U);
  EXPECT_LE(deepest, 3);
}

// The sanitizers see a late access.
TEST(SpillTake, ItMayBeDestroyedOnceItsLastReplyIsPoppedOrItIsSeenClosed) {
  TestDisk disk;
  for (std::uint64_t round = 0; round < 300; ++round) {
    auto queue = std::make_unique<TextQueue>(disk.buffer, Options{.max_count = round % 3});
    const std::jthread replier(
        [round, to = queue.get()] { round % 3 == 2 ? to->close() : void(to->push("reply", 5)); });
    EXPECT_EQ(queue->pop().value.has_value(), round % 3 != 2);
    queue.reset();
  }
}

}  // namespace
}  // namespace weir::test
