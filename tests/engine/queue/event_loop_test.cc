#include <poll.h>

#include <future>

#include "tests/engine/queue/family.h"

namespace weir::test {
namespace {

template <class AnyQueue>
class EventLoop : public ::testing::Test {};
TYPED_TEST_SUITE(EventLoop, Family, FamilyNames);

bool is_readable(int descriptor, int milliseconds = 0) {
  pollfd watched{descriptor, POLLIN, 0};
  return poll(&watched, 1, milliseconds) == 1;
}

TYPED_TEST(EventLoop, TheDescriptorIsReadableWhileThereMayBeAMessage) {
  TypeParam queue;
  const int ready = queue.ready_fd();
  EXPECT_EQ(queue.ready_fd(), ready);
  EXPECT_FALSE(is_readable(ready));
  push_all(queue, range(1, 2));
  EXPECT_EQ(queue.try_pop(), 1);
  EXPECT_TRUE(is_readable(ready));
  auto batch = queue.take();
  EXPECT_FALSE(is_readable(ready));
  batch.give_back();
  EXPECT_TRUE(is_readable(ready));
  drain(queue);
  EXPECT_FALSE(is_readable(ready));
  queue.close();
  EXPECT_FALSE(queue.try_pop());
  EXPECT_TRUE(is_readable(ready));
}

TYPED_TEST(EventLoop, ADescriptorThatIsAskedForLateSeesTheBacklog) {
  TypeParam queue;
  queue.push(1, 1);
  EXPECT_TRUE(is_readable(queue.ready_fd()));
}

TYPED_TEST(EventLoop, OnlyThePushThatEndsTheWaitWritesToTheDescriptor) {
  TypeParam queue;
  const int ready = queue.ready_fd();
  push_all(queue, range(1, 100));
  eventfd_t writes = 0;
  EXPECT_EQ(eventfd_read(ready, &writes), 0);
  EXPECT_EQ(writes, 1U);
}

TYPED_TEST(EventLoop, NoWakeUpIsLost) {
  constexpr int kEach = 2000;
  TypeParam queue({.max_count = 2, .overflow = Overflow::kBlock});
  const int ready = queue.ready_fd();
  on_threads(3, [&](int index) {
    for (int i = 0; index < 2 && i < kEach; ++i) queue.push(i, 1);
    for (std::size_t received = 0; index == 2 && received < 2 * std::size_t{kEach};
         received += drain(queue).size()) {
      if (is_readable(ready, 60'000)) continue;
      ADD_FAILURE() << "asleep after " << received;
      return queue.close();
    }
  });
}

TYPED_TEST(EventLoop, AStopEndsOnlyTheWaitsThatHaveItsToken) {
  TypeParam full({.max_count = 1, .overflow = Overflow::kBlock});
  TypeParam empty;
  full.push(1, 1);
  std::stop_source stop;
  const auto start = [](auto call) { return std::async(std::launch::async, call); };
  auto patient_push = start([&] { return full.push(2, 1).status; });
  auto patient_pop = start([&] { return empty.pop().status; });
  auto push = start([&] { return full.push(3, 1, stop.get_token()).status; });
  auto pop = start([&] { return empty.pop_for(1h, stop.get_token()).status; });
  auto batch = start([&] { return empty.wait_batch({5}, 1h, stop.get_token()).size(); });
  std::this_thread::sleep_for(5ms);
  stop.request_stop();
  EXPECT_EQ(push.get(), PushStatus::kStopped);
  EXPECT_EQ(pop.get(), PopStatus::kStopped);
  EXPECT_EQ(batch.get(), 0U);
  EXPECT_EQ(*full.pop(stop.get_token()), 1) << "a call that need not wait is not stopped";
  empty.push(1, 1);
  EXPECT_EQ(patient_push.get(), PushStatus::kAccepted);
  EXPECT_EQ(patient_pop.get(), PopStatus::kDelivered);
  EXPECT_EQ(full.stats().rejected_for(PushStatus::kStopped), 1U);
}

struct WakeCountingSync : internal::NativeSync {
  static void sleep_on(Atomic<std::uint32_t>& word, std::uint32_t seen, TimePoint until) noexcept {
    ++asleep;
    NativeSync::sleep_on(word, seen, until);
    --asleep;
    ++woken;
  }
  static inline std::atomic<int> asleep = 0;
  static inline std::atomic<int> woken = 0;
};

template <class AnyQueue, class Push>
void expect_one_woken_for_each(AnyQueue&& queue, Push push) {
  constexpr int kSleepers = 16;
  constexpr int kMessages = 20;
  WakeCountingSync::woken = 0;
  on_threads(kSleepers + 1, [&](int index) {
    while (index > 0 && queue.pop()) {
    }
    for (int i = 0; index == 0 && i <= kMessages; ++i) {
      do {
        std::this_thread::sleep_for(1ms);
      } while (WakeCountingSync::asleep < kSleepers || !queue.empty());
      if (i < kMessages) push(queue);
    }
    if (index > 0) return;
    // One that was about to sleep may have been let go too.
    EXPECT_LT(WakeCountingSync::woken, 4 * kMessages);
    queue.close();
  });
}

TEST(Sleepers, APushWakesOneAndNotAll) {
  const auto push = [](auto& queue) { queue.push(1, 1); };
  expect_one_woken_for_each(Queue<int, WakeCountingSync>(), push);
  expect_one_woken_for_each(ShardedQueue<int, WakeCountingSync>(2),
                            [](auto& queue) { queue.push("a", 1, 1); });
  expect_one_woken_for_each(LaneQueue<int, WakeCountingSync>(), push);
}

}  // namespace
}  // namespace weir::test
