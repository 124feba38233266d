// Expected values come from SciPy 1.10.1, by the call named beside each.
#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "tools/weir/regress/stats/change_points.h"
#include "tools/weir/regress/stats/holm.h"
#include "tools/weir/regress/stats/shift.h"

namespace weir::tool::stats {
namespace {

using Values = std::vector<double>;

const Values kDifferences{.12, -.03, .25, .07, .19, -.11, .31, .02, .16, .09, .22, -.05};
const Values kBefore{10.1, 9.8, 10.4, 10.0, 9.7, 10.3, 9.9};
const Values kAfter{10.6, 10.2, 11.0, 10.5, 10.9, 10.05, 10.7, 10.8};

// [(i * step) % 41 + offset for i in range(1, count + 1)]
Values scrambled(int count, int step, int offset) {
  Values values;
  for (int i = 1; i <= count; ++i) values.push_back(i * step % 41 + offset);
  return values;
}

// Bell-shaped with a standard deviation of 1, and the same under every standard library.
double noise(std::mt19937& random) {
  double sum = -6;
  for (int i = 0; i < 12; ++i) sum += static_cast<double>(random()) / 0x1p32;
  return sum;
}

TEST(SignedRank, MatchesSciPy) {
  // wilcoxon(method="exact")
  EXPECT_NEAR(paired_shift(kDifferences, 0.95).p_value, 0.02685546875, 1e-12);
  // permutation_test of the signed ranks, without the zeros
  EXPECT_NEAR(paired_shift(Values{1, 1, 2, -2, 3, 3, 3, -1, 0, 4, 5, 0}, 0.95).p_value, 0.03125,
              1e-12);
  // wilcoxon(method="approx", correction=True)
  EXPECT_NEAR(paired_shift(scrambled(80, 17, -16), 0.95).p_value, 0.003919692805687219, 1e-12);
}

TEST(MannWhitney, MatchesSciPy) {
  // mannwhitneyu(method="exact")
  EXPECT_NEAR(mann_whitney(kBefore, kAfter), 0.005905205905205905, 1e-12);
  // permutation_test of the rank sum
  EXPECT_NEAR(mann_whitney(Values{1, 2, 2, 3, 3, 4}, Values{3, 3, 4, 5, 5, 6, 2}),
              0.09207459207459208, 1e-12);
  // mannwhitneyu(method="asymptotic")
  EXPECT_NEAR(mann_whitney(scrambled(40, 17, 0), scrambled(45, 7, 6)), 0.05377676216579793, 1e-12);
  EXPECT_DOUBLE_EQ(smallest_unpaired_p(3, 3), mann_whitney(Values{1, 2, 3}, Values{4, 5, 6}));
}

TEST(Shift, IntervalsHoldTheShiftsThatSciPyAccepts) {
  const Shift paired = paired_shift(kDifferences, 0.95);
  EXPECT_NEAR(paired.estimate, 0.1025, 1e-9);
  EXPECT_NEAR(paired.interval.value().low, 0.02, 1e-9);
  EXPECT_NEAR(paired.interval.value().high, 0.19, 1e-9);
  const Shift unpaired = unpaired_shift(kBefore, kAfter, 0.95);
  EXPECT_NEAR(unpaired.estimate, 0.6, 1e-9);
  EXPECT_NEAR(unpaired.interval.value().low, 0.2, 1e-9);
  EXPECT_NEAR(unpaired.interval.value().high, 0.9, 1e-9);
}

TEST(Shift, ClaimsNothingOfTooFewOrEqualValues) {
  EXPECT_FALSE(paired_shift(Values{1, 2, 3, 4, 5}, 0.95).interval);
  EXPECT_FALSE(unpaired_shift(Values{1, 2, 3}, Values{4, 5, 6}, 0.95).interval);
  EXPECT_EQ(paired_shift(Values(60, 0.0), 0.95).p_value, 1);
  EXPECT_EQ(mann_whitney(Values(30, 1.0), Values(30, 1.0)), 1);
}

TEST(Holm, StepsDownAndNeverFalls) {
  EXPECT_EQ(holm(Values{0.125, 0.03125, 0.15625, 0.75}), (Values{0.375, 0.125, 0.375, 0.75}));
}

Values series(unsigned seed, double (*level)(int)) {
  std::mt19937 random(seed);
  Values values;
  for (int i = 0; i < 60; ++i) values.push_back(level(i) + 0.02 * noise(random));
  return values;
}

TEST(ChangePoints, NoiseAndOutliersAreNoChange) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    const Values values = series(seed, [](int i) { return i == 20 || i >= 58 ? 1.0 : 0.0; });
    EXPECT_TRUE(find_level_changes(values, 0.05).empty()) << seed;
  }
}

TEST(ChangePoints, FindsAStepWhereItIs) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const auto found =
        find_level_changes(series(seed, [](int i) { return i < 35 ? 0 : 0.15; }), 0.05);
    ASSERT_EQ(found.size(), 1U) << seed;
    EXPECT_EQ(found[0].to, 35U);
    EXPECT_NEAR(found[0].after - found[0].before, 0.15, 0.03);
  }
}

TEST(ChangePoints, FindsDriftThatNoSingleCommitShows) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const auto found = find_level_changes(series(seed, [](int i) { return 0.003 * i; }), 0.05);
    ASSERT_FALSE(found.empty()) << seed;
    EXPECT_NEAR(found.back().after - found.front().before, 0.16, 0.07) << seed;
  }
}

}  // namespace
}  // namespace weir::tool::stats
