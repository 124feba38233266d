// Leases on real threads: who gets one, and that they change no answer.
#include <pthread.h>
#include <array>
#include <csignal>
#include <latch>

#include "tests/engine/queue/helpers.h"

namespace weir::test {
namespace {

// Counts what leases save and what they cost. Its clock stands still unless a test moves it.
struct TallyingSync : internal::NativeSync {
  template <class Value>
  struct Atomic : std::atomic<Value> {
    using std::atomic<Value>::atomic;
    bool compare_exchange_strong(Value& from, Value to, std::memory_order order,
                                 std::memory_order failure) {
      ++swaps;
      return std::atomic<Value>::compare_exchange_strong(from, to, order, failure);
    }
  };
  static void heavy_fence() {
    ++fences;
    NativeSync::heavy_fence();
  }
  static TimePoint steady_now() { return now; }

  static inline thread_local int swaps = 0;
  static inline thread_local TimePoint now;
  static inline std::atomic<int> fences = 0;
};

using CountedQueue = Queue<int, TallyingSync>;
constexpr int kWarmUp = 20'000;
constexpr int kCalls = 10'000;

// Per push, once the queue has warmed up.
template <class Between>
double swaps_of(const Options& options, Between between) {
  CountedQueue queue(options);
  for (int i = 0; i < kWarmUp + kCalls; ++i) {
    if (i == kWarmUp) TallyingSync::swaps = 0;
    queue.push(i, 1);
    between(queue);
  }
  return static_cast<double>(TallyingSync::swaps) / kCalls;
}

void pop_one(CountedQueue& queue) { EXPECT_TRUE(queue.try_pop()); }

class Leases : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!leases_supported()) GTEST_SKIP() << "no restartable sequences here";
  }
};

TEST_F(Leases, AQuickCallerTakesNoLockedInstructionButOneForEachBlock) {
  EXPECT_LT(swaps_of({}, pop_one), 0.1);
  EXPECT_LT(swaps_of({.max_count = 100, .overflow = Overflow::kDropOldest}, [](auto&) {}), 0.1);
}

TEST_F(Leases, ASlowCallerGetsNone) {
  const auto pop_and_dawdle = [](CountedQueue& queue) {
    pop_one(queue);
    TallyingSync::now += 1us;
  };
  EXPECT_GE(swaps_of({}, pop_and_dawdle), 2);
}

TEST_F(Leases, TheyCanBeTurnedOff) { EXPECT_GE(swaps_of({.leases = false}, pop_one), 2); }

TEST(DeclaredSides, TakeNoLockedInstructionHoweverSlowly) {
  if (!internal::has_heavy_fence()) GTEST_SKIP() << "no membarrier here";
  const auto pop_and_dawdle = [](CountedQueue& queue) {
    pop_one(queue);
    TallyingSync::now += 1s;
  };
  EXPECT_LT(swaps_of({.single_producer = true, .single_consumer = true}, pop_and_dawdle), 0.1);
}

TEST(DeclaredSides, PassFromThreadToThreadWithoutAFence) {
  CountedQueue queue({.single_producer = true, .single_consumer = true});
  const auto traffic = [&queue] {
    std::array batch{1, 2};
    if (queue.stats().accepted % 3 == 0) queue.push_batch(batch, [](int) { return 1U; });
    queue.try_pop_batch({queue.stats().accepted % 2}, [](int) {});
    for (int i = 0; i < 1001; ++i) {
      queue.push(i, 1);
      pop_one(queue);
    }
  };
  TallyingSync::fences = 0;
  for (int turn = 0; turn < 10; ++turn) {
    traffic();
    std::jthread{traffic}.join();
  }
  EXPECT_EQ(TallyingSync::fences, 0);
}

TEST_F(Leases, BurstsThatEndInAFenceMakeThemRare) {
  CountedQueue queue;
  TallyingSync::fences = 0;
  for (int burst = 0; burst < 300; ++burst) {
    for (int i = 0; i < 1000; ++i) queue.push(i, 1);
    std::jthread([&queue] {
      EXPECT_EQ(queue.try_pop_batch({}, [](int) {}), 1000U);
      EXPECT_FALSE(queue.try_pop());
    }).join();
  }
  EXPECT_GE(TallyingSync::fences, 1);
  EXPECT_LE(TallyingSync::fences, 8) << "each doubles the messages before the next";
}

TEST_F(Leases, ASleeperIsWokenByAThreadThatHadTheLease) {
  for (const bool declared : {false, true}) {
    CountedQueue queue({.single_producer = declared});
    for (int i = 0; i < kWarmUp; ++i) {
      queue.push(i, 1);
      pop_one(queue);
    }
    const std::jthread sleeper([&queue] { EXPECT_EQ(*queue.pop(), 7); });
    std::this_thread::sleep_for(5ms);
    queue.push(7, 1);
  }
}

