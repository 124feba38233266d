#include "tests/engine/mqtt/helpers.h"
#include "weir/spill_disk.h"

namespace weir::mqtt::test {
namespace {

// A pool that holds 75 messages of kBytes below its level, and 100 in all.
constexpr std::size_t kBytes = 1000;
constexpr std::uint64_t kPool = 100 * kBytes;
// On disk, with a topic of one byte and a tag of three.
constexpr std::uint64_t kRecord = kSpillHeaderBytes + 16 + 1 + kBytes + 3;

TEST(BackPressure, BeginsAtThreeQuartersOfTheProfilesPool) {
  Broker broker({.memory_profile = MemoryProfile::kTiny});
  subscriber(broker);
  EXPECT_EQ(publish_all(broker, numbers(1, 16), 1 << 20), 12);
  const PublishResult result = broker.publish("t", "x");
  EXPECT_EQ(result.status, PublishStatus::kQuotaExceeded);
  EXPECT_FALSE(result.disk_refused);
  EXPECT_EQ(broker.stats().publishes.rejected_memory, 5U);
  EXPECT_EQ(resume_and_drain(broker), numbers(1, 12));
}

TEST(BackPressure, ComesBeforeALengthThatMemoryCannotHold) {
  Broker broker({.length = 80, .strategy = Strategy::kDropOldest, .pool_bytes = kPool});
  subscriber(broker);
  EXPECT_EQ(publish_all(broker, numbers(1, 100), kBytes), 75);
  EXPECT_EQ(resume_and_drain(broker), numbers(1, 75));
}

TEST(BackPressure, ChargesASharedPayloadOnceAndOnlyToItsShard) {
  Broker broker({.partitions = 2, .pool_bytes = kPool});
  for (const std::string& name : numbers(1, 5)) subscriber(broker, name);
  for (std::size_t shard = 0; shard < 2; ++shard) {
    EXPECT_EQ(publish_all(broker, numbers(1, 80), kBytes, {}, topic_in_shard(broker, shard)), 75);
  }
}

TEST(BackPressure, StopsOtherTopicsOfTheShardUntilUseFallsToTheResumeLevel) {
  Broker broker({.pool_bytes = kPool});
  Connection connection = subscriber(broker, "a", 1, "t");
  publish_all(broker, numbers(1, 76), kBytes);
  for (int held = 75; held > 60; --held) {
    ASSERT_EQ(broker.publish("other", "x").status, PublishStatus::kQuotaExceeded) << held;
    connection.acknowledge(connection.try_receive().value().packet_id());
  }
  EXPECT_TRUE(broker.publish("other", "x").accepted());
}

TEST(BackPressure, IsAvoidedWhileMessagesExpireFastEnough) {
  ManualClock clock;
  Broker broker({.pool_bytes = kPool, .max_message_expiry = seconds(7), .clock = &clock});
  subscriber(broker);
  for (int second = 0; second < 30; ++second, clock.advance(seconds(1))) {
    ASSERT_EQ(publish_all(broker, numbers(1, 10), kBytes), 10) << second;
  }
}

TEST(PacketSize, CountsTheHeadersAndAnExactFitPasses) {
  Broker broker({.max_packet_bytes = 1000});
  subscriber(broker);
  // 3 of fixed header, 3 of topic, 2 of packet id, 1 of properties.
  EXPECT_EQ(publish_all(broker, {"fits"}, 991), 1);
  EXPECT_EQ(broker.publish("t", std::string(992, 'x')).status, PublishStatus::kPacketTooLarge);
  EXPECT_THAT(resume_and_drain(broker), ElementsAre("fits"));
}

TEST(PacketSize, TheProfileCapsIt) {
  Broker broker({.memory_profile = MemoryProfile::kTiny, .max_packet_bytes = 100'000'000});
  EXPECT_EQ(broker.publish("t", std::string(4'000'000, 'x')).status,
            PublishStatus::kPacketTooLarge);
}

TEST(DiskBuffer, TakesWhatMemoryRefusesAndThenRefusesToo) {
  Broker broker({.pool_bytes = kPool, .disk_bytes = 200 * kRecord});
  subscriber(broker);
  EXPECT_EQ(publish_all(broker, numbers(101, 400), kBytes), 275);
  EXPECT_TRUE(broker.publish("t", std::string(kBytes, 'x')).disk_refused);
  BrokerStats stats = broker.stats();
  EXPECT_EQ(stats.publishes.rejected_disk, 26U);
  EXPECT_EQ(stats.publishes.rejected_memory, 0U);
  EXPECT_EQ(stats.deliveries.spilled, 200U);
  EXPECT_EQ(stats.pools[0].used_bytes, 75 * kBytes);

  EXPECT_EQ(resume_and_drain(broker), numbers(101, 375));
  stats = broker.stats();
  EXPECT_LE(stats.pools[0].peak_bytes, kPool + kBytes);
  EXPECT_EQ(stats.disks.at(0).used_bytes, 0U);
}

TEST(DiskBuffer, PaddingCountsAsPayloadDoesAndIsFreedAlike) {
  const auto figures = [](std::size_t bytes, std::uint32_t padding) {
    Broker broker({.pool_bytes = 10'000, .disk_bytes = 20'000});
    subscriber(broker);
    std::vector<std::uint64_t> all;
    const auto note = [&] {
      const BrokerStats stats = broker.stats();
      all.insert(all.end(), {stats.waiting, stats.pools[0].used_bytes, stats.disks[0].used_bytes,
                             stats.publishes.received_bytes, stats.deliveries.sent_bytes});
    };
    EXPECT_LT(publish_all(broker, numbers(1, 50), bytes, {.padding = padding}), 50);
    note();
    resume_and_drain(broker);
    note();
    publish_all(broker, numbers(1, 50), bytes, {.padding = padding});
    EXPECT_FALSE(broker.connect("a", {.clean_start = true}).session_present());
    note();
    return all;
  };
  EXPECT_EQ(figures(10, 990), figures(1000, 0));
}

TEST(DiskBuffer, ReturnsTheMessageAsItWasPublished) {
  ManualClock clock;
  Broker broker({.pool_bytes = 1, .disk_bytes = 1000, .clock = &clock});
  subscriber(broker);
  const std::string payload("a\0b", 3);
  broker.publish("plant/1", "gone", {.expiry = seconds(1)});
  broker.publish("plant/1", payload, {.expiry = seconds(9), .tag = "id"});
  clock.advance(seconds(1));
  const Delivery delivery = resume(broker).try_receive().value();
  EXPECT_EQ(delivery.topic(), "plant/1");
  EXPECT_EQ(delivery.payload(), payload);
  EXPECT_EQ(delivery.tag(), "id");
  EXPECT_EQ(delivery.deadline(), TimePoint(seconds(9)));
}

TEST(DiskBuffer, ARefusedMessageReachesNoSubscriber) {
  Broker broker({.pool_bytes = 1, .disk_bytes = 5 * kRecord});
  subscriber(broker, "a");
  subscriber(broker, "b");
  EXPECT_EQ(publish_all(broker, numbers(101, 104), kBytes), 2);
  EXPECT_EQ(resume_and_drain(broker, "a"), numbers(101, 102));
  EXPECT_EQ(resume_and_drain(broker, "b"), numbers(101, 102));
}

TEST(DiskBuffer, LengthCountsMemoryAndDiskTogether) {
  Broker broker({.length = 100,
                 .strategy = Strategy::kDropOldest,
                 .pool_bytes = kPool,
                 .disk_bytes = 1000 * kRecord});
  subscriber(broker);
  EXPECT_EQ(publish_all(broker, numbers(1, 300), kBytes), 300);
  EXPECT_EQ(resume_and_drain(broker), numbers(201, 300));
}

TEST(DiskBuffer, ABacklogOnDiskDoesNotStopAnOnlineSubscriber) {
  Broker broker({.pool_bytes = kPool, .disk_bytes = 1000 * kRecord});
  subscriber(broker, "away");
  Connection online = subscriber(broker, "online");
  publish_all(broker, numbers(1, 300), kBytes);
  EXPECT_LE(broker.stats().pools[0].used_bytes, kPool);
  EXPECT_EQ(drain(online), numbers(1, 300));
}

TEST(DiskBuffer, APartitionsWorkersShareItAndAnEndedSessionFreesIt) {
  Broker broker({.partitions = 2, .workers = 2, .pool_bytes = 1, .disk_bytes = kRecord + 100});
  subscriber(broker);
  std::vector<int> accepted;
  for (std::size_t shard = 0; shard < 4; ++shard) {
    accepted.push_back(publish_all(broker, {"1"}, kBytes, {}, topic_in_shard(broker, shard)));
  }
  EXPECT_THAT(accepted, ElementsAre(1, 0, 1, 0));
  const Connection fresh = broker.connect("a", {.clean_start = true});
  for (const DiskStats& disk : broker.stats().disks) EXPECT_EQ(disk.used_bytes, 0U);
  EXPECT_EQ(broker.stats().deliveries.discarded, 2U);
}

}  // namespace
}  // namespace weir::mqtt::test
