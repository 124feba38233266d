#include <atomic>
#include <future>
#include <map>
#include <thread>

#include "tests/engine/rabbitmq/helpers.h"

namespace weir::rabbitmq {
namespace {

constexpr int kPublishers = 3;
constexpr int kEach = 2000;

void publish_all(VirtualHost& host, int which) {
  Publisher publisher = host.open_publisher();
  for (int i = 0; i < kEach; ++i) {
    const std::string id = std::to_string(which * kEach + i);
    while (publisher.send({.routing_key = "q", .id = id}).status == ConfirmStatus::kNack) {
      std::this_thread::yield();
    }
  }
}

// Acks, requeues and rejects in turn, and reconnects now and then.
std::vector<std::string> consume_until(VirtualHost& host, const std::atomic<bool>& done) {
  std::vector<std::string> acked;
  while (!done) {
    Consumer consumer = host.open_consumer("q").value();
    consumer.subscribe(4);
    for (int i = 0; i < 200; ++i) {
      const auto delivery = consumer.receive_for(std::chrono::milliseconds(1));
      if (!delivery) break;
      if (i % 5 < 3) acked.emplace_back(delivery->message.id());
      EXPECT_TRUE(i % 5 < 3 ? consumer.ack(delivery->tag)
                            : consumer.nack(delivery->tag, {.requeue = i % 5 == 3}));
    }
  }
  return acked;
}

void change_until(VirtualHost& host, const std::atomic<bool>& done) {
  for (int round = 0; !done; ++round) {
    const char* const overflow = round % 2 == 0 ? "drop-head" : "reject-publish";
    must(host.set_policy({"p", "^q$", {{"max-length", 5 + round % 7}, {"overflow", overflow}}}));
    must(host.declare_queue("passing"));
    must(host.bind({"amq.fanout", "passing"}));
    must(host.delete_queue("passing"));
    const QueueStats stats = host.stats("q").value();
    EXPECT_EQ(stats.accepted, accounted_for(stats));
    if (round % 5 == 0) must(host.clear_policy("p"));
    std::this_thread::yield();
  }
}

TEST(RabbitThreads, EveryMessageEndsOnceWhileTheTopologyChanges) {
  for (const char* type : {"classic", "quorum"}) {
    VirtualHost host;
    must(host.declare_queue("q",
                            {{"x-queue-type", type}, {"x-dead-letter-exchange", "amq.fanout"}}));
    must(host.declare_queue("dead"));
    must(host.bind({"amq.fanout", "dead"}));
    std::atomic<bool> done{false};
    auto first = std::async(std::launch::async, [&] { return consume_until(host, done); });
    auto second = std::async(std::launch::async, [&] { return consume_until(host, done); });
    std::thread changer([&] { change_until(host, done); });
    std::vector<std::thread> publishers;
    for (int i = 0; i < kPublishers; ++i) publishers.emplace_back(publish_all, std::ref(host), i);
    for (std::thread& publisher : publishers) publisher.join();
    done = true;
    changer.join();

    std::map<std::string, int> ends;
    for (const auto& ids :
         {first.get(), second.get(), drain_ids(host, "q"), drain_ids(host, "dead")}) {
      for (const std::string& id : ids) ++ends[id];
    }
    EXPECT_EQ(ends.size(), std::size_t{kPublishers * kEach});
    EXPECT_THAT(ends, ::testing::Each(::testing::Pair(::testing::_, 1)));
  }
}

// Stops the first thread that asks the time, which it does inside its publish.
class StoppingClock final : public Clock {
 public:
  TimePoint now() const noexcept override {
    if (!stopped.exchange(true)) {
      stopped.notify_all();
      released.wait(false);
    }
    return {};
  }

  mutable std::atomic<bool> stopped{false};
  std::atomic<bool> released{false};
};

TEST(RabbitThreads, APublishStoppedInOneQueueStopsNobodyElse) {
  StoppingClock clock;
  VirtualHost host({.clock = &clock});
  must(host.declare_queue("slow", {{"x-message-ttl", 1000}}));
  must(host.declare_queue("other"));
  must(host.bind({"amq.direct", "slow", "slow"}));
  must(host.bind({"amq.direct", "other", "other"}));
  Publisher stuck = host.open_publisher();
  std::thread thread([&] { stuck.send({.exchange = "amq.direct", .routing_key = "slow"}); });
  clock.stopped.wait(false);

  host.open_publisher().send({.exchange = "amq.direct", .routing_key = "other", .id = "m"});
  EXPECT_THAT(drain_ids(host, "other"), ElementsAre("m"));
  clock.released = true;
  clock.released.notify_all();
  thread.join();
}

TEST(RabbitThreads, AWaitingConsumerWakesForAMessageAndForClose) {
  VirtualHost host;
  must(host.declare_queue("q"));
  Consumer consumer = host.open_consumer("q").value();
  consumer.subscribe(1);
  const auto wait = [&] { return consumer.receive_for(Duration::max()); };
  auto first = std::async(std::launch::async, wait);
  host.open_publisher().send({.routing_key = "q", .id = "m"});
  EXPECT_EQ(first.get().value().message.id(), "m");
  auto second = std::async(std::launch::async, wait);
  consumer.close();
  EXPECT_FALSE(second.get());
  EXPECT_EQ(host.stats("q")->ready, 1U);
}

}  // namespace
}  // namespace weir::rabbitmq
