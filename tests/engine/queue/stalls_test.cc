// Interleavings that are staged by hand, by running another thread from within a call.
#include <functional>

#include "tests/engine/queue/helpers.h"

namespace weir::test {
namespace {

// Runs `interruption` on another thread, just before each swap of a word by this one.
struct StagedSync : internal::NativeSync {
  template <class Value>
  struct Atomic : std::atomic<Value> {
    using std::atomic<Value>::atomic;
    bool compare_exchange_strong(Value& from, Value to, std::memory_order order,
                                 std::memory_order failure) {
      if (interruption && order == std::memory_order_seq_cst) std::jthread(interruption).join();
      return std::atomic<Value>::compare_exchange_strong(from, to, order, failure);
    }
    Value load(std::memory_order order) const {
      ++loads;
      return std::atomic<Value>::load(order);
    }
  };
  static constexpr int kPatienceNaps = 2;
  static internal::RestartSlot restart_slot() { return 0; }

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
  EXPECT_LT(StagedSync::loads, 15U * kQueued) << "one walk to find the end, and one to discard";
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

TEST(Stalls, StatisticsLeaveOutAPushThatHasYetToEvict) {
  StagedQueue queue({.max_bytes = 10, .overflow = Overflow::kDropOldest});
  queue.push(1, 3);
  queue.push(2, 3);
  std::vector<std::uint64_t> seen;
  StagedSync::interruption = [&] { seen.push_back(queue.stats().bytes); };
  queue.push(3, 10);
  StagedSync::interruption = nullptr;
  EXPECT_THAT(seen, ElementsAre(6, 6)) << "before the link, and before the eviction";
  EXPECT_EQ(queue.stats().bytes, 10U);
}

TEST(Stalls, AShrinkThatGivesUpCostsNoMemory) {
  StagedQueue queue;
  for (const int i : range(1, 500)) queue.push(i, 1);
  queue.try_pop_batch({499}, [](int) {});
  queue.try_pop_batch({}, [&queue](int) {
    std::jthread([&queue] {
      queue.push(0, 1);
      const std::size_t before = queue.memory_bytes();
      for (int i = 0; i < 20; ++i) {
        queue.shrink();
        EXPECT_TRUE(queue.push(i, 1).accepted() && queue.try_pop());
      }
      EXPECT_EQ(queue.memory_bytes(), before);
    }).join();
  });
}

// The head rests on the sentinel, so every block is passed, while a batch still holds every node.
TEST(Stalls, BlocksThatAreAllHeldAreNotTakenForEver) {
  internal::Core<int, internal::NativeSync> core({}, {}, nullptr);
  const auto push = [&core](int value) {
    return core.call_with_cursor([&](auto& record) {
      return internal::Inflow(core, record).offer(value, 1, internal::kNever, false).status;
    });
  };
  const std::uint32_t nodes = internal::Chunk<int, internal::NativeSync>::node_count(1);
  for (std::uint32_t i = 0; i < nodes; ++i) push(1);
  bool first = true;
  auto consume = [&](int) {
    if (!std::exchange(first, false)) return;
    core.chain.rest_on_sentinel({});
    EXPECT_EQ(push(2), PushStatus::kAccepted);
  };
  EXPECT_EQ(core.call([&](auto& record) {
    return internal::Outflow(core, record).pop_batch({}, consume);
  }),
            nodes);
}

}  // namespace
}  // namespace weir::test
