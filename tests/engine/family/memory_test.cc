// What a queue holds, by its own account and by the allocator's.
#include <malloc.h>

#include <functional>

#include "tests/engine/family/family.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(Footprint, all_kinds());
WEIR_FAMILY_SUITE(FootprintOfHandles, with_handles());

double heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

TEST_P(Footprint, IsWhatTheAllocatorHasGiven) {
  constexpr int kBacklog = 100'000;
  for (const Expiry& expiry : {Expiry{}, Expiry::after(1h)}) {
    const double before = heap_bytes();
    const auto queue = make({.max_count = kBacklog});
    const auto expect_truth = [&](const char* when) {
      const double real = heap_bytes() - before;
      // The allocator has its headers, and counts the freed blocks that it caches as in use.
      EXPECT_NEAR(static_cast<double>(queue->memory_bytes()), real, real / 5 + 100'000) << when;
    };
    for (int i = 0; i < kBacklog; ++i) queue->push(i, 8, expiry);
    expect_truth("full");
    queue->take()->give_back();
    expect_truth("given back");
    EXPECT_EQ(queue->try_pop_batch({}, [](int) {}), std::size_t{kBacklog});
    expect_truth("drained");
    queue->shrink();
    expect_truth("shrunk");
  }
}

TEST_P(Footprint, IsSmallAgainAfterShrink) {
  constexpr int kBacklog = 200'000;
  for (const bool given_back : {false, true}) {
    const auto queue = make({.max_count = kBacklog});
    EXPECT_EQ(push_all(*queue, range(1, kBacklog), 8), kBacklog);
    if (given_back) queue->take({kBacklog / 4})->give_back();
    drain(*queue);
    queue->shrink();
    EXPECT_LT(queue->memory_bytes(), kShrunkBytes) << "given back: " << given_back;
  }
}

// The consumer is slower than the producers, so the queue is never empty.
void expect_flat_memory(AnyQueue& queue, int producers, const std::function<void()>& come_and_go) {
  std::size_t early = 0;
  for (int i = 1; i <= producers; ++i) {
    come_and_go();
    queue.try_pop();
    if (i == producers / 10) early = queue.memory_bytes();
  }
  EXPECT_LE(queue.memory_bytes(), 3 * early);
  drain(queue);
  queue.shrink();
  EXPECT_LT(queue.memory_bytes(), kShrunkBytes);
}

TEST_P(Footprint, StaysFlatWhileThreadsComeAndGoBehindABacklog) {
  for (const Overflow overflow : among({Overflow::kReject, Overflow::kDropOldest})) {
    const auto queue = make({.max_count = 50, .overflow = overflow});
    expect_flat_memory(*queue, 1000,
                       [&] { std::jthread([&] { push_all(*queue, range(1, 3)); }).join(); });
  }
}

TEST_P(FootprintOfHandles, StaysFlatWhileTheyComeAndGoBehindABacklog) {
  for (const Overflow overflow : {Overflow::kReject, Overflow::kDropOldest}) {
    const auto queue = make({.max_count = 200, .overflow = overflow});
    expect_flat_memory(*queue, 20'000, [&] { push_all(*queue->producer(), range(1, 3)); });
  }
}

}  // namespace
}  // namespace weir::test
