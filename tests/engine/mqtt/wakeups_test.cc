// How many sleeping receivers a message wakes, by the kernel's count of their context switches.
#include <sys/resource.h>

#include <atomic>
#include <thread>

#include "tests/engine/mqtt/helpers.h"

namespace weir::mqtt::test {
namespace {

long times_asleep() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

TEST(OneMessage, DoesNotWakeEverySleeper) {
  constexpr int kSleepers = 64;
  constexpr int kMessages = 200;
  Broker broker;
  Connection client = subscriber(broker);
  std::atomic<long> sleeps{0};
  std::atomic<int> received{0};
  std::vector<std::jthread> sleepers;
  for (int i = 0; i < kSleepers; ++i) {
    sleepers.emplace_back([&] {
      const long before = times_asleep();
      while (const auto delivery = client.receive_for(Duration::max())) {
        client.acknowledge(delivery->packet_id());
        ++received;
      }
      sleeps += times_asleep() - before;
    });
  }
  for (int sent = 1; sent <= kMessages; ++sent) {
    broker.publish("t", "");
    while (received < sent) std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  client.disconnect();
  sleepers.clear();
  // A receiver may sleep once for the message and once at each lock that it takes.
  EXPECT_LT(sleeps, 8 * (kMessages + kSleepers));
}

}  // namespace
}  // namespace weir::mqtt::test
