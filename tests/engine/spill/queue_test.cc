// What one thread sees of a spilling queue on a healthy disk.
#include <gmock/gmock.h>

#include <deque>
#include <random>
#include <stdexcept>
#include <tuple>

#include "tests/engine/spill/fixture.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

TEST(Spill, WhatIsBeyondTheMemoryLimitsComesBackInOrder) {
  for (const Options& options : {Options{.max_count = 10}, Options{.max_bytes = 10 * kTextBytes}}) {
    TestDisk disk;
    TextQueue queue(disk.buffer, options);
    ASSERT_EQ(fill(queue, 0, 1000), 1000);
    const SpillStats stats = queue.stats();
    EXPECT_EQ(stats.count, 1000U);
    EXPECT_EQ(stats.disk_count, 990U);
    EXPECT_EQ(stats.disk_bytes, 990 * kTextBytes);
    EXPECT_EQ(stats.rejected, 0U);
    EXPECT_EQ(drain(queue), numbers(0, 1000));
    EXPECT_EQ(queue.stats().peak_count, 1000U);
    EXPECT_EQ(disk.buffer.stats().used_bytes, 0U);
    EXPECT_EQ(disk.buffer.stats().peak_bytes, 990 * kRecordBytes);
  }
}

TEST(Spill, TheDiskLimitIsExactAndARefusedMessageIsIntact) {
  TestDisk disk({.max_bytes = 100 * kRecordBytes, .io_bytes = 4096});
  TextQueue queue(disk.buffer, {.max_count = 5});
  ASSERT_EQ(fill(queue, 0, 1000), 105);
  std::string refused = numbered(105);
  EXPECT_EQ(queue.push(std::move(refused), 1).status, PushStatus::kDiskLimit);
  EXPECT_EQ(refused, numbered(105));  // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(queue.stats().rejected_for(PushStatus::kDiskLimit), 2U);
  EXPECT_EQ(queue.stats().rejected_for(PushStatus::kCountLimit), 0U);

  // A pop from memory makes room for exactly one more, although the disk was full.
  for (int i = 0; i < 500; ++i) {
    ASSERT_EQ(queue.try_pop(), numbered(i));
    ASSERT_EQ(fill(queue, 105 + i, 1000), 106 + i);
  }
  EXPECT_EQ(drain(queue), numbers(500, 605));
}

TEST(Spill, ALargeMessageGetsTheRoomThatMemoryCanGiveTheDisk) {
  TestDisk disk({.max_bytes = 100 * kRecordBytes});
  TextQueue queue(disk.buffer, {.max_count = 50});
  ASSERT_EQ(fill(queue, 0, 1000), 150);
  ASSERT_EQ(queue.try_pop_batch({50}, [](std::string&&) {}), 50U);
  EXPECT_EQ(fill(queue, 150, 151, 50 * kRecordBytes - kSpillHeaderBytes), 151);
  EXPECT_EQ(drain(queue), numbers(50, 151));
}

TEST(Spill, TooLargeMeansTooLargeForBothParts) {
  TestDisk disk({.max_bytes = 1000});
  TextQueue queue(disk.buffer, {.max_bytes = 2000});
  EXPECT_EQ(queue.push(numbered(0, 2001), 2001).status, PushStatus::kTooLarge);
  EXPECT_EQ(fill(queue, 0, 1, 2000), 1);
  EXPECT_EQ(queue.push(numbered(1, 2000), 2000).status, PushStatus::kDiskLimit);
  EXPECT_TRUE(queue.push(numbered(1, 960), UINT64_MAX).accepted());
  EXPECT_EQ(drain(queue), numbers(0, 2));
}

TEST(Spill, ADiskLimitOfZeroIsALimit) {
  TestDisk disk({.max_bytes = 0});
  TextQueue queue(disk.buffer, {.max_count = 1});
  EXPECT_TRUE(queue.push("", 0).accepted());
  EXPECT_EQ(queue.push("", 0).status, PushStatus::kDiskLimit);
}

