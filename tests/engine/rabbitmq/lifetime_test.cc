// The longest waits and expiries, and what may follow the last message.
#include <chrono>
#include <thread>

#include "tests/engine/broker/last_reply.h"
#include "tests/engine/rabbitmq/helpers.h"
#include "weir/rabbitmq/confirm_window.h"

namespace weir::rabbitmq {
namespace {

using weir::test::destroy_on_reply;

constexpr auto kForever = std::chrono::hours::max();

TEST(RabbitMqDefaults, AreWhatEmptyBracesGive) {
  Broker broker({});
  VirtualHost host({});
  ConfirmWindow window({});
  must(broker.vhost().declare_queue("q"));
  must(host.declare_queue("q"));
  EXPECT_TRUE(window.admit("id", 1).accepted());
}

TEST(LongestDuration, IsNoTimeoutForAWindow) {
  ManualClock clock;
  ConfirmWindow window({.timeout = kForever, .clock = &clock});
  ASSERT_TRUE(window.admit("id", 1).accepted());
  EXPECT_FALSE(window.next_deadline());
  clock.set(TimePoint::max());
  std::vector<Settlement> settled;
  window.expire(settled);
  EXPECT_THAT(settled, IsEmpty());
}

TEST(LongestDuration, IsNoTtlForAMessageOrAPolicy) {
  for (const char* type : {"classic", "quorum"}) {
    ManualClock clock;
    VirtualHost host({.clock = &clock});
    must(host.declare_queue("q", {{"x-queue-type", type}}));
    Publisher publisher = host.open_publisher();
    publisher.send({.routing_key = "q", .id = "message", .expiration = kForever});
    // The second is 0 modulo 2^64 in nanoseconds.
    for (const std::int64_t ttl : {INT64_MAX, std::int64_t{1} << 58}) {
      must(host.set_policy({.name = "p", .pattern = "q", .definition = {{"message-ttl", ttl}}}));
      publisher.send({.routing_key = "q", .id = "policy"});
    }
    EXPECT_FALSE(host.run_timers());
    clock.set(TimePoint::max());
    EXPECT_THAT(drain_ids(host, "q"), ElementsAre("message", "policy", "policy"));
  }
}

// Whatever dies in "work" goes to "replies" first, and then to many more queues.
struct DeadLetterReply {
  DeadLetterReply() {
    must(host.declare_queue("work", {{"x-dead-letter-exchange", "amq.fanout"}}));
    for (int i = 0; i < 20; ++i) {
      const std::string name = i == 0 ? "replies" : std::to_string(i);
      must(host.declare_queue(name, {{"x-message-ttl", std::int64_t{60'000}}}));
      must(host.bind({.source = "amq.fanout", .destination = name}));
    }
    worker = host.open_consumer("work");
    replies = host.open_consumer("replies");
    replies->subscribe(0);
    publisher.send({.routing_key = "work", .expiration = std::chrono::seconds(1)});
  }
  void await() { EXPECT_TRUE(replies->receive_for(kForever)); }

  std::unique_ptr<ManualClock> clock = std::make_unique<ManualClock>();
  Broker broker{{.clock = clock.get()}};
  VirtualHost& host = broker.vhost();
  Publisher publisher = host.open_publisher();
  std::optional<Consumer> worker;
  std::optional<Consumer> replies;
};

struct ByPublish : DeadLetterReply {
  void reply() { publisher.publish({.exchange = "amq.fanout"}); }
};

struct ByNack : DeadLetterReply {
  void reply() { worker->nack(worker->get()->tag, {.requeue = false}); }
};

struct ByTimers : DeadLetterReply {
  ByTimers() { worker.reset(); }
  void reply() {
    clock->advance(std::chrono::seconds(1));
    broker.run_timers();
  }
};

struct ByConfirm {
  ByConfirm() { EXPECT_TRUE(window.admit("id", 1).accepted()); }
  void reply() {
    std::vector<Settlement> settled;
    window.ack(1, false, settled);
  }
  void await() const {
    while (window.pending() > 0) std::this_thread::yield();
  }

  ConfirmWindow window;
};

TEST(LastReply, MayBeFollowedByDestroyingThePublisher) { destroy_on_reply<ByPublish>(); }
TEST(LastReply, MayBeFollowedByDestroyingTheConsumer) { destroy_on_reply<ByNack>(); }
TEST(LastReply, MayBeFollowedByDestroyingTheBroker) { destroy_on_reply<ByTimers>(); }
TEST(LastReply, MayBeFollowedByDestroyingTheWindow) { destroy_on_reply<ByConfirm>(); }

}  // namespace
}  // namespace weir::rabbitmq
