#include "engine/src/spill/free_space.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace weir::internal {
namespace {

TEST(FreeSpace, SmallHolesAreUsedOnlyWhenTheFileCannotGrow) {
  FreeSpace space;
  ASSERT_EQ(space.take(100, 150), (Extent{0, 100}));
  space.give_back({10, 10});
  EXPECT_EQ(space.take(40, 150), (Extent{100, 40}));
  EXPECT_EQ(space.take(40, 150), (Extent{140, 10}));
  EXPECT_EQ(space.take(30, 150), (Extent{10, 10}));
  EXPECT_EQ(space.take(20, 150), std::nullopt);
}

TEST(FreeSpace, NeighboursMergeAndALargeHoleIsUsedFirst) {
  FreeSpace space;
  ASSERT_TRUE(space.take(100, 1000));
  for (const std::uint64_t offset : {10U, 30U, 20U, 0U, 40U}) space.give_back({offset, 10});
  EXPECT_EQ(space.take(50, 1000), (Extent{0, 50}));
}

TEST(FreeSpace, NoByteIsGivenOutTwiceOrLost) {
  constexpr std::uint64_t kCeiling = 300;
  std::mt19937 random(2);
  FreeSpace space;
  std::string used(kCeiling, '.');
  std::vector<Extent> held;
  for (int step = 0; step < 10'000; ++step) {
    if (held.empty() || random() % 100 < (step / 500 % 2 == 0 ? 60U : 40U)) {
      const std::optional<Extent> taken = space.take(1 + random() % 20, kCeiling);
      ASSERT_EQ(taken.has_value(), used.find('.') != std::string::npos);
      if (!taken) continue;
      ASSERT_EQ(used.substr(taken->offset, taken->size), std::string(taken->size, '.'));
      used.replace(taken->offset, taken->size, taken->size, 'x');
      held.push_back(*taken);
    } else {
      std::swap(held[random() % held.size()], held.back());
      space.give_back(held.back());
      used.replace(held.back().offset, held.back().size, held.back().size, '.');
      held.pop_back();
    }
    ASSERT_EQ(space.end(), used.rfind('x') + 1);
  }
}

}  // namespace
}  // namespace weir::internal
