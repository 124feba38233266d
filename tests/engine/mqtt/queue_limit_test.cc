#include "tests/engine/mqtt/helpers.h"
#include "weir/options.h"

namespace weir::mqtt::test {
namespace {

TEST(QueueLimit, LengthAloneDropsNothing) {
  Broker broker({.length = 1000});
  subscriber(broker);
  publish_all(broker, numbers(1, 1300));
  EXPECT_EQ(resume_and_drain(broker), numbers(1, 1300));
  EXPECT_EQ(broker.limits().max_queued_per_subscriber, std::nullopt);
}

TEST(QueueLimit, DropOldestKeepsTheNewestAndTellsThePublisherNothing) {
  Tags lost;
  Broker broker({.partitions = 4,
                 .length = 1000,
                 .strategy = Strategy::kDropOldest,
                 .on_loss = [&](const Loss& loss) {
                   EXPECT_EQ(loss.reason, LossReason::kEvicted);
                   lost.emplace_back(loss.tag);
                 }});
  subscriber(broker);
  for (const std::string& tag : numbers(1, 1300)) {
    ASSERT_EQ(broker.publish("t", "x", {.tag = tag}).status, PublishStatus::kSuccess);
  }
  EXPECT_EQ(resume_and_drain(broker), numbers(301, 1300));
  EXPECT_EQ(lost, numbers(1, 300));
}

TEST(QueueLimit, AppliesToEachShardApart) {
  Broker broker({.partitions = 2, .workers = 2, .length = 10, .strategy = Strategy::kDropOldest});
  subscriber(broker);
  for (std::size_t shard = 0; shard < 4; ++shard) {
    publish_all(broker, numbers(1, 13), 10, {}, topic_in_shard(broker, shard));
  }
  EXPECT_THAT(broker.subscribers().at(0).waiting_by_shard, ElementsAre(10, 10, 10, 10));
  EXPECT_EQ(resume_and_drain(broker).size(), broker.limits().max_queued_per_subscriber);
}

TEST(QueueLimit, DoesNotCountTheWindow) {
  Broker broker({.length = 2, .strategy = Strategy::kDropOldest});
  Connection slow = subscriber(broker, "slow", 3);
  Connection quick = subscriber(broker, "quick");
  publish_all(broker, numbers(1, 10));
  EXPECT_THAT(drain(slow), ElementsAre("1", "2", "3", "9", "10"));
  EXPECT_EQ(drain(quick), numbers(1, 10));
}

TEST(QueueLimit, TheCeilingSaturates) {
  const BrokerOptions options{
      .partitions = 16, .workers = 16, .length = kLargestLimit, .strategy = Strategy::kDropOldest};
  Broker broker(options);
  EXPECT_EQ(broker.limits().max_queued_per_subscriber, kLargestLimit);
  subscriber(broker);
  publish_all(broker, numbers(1, 3));
  EXPECT_EQ(resume_and_drain(broker), numbers(1, 3));
}

TEST(Shards, AQueueIsMadeByItsFirstWaitingMessage) {
  Broker broker({.partitions = 4});
  Connection connection = subscriber(broker, "a", 1);
  publish_all(broker, {"in flight"}, 10, {}, topic_in_shard(broker, 3));
  EXPECT_THAT(broker.subscribers().at(0).waiting_by_shard, IsEmpty());
  publish_all(broker, {"waiting"}, 10, {}, topic_in_shard(broker, 1));
  EXPECT_THAT(broker.subscribers().at(0).waiting_by_shard, ElementsAre(0, 1));
}

TEST(Shards, ABusyOneDoesNotStarveAnother) {
  Broker broker({.partitions = 2});
  subscriber(broker);
  publish_all(broker, numbers(1, 3), 10, {}, topic_in_shard(broker, 1));
  publish_all(broker, {"quiet"}, 10, {}, topic_in_shard(broker, 0));
  EXPECT_THAT(resume_and_drain(broker), ElementsAre("1", "quiet", "2", "3"));
}

}  // namespace
}  // namespace weir::mqtt::test
