// A program of its own, because it measures the whole process.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <string>
#include <vector>

#include "weir/mqtt/broker.h"

namespace weir::mqtt {
namespace {

TEST(IdleSessions, AHundredThousandOnFourShardsTakeUnder200Megabytes) {
  constexpr std::size_t kSessions = 100'000;
  Broker broker({.partitions = 2, .workers = 2, .length = 1000, .strategy = Strategy::kDropOldest});
  std::vector<Connection> online;
  for (std::size_t i = 0; i < kSessions; ++i) {
    const std::string device = "device-" + std::to_string(i);
    Connection connection = broker.connect(device, {.session_expiry = std::chrono::hours(1)});
    connection.subscribe("plant/" + device + "/commands");
    if (i % 2 == 0) online.push_back(std::move(connection));
  }
  ASSERT_EQ(broker.publish("plant/device-1/commands", "stop").status, PublishStatus::kSuccess);
  const BrokerStats stats = broker.stats();
  EXPECT_EQ(stats.sessions, kSessions);
  EXPECT_EQ(stats.waiting, 1U);

  rusage usage{};
  ASSERT_EQ(getrusage(RUSAGE_SELF, &usage), 0);
  const long peak_bytes = usage.ru_maxrss * 1024;
  RecordProperty("peak_bytes", std::to_string(peak_bytes));
  EXPECT_LT(peak_bytes, 200'000'000);
}

}  // namespace
}  // namespace weir::mqtt
