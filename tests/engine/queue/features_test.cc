#include <deque>
#include <random>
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

TEST(Batches, AConsumerThatThrowsLeavesTheRestToTheSink) {
  Losses losses;
  Queue<int> queue({}, into(losses));
  push_all(queue, range(1, 4));
  const auto consume = [](int value) {
    if (value == 2) throw std::runtime_error("no");
  };
  EXPECT_THROW(queue.try_pop_batch({3}, consume), std::runtime_error);
  EXPECT_EQ(losses, (Losses{{3, DropReason::kEvicted}}));
  EXPECT_EQ(queue.stats().delivered, 2U);
  EXPECT_THAT(drain(queue), ElementsAre(4));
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

TEST(Pool, RefusesAtItsLevelUntilItsResumeLevel) {
  MemoryPool pool({.capacity_bytes = 1000, .resume_level = 0.5, .per_message_overhead = 10});
  Queue<int> first({.pool = &pool});
  Queue<int> second({.overflow = Overflow::kGrow, .pool = &pool});
  EXPECT_EQ(push_all(first, range(1, 10), 40), 10);
  EXPECT_EQ(push_all(second, range(1, 10), 40), 5);
  EXPECT_EQ(pool.stats().used_bytes, 750U);
  first.try_pop_batch({4}, [](int) {});
  EXPECT_EQ(second.push(0, 0).status, PushStatus::kBackPressure);
  std::ignore = first.try_pop();
  EXPECT_FALSE(pool.refusing());
  EXPECT_TRUE(second.push(0, 0).accepted());
  EXPECT_EQ(pool.stats().peak_bytes, 750U);
  EXPECT_EQ(pool.stats().refusals, 6U);
}

// What a pool promises to one thread, with none of its short cuts.
struct PlainPool {
  bool try_charge(std::uint64_t bytes) {
    const bool admitted = (!refusing || used <= resume_level) && used + bytes <= level;
    refusing = !admitted && used > resume_level;
    refusals += admitted ? 0 : 1;
    if (admitted) charge(bytes);
    return admitted;
  }
  void charge(std::uint64_t bytes) { peak = std::max(peak, used += bytes); }

  std::uint64_t level;
  std::uint64_t resume_level;
  std::uint64_t used = 0;
  std::uint64_t peak = 0;
  std::uint64_t refusals = 0;
  bool refusing = false;
};

TEST(Pool, IsExactFromOneThreadWhateverItsQuantum) {
  constexpr std::uint64_t kOverhead = 3;
  for (const std::uint64_t capacity : {1'000U, 40'000U, 400'000U}) {
    MemoryPool pool(
        {.capacity_bytes = capacity, .resume_level = 0.5, .per_message_overhead = kOverhead});
    PlainPool plain{.level = capacity * 3 / 4, .resume_level = capacity / 2};
    Queue<std::uint64_t> queue({.pool = &pool, .single_producer = true, .single_consumer = true});
    std::deque<PoolLease> leases;
    std::mt19937_64 random(capacity);
    for (int step = 0; step < 200'000; ++step) {
      const std::uint64_t bytes = random() % 4 == 0 ? 0 : random() % 100;
      const bool filling = random() % 10 < (step / 25'000 % 2 == 0 ? 8U : 2U);
      const std::uint64_t kind = random() % 16;
      if (filling && kind == 0) {
        leases.push_back(pool.lease(bytes));
        plain.charge(bytes);
      } else if (filling && kind == 1) {
        std::optional<PoolLease> lease = pool.try_lease(bytes);
        ASSERT_EQ(lease.has_value(), plain.try_charge(bytes)) << step;
        if (lease) leases.push_back(*std::move(lease));
      } else if (filling) {
        ASSERT_EQ(queue.push(bytes, bytes).accepted(), plain.try_charge(bytes + kOverhead)) << step;
      } else if (kind < 3 && !leases.empty()) {
        plain.used -= leases.front().bytes();
        leases.pop_front();
      } else if (const auto popped = queue.try_pop()) {
        plain.used -= *popped + kOverhead;
      }
      const PoolStats stats = pool.stats();
      ASSERT_EQ(std::pair(stats.used_bytes, stats.peak_bytes), std::pair(plain.used, plain.peak));
    }
    EXPECT_GT(plain.refusals, 0U);
    EXPECT_EQ(pool.stats().refusals, plain.refusals);
  }
}

TEST(Pool, CountsASharedPayloadOnceAndGetsEverythingBack) {
  MemoryPool pool({.capacity_bytes = 1000, .per_message_overhead = 1});
  {
    const Options options{.pool = &pool, .pool_counts_bytes = false};
    Queue<std::shared_ptr<PoolLease>> first(options);
    Queue<std::shared_ptr<PoolLease>> second(options);
    const auto payload = std::make_shared<PoolLease>(pool.try_lease(600).value());
    EXPECT_TRUE(first.push(payload, 600).accepted() && second.push(payload, 600).accepted());
    EXPECT_EQ(pool.stats().used_bytes, 602U);
    EXPECT_FALSE(pool.try_lease(kHuge));
    EXPECT_FALSE(pool.refusing()) << "one oversize request must not shut out the rest";
  }
  EXPECT_EQ(pool.stats().used_bytes, 0U);
}

TEST(Pool, BadOptionsAreNamed) {
  const auto fails_naming = [](const PoolOptions& options, const char* name) {
    EXPECT_THAT([&] { MemoryPool pool(options); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(name)));
  };
  fails_naming({}, "capacity_bytes");
  fails_naming({.capacity_bytes = 1, .back_pressure_level = 75}, "back_pressure_level");
  fails_naming({.capacity_bytes = 1, .resume_level = 0.8}, "resume_level");
}

}  // namespace
}  // namespace weir::test
