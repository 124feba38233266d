#include "weir/saturating.h"

#include <gtest/gtest.h>

#include <cstdint>

namespace weir {
namespace {

using std::chrono::hours;
using std::chrono::milliseconds;
using std::chrono::seconds;

TEST(Saturating, IsExactUpToTheLastValueThatFits) {
  constexpr seconds kLast(milliseconds::max().count() / 1000);
  EXPECT_EQ(Saturating<milliseconds>(hours(-2)).count(), -7'200'000);
  EXPECT_EQ(Saturating<milliseconds>(kLast).count(), kLast.count() * 1000);
  EXPECT_EQ(Saturating<milliseconds>(kLast + seconds(1)), milliseconds::max());
}

TEST(Saturating, KeepsTheSignOfWhatDoesNotFit) {
  static_assert(Saturating<seconds>(hours::max()) == seconds::max());
  EXPECT_EQ(Saturating<seconds>(hours::min()), seconds::min());
  EXPECT_EQ(Saturating<seconds>(std::chrono::duration<std::uint64_t>::max()), seconds::max());
}

TEST(Saturating, DoesNotRoundAFinerDurationSilently) {
  EXPECT_FALSE((std::is_convertible_v<milliseconds, Saturating<seconds>>));
}

}  // namespace
}  // namespace weir
