#include <deque>
#include <future>
#include <latch>
#include <random>
#include <stdexcept>

#include "tests/engine/queue/helpers.h"

namespace weir::test {
namespace {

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

TEST(Pool, ALeaseDoesNotBringBackAShortageThatHasEnded) {
  MemoryPool pool({.capacity_bytes = 1000});
  {
    const PoolLease first = pool.lease(700);
    EXPECT_FALSE(pool.try_lease(100));
    EXPECT_TRUE(pool.refusing());
  }
  const PoolLease second = pool.lease(700);
  EXPECT_FALSE(pool.refusing());
  EXPECT_TRUE(pool.try_lease(10));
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

TEST(Pool, IsExactFromOneThreadWhateverItsLots) {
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

TEST(Pool, ManyThreadsUseItsWholeLevelAndNeverPassIt) {
  constexpr int kThreads = 100;
  MemoryPool pool({.capacity_bytes = 1'000'000});
  Queue<int> queue({.pool = &pool});
  std::latch all_have_credit(kThreads);
  on_threads(kThreads, [&](int) {
    EXPECT_TRUE(queue.push(0, 100).accepted());
    all_have_credit.arrive_and_wait();
    while (queue.push(0, 100).accepted()) {
    }
  });
  EXPECT_EQ(pool.stats().used_bytes, queue.stats().bytes);
  EXPECT_GT(queue.stats().bytes, 675'000U) << "it refuses only above its resume level";
  EXPECT_LE(pool.stats().peak_bytes, 750'000U);
}

TEST(Pool, CreditThatIdleThreadsHoldIsTakenBack) {
  MemoryPool pool({.capacity_bytes = 1'000'000});
  Queue<int> queue({.pool = &pool});
  for (int i = 0; i < 4; ++i) on_threads(5, [&](int) { queue.push(0, 100); });
  EXPECT_EQ(push_all(queue, range(1, 10'000), 100), 7'480);
}

TEST(Pool, ABlockingPushWaitsForAnotherQueueToMakeRoom) {
  MemoryPool pool({.capacity_bytes = 100, .back_pressure_level = 1, .resume_level = 0.5});
  Queue<int> hog({.pool = &pool});
  Queue<int> queue({.overflow = Overflow::kBlock, .pool = &pool});
  EXPECT_EQ(push_all(hog, range(1, 10), 10), 10);
  EXPECT_EQ(queue.try_push(1, 10).status, PushStatus::kBackPressure);
  EXPECT_EQ(queue.push_for(1, 10, 2ms).status, PushStatus::kTimedOut);
  EXPECT_EQ(queue.push(1, 101).status, PushStatus::kBackPressure) << "it could never fit";
  auto status = std::async(std::launch::async, [&] { return queue.push(1, 10).status; });
  hog.try_pop_batch({4}, [](int) {});
  EXPECT_EQ(status.wait_for(20ms), std::future_status::timeout);
  std::ignore = hog.try_pop();
  EXPECT_EQ(status.get(), PushStatus::kAccepted);

  status = std::async(std::launch::async, [&] { return queue.push(2, 90).status; });
  EXPECT_EQ(status.wait_for(5ms), std::future_status::timeout);
  queue.close();
  EXPECT_EQ(status.get(), PushStatus::kClosed);
}

TEST(Pool, DropOldestEvictsItsOwnOnlyIfThatMakesTheRoom) {
  MemoryPool pool({.capacity_bytes = 100, .back_pressure_level = 1});
  Losses losses;
  Queue<int> other({.pool = &pool});
  Queue<int> queue({.overflow = Overflow::kDropOldest, .pool = &pool}, into(losses));
  other.push(0, 55);
  EXPECT_EQ(push_all(queue, range(1, 6), 10), 6);
  EXPECT_TRUE(queue.push(7, 25).accepted());
  EXPECT_EQ(losses.size(), 4U);
  EXPECT_EQ(pool.stats().used_bytes, 100U);
  EXPECT_EQ(pool.stats().refusals, 0U);
  EXPECT_EQ(queue.push(8, 46).status, PushStatus::kBackPressure);
  EXPECT_THAT(drain(queue), ElementsAre(5, 6, 7));
}

}  // namespace
}  // namespace weir::test
