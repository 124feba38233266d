// The feature rows' peer really does the work that it is timed for.
#include "bench/suites/features/locked_queue.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <poll.h>

#include <array>
#include <future>
#include <vector>

namespace weir::bench {
namespace {

constexpr std::uint64_t kStatedBytes = 100;

constexpr MessageId numbered(std::uint64_t number, std::uint64_t bytes = kStatedBytes) {
  return number << kSequenceShift | bytes;
}

std::vector<MessageId> all_in(AnyQueue& queue) {
  std::vector<MessageId> ids;
  for (MessageId id = 0; queue.pop(id);) ids.push_back(id);
  return ids;
}

TEST(LockedPeer, KeepsItsByteLimitAndItsPoolsAndGetsTheRoomBack) {
  for (const auto& queue :
       {make_locked_queue({.max_bytes = 2 * kStatedBytes}, Layout::kPlain),
        make_locked_queue({.pool = true}, Layout::kPlain, {.pool_bytes = 2 * kStatedBytes})}) {
    std::array ids{numbered(1), numbered(2), numbered(3)};
    EXPECT_EQ(queue->push_batch({}, ids), 2U);
    std::array<MessageId, 1> taken{};
    EXPECT_EQ(queue->take(taken), 1U);
    EXPECT_TRUE(queue->push({}, numbered(3)));
    EXPECT_FALSE(queue->push({}, numbered(4)));
  }
}

TEST(LockedPeer, ExpiresMessagesInMemoryAndOnDisk) {
  const auto queue = make_locked_queue({.max_count = 1, .spills = true, .ttl = true},
                                       Layout::kPlain, {.ttl = Duration::zero()});
  std::array ids{numbered(1), numbered(2)};
  ASSERT_EQ(queue->push_batch({}, ids), 2U);
  thread_discards = {};
  EXPECT_THAT(all_in(*queue), testing::IsEmpty());
  EXPECT_EQ(thread_discards.dropped.count, 2U);
}

TEST(LockedPeer, EvictsFromTheFullestFlowAndServesByArrival) {
  const auto queue = make_locked_queue(
      {.overflow = Overflow::kDropOldest, .max_count = 4, .shards = 3, .limits_in_total = true},
      Layout::kFlows);
  std::uint64_t number = 0;
  for (const std::uint64_t flow : {2U, 1U, 1U, 0U, 2U}) {
    ASSERT_TRUE(queue->push({.text = "", .shard = flow}, numbered(++number)));
  }
  EXPECT_THAT(all_in(*queue),
              testing::ElementsAre(numbered(1), numbered(3), numbered(4), numbered(5)));
}

TEST(LockedPeer, KeepsRecordsWholeAsItsFullRingWraps) {
  const auto queue = make_locked_queue({.max_bytes = 1000}, Layout::kRecords);
  const auto record = [](std::uint64_t number) { return numbered(number, 20 + number * 37 % 400); };
  for (std::uint64_t pushed = 0, popped = 0; popped < 1000; ++popped) {
    while (queue->push({}, record(pushed))) ++pushed;
    MessageId id = 0;
    ASSERT_TRUE(queue->pop(id));
    ASSERT_EQ(id, record(popped));
  }
}

TEST(LockedPeer, ItsDescriptorIsReadableFromAPushUntilAPopFindsNothing) {
  const auto queue = make_locked_queue({}, Layout::kPlain);
  pollfd ready{queue->ready_fd(), POLLIN, 0};
  for (const std::uint64_t number : {1U, 2U}) {
    EXPECT_EQ(poll(&ready, 1, 0), 0);
    queue->push({}, numbered(number));
    EXPECT_EQ(poll(&ready, 1, 0), 1);
    all_in(*queue);
  }
}

TEST(LockedPeer, ABlockedPushWaitsForAPop) {
  const auto queue =
      make_locked_queue({.overflow = Overflow::kBlock, .max_count = 1}, Layout::kPlain);
  queue->push({}, numbered(1));
  std::future<bool> pushed =
      std::async(std::launch::async, [&queue] { return queue->push({}, numbered(2)); });
  EXPECT_EQ(pushed.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
  MessageId id = 0;
  EXPECT_TRUE(queue->pop(id));
  EXPECT_TRUE(pushed.get());
}

TEST(LockedPeer, LingersForTheRestOfABatch) {
  const auto queue = make_locked_queue({}, Layout::kPlain);
  queue->push({}, numbered(1));
  std::array<MessageId, 2> ids{};
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(queue->wait_batch(ids), 1U);
  EXPECT_GE(std::chrono::steady_clock::now() - start, kFeaturePatience);
}

}  // namespace
}  // namespace weir::bench