TEST_F(Leases, TheirHolderDoesNotPassAWaitingProducer) {
  CountedQueue queue({.max_bytes = 100, .overflow = Overflow::kBlock});
  for (int i = 0; i < kWarmUp; ++i) {
    queue.push(i, 1);
    if (i >= 50) pop_one(queue);
  }
  pop_one(queue);
  const std::jthread waiter([&queue] { EXPECT_TRUE(queue.push(-1, 100).accepted()); });
  while (queue.try_push(0, 1).accepted()) pop_one(queue);
  pop_one(queue);
  EXPECT_EQ(queue.try_push(0, 1).status, PushStatus::kByteLimit);
  while (queue.try_pop() != -1) {
  }
}

// A lease comes within four calls, and is taken back without delay.
struct EagerSync : internal::NativeSync {
  static constexpr std::uint32_t kLeaseStreak = 1;
  static constexpr std::uint32_t kShortestLeaseBan = 0;
  static constexpr int kLooksBeforeFence = 0;
  static TimePoint steady_now() { return {}; }
  static void spin(unsigned /*beats*/) {}
};

// Each thread pushes to one queue and then pops from the other, so one of them must find a message.
// With plain stores alone, both can miss.
TEST_F(Leases, OfTwoThreadsThatPushAndThenLookOneFindsTheOthersMessage) {
  constexpr int kRounds = 4000;
  std::array<Queue<int, EagerSync>, 2> queues;
  std::array<std::array<bool, kRounds>, 2> found{};
  std::atomic<int> arrivals = 0;
  on_threads(2, [&](int index) {
    auto& mine = queues.at(static_cast<std::size_t>(index));
    auto& theirs = queues.at(static_cast<std::size_t>(1 - index));
    int meetings = 0;
    const auto meet = [&] {
      ++arrivals;
      ++meetings;
      for (int looks = 1; arrivals < 2 * meetings; ++looks) {
        if (looks % 4096 == 0) std::this_thread::yield();
      }
    };
    for (bool& finds : found.at(static_cast<std::size_t>(index))) {
      for (int i = 0; i < 6; ++i) mine.push(0, 1);
      drain(mine);
      meet();
      mine.push(1, 1);
      finds = theirs.try_pop().has_value();
      meet();
    }
  });
  int both_missed = 0;
  for (std::size_t round = 0; round < kRounds; ++round) {
    both_missed += found[0][round] || found[1][round] ? 0 : 1;
  }
  EXPECT_EQ(both_missed, 0);
}

std::atomic<int> stops = 0;
std::atomic<int> releases = 0;

void stop_here(int /*signal*/) {
  const int stop = ++stops;
  for (const timespec nap{0, 10'000}; releases < stop;) nanosleep(&nap, nullptr);
}

// A signal stops the holder at whatever instruction it has reached, while another takes both ends.
TEST_F(Leases, AStoppedHolderHoldsUpNoOneAndSpoilsNothing) {
  std::atomic<std::int64_t> balance = 0;
  Queue<std::int64_t, EagerSync> queue(
      {.max_count = 5, .overflow = Overflow::kDropOldest, .reserve = 5},
      [&](std::int64_t&& lost, DropReason) { balance -= lost; });
  const auto traffic = [&queue](std::int64_t value) {
    EXPECT_TRUE(queue.push(value, 1).accepted() && queue.push(value + 1, 1).accepted());
    return 2 * value + 1 - queue.try_pop().value_or(0);
  };
  const auto before = std::signal(SIGUSR1, stop_here);
  std::latch started(1);
  std::jthread holder([&](const std::stop_token& token) {
    std::int64_t own = traffic(1);
    started.count_down();
    for (std::int64_t value = 3; !token.stop_requested(); value += 2) own += traffic(value);
    balance += own;
  });
  started.wait();
  for (int round = 1; round <= 1000; ++round) {
    std::this_thread::sleep_for(1us);
    pthread_kill(holder.native_handle(), SIGUSR1);
    while (stops == releases) std::this_thread::yield();
    for (int i = 0; i < 1 + round % 8; ++i) balance += traffic(-3 * round);
    EXPECT_LE(queue.stats().count, 5U);
    ++releases;
  }
  holder.request_stop();
  holder.join();
  std::ignore = std::signal(SIGUSR1, before);
  while (const auto value = queue.try_pop()) balance -= *value;
  EXPECT_EQ(balance, 0);
  const Stats stats = queue.stats();
  EXPECT_EQ(stats.accepted, stats.delivered + stats.evicted);
}

}  // namespace
}  // namespace weir::test
