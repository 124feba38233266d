#include <future>

#include "tests/engine/queue/helpers.h"
#include "weir/sharded_queue.h"

namespace weir::test {
namespace {

constexpr Options kBlocking{.max_bytes = 10, .overflow = Overflow::kBlock};

// Returns once the push is waiting: then even a message of no bytes is refused.
std::future<PushStatus> blocked_push(Queue<int>& queue, int value, std::uint64_t bytes) {
  auto status = std::async(std::launch::async,
                           [&queue, value, bytes] { return queue.push(value, bytes).status; });
  while (queue.try_push(0, 0).accepted()) std::this_thread::sleep_for(1ms);
  return status;
}

TEST(Waiting, DeadlinesPassAndLeaveTheMessage) {
  Queue<std::string> queue(kBlocking);
  EXPECT_EQ(queue.pop_for(2ms).status, PopStatus::kTimedOut);
  EXPECT_EQ(queue.pop_until(std::chrono::system_clock::now() + 2ms).status, PopStatus::kTimedOut);
  EXPECT_EQ(queue.pop_for(std::chrono::hours::min()).status, PopStatus::kTimedOut);
  queue.push("first", 10);
  std::string second = "second";
  const auto deadline = std::chrono::steady_clock::now() + 5ms;
  EXPECT_EQ(queue.push_until(std::move(second), 1, deadline).status, PushStatus::kTimedOut);
  EXPECT_GE(std::chrono::steady_clock::now(), deadline);
  EXPECT_EQ(second, "second");  // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(queue.push_for("third", 1, std::chrono::hours::min()).status, PushStatus::kTimedOut);
  EXPECT_EQ(queue.stats().rejected, 2U);
}

TEST(Waiting, SleepsRatherThanSpins) {
  struct CountingSync : internal::NativeSync {
    static int& spins() {
      static int count = 0;
      return count;
    }
    static void spin(unsigned /*hints*/) { ++spins(); }
  };
  Queue<int, CountingSync> queue(kBlocking);
  EXPECT_FALSE(queue.pop_for(30ms));
  queue.push(1, 10);
  EXPECT_FALSE(queue.push_for(2, 1, 30ms).accepted());
  EXPECT_LT(CountingSync::spins(), 1000);
}

TEST(Waiting, CloseWakesEveryone) {
  Queue<int> full(kBlocking);
  ShardedQueue<int> empty(3);
  full.push(1, 10);
  auto first = blocked_push(full, 2, 5);
  on_threads(5, [&](int index) {
    if (index == 0) {
      std::this_thread::sleep_for(10ms);
      full.close();
      empty.close();
    } else if (index % 2 == 0) {
      EXPECT_EQ(full.push(3, 5).status, PushStatus::kClosed);
    } else {
      EXPECT_EQ(empty.pop_for(std::chrono::hours::max()).status, PopStatus::kClosed);
    }
  });
  EXPECT_EQ(first.get(), PushStatus::kClosed);
  EXPECT_EQ(*full.pop(), 1);
}

TEST(Waiting, SmallMessagesDoNotStarveALargeOne) {
  Queue<int> queue(kBlocking);
  push_all(queue, range(1, 10));
  auto large = blocked_push(queue, 100, 10);
  for (const int expected : range(1, 9)) {
    EXPECT_EQ(queue.try_pop(), expected);
    EXPECT_EQ(queue.try_push(-1, 1).status, PushStatus::kByteLimit);
  }
  EXPECT_EQ(queue.try_pop(), 10);
  EXPECT_EQ(large.get(), PushStatus::kAccepted);
  EXPECT_EQ(drain(queue).back(), 100);
}

TEST(Waiting, NewLimitsAnswerBlockedProducers) {
  for (const auto& [limits, expected] :
       {std::pair{Limits{.max_bytes = 15, .overflow = Overflow::kBlock}, PushStatus::kAccepted},
        std::pair{Limits{.max_bytes = 4, .overflow = Overflow::kBlock}, PushStatus::kTooLarge},
        std::pair{Limits{.max_bytes = 10, .overflow = Overflow::kReject},
                  PushStatus::kByteLimit}}) {
    Queue<int> queue(kBlocking);
    queue.push(1, 10);
    auto status = blocked_push(queue, 2, 5);
    queue.set_limits(limits);
    EXPECT_EQ(status.get(), expected);
  }
}

TEST(Waiting, ASinkThatPushesDoesNotWaitBehindItsOwnThread) {
  ManualClock clock;
  std::optional<Queue<int>> queue;
  queue.emplace(Options{.max_bytes = 10, .overflow = Overflow::kBlock, .clock = &clock},
                [&queue](int&& lost, DropReason) { queue->push(-lost, 1); });
  queue->push(1, 10, Expiry::after(1h));
  auto status = blocked_push(*queue, 2, 5);
  clock.advance(1h);
  EXPECT_EQ(status.get(), PushStatus::kAccepted);
  EXPECT_THAT(drain(*queue), ::testing::IsSupersetOf({-1, 2}));
}

TEST(Waiting, ExpiryMakesRoomWithoutAConsumer) {
  Queue<int> steady(kBlocking);
  steady.push(1, 10, Expiry::after(5ms));
  EXPECT_TRUE(steady.push(2, 10).accepted());

  ManualClock clock;
  Queue<int> manual({.max_bytes = 10, .overflow = Overflow::kBlock, .ttl = 1h, .clock = &clock});
  manual.push(1, 10);
  auto status = blocked_push(manual, 2, 10);
  clock.advance(1h);
  EXPECT_EQ(status.get(), PushStatus::kAccepted);
}

}  // namespace
}  // namespace weir::test
