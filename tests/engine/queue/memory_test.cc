// Watches the queue's allocations through its seam.
#include <latch>
#include <map>
#include <mutex>
#include <string>

#include "tests/engine/queue/helpers.h"

namespace weir::test {
namespace {

struct WatchedSync : internal::NativeSync {
  static void* allocate(std::size_t bytes, std::size_t alignment) noexcept {
    void* const memory = failing ? nullptr : NativeSync::allocate(bytes, alignment);
    if (memory != nullptr) live[memory] = bytes;
    ++allocations;
    return memory;
  }
  static void deallocate(void* memory, std::size_t alignment) noexcept {
    live.erase(memory);
    NativeSync::deallocate(memory, alignment);
  }

  static inline std::map<void*, std::size_t> live;
  static inline int allocations = 0;
  static inline bool failing = false;
};

template <class T>
using WatchedQueue = Queue<T, WatchedSync>;

template <class T>
std::size_t footprint(const WatchedQueue<T>& queue) {
  std::size_t bytes = sizeof(queue);
  for (const auto& [address, size] : WatchedSync::live) bytes += size;
  EXPECT_EQ(queue.memory_bytes(), bytes);
  return bytes;
}

// By then a queue's blocks have their full size.
constexpr int kBusy = 10'000;

template <class T>
void pass_through(WatchedQueue<T>& queue, int messages) {
  for (int i = 0; i < messages; ++i) ASSERT_TRUE(queue.push({}, 1).accepted() && queue.try_pop());
}

TEST(Memory, ASmallBacklogTakesLittleWhateverTheLimits) {
  for (const Options& options :
       {Options{}, Options{.max_bytes = 1U << 30}, Options{.max_count = kLargestLimit}}) {
    WatchedQueue<std::string> queue(options);
    for (int i = 0; i < 10; ++i) queue.push("few", 3);
    pass_through(queue, 100);
    EXPECT_LE(footprint(queue), 4096U);
    pass_through(queue, 10 * kBusy);
    EXPECT_LE(footprint(queue), 32'768U) << "two blocks of each size";
  }
}

TEST(Memory, AMillionMessagesCostLittleMoreThanThemselvesAndShrinkGivesItBack) {
  constexpr int kMillion = 1'000'000;
  WatchedQueue<std::int64_t> queue;
  for (int i = 0; i < kMillion; ++i) queue.push(i, 1);
  const std::size_t peak = footprint(queue);
  EXPECT_LE(peak, kMillion * 24U);
  queue.try_pop_batch({kMillion - 2}, [](std::int64_t) {});
  queue.shrink();
  EXPECT_LE(footprint(queue), peak / 4);
  EXPECT_EQ(queue.try_pop(), kMillion - 2);
  EXPECT_EQ(queue.try_pop(), kMillion - 1);
  queue.shrink();
  EXPECT_LE(footprint(queue), 4096U);
  queue.push(7, 1);
  EXPECT_EQ(queue.try_pop(), 7);
}

TEST(Memory, ABacklogThatNeverEmptiesKeepsOneBlockOfABurst) {
  WatchedQueue<int> queue;
  for (int i = 0; i < 100'000; ++i) queue.push(i, 1);
  queue.try_pop_batch({99'999}, [](int) {});
  queue.shrink();
  EXPECT_LE(footprint(queue), 8192U);
}

TEST(Memory, LargeMessagesGrowInSmallSteps) {
  WatchedQueue<std::array<char, 512>> queue;
  for (int i = 0; i < 3; ++i) queue.push({}, 1);
  EXPECT_LE(footprint(queue), 6000U);
}

TEST(Memory, AnEmptyQueueThatTwoDozenThreadsHaveUsedTakesUnderSixteenKilobytes) {
  constexpr int kThreads = 24;
  for (const int rounds : {1, 300}) {
    Queue<std::uint64_t> queue;
    std::latch all_alive(kThreads);
    std::mutex turn;
    on_threads(kThreads, [&](int) {
      for (int i = 0; i < rounds; ++i) {
        const std::lock_guard lock(turn);
        EXPECT_TRUE(queue.push(1, 8).accepted() && queue.try_pop());
      }
      all_alive.arrive_and_wait();
    });
    EXPECT_LT(queue.memory_bytes(), 16'000U) << rounds;
  }
}

TEST(Memory, ADeclaredSideHasOneRecordWhicheverThreadsTakeTurnsAtIt) {
  Queue<int> queue({.single_producer = true, .single_consumer = true});
  std::mutex turn;
  std::latch all_alive(24);
  on_threads(24, [&](int index) {
    {
      const std::lock_guard lock(turn);
      EXPECT_TRUE(queue.push(index, 1).accepted() && queue.try_pop());
    }
    all_alive.arrive_and_wait();
  });
  EXPECT_LT(queue.memory_bytes(), 4000U);
}

TEST(Memory, ShrinkTakesBackTheBlocksOfIdleThreads) {
  WatchedQueue<int> queue;
  std::jthread([&queue] {
    for (int i = 0; i < 50'000; ++i) queue.push(i, 1);
  }).join();
  drain(queue);
  queue.shrink();
  EXPECT_LE(footprint(queue), 4096U);
}

TEST(Memory, ABacklogThatFitsWhatWasReservedAllocatesNothing) {
  WatchedQueue<int> queue({.max_count = 5000, .overflow = Overflow::kDropOldest, .reserve = 5000});
  pass_through(queue, 1);
  queue.shrink();
  const int before = WatchedSync::allocations;
  for (int i = 0; i < 100'000; ++i) queue.push(i, 1);
  EXPECT_EQ(WatchedSync::allocations, before);
}

TEST(Memory, SteadyEvictionAllocatesNothing) {
  WatchedQueue<int> queue({.max_count = 5000, .overflow = Overflow::kDropOldest});
  push_all(queue, range(1, 2 * kBusy));
  const int before = WatchedSync::allocations;
  push_all(queue, range(1, 100'000));
  EXPECT_EQ(WatchedSync::allocations, before);
}

TEST(Memory, ABacklogThatHasFittedABusyQueueNeedsAtMostOneMoreBlockWhereverItLies) {
  Ints backlogs = range(1, 200);
  backlogs.insert(backlogs.end(), {255, 280, 500, 550, 1000, 1024, 1060, 2048, 4096});
  for (const int backlog : backlogs) {
    WatchedQueue<int> queue;
    pass_through(queue, kBusy);
    for (int i = 0; i < backlog; ++i) queue.push(i, 1);
    const int before = WatchedSync::allocations;
    for (int i = 0; i < 3 * backlog + 1000; ++i)
      ASSERT_TRUE(queue.try_pop() && queue.push(i, 1).accepted());
    ASSERT_LE(WatchedSync::allocations, before + 1) << backlog;
  }
}

void fill_and_drain(WatchedQueue<int>& queue, int backlog, int batch) {
  for (int pushed = 0; pushed < backlog; pushed += batch) {
    Ints values = range(1, std::min(batch, backlog - pushed));
    EXPECT_TRUE(queue.try_push_batch(values, [](int) { return 1U; }).accepted());
  }
  drain(queue);
}

TEST(Memory, NorDoesOneThatHasFittedSinceAShrinkNeedMore) {
  for (const Options& options : {Options{}, Options{.max_count = 5, .overflow = Overflow::kGrow},
                                 Options{.overflow = Overflow::kDropOldest}}) {
    for (const int batch : {1, 64}) {
      for (int backlog = 10; backlog < 1100; backlog += 23) {
        WatchedQueue<int> queue(options);
        fill_and_drain(queue, backlog, batch);
        queue.shrink();
        pass_through(queue, kBusy);
        fill_and_drain(queue, backlog, batch);
        const int before = WatchedSync::allocations;
        for (int round = 0; round < 6; ++round) fill_and_drain(queue, backlog, batch);
        ASSERT_LE(WatchedSync::allocations, before + 1) << backlog << ", " << batch << " at a time";
      }
    }
  }
}

TEST(Memory, AFailedAllocationIsARefusalThatLosesNothing) {
  WatchedQueue<std::string> queue({.max_count = 100'000, .overflow = Overflow::kDropOldest});
  std::size_t accepted = 0;
  for (; accepted < 100; ++accepted) queue.push(std::to_string(accepted), 1);
  WatchedSync::failing = true;
  std::string message;
  // NOLINTBEGIN(bugprone-use-after-move)
  while (queue.push(std::move(message = std::to_string(accepted)), 1).accepted()) ++accepted;
  EXPECT_EQ(message, std::to_string(accepted));
  // NOLINTEND(bugprone-use-after-move)
  // A new thread can have no record either, so it can only pop.
  std::jthread([&] {
    for (std::size_t i = 0; i < accepted; ++i) EXPECT_EQ(queue.try_pop(), std::to_string(i));
    EXPECT_EQ(queue.push("refused", 1).status, PushStatus::kNoMemory);
  }).join();
  EXPECT_TRUE(queue.push("again", 1).accepted());
  WatchedSync::failing = false;
  EXPECT_EQ(queue.stats().rejected_for(PushStatus::kNoMemory), 2U);
  EXPECT_EQ(queue.stats().delivered, accepted);
  EXPECT_EQ(queue.stats().evicted, 0U);
}

}  // namespace
}  // namespace weir::test
