// Who loses under kDropOldest, where each producer has a lane or a flow.
#include <algorithm>

#include "tests/engine/family/family.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(QuietProducer, with_handles());

constexpr int kQuiet = 1;
constexpr int kNoisy = 2;

TEST_P(QuietProducer, LosesNothingAfterABatchOfManyProducersWasRetried) {
  const auto queue = make({.max_count = 1000, .overflow = Overflow::kDropOldest});
  std::vector<std::unique_ptr<AnyProducer>> others;
  for (int i = 0; i < 50; ++i) others.emplace_back(queue->producer())->push(0, 4);
  const auto noisy = queue->producer();
  const auto quiet = queue->producer();
  queue->take()->give_back();
  push_all(*noisy, Ints(2000, kNoisy), 4);
  queue->take({50})->commit();
  push_all(*noisy, Ints(2000, kNoisy), 4);
  for (int i = 0; i < 200; ++i) {
    quiet->push(kQuiet, 4);
    noisy->push(kNoisy, 4);
  }
  EXPECT_EQ(std::ranges::count(drain(*queue), kQuiet), 200);
}

TEST_P(QuietProducer, LosesNothingToAPool) {
  // Where the pool counts no bytes, large messages take no more of it than small ones.
  for (const bool counts_bytes : {true, false}) {
    for (const int noise_before : {0, 500}) {
      MemoryPool pool(
          {.capacity_bytes = 10'000, .back_pressure_level = 1, .per_message_overhead = 100});
      const auto queue = make(
          {.overflow = Overflow::kDropOldest, .pool = &pool, .pool_counts_bytes = counts_bytes});
      const auto noisy = queue->producer();
      const auto quiet = queue->producer();
      push_all(*noisy, Ints(static_cast<std::size_t>(noise_before), kNoisy));
      push_all(*quiet, Ints(10, kQuiet), counts_bytes ? 1 : 1000);
      EXPECT_EQ(push_all(*noisy, Ints(500, kNoisy)), 500);
      EXPECT_EQ(std::ranges::count(drain(*queue), kQuiet), 10)
          << "counts bytes: " << counts_bytes << ", noise before: " << noise_before;
    }
  }
}

}  // namespace
}  // namespace weir::test
