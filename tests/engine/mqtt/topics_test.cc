#include "tests/engine/mqtt/helpers.h"

namespace weir::mqtt::test {
namespace {

TEST(Topics, WildcardsStandOnlyForWholeLevels) {
  Broker broker;
  Connection connection = resume(broker);
  for (const char* good : {"#", "+", "/", "a/+/b", "+/+/#", "a//b", "$SYS/#"}) {
    EXPECT_EQ(connection.subscribe(good), SubscribeStatus::kGrantedQos1) << good;
  }
  for (const std::string& bad :
       Tags{"", "a#", "#/a", "a/#/", "a+", "+a", "++", {"a\0b", 3}, std::string(65'536, 'a')}) {
    EXPECT_EQ(connection.subscribe(bad), SubscribeStatus::kTopicFilterInvalid) << bad;
  }
  EXPECT_EQ(connection.subscribe("$share/group/a"),
            SubscribeStatus::kSharedSubscriptionsNotSupported);
}

TEST(Topics, ANameHasNoWildcards) {
  Broker broker;
  for (const std::string& bad : Tags{"", "#", "a/+", {"a\0b", 3}, std::string(65'536, 'a')}) {
    EXPECT_EQ(broker.publish(bad, "").status, PublishStatus::kTopicNameInvalid) << bad;
  }
}

TEST(Topics, OverlappingFiltersGiveOneCopyAtTheHighestQos) {
  for (const char* highest : {"a/#", "a/+", "a/b"}) {
    Broker broker;
    Connection other = subscriber(broker, "other", 10, "+/b");
    Connection connection = resume(broker);
    for (const char* filter : {"a/#", "a/+", "a/b"}) connection.subscribe(filter, Qos::kAtMostOnce);
    connection.subscribe(highest);
    publish_all(broker, {"1"}, 10, {}, "a/b");
    EXPECT_EQ(connection.try_receive().value().qos(), Qos::kAtLeastOnce);
    EXPECT_FALSE(connection.try_receive());
    EXPECT_THAT(drain(other), ElementsAre("1"));
  }
}

TEST(Topics, LeavingAFilterKeepsItsOtherSubscribers) {
  Broker broker;
  std::vector<Connection> clients;
  for (const std::string& name : numbers(0, 3)) clients.push_back(subscriber(broker, name));
  EXPECT_TRUE(clients[0].unsubscribe("#"));
  EXPECT_TRUE(clients[3].unsubscribe("#"));
  publish_all(broker, {"1"});
  for (std::size_t i = 0; i < 4; ++i) EXPECT_EQ(drain(clients[i]).size(), i % 3 == 0 ? 0U : 1U);
  EXPECT_EQ(broker.stats().subscriptions, 2U);
}

}  // namespace
}  // namespace weir::mqtt::test
