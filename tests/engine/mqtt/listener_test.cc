// An on_loss that throws or publishes.
#include <algorithm>
#include <array>
#include <stdexcept>

#include "tests/engine/mqtt/helpers.h"

namespace weir::mqtt::test {
namespace {

// The parameter is the size of the disk buffer, if there is one.
class OnLoss : public testing::TestWithParam<std::optional<std::uint64_t>> {
 protected:
  Broker& start(std::uint64_t length, std::function<void(const Loss&)> on_loss) {
    return broker_.emplace(BrokerOptions{.length = length,
                                         .strategy = Strategy::kDropOldest,
                                         .disk_bytes = GetParam(),
                                         .max_packet_bytes = 100,
                                         .clock = &clock_,
                                         .on_loss = std::move(on_loss)});
  }

  ManualClock clock_;
  std::optional<Broker> broker_;
};

INSTANTIATE_TEST_SUITE_P(MemoryAndDisk, OnLoss, testing::Values(std::nullopt, 1'000'000));

TEST_P(OnLoss, ThatThrowsCostsNoOtherMessageSubscriberOrReport) {
  Tags lost;
  Broker& broker = start(3, [&](const Loss& loss) {
    lost.push_back(std::string(loss.client_id) + std::string(loss.tag));
    throw std::runtime_error("listener");
  });
  subscriber(broker, "a");
  subscriber(broker, "b");
  EXPECT_EQ(publish_all(broker, numbers(1, 4)), 4);
  EXPECT_EQ(resume_and_drain(broker, "a"), numbers(2, 4));
  EXPECT_TRUE(broker.connect("b", {.clean_start = true}).connected());
  EXPECT_THAT(lost, testing::UnorderedElementsAre("a1", "b1", "b2", "b3", "b4"));
  EXPECT_EQ(broker.stats().on_loss_exceptions, 5U);
}

TEST_P(OnLoss, ThatPublishesAgainDoesNotRecurse) {
  constexpr int kLength = 5000;
  std::uintptr_t lowest = UINTPTR_MAX;
  std::uintptr_t highest = 0;
  Broker& broker = start(kLength, [&](const Loss& loss) {
    const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    lowest = std::min(lowest, frame);
    highest = std::max(highest, frame);
    if (loss.payload == "retry") return;
    EXPECT_TRUE(broker_->publish(loss.topic, "retry", {.tag = loss.tag}).deferred);
  });
  subscriber(broker);
  EXPECT_EQ(publish_all(broker, numbers(0, kLength)), kLength + 1);
  EXPECT_LT(highest - lowest, 16'384U);
  EXPECT_EQ(resume_and_drain(broker), numbers(1, kLength));
  EXPECT_EQ(broker.stats().deliveries.evicted, kLength + 2U);
}

TEST_P(OnLoss, HearsThatItsOwnMessageWasRefusedAndMayThenTryAnother) {
  std::vector<PublishStatus> answers;
  Broker& broker = start(1, [&](const Loss& loss) {
    answers.push_back(broker_->publish("dead", std::string(200, 'x'), {.tag = "large"}).status);
    if (loss.reason == LossReason::kRefused) broker_->publish("dead", "", {.tag = loss.tag});
  });
  subscriber(broker, "a", 1, "t");
  Connection undertaker = subscriber(broker, "b", 1, "dead");
  publish_all(broker, numbers(1, 2));
  EXPECT_THAT(answers, ElementsAre(PublishStatus::kSuccess, PublishStatus::kPacketTooLarge));
  EXPECT_THAT(drain(undertaker), ElementsAre("large"));
}

TEST_P(OnLoss, MayPublishFromEveryCallThatLosesAMessage) {
  Broker& broker =
      start(10, [&](const Loss& loss) { broker_->publish("dead", "", {.tag = loss.tag}); });
  Connection undertaker = subscriber(broker, "undertaker", 100, "dead");
  const auto overdue = [&](const char* tag) {
    publish_all(broker, {tag}, 1, {.expiry = seconds(1)});
    clock_.advance(seconds(1));
  };
  Connection client = subscriber(broker, "a", 1, "t");
  overdue("receive");
  EXPECT_FALSE(client.try_receive());
  overdue("batch");
  EXPECT_THAT(receive_all(client), IsEmpty());
  publish_all(broker, {"kept"});
  overdue("stats");
  EXPECT_EQ(broker.stats().deliveries.expired, 3U);
  overdue("acknowledge");
  EXPECT_THAT(drain(client), ElementsAre("kept"));
  publish_all(broker, {"disconnect"});
  client.disconnect(seconds(0));
  client = subscriber(broker, "a", 1, "t");
  publish_all(broker, {"connect"});
  client = broker.connect("a", {.clean_start = true});
  EXPECT_THAT(drain(undertaker),
              ElementsAre("receive", "batch", "stats", "acknowledge", "disconnect", "connect"));
}

TEST_P(OnLoss, PublishesBeforeAReceiverGoesToSleep) {
  Broker& broker = start(10, [&](const Loss&) { broker_->publish("t", "again"); });
  Connection client = subscriber(broker);
  broker.publish("t", "first", {.expiry = seconds(0)});
  EXPECT_EQ(client.receive_for(std::chrono::hours::max()).value().payload(), "again");
}

TEST(TwoBrokers, MayPassTheirLossesToEachOther) {
  std::array<std::optional<Broker>, 2> brokers;
  int hops = 0;
  for (std::size_t i = 0; i < 2; ++i) {
    brokers[i].emplace(BrokerOptions{.on_loss = [&, i](const Loss&) {
      if (++hops < 20'000) brokers[1 - i]->publish("t", "", {.qos = Qos::kAtMostOnce});
    }});
    subscriber(*brokers[i]);
  }
  brokers[0]->publish("t", "", {.qos = Qos::kAtMostOnce});
  EXPECT_EQ(hops, 20'000);
}

}  // namespace
}  // namespace weir::mqtt::test