TEST(Spill, EmptyAndHugeMessagesSurvive) {
  TestDisk disk;
  TextQueue queue(disk.buffer, {.max_count = 0});
  const std::vector<std::string> sent{"", numbered(1, 3'000'000), "", std::string(5, '\0'), "x"};
  for (const std::string& text : sent) ASSERT_TRUE(queue.push(text, text.size()).accepted());
  EXPECT_LT(queue.memory_bytes(), 50'000U);
  for (const std::string& text : sent) EXPECT_TRUE(queue.try_pop() == text);
  EXPECT_EQ(queue.try_pop(), std::nullopt);
}

TEST(Spill, ABacklogThatFitsMemoryLeavesTheDiskWithoutEverDraining) {
  TestDisk disk;
  TextQueue queue(disk.buffer, {.max_count = 100});
  ASSERT_EQ(fill(queue, 0, 300), 300);
  for (int i = 0; i < 250; ++i) ASSERT_TRUE(queue.try_pop());
  for (int i = 300; i < 350; ++i) ASSERT_TRUE(fill(queue, i, i + 1) > i && queue.try_pop());
  EXPECT_EQ(queue.stats().disk_count, 0U);
  EXPECT_EQ(drain(queue), numbers(300, 350));
}

TEST(Spill, SpillingStartsAtThePoolsLevel) {
  TestDisk disk;
  MemoryPool pool({.capacity_bytes = 100 * kTextBytes});
  TextQueue queue(disk.buffer, {.pool = &pool});
  ASSERT_EQ(fill(queue, 0, 200), 200);
  EXPECT_EQ(queue.stats().disk_count, 125U);
  EXPECT_EQ(pool.stats().used_bytes, 75 * kTextBytes);
  EXPECT_EQ(drain(queue), numbers(0, 200));
  EXPECT_EQ(pool.stats().used_bytes, 0U);
}

TEST(Spill, SpillGoesToDiskAndKeepsItsPlace) {
  TestDisk disk;
  TextQueue queue(disk.buffer);
  ASSERT_EQ(fill(queue, 0, 2), 2);
  ASSERT_TRUE(queue.spill(numbered(2), 1).accepted());
  EXPECT_EQ(queue.stats().disk_count, 1U);
  ASSERT_EQ(fill(queue, 3, 5), 5);
  EXPECT_EQ(drain(queue), numbers(0, 5));
}

TEST(Spill, ABatchKeepsToItsBudgetsOnDiskToo) {
  TestDisk disk;
  TextQueue queue(disk.buffer, {.max_count = 0});
  ASSERT_EQ(fill(queue, 0, 10, 100), 10);
  std::vector<int> got;
  const auto keep = [&](std::string&& text, std::uint64_t bytes) {
    EXPECT_EQ(bytes, 100U);
    got.push_back(number_of(text));
  };
  EXPECT_EQ(queue.try_pop_batch({.max_count = 0}, keep), 0U);
  EXPECT_EQ(queue.try_pop_batch({.max_count = 2}, keep), 2U);
  EXPECT_EQ(queue.try_pop_batch({.max_bytes = 399}, keep), 3U);
  EXPECT_EQ(queue.try_pop_batch({.max_bytes = 1}, keep), 1U);
  EXPECT_EQ(queue.try_pop_batch({}, keep), 4U);
  EXPECT_EQ(got, numbers(0, 10));
}

TEST(Spill, AClosedQueueRefusesAndDrains) {
  TestDisk disk;
  TextQueue queue(disk.buffer, {.max_count = 1});
  EXPECT_EQ(queue.pop_for(1ms).status, PopStatus::kTimedOut);
  ASSERT_EQ(fill(queue, 0, 3), 3);
  queue.close();
  EXPECT_EQ(queue.push("late", 4).status, PushStatus::kClosed);
  EXPECT_EQ(queue.spill("late", 4).status, PushStatus::kClosed);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(queue.pop().value, numbered(i));
  EXPECT_EQ(queue.pop().status, PopStatus::kClosed);
}

TEST(Spill, OnlyRejectIsAValidStrategy) {
  TestDisk disk;
  EXPECT_THROW(TextQueue(disk.buffer, {.overflow = Overflow::kDropOldest}), std::invalid_argument);
  TextQueue queue(disk.buffer);
  EXPECT_THROW(queue.set_limits({.overflow = Overflow::kBlock}), std::invalid_argument);
}

TEST(SpillExpiry, DeadlinesSurviveTheDiskAndTheWayBack) {
  TestDisk disk;
  ManualClock clock;
  std::vector<int> expired;
  TextQueue queue(disk.buffer, {.max_count = 2, .ttl = 10s, .clock = &clock},
                  [&](std::string&& text, DropReason why) {
                    EXPECT_EQ(why, DropReason::kExpired);
                    expired.push_back(number_of(text));
                  });
  ASSERT_EQ(fill(queue, 0, 5), 5);
  clock.advance(9s);
  ASSERT_EQ(queue.try_pop(), numbered(0));
  ASSERT_TRUE(queue.push(numbered(5), 1).accepted());  // Moves 2 to memory, with 1 s to live.
  ASSERT_TRUE(queue.push(numbered(6), 1, Expiry::after(1s)).accepted());
  ASSERT_TRUE(queue.push(numbered(7), 1, Expiry::after(Duration::max())).accepted());
  clock.advance(1s);
  EXPECT_EQ(queue.expire(), 4U);
  EXPECT_THAT(drain(queue), ElementsAre(5, 7));
  EXPECT_THAT(expired, ElementsAre(1, 2, 3, 4, 6));
}

TEST(SpillExpiry, OverdueMessagesMakeRoomOnAFullDiskAndTheSinkMayCallTheQueue) {
  TestDisk disk({.max_bytes = 3 * kRecordBytes});
  ManualClock clock;
  std::vector<std::uint64_t> counts;
  TextQueue queue(disk.buffer, {.max_count = 0, .ttl = 1s, .clock = &clock},
                  [&](std::string&&, DropReason) { counts.push_back(queue.stats().count); });
  ASSERT_EQ(fill(queue, 0, 9), 3);
  clock.advance(1s);
  EXPECT_EQ(fill(queue, 3, 9), 6);
  EXPECT_THAT(counts, ElementsAre(2, 2, 2));
  EXPECT_EQ(drain(queue), numbers(3, 6));
}

TEST(SpillCodec, AnExceptionReachesTheCallerAndLosesNothing) {
  TestDisk disk;
  bool broken = false;
  const auto check = [&](auto&&) { return broken ? throw std::runtime_error("codec") : true; };
  const HookedCodec::Hooks hooks{check, check};
  HookedQueue queue(disk.buffer, {.max_count = 0}, {}, {&hooks});
  ASSERT_EQ(fill(queue, 0, 30), 30);
  broken = true;
  EXPECT_THROW(queue.push(numbered(-1), 1), std::runtime_error);
  EXPECT_THROW(std::ignore = queue.try_pop(), std::runtime_error);
  EXPECT_THROW(std::ignore = queue.pop(), std::runtime_error);
  broken = false;
  ASSERT_EQ(fill(queue, 30, 40), 40);
  EXPECT_EQ(drain(queue), numbers(0, 40));
}

TEST(SpillCodec, WhatCannotBeDecodedCountsAsCorrupt) {
  TestDisk disk;
  const HookedCodec::Hooks hooks{[](auto&&) {}, [](auto text) { return text != numbered(1); }};
  HookedQueue queue(disk.buffer, {.max_count = 0}, {}, {&hooks});
  ASSERT_EQ(fill(queue, 0, 3), 3);
  EXPECT_THAT(drain(queue), ElementsAre(0, 2));
  EXPECT_EQ(queue.stats().corrupt, 1U);
}

TEST(Spill, QueuesThatShareADiskEachStayAPlainFifoWhileWritesFail) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    TestDisk disk({.max_bytes = 60'000, .io_bytes = 8192, .buffer_bytes = 30'000});
    disk.file->on_write = [&](std::uint64_t offset, std::string_view bytes) {
      EXPECT_LE(offset + bytes.size(), 60'000U);
      if (random() % 8 == 0) return std::make_error_code(std::errc::io_error);
      return disk.file->real->write(offset, bytes);
    };
    std::deque<TextQueue> queues;
    std::array<std::deque<std::string>, 3> expected;
    for (const std::uint64_t count : {0U, 3U, 40U}) {
      queues.emplace_back(disk.buffer, Options{.max_count = count, .max_bytes = 9000});
    }
    for (int step = 0; step < 1500; ++step) {
      const std::size_t i = random() % queues.size();
      if (random() % 100 < (step / 300 % 2 == 0 ? 75U : 30U)) {
        const std::string text = numbered(step, random() % (random() % 10 == 0 ? 12'000 : 600));
        if (queues[i].push(text, text.size()).accepted()) expected[i].push_back(text);
      } else if (expected[i].empty()) {
        ASSERT_EQ(queues[i].try_pop(), std::nullopt);
      } else {
        ASSERT_TRUE(queues[i].try_pop() == expected[i].front());
        expected[i].pop_front();
      }
      ASSERT_EQ(queues[i].stats().count, expected[i].size());
    }
    queues.clear();
    EXPECT_EQ(disk.buffer.stats().used_bytes + disk.buffer.stats().buffer_bytes, 0U);
  }
}

}  // namespace
}  // namespace weir::test
