// The rules that the recordings of Mosquitto cannot show.
#include <stdexcept>
#include <thread>

#include "tests/engine/mqtt/helpers.h"

namespace weir::mqtt::test {
namespace {

TEST(Session, ExpiresExactlyAtItsDeadlineWithAllItsMessages) {
  ManualClock clock;
  Broker broker({.clock = &clock});
  broker.connect("a", {.session_expiry = seconds(10)}).subscribe("t");
  clock.advance(seconds(10) - Duration(1));
  EXPECT_EQ(broker.publish("t", "kept").status, PublishStatus::kSuccess);
  clock.advance(Duration(1));
  EXPECT_EQ(broker.publish("t", "unheard").status, PublishStatus::kNoMatchingSubscribers);
  const BrokerStats stats = broker.stats();
  EXPECT_EQ(stats.deliveries.discarded, 1U);
  EXPECT_EQ(stats.pools[0].used_bytes, 0U);
  EXPECT_FALSE(resume(broker).session_present());
}

TEST(Session, ResumingCancelsTheDeadline) {
  ManualClock clock;
  Broker broker({.clock = &clock});
  broker.connect("a", {.session_expiry = seconds(10)}).subscribe("t");
  clock.advance(seconds(9));
  const Connection connection = broker.connect("a", {.session_expiry = seconds(10)});
  clock.advance(seconds(100));
  EXPECT_EQ(broker.stats().connected_sessions, 1U);
}

TEST(Session, TheBrokerCapsWhatClientsAskFor) {
  ManualClock clock;
  Broker broker({.max_session_expiry = seconds(60),
                 .max_message_expiry = seconds(30),
                 .max_receive_maximum = 2,
                 .clock = &clock});
  Connection connection = subscriber(broker);
  publish_all(broker, numbers(1, 4));
  EXPECT_EQ(receive_all(connection), numbers(1, 2));
  connection.disconnect(kNeverExpires);
  clock.advance(seconds(30));
  EXPECT_EQ(broker.stats().deliveries.expired, 2U);
  clock.advance(seconds(30));
  EXPECT_EQ(broker.stats().sessions, 0U);
}

TEST(Session, DisconnectCannotExtendAnExpiryOfZero) {
  Broker broker;
  broker.connect("a").disconnect(seconds(60));
  EXPECT_EQ(broker.stats().sessions, 0U);
}

TEST(Session, ADisplacedConnectionChangesNothing) {
  Broker broker;
  Connection old = subscriber(broker);
  publish_all(broker, {"1", "2"});
  const std::uint16_t id = old.try_receive().value().packet_id();
  Connection current = resume(broker);
  EXPECT_TRUE(current.took_over());
  EXPECT_FALSE(old.connected());
  EXPECT_FALSE(old.acknowledge(id));
  EXPECT_FALSE(old.try_receive());
  EXPECT_EQ(old.subscribe("x"), SubscribeStatus::kNotConnected);
  EXPECT_FALSE(old.unsubscribe("#"));
  old.disconnect(seconds(0));
  EXPECT_THAT(receive_all(current), ElementsAre("1*", "2"));
}

TEST(Session, AssigningOverAConnectionDisconnectsIt) {
  Broker broker;
  Connection connection = resume(broker, "a");
  connection = resume(broker, "b");
  EXPECT_FALSE(broker.subscribers().at(0).connected);
  EXPECT_TRUE(connection.connected());
}

TEST(Session, ASmallerWindowAlsoBoundsWhatIsSentAgain) {
  Broker broker;
  Connection connection = subscriber(broker, "a", 4);
  publish_all(broker, numbers(1, 6));
  EXPECT_EQ(receive_all(connection), numbers(1, 4));
  connection = resume(broker, "a", 2);
  const std::uint16_t first = connection.try_receive().value().packet_id();
  EXPECT_THAT(receive_all(connection), ElementsAre("2*"));
  EXPECT_TRUE(connection.acknowledge(first));
  EXPECT_THAT(receive_all(connection), ElementsAre("3*"));
}

TEST(Session, AnAcknowledgementCountsOnceAndOnlyForAKnownId) {
  Broker broker;
  Connection connection = subscriber(broker);
  publish_all(broker, {"1"});
  const std::uint16_t id = connection.try_receive().value().packet_id();
  EXPECT_FALSE(connection.acknowledge(0));
  EXPECT_FALSE(connection.acknowledge(9));
  EXPECT_TRUE(connection.acknowledge(id));
  EXPECT_FALSE(connection.acknowledge(id));
}

TEST(Session, TheLargestWindowFillsWithDistinctPacketIds) {
  Broker broker;
  Connection connection = subscriber(broker);
  for (int i = 0; i <= kLargestReceiveMaximum; ++i) broker.publish("t", "");
  std::vector<Delivery> deliveries;
  ASSERT_EQ(connection.try_receive_batch(deliveries), kLargestReceiveMaximum);
  for (const Delivery& each : deliveries) ASSERT_TRUE(connection.acknowledge(each.packet_id()));
  EXPECT_EQ(drain(connection).size(), 1U);
}

TEST(MessageExpiry, AnOverdueMessageLeavesOnlyAtTheHead) {
  ManualClock clock;
  Broker broker({.clock = &clock});
  subscriber(broker);
  publish_all(broker, {"head"}, 10, {.expiry = seconds(5)});
  publish_all(broker, {"lasting"});
  publish_all(broker, {"behind"}, 10, {.expiry = seconds(5)});
  clock.advance(seconds(5));
  EXPECT_EQ(broker.stats().waiting, 2U);
  EXPECT_THAT(resume_and_drain(broker), ElementsAre("lasting"));
  EXPECT_EQ(broker.stats().deliveries.expired, 2U);
}

TEST(MessageExpiry, SparesOnlyAMessageWhoseDeliveryHasStarted) {
  ManualClock clock;
  Broker broker({.clock = &clock});
  Connection connection = subscriber(broker, "a", 2);
  publish_all(broker, {"received", "unreceived"}, 10, {.expiry = seconds(5)});
  publish_all(broker, {"lasting"});
  EXPECT_EQ(connection.try_receive().value().deadline(), TimePoint(seconds(5)));
  clock.advance(seconds(5));
  connection = resume(broker, "a", 2);
  EXPECT_THAT(receive_all(connection), ElementsAre("received*", "lasting"));
}

TEST(Connection, AWaitEndsWithAMessageATakeoverOrTheTimeout) {
  Broker broker;
  Connection connection = subscriber(broker);
  EXPECT_FALSE(connection.receive_for(Duration(1)));
  std::thread publisher([&] { broker.publish("t", "hello"); });
  EXPECT_EQ(connection.receive_for(Duration::max()).value().payload(), "hello");
  publisher.join();
  std::thread rival([&] { resume(broker); });
  EXPECT_FALSE(connection.receive_for(Duration::max()));
  rival.join();
}

TEST(Connection, ItAndItsDeliveriesMayOutliveTheBroker) {
  std::optional<Delivery> delivery;
  {
    auto broker = std::make_unique<Broker>();
    Connection connection = subscriber(*broker);
    broker->publish("t", "still here");
    broker.reset();
    delivery = connection.try_receive();
  }
  EXPECT_EQ(delivery.value().payload(), "still here");
}

TEST(Options, BadOnesAreRefusedByName) {
  const auto refused = [](const BrokerOptions& options, const char* name) {
    EXPECT_THAT([&] { Broker broker(options); },
                testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(name)));
  };
  refused({.partitions = 0}, "partitions is 0");
  refused({.partitions = 17, .workers = 16}, "partitions x workers is 272");
  refused({.length = static_cast<std::uint64_t>(-1)}, "length is -1");
  refused({.max_message_expiry = seconds(-3)}, "max_message_expiry is -3");
  refused({.max_receive_maximum = 0}, "max_receive_maximum");
  EXPECT_THROW(Broker({.disk_bytes = 1, .disk_directory = "/no/such/folder"}), std::system_error);
  Broker broker;
  EXPECT_THROW(resume(broker, ""), std::invalid_argument);
  EXPECT_THROW(resume(broker, "a", 0), std::invalid_argument);
}

}  // namespace
}  // namespace weir::mqtt::test
