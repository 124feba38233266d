// What the library promises beyond what a scenario can say.
#include <chrono>

#include "tests/engine/rabbitmq/helpers.h"

namespace weir::rabbitmq {
namespace {

using namespace std::chrono_literals;

class Rabbit : public ::testing::Test {
 protected:
  void put(std::string_view queue, std::string_view id) {
    publisher.send({.routing_key = queue, .id = id});
  }

  ManualClock clock;
  VirtualHost host{{.clock = &clock}};
  Publisher publisher = host.open_publisher();
};

TEST_F(Rabbit, APartialNackNamesWhoAcceptedAndWhoRefused) {
  must(host.declare_queue("full", {{"x-max-length", 0}, {"x-overflow", "reject-publish"}}));
  must(host.declare_queue("open"));
  must(host.bind({"amq.fanout", "open"}));
  must(host.bind({"amq.fanout", "full"}));
  const Outcome outcome = publisher.publish({.exchange = "amq.fanout", .mandatory = true});
  EXPECT_EQ(outcome.status, ConfirmStatus::kNack);
  EXPECT_FALSE(outcome.returned);
  EXPECT_THAT(outcome.accepted_by, ElementsAre("open"));
  EXPECT_THAT(outcome.refused_by, ElementsAre("full"));
}

TEST_F(Rabbit, AReturnAndAMissingExchangeAreTheirOwnAnswersAndBothTakeANumber) {
  const Confirm missing = publisher.send({.exchange = "none", .mandatory = true});
  EXPECT_EQ(missing.status, ConfirmStatus::kNoExchange);
  EXPECT_FALSE(missing.returned);
  const Confirm returned = publisher.send({.routing_key = "none", .mandatory = true});
  EXPECT_EQ(returned.status, ConfirmStatus::kAck);
  EXPECT_TRUE(returned.returned);
  EXPECT_EQ(returned.sequence, 2U);
}

TEST_F(Rabbit, OnePayloadServesEveryDestinationAndItsDeadLetters) {
  must(host.declare_queue("a"));
  must(host.declare_queue("b", {{"x-max-length", 0},
                                {"x-dead-letter-exchange", ""},
                                {"x-dead-letter-routing-key", "dead"}}));
  must(host.declare_queue("dead"));
  must(host.bind({"amq.fanout", "a"}));
  must(host.bind({"amq.fanout", "b"}));
  publisher.send({.exchange = "amq.fanout", .body = "body"});
  const Message first = host.open_consumer("a")->get().value().message;
  const Message dead = host.open_consumer("dead")->get().value().message;
  EXPECT_EQ(first.body(), "body");
  EXPECT_EQ(first.body().data(), dead.body().data());
  EXPECT_THAT(first.deaths(), IsEmpty());
  EXPECT_EQ(dead.header("x-first-death-queue"), Value("b"));
}

TEST_F(Rabbit, ConsumersTakeTurnsWithinTheirPrefetch) {
  must(host.declare_queue("q"));
  Consumer one = host.open_consumer("q").value();
  Consumer three = host.open_consumer("q").value();
  one.subscribe(1);
  three.subscribe(3);
  for (const char* id : {"1", "2", "3", "4", "5", "6"}) put("q", id);
  EXPECT_EQ(one.receive().value().message.id(), "1");
  EXPECT_FALSE(one.receive());
  EXPECT_EQ(three.receive().value().message.id(), "2");
  EXPECT_EQ(host.stats("q")->ready, 2U);

  three.cancel();
  EXPECT_TRUE(three.ack(0, {.multiple = true}));
  EXPECT_EQ(host.stats("q")->ready, 2U);
  EXPECT_TRUE(one.ack(1));
  EXPECT_EQ(one.receive().value().message.id(), "5");
}

TEST_F(Rabbit, AnUnknownOrSettledTagSettlesNothing) {
  must(host.declare_queue("q"));
  for (const char* id : {"1", "2"}) put("q", id);
  Consumer consumer = host.open_consumer("q").value();
  consumer.subscribe(0);
  EXPECT_TRUE(consumer.ack(2));
  EXPECT_FALSE(consumer.ack(2, {.multiple = true}));
  EXPECT_FALSE(consumer.nack(3));
  EXPECT_FALSE(consumer.ack(0));
  EXPECT_EQ(host.stats("q")->unacked, 1U);
}

TEST_F(Rabbit, AQuorumConsumerWithoutPrefetchStopsAt2000) {
  must(host.declare_queue("q", {{"x-queue-type", "quorum"}}));
  Consumer consumer = host.open_consumer("q").value();
  consumer.subscribe(0);
  for (int i = 0; i < 2001; ++i) put("q", "m");
  EXPECT_EQ(host.stats("q")->ready, 1U);
}

TEST_F(Rabbit, TimersMoveDeadLettersOfQueuesThatNobodyUses) {
  must(host.declare_queue("wait", {{"x-message-ttl", 500},
                                   {"x-dead-letter-exchange", ""},
                                   {"x-dead-letter-routing-key", "work"}}));
  must(host.declare_queue("work", {{"x-message-ttl", 100}}));
  put("wait", "m");
  EXPECT_EQ(host.run_timers(), TimePoint(500ms));
  clock.advance(500ms);
  EXPECT_EQ(host.run_timers(), TimePoint(600ms));
  EXPECT_THAT(drain_ids(host, "work"), ElementsAre("m"));
  EXPECT_EQ(host.run_timers(), std::nullopt);
}

TEST_F(Rabbit, AtLeastOnceRetriesOnlyTheTargetThatRefused) {
  must(host.declare_queue("q", {{"x-queue-type", "quorum"},
                                {"x-message-ttl", 0},
                                {"x-overflow", "reject-publish"},
                                {"x-dead-letter-exchange", "amq.fanout"},
                                {"x-dead-letter-strategy", "at-least-once"}}));
  must(host.declare_queue("small", {{"x-max-length", 1}, {"x-overflow", "reject-publish"}}));
  must(host.declare_queue("open"));
  must(host.bind({"amq.fanout", "small"}));
  must(host.bind({"amq.fanout", "open"}));
  for (const char* id : {"1", "2"}) put("q", id);
  EXPECT_EQ(host.stats("q")->held, 1U);
  EXPECT_THAT(drain_ids(host, "small"), ElementsAre("1"));
  clock.set(host.run_timers().value());
  host.run_timers();
  EXPECT_EQ(host.stats("q")->held, 0U);
  EXPECT_THAT(drain_ids(host, "small"), ElementsAre("2"));
  EXPECT_THAT(drain_ids(host, "open"), ElementsAre("1", "2"));
}

TEST_F(Rabbit, LongChainsOfExchangesAndDeadLettersNeedNoStack) {
  constexpr int kLinks = 5000;
  must(host.declare_exchange("0", "fanout"));
  for (int i = 1; i <= kLinks; ++i) {
    must(host.declare_exchange(std::to_string(i), "fanout"));
    must(host.bind({std::to_string(i - 1), std::to_string(i), "", {}, true}));
  }
  for (int i = 0; i <= 200; ++i) {
    must(host.declare_queue(std::to_string(i),
                            {{"x-max-length", i / 200},
                             {"x-dead-letter-exchange", ""},
                             {"x-dead-letter-routing-key", std::to_string(i + 1)}}));
  }
  must(host.bind({std::to_string(kLinks), "0"}));
  publisher.send({.exchange = "0"});
  EXPECT_EQ(host.open_consumer("200")->get().value().message.deaths().size(), 200U);
}

TEST_F(Rabbit, DeletingAQueueClosesItsConsumersAndFreesItsName) {
  must(host.declare_queue("q"));
  must(host.bind({"amq.topic", "q", "a.#"}));
  Consumer consumer = host.open_consumer("q").value();
  consumer.subscribe(1);
  put("q", "m");
  EXPECT_EQ(host.declare_queue("q", {{"x-queue-type", "quorum"}}).code, Code::kPreconditionFailed);
  must(host.delete_queue("q"));
  EXPECT_FALSE(consumer.receive_for(Duration::max()));
  EXPECT_FALSE(consumer.nack(1));
  must(host.declare_queue("q", {{"x-queue-type", "quorum"}}));
  EXPECT_THAT(host.route({.exchange = "amq.topic", .routing_key = "a"}), IsEmpty());
}

TEST_F(Rabbit, UnbindingRemovesOneBindingAndDeletingAnExchangeAllOfThem) {
  must(host.declare_queue("q"));
  must(host.declare_exchange("x", "headers"));
  const Binding present{"x", "q", "", {{"k", {}}}};
  const Binding equal{"x", "q", "", {{"k", 1}}};
  for (const Binding& binding :
       {present, present, equal, Binding{"amq.fanout", "x", "", {}, true}}) {
    must(host.bind(binding));
  }
  const auto routes = [&](int value) {
    const Table headers{{"k", value}};
    return host.route({.exchange = "amq.fanout", .headers = &headers}).size();
  };
  EXPECT_EQ(routes(2), 1U);
  must(host.unbind(present));
  EXPECT_EQ(routes(2), 0U);
  EXPECT_EQ(routes(1), 1U);
  must(host.delete_exchange("x"));
  EXPECT_EQ(routes(1), 0U);
}

TEST_F(Rabbit, WhatIsNotModelledIsRefusedAsSuch) {
  EXPECT_EQ(host.declare_queue("s", {{"x-queue-type", "stream"}}).code, Code::kNotModelled);
  EXPECT_EQ(host.declare_queue("p", {{"x-max-priority", 5}}).code, Code::kNotModelled);
  EXPECT_EQ(host.declare_exchange("x", "x-consistent-hash").code, Code::kNotModelled);
}

TEST_F(Rabbit, PatternsHaveLookaheadsAndAMatchLimit) {
  const std::string hard = std::string(60, 'a') + "!";
  for (const std::string& name : {std::string("tmp.1"), std::string("orders"), hard}) {
    must(host.declare_queue(name));
  }
  must(host.set_policy({"most", R"(^(?!tmp\.))", {{"max-length", 7}}}));
  must(host.set_policy({"slow", "^(a|aa)+$", {{"max-length", 1}}, 1}));
  EXPECT_EQ(host.settings("orders").value()[Key::kMaxLength].value, Value(7));
  EXPECT_EQ(host.settings("tmp.1").value()[Key::kMaxLength].value, Value());
  EXPECT_EQ(host.settings(hard).value()[Key::kMaxLength].policy, "most");
}

TEST(RabbitBroker, ChannelsOutliveTheBrokerAndVirtualHostsAreApart) {
  auto broker = std::make_unique<Broker>();
  must(broker->vhost("a").declare_queue("q"));
  EXPECT_FALSE(broker->vhost("b").stats("q"));
  EXPECT_EQ(broker->find_vhost("c"), nullptr);
  Publisher publisher = broker->vhost("a").open_publisher();
  Consumer consumer = broker->vhost("a").open_consumer("q").value();
  broker.reset();
  publisher.send({.routing_key = "q", .body = "late"});
  EXPECT_EQ(consumer.get().value().message.body(), "late");
}

}  // namespace
}  // namespace weir::rabbitmq
