// Under random and concurrent traffic, every message is accounted for once and topics keep order.
#include <atomic>
#include <map>
#include <random>
#include <thread>

#include "tests/engine/mqtt/helpers.h"

namespace weir::mqtt::test {
namespace {

std::uint64_t lost(const DeliveryCounts& counts) {
  return counts.evicted + counts.expired + counts.discarded + counts.qos0_dropped;
}

// One client that does anything at random, and checks the order of what it gets.
class RandomClient {
 public:
  RandomClient(Broker& broker, std::string name, unsigned seed)
      : broker_(broker), name_(std::move(name)), random_(seed) {}

  void step() {
    const auto choice = random_() % 20;
    if (choice == 0) {
      connect();
    } else if (choice == 1) {
      connection_.disconnect();
    } else if (choice < 12) {
      receive();
    } else if (!unacknowledged_.empty()) {
      std::swap(unacknowledged_[random_() % unacknowledged_.size()], unacknowledged_.back());
      EXPECT_EQ(connection_.acknowledge(unacknowledged_.back()), connection_.connected());
      unacknowledged_.pop_back();
    }
  }

  void end() { broker_.connect(name_, {.clean_start = true}).disconnect(); }

 private:
  void connect() {
    window_ = static_cast<std::uint16_t>(1 + random_() % 6);
    connection_ = broker_.connect(name_, {.clean_start = random_() % 8 == 0,
                                          .session_expiry = seconds(random_() % 30),
                                          .receive_maximum = window_});
    connection_.subscribe(random_() % 2 == 0 ? "#" : "t/+");
    unacknowledged_.clear();
  }

  void receive() {
    const std::optional<Delivery> delivery = connection_.try_receive();
    if (!delivery || delivery->qos() == Qos::kAtMostOnce) return;
    unacknowledged_.push_back(delivery->packet_id());
    EXPECT_LE(unacknowledged_.size(), window_);
    const int number = std::stoi(std::string(delivery->tag()));
    int& latest = latest_[std::string(delivery->topic())];
    EXPECT_EQ(delivery->dup(), number <= latest);
    latest = std::max(latest, number);
  }

  Broker& broker_;
  std::string name_;
  std::mt19937 random_;
  Connection connection_;
  std::uint16_t window_ = 0;
  std::vector<std::uint16_t> unacknowledged_;
  std::map<std::string, int> latest_;
};

// Each publisher has topics of its own.
void publish_at_random(Broker& broker, unsigned publisher, int number, std::mt19937& random) {
  const std::string tag = std::to_string(number);
  broker.publish("t/" + std::to_string(publisher * 4 + random() % 4),
                 std::string(random() % 300, 'x'),
                 {.qos = random() % 8 == 0 ? Qos::kAtMostOnce : Qos::kAtLeastOnce,
                  .expiry = random() % 4 == 0 ? seconds(random() % 5) : kNeverExpires,
                  .tag = tag});
}

class Accounting : public testing::TestWithParam<unsigned> {
 protected:
  Accounting() {
    for (unsigned i = 0; i < 3; ++i) {
      clients_.emplace_back(broker_, std::to_string(i), GetParam() * 10 + i);
    }
  }

  void expect_everything_accounted_for() {
    for (RandomClient& client : clients_) client.end();
    const BrokerStats stats = broker_.stats();
    EXPECT_EQ(stats.deliveries.matched, stats.deliveries.completed + lost(stats.deliveries));
    EXPECT_EQ(lost(stats.deliveries), losses_);
    EXPECT_EQ(stats.sessions + stats.subscriptions + stats.deliveries.corrupt, 0U);
    for (const PoolStats& pool : stats.pools) EXPECT_EQ(pool.used_bytes, 0U);
    for (const DiskStats& disk : stats.disks) EXPECT_EQ(disk.used_bytes, 0U);
  }

  ManualClock clock_;
  std::atomic<std::uint64_t> losses_{0};
  Broker broker_{{.workers = 3,
                  .length = 12,
                  .strategy = GetParam() % 2 == 0 ? Strategy::kNone : Strategy::kDropOldest,
                  .pool_bytes = 3000,
                  .disk_bytes = GetParam() % 4 < 2 ? std::nullopt : std::optional(8000),
                  .clock = &clock_,
                  .on_loss = [this](const Loss&) { ++losses_; }}};
  std::vector<RandomClient> clients_;
};

TEST_P(Accounting, HoldsOnOneThread) {
  std::mt19937 random(GetParam());
  for (int number = 1; number <= 3000; ++number) {
    publish_at_random(broker_, 0, number, random);
    for (RandomClient& client : clients_) client.step();
    clock_.advance(std::chrono::milliseconds(100));
  }
  const BrokerStats stats = broker_.stats();
  EXPECT_GT(stats.deliveries.completed, 100U);
  EXPECT_GT(stats.deliveries.expired, 0U);
  EXPECT_EQ(stats.deliveries.spilled > 0, !stats.disks.empty());
  expect_everything_accounted_for();
}

TEST_P(Accounting, HoldsUnderConcurrentCalls) {
  std::vector<std::thread> threads;
  for (unsigned publisher = 0; publisher < 2; ++publisher) {
    threads.emplace_back([this, publisher] {
      std::mt19937 random(GetParam() + publisher);
      for (int number = 1; number <= 1500; ++number) {
        publish_at_random(broker_, publisher, number, random);
        clock_.advance(std::chrono::milliseconds(50));
        if (number % 300 == 0) broker_.expire();
      }
    });
  }
  for (RandomClient& client : clients_) {
    threads.emplace_back([&client] {
      for (int i = 0; i < 3000; ++i) client.step();
    });
  }
  for (std::thread& thread : threads) thread.join();
  expect_everything_accounted_for();
}

INSTANTIATE_TEST_SUITE_P(StrategiesAndDisks, Accounting, testing::Range(0U, 4U));

}  // namespace
}  // namespace weir::mqtt::test
