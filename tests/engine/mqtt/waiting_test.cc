// Receivers that sleep, the longest waits and expiries, and what may follow the last message.
#include <thread>

#include "tests/engine/broker/last_reply.h"
#include "tests/engine/mqtt/helpers.h"

namespace weir::mqtt::test {
namespace {

constexpr auto kForever = std::chrono::hours::max();

TEST(MqttDefaults, AreWhatEmptyBracesGive) {
  const Broker broker({});
  EXPECT_EQ(broker.limits().shards, 1U);
}

TEST(LongestInterval, NeverPasses) {
  ManualClock clock;
  Broker broker({.max_session_expiry = kForever, .max_message_expiry = kForever, .clock = &clock});
  Connection first = broker.connect("a", {.session_expiry = kForever});
  first.subscribe("t");
  first.disconnect();
  subscriber(broker, "b").disconnect(kForever);
  publish_all(broker, {"1"}, 1, {.expiry = kForever});
  clock.set(TimePoint::max() - seconds(1));
  publish_all(broker, {"2"}, 1, {.expiry = seconds(2)});
  clock.set(TimePoint::max());
  EXPECT_EQ(resume_and_drain(broker, "a"), numbers(1, 2));
  EXPECT_EQ(resume_and_drain(broker, "b"), numbers(1, 2));
}

TEST(Sleepers, EachGetAMessageThoughTheWindowIsSmall) {
  constexpr int kSleepers = 8;
  Broker broker;
  Connection client = subscriber(broker, "a", 2);
  {
    std::vector<std::jthread> sleepers;
    for (int i = 0; i < kSleepers; ++i) {
      sleepers.emplace_back([&] {
        const std::optional<Delivery> delivery = client.receive_for(kForever);
        ASSERT_TRUE(delivery);
        client.acknowledge(delivery->packet_id());
      });
    }
    publish_all(broker, numbers(1, kSleepers));
  }
  EXPECT_EQ(broker.stats().deliveries.completed, std::uint64_t{kSleepers});
}

TEST(Sleepers, AllReturnWhenTheConnectionEnds) {
  Broker broker;
  Connection client = subscriber(broker);
  std::vector<std::jthread> sleepers;
  for (int i = 0; i < 8; ++i)
    sleepers.emplace_back([&] { EXPECT_FALSE(client.receive_for(kForever)); });
  client.disconnect();
}

// The first subscriber gets the reply while the publish still has the others to serve.
struct FanOut {
  FanOut() {
    for (const std::string& name : numbers(1, 50)) subscriber(broker, name);
  }
  void reply() { broker.publish("t", "reply", {.expiry = seconds(60)}); }
  void await() { EXPECT_TRUE(client.receive_for(kForever)); }

  std::unique_ptr<ManualClock> clock = std::make_unique<ManualClock>();
  Broker broker{{.clock = clock.get()}};
  Connection client = subscriber(broker);
};

// The reply is the first of many messages that on_loss publishes.
struct FromOnLoss {
  FromOnLoss() { subscriber(broker, "offline", 1, "lost"); }
  void reply() { broker.publish("lost", "", {.qos = Qos::kAtMostOnce}); }
  void await() { EXPECT_TRUE(client.receive_for(kForever)); }

  Broker broker{{.on_loss = [this](const Loss&) { publish_all(broker, numbers(1, 50)); }}};
  Connection client = subscriber(broker, "a", 1, "t");
};

TEST(LastReply, MayBeFollowedByDestroyingTheBroker) {
  weir::test::destroy_on_reply<FanOut>();
  weir::test::destroy_on_reply<FromOnLoss>();
}

}  // namespace
}  // namespace weir::mqtt::test
