#include <stdexcept>

#include "tests/engine/queue/helpers.h"

namespace weir::test {
namespace {

TEST(Grow, AcceptsPastTheLimitAndCountsHowFar) {
  Queue<int> queue({.max_count = 10, .max_bytes = 50, .overflow = Overflow::kGrow});
  EXPECT_EQ(push_all(queue, range(1, 25), 4), 25);
  const Stats stats = queue.stats();
  EXPECT_EQ(stats.excess_count, 15U);
  EXPECT_EQ(stats.excess_bytes, 50U);
  EXPECT_EQ(stats.accepted_over_limit, 15U);
  EXPECT_TRUE(queue.push(26, 1000).accepted());
}

TEST(Expiry, HappensAtTheHeadAtTheEarlierDeadline) {
  ManualClock clock;
  Losses losses;
  Queue<int> queue({.ttl = 10s, .clock = &clock}, into(losses));
  queue.push(1, 1);
  queue.push(2, 1, Expiry::after(1s));
  queue.push(3, 1, Expiry::after(1h));
  clock.advance(1s);
  EXPECT_EQ(queue.expire(), 0U);
  EXPECT_EQ(queue.try_pop(), 1);
  EXPECT_EQ(queue.expire(), 1U);
  EXPECT_EQ(queue.front()->deadline, TimePoint(10s));
  clock.advance(9s);
  EXPECT_EQ(queue.try_pop(), std::nullopt);
  EXPECT_EQ(losses, (Losses{{2, DropReason::kExpired}, {3, DropReason::kExpired}}));
}

TEST(Expiry, AQueueThatDoesNotUseItReadsNoClock) {
  struct CountingClock final : Clock {
    TimePoint now() const noexcept override { return TimePoint(Duration(++reads)); }
    mutable int reads = 0;
  } clock;
  Queue<int> queue({.max_count = 5, .overflow = Overflow::kDropOldest, .clock = &clock});
  push_all(queue, range(1, 100));
  queue.expire();
  queue.try_pop_batch({2}, [](int) {});
  drain(queue);
  EXPECT_EQ(clock.reads, 0);
  queue.push(1, 1, Expiry::after(1h));
  EXPECT_EQ(clock.reads, 1);
}

TEST(Batches, SayHowFarTheyGotAndWhy) {
  Queue<int> queue({.max_count = 150});
  Ints values = range(1, 200);
  const BatchResult result = queue.try_push_batch(values, [](int) { return 2U; });
  EXPECT_EQ(result.count, 150U);
  EXPECT_EQ(result.status, PushStatus::kCountLimit);
  EXPECT_EQ(queue.stats().rejected, 1U);
  EXPECT_EQ(queue.try_pop_batch({.max_count = 100, .max_bytes = 7}, [](int) {}), 3U);
  EXPECT_EQ(queue.try_pop_batch({.max_bytes = 1}, [](int) {}), 1U) << "an oversize head goes alone";
  EXPECT_EQ(queue.try_pop_batch({.max_count = 0}, [](int) {}), 0U);
  EXPECT_EQ(drain(queue), range(5, 150));
}

TEST(SetLimits, LoweringTrimsOnlyUnderDropOldest) {
  Queue<int> queue({.max_count = 10});
  push_all(queue, range(1, 10));
  queue.set_limits({.max_count = 4});
  EXPECT_EQ(queue.stats().excess_count, 6U);
  EXPECT_EQ(queue.push(11, 1).status, PushStatus::kCountLimit);
  queue.set_limits({.max_count = 4, .overflow = Overflow::kDropOldest});
  EXPECT_EQ(drain(queue), range(7, 10));
}

TEST(Peaks, CountWhatASinkPushesDuringExpiry) {
  ManualClock clock;
  std::uint64_t most = 0;
  bool has_pushed = false;
  Queue<int> queue({.clock = &clock}, [&](int&&, DropReason) {
    if (std::exchange(has_pushed, true)) return;
    for (int i = 0; i < 10; ++i) queue.push(i, 1);
    most = queue.size();
  });
  for (int i = 0; i < 20; ++i) queue.push(0, 1, Expiry::after(std::chrono::seconds(1)));
  clock.advance(std::chrono::seconds(2));
  EXPECT_EQ(queue.expire(), 20U);
  EXPECT_GT(most, 20U);
  EXPECT_EQ(queue.stats().peak_count, most);
}

}  // namespace
}  // namespace weir::test
