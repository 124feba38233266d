// Interleavings that are staged by hand, by running another thread from within a call.
#include <functional>
#include <semaphore>

#include "tests/engine/queue/helpers.h"

namespace weir::test {
namespace {

// Runs `interruption` on another thread, just before each swap of two words by this one.
struct StagedSync : internal::NativeSync {
  template <class Value>
  struct Atomic : internal::NativeAtomic<Value> {
    using internal::NativeAtomic<Value>::NativeAtomic;
    Value load(std::memory_order order) const {
      ++loads;
      return internal::NativeAtomic<Value>::load(order);
    }
  };
  static bool swap_two(Atomic<std::uint64_t>* words, std::uint64_t& first, std::uint64_t& second,
                       std::uint64_t new_first, std::uint64_t new_second) {
    if (interruption) std::jthread(interruption).join();
    return NativeSync::swap_two(words, first, second, new_first, new_second);
  }

  static inline thread_local std::function<void()> interruption;
  static inline thread_local std::uint64_t loads = 0;
};

using StagedQueue = Queue<int, StagedSync>;

TEST(Stalls, PopsDoNotMakeALongEvictionStartAgain) {
  constexpr int kQueued = 10'000;
  StagedQueue queue({.overflow = Overflow::kDropOldest});
  for (const int i : range(1, kQueued)) queue.push(i, 1);
  int pops = 0;
  StagedSync::interruption = [&] { pops += pops < 50 && queue.try_pop() ? 1 : 0; };
  StagedSync::loads = 0;
  queue.set_limits({.max_count = 10, .overflow = Overflow::kDropOldest});
  StagedSync::interruption = nullptr;
  EXPECT_EQ(pops, 50);
  EXPECT_LT(StagedSync::loads, 15U * kQueued) << "a lost race costs one block's walk";
  EXPECT_EQ(drain(queue), range(kQueued - 9, kQueued));
}

TEST(Stalls, ATrimOfEverythingIsFinishedAfterALostRace) {
  StagedQueue queue;
  queue.push(1, 1);
  queue.push(2, 1);
  int swaps = 0;
  StagedSync::interruption = [&] { std::ignore = ++swaps == 2 && queue.try_pop(); };
  queue.set_limits({.max_count = 0, .overflow = Overflow::kDropOldest});
  StagedSync::interruption = nullptr;
  EXPECT_EQ(queue.stats().evicted, 1U);
  EXPECT_THAT(drain(queue), IsEmpty());
}

// A push of it stops between claiming its cell and filling it, until it is let go.
struct Gate {
  std::binary_semaphore reached{0};
  std::binary_semaphore opened{0};
};
struct Gated {
  explicit Gated(Gate* its_gate = nullptr) : gate(its_gate) {}
  Gated(Gated&& other) noexcept {
    if (other.gate != nullptr) other.gate->reached.release(), other.gate->opened.acquire();
  }
  Gate* gate = nullptr;
};

TEST(Stalls, APushEvictsNothingForAnotherThatHasYetToArrive) {
  Queue<Gated> queue({.max_count = 1, .overflow = Overflow::kDropOldest});
  Gate first;
  Gate second;
  std::jthread early([&] { queue.push(Gated(&first), 1); });
  first.reached.acquire();
  queue.shrink();  // It gives up, but the push must now check that its rules still stand.
  std::jthread late([&] { queue.push(Gated(&second), 1); });
  second.reached.acquire();
  first.opened.release();
  early.join();
  EXPECT_TRUE(queue.try_pop());
  second.opened.release();
}

TEST(Stalls, StatisticsStayWithinTheLimitWhileAPushHasYetToEvict) {
  StagedQueue queue({.max_bytes = 10, .overflow = Overflow::kDropOldest});
  queue.push(1, 3);
  queue.push(2, 3);
  std::vector<std::uint64_t> seen;
  StagedSync::interruption = [&] { seen.push_back(queue.stats().bytes); };
  queue.push(3, 10);
  StagedSync::interruption = nullptr;
  ASSERT_GE(seen.size(), 2U) << "before it has its room, and before the eviction";
  EXPECT_EQ(seen.front(), 6U);
  EXPECT_THAT(seen, ::testing::Each(::testing::Le(10U)));
  EXPECT_EQ(queue.stats().bytes, 10U);
}

TEST(Stalls, AShrinkThatGivesUpCostsNoMemory) {
  std::optional<StagedQueue> queue;
  const auto while_stuck = [&queue] {
    queue->push(0, 0);
    queue->shrink();
    const std::size_t before = queue->memory_bytes();
    for (int i = 0; i < 20; ++i) {
      queue->shrink();
      EXPECT_TRUE(queue->push(i, 0).accepted() && queue->try_pop());
    }
    EXPECT_EQ(queue->memory_bytes(), before);
  };
  queue.emplace(Options{.max_bytes = 1, .overflow = Overflow::kDropIncoming},
                [&](int&&, DropReason) { std::jthread(while_stuck).join(); });
  for (const int i : range(1, 500)) queue->push(i, 0);
  drain(*queue);
  queue->push(0, 2);
  EXPECT_EQ(queue->stats().rejected, 1U);
}

}  // namespace
}  // namespace weir::test
