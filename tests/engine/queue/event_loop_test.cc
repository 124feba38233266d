#include "tests/engine/queue/helpers.h"
#include "tests/support/threads.h"
#include "weir/lane_queue.h"
#include "weir/sharded_queue.h"

namespace weir::test {
namespace {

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

TEST(ShardRoom, ARefusalInAnotherShardLeavesItReadable) {
  ShardedQueue<int> queue(2, {.max_count = 1});
  auto& first = queue.shard(0);
  auto& second = queue.shard(1);
  for (auto* const shard : {&first, &second}) {
    const int room = shard->room_fd();
    shard->push(1, 1);
    EXPECT_FALSE(shard->try_push(2, 1).accepted());
    EXPECT_FALSE(is_readable(room));
  }
  EXPECT_EQ(first.try_pop(), 1);
  EXPECT_FALSE(second.try_push(2, 1).accepted());
  EXPECT_TRUE(is_readable(first.room_fd()));
  EXPECT_FALSE(is_readable(second.room_fd()));
}

}  // namespace
}  // namespace weir::test
