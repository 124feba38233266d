// A heavy fence interrupts every thread of the process, so steady traffic must make none.
#include <array>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <random>

#include "tests/engine/queue/helpers.h"
#include "weir/lane_queue.h"
#include "weir/record_queue.h"

namespace weir::test {
namespace {

// Threads take turns, so no fence need be real. Time passes only as messages are pushed.
struct FenceCountingSync : internal::NativeSync {
  static bool has_heavy_fence() { return true; }
  static bool heavy_fence() { return ++fences, true; }
  static TimePoint steady_now() { return now; }

  static inline int fences = 0;
  static inline TimePoint now;
};

using CountedQueue = Queue<int, FenceCountingSync>;
using CountedLanes = LaneQueue<int, FenceCountingSync>;
using CountedRecords = BasicRecordQueue<FenceCountingSync>;

bool push_one(auto& queue, std::uint64_t bytes) { return queue.try_push(0, bytes).accepted(); }
bool push_one(CountedRecords& queue, std::uint64_t bytes) {
  return queue.try_push(bytes, [](std::span<std::byte>) {}).accepted();
}
bool pop_one(auto& queue) { return queue.try_pop().has_value(); }
bool pop_one(CountedRecords& queue) {
  return queue.try_pop([](std::span<const std::byte>) {});
}

int fences_in(const std::function<void()>& calls) {
  const int before = FenceCountingSync::fences;
  calls();
  return FenceCountingSync::fences - before;
}

constexpr std::size_t kProducers = 8;
constexpr int kPushesPerTurn = 64;
constexpr int kPushesPerRound = kProducers * kPushesPerTurn;

// The consumer, which is thread 0, and the producers call `turn(thread, round)` one at a time.
void take_turns(int rounds, const std::function<void(std::size_t, int)>& turn) {
  std::mutex mutex;
  std::array<std::condition_variable, kProducers + 1> called;
  std::size_t next = 0;
  on_threads(called.size(), [&](int index) {
    const auto thread = static_cast<std::size_t>(index);
    std::unique_lock lock(mutex);
    for (int round = 0; round < rounds; ++round) {
      called[thread].wait(lock, [&] { return next == thread; });
      turn(thread, round);
      next = (thread + 1) % called.size();
      called[next].notify_one();
    }
  });
}

template <class AnyQueue>
class Fences : public testing::Test {
 protected:
  // The part that is counted lasts ten times as long as a recall's cooling.
  static Stats expect_none_after_warm_up(const Options& options, int pops_per_round) {
    constexpr int kWarmRounds = 100;
    constexpr int kRounds = kWarmRounds + 200;
    AnyQueue queue(options);
    std::mt19937 random(1);
    int when_warm = 0;
    take_turns(kRounds, [&](std::size_t thread, int round) {
      if (round < kWarmRounds) when_warm = FenceCountingSync::fences;
      for (int i = 0; thread == 0 && i < pops_per_round; ++i) pop_one(queue);
      for (int i = 0; thread != 0 && i < kPushesPerTurn; ++i) {
        FenceCountingSync::now += 1us;
        push_one(queue, 20 + random() % 60);
      }
    });
    EXPECT_EQ(FenceCountingSync::fences, when_warm)
        << options.max_count.value_or(0) << " messages, " << options.max_bytes.value_or(0)
        << " bytes";
    return queue.stats();
  }

  static std::vector<Options> limits_under(Overflow overflow) {
    return {{.max_count = 1000, .overflow = overflow},
            {.max_count = 16'384, .overflow = overflow},
            {.max_bytes = 50'000, .overflow = overflow},
            {.max_bytes = 800'000, .overflow = overflow}};
  }

  // A queue starts with real fences, and one that still has them needs no heavy one.
  static void warm_up(AnyQueue& queue) {
    for (int i = 0; i < 1000; ++i) ASSERT_TRUE(push_one(queue, 1) && pop_one(queue));
  }
};
using Queues = testing::Types<CountedQueue, CountedLanes, CountedRecords>;
TYPED_TEST_SUITE(Fences, Queues, );

TYPED_TEST(Fences, TrafficWithRoomMakesNone) {
  for (const Options& options : {Options{}, Options{.max_count = 16'384, .max_bytes = 800'000}}) {
    const Stats stats = this->expect_none_after_warm_up(options, 2 * kPushesPerRound);
    EXPECT_EQ(stats.rejected, 0U);
  }
}

TYPED_TEST(Fences, RefusingInOverloadMakesNone) {
  for (const Options& options : this->limits_under(Overflow::kReject)) {
    const Stats stats = this->expect_none_after_warm_up(options, kPushesPerRound / 4);
    EXPECT_GT(stats.rejected, stats.accepted);
  }
}

TYPED_TEST(Fences, EvictingInOverloadMakesNone) {
  for (const Options& options : this->limits_under(Overflow::kDropOldest)) {
    const Stats stats = this->expect_none_after_warm_up(options, kPushesPerRound / 4);
    EXPECT_GT(stats.evicted, stats.delivered);
  }
}

TYPED_TEST(Fences, ShrinkMakesOneOnceTheQueueHasBeenBusy) {
  TypeParam queue;
  EXPECT_EQ(fences_in([&] { queue.shrink(); }), 0);
  this->warm_up(queue);
  EXPECT_EQ(fences_in([&] { queue.shrink(); }), 1);
}

TYPED_TEST(Fences, CloseMakesOneOnlyForLanes) {
  TypeParam queue;
  this->warm_up(queue);
  EXPECT_EQ(fences_in([&] { queue.close(); }), (std::is_same_v<TypeParam, CountedQueue> ? 0 : 1));
}

TEST(FencesOfLanes, RecallingAnIdleLanesCreditMakesOne) {
  CountedLanes queue({.max_count = 10'000});
  auto idle = queue.producer();
  push_all(idle, range(1, 1000));
  EXPECT_EQ(fences_in([&] { EXPECT_EQ(push_all(queue, range(1, 20'000)), 9000); }), 1);
}

}  // namespace
}  // namespace weir::test
