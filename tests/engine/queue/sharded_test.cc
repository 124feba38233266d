#include <string>

#include "tests/engine/queue/helpers.h"
#include "weir/sharded_queue.h"

namespace weir::test {
namespace {

// From another implementation of MurmurHash64A: libstdc++'s _Hash_bytes.
TEST(Placement, MatchesItsTestVectors) {
  EXPECT_EQ(key_hash(""), 0x0000000000000000U);
  EXPECT_EQ(shard_of("", 1000), 0U);
  EXPECT_EQ(key_hash("a"), 0x071717d2d36b6b11U);
  EXPECT_EQ(shard_of("a", 1000), 27U);
  EXPECT_EQ(key_hash("sensors/7"), 0xa114b51f3d281ea0U);
  EXPECT_EQ(shard_of("sensors/7", 1000), 629U);
  EXPECT_EQ(key_hash("\xff\x80"), 0x1339573e5f00261dU);
  EXPECT_EQ(shard_of("\xff\x80", 1000), 75U);
  EXPECT_EQ(key_hash("0123456789abcdef"), 0x93a92d1a91a24bc7U);
  EXPECT_EQ(shard_of("0123456789abcdef", 1000), 576U);
}

TEST(Sharded, ThirteenHundredFitFourShardsOfAThousandInOrderPerKey) {
  ShardedQueue<int> queue(4, {.max_count = 1000});
  for (const int i : range(1, 1300)) {
    ASSERT_TRUE(queue.push("sensors/" + std::to_string(i % 50), i, 1).accepted());
  }
  EXPECT_EQ(queue.stats().count, 1300U);
  std::array<int, 50> latest{};
  const Ints values = drain(queue);
  for (const int i : values)
    EXPECT_LT(std::exchange(latest[static_cast<std::size_t>(i % 50)], i), i);
  EXPECT_EQ(values.size(), 1300U);
}

TEST(Sharded, OneKeyFillsOneShard) {
  Losses losses;
  ShardedQueue<int> queue(7, {.max_count = 1000, .overflow = Overflow::kDropOldest}, into(losses));
  for (const int i : range(1, 1300)) queue.push("hot", i, 1);
  EXPECT_EQ(queue.shard(queue.shard_of("hot")).stats().evicted, 300U);
  EXPECT_EQ(losses.size(), 300U);
  EXPECT_EQ(drain(queue), range(301, 1300));
}

TEST(Sharded, ABusyShardStarvesNoOther) {
  ShardedQueue<int> queue(3);
  ShardedQueue<int> another(3);
  for (std::size_t shard = 0; shard < 3; ++shard) {
    push_all(queue.shard(shard), Ints(100, static_cast<int>(shard)));
  }
  for (int turn = 0; turn < 3 * 64; ++turn) {
    EXPECT_EQ(queue.try_pop(), turn / 64);
    EXPECT_EQ(another.try_pop(), std::nullopt);
  }
}

TEST(Sharded, TheTotalIsExactBesideEachShardsOwnLimits) {
  ShardedQueue<int> queue({.shards = 3, .total_count = 1000, .total_bytes = 5000},
                          {.max_count = 400});
  EXPECT_EQ(push_all(queue.shard(0), range(1, 500), 5), 400);
  EXPECT_EQ(push_all(queue.shard(1), range(1, 500), 5), 400);
  EXPECT_EQ(push_all(queue.shard(2), range(1, 500), 10), 100);
  EXPECT_EQ(queue.shard(2).push(0, 1).status, PushStatus::kByteLimit);
  EXPECT_EQ(push_all(queue.shard(2), range(1, 500), 0), 100);
  EXPECT_EQ(queue.shard(2).push(0, 0).status, PushStatus::kCountLimit);
  EXPECT_EQ(queue.push("a", 0, 5001).status, PushStatus::kTooLarge);
  EXPECT_EQ(drain(queue).size(), 1000U);
  EXPECT_EQ(queue.stats().peak_count, 1000U);
  EXPECT_TRUE(queue.push("a", 0, 5000).accepted());
}

TEST(Sharded, TheFullestShardPaysForTheTotal) {
  Losses losses;
  ShardedQueue<int> queue({.shards = 2, .total_count = 10},
                          {.max_count = 8, .overflow = Overflow::kDropOldest}, into(losses));
  push_all(queue.shard(1), range(101, 102));
  push_all(queue.shard(0), range(1, 9));
  push_all(queue.shard(1), range(103, 104));
  EXPECT_EQ(drain(queue.shard(0)), range(4, 9));
  EXPECT_EQ(drain(queue.shard(1)), range(101, 104));
  EXPECT_EQ(losses.size(), 3U);
}

TEST(Sharded, SizesWhoseSumIsTooLargeEvict) {
  ShardedQueue<int> queue({.shards = 2, .total_count = 10}, {.overflow = Overflow::kDropOldest});
  EXPECT_EQ(push_all(queue.shard(0), range(1, 3), std::uint64_t{1} << 61), 3);
  EXPECT_THAT(drain(queue), ElementsAre(3));
}

TEST(Sharded, ABlockedPushWaitsForRoomInTheTotal) {
  ShardedQueue<int> queue({.shards = 2, .total_count = 3}, {.overflow = Overflow::kBlock});
  on_threads(3, [&queue](int index) {
    for (int i = 0; i < 2000; ++i) {
      if (index < 2) {
        EXPECT_TRUE(queue.shard(static_cast<std::size_t>(index)).push(i, 1).accepted());
      } else {
        EXPECT_TRUE(queue.pop() && queue.pop());
      }
    }
  });
  EXPECT_LE(queue.stats().peak_count, 3U);
}

TEST(Sharded, BatchesLimitsAndCloseReachEveryShard) {
  ShardedQueue<int> queue(2);
  queue.set_limits({.max_count = 2});
  Ints values = range(1, 3);
  EXPECT_EQ(queue.try_push_batch("a", values, [](int) { return 1U; }).count, 2U);
  queue.shard(0).close();
  EXPECT_FALSE(queue.closed());
  EXPECT_EQ(queue.try_pop_batch({}, [](int, std::uint64_t bytes) { EXPECT_EQ(bytes, 1U); }), 2U);
  EXPECT_EQ(queue.pop_for(0s).status, PopStatus::kTimedOut);
  queue.close();
  EXPECT_EQ(queue.pop().status, PopStatus::kClosed);
}

TEST(Sharded, NeedsAShard) {
  EXPECT_THAT([] { ShardedQueue<int> queue(0); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("shard_count")));
  EXPECT_THROW(std::ignore = ShardedQueue<int>(2).shard(2), std::out_of_range);
}

}  // namespace
}  // namespace weir::test
