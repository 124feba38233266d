// Expected values come from SciPy 1.10.1, by the call named beside each.
#include "bench/stats/summary.h"

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

namespace weir::bench::stats {
namespace {

using Values = std::vector<double>;

const Values kSample{10.1, 9.8, 10.4, 10.0, 9.7, 10.3, 9.9};

TEST(Summary, MatchesSciPy) {
  EXPECT_NEAR(quantile(kSample, 0.25), 9.85, 1e-12);  // numpy.quantile
  EXPECT_NEAR(quantile(kSample, 0.9), 10.34, 1e-12);
  EXPECT_NEAR(geometric_mean(kSample), 10.025772576607288, 1e-12);  // gmean
  // binom.ppf(0.025, count, 0.5)
  for (const auto& [count, rank] : {std::pair{6U, 1.0}, {20U, 6.0}, {100U, 40.0}}) {
    Values ranks(count);
    std::iota(ranks.begin(), ranks.end(), 1);
    EXPECT_EQ(median_interval(ranks, 0.95).value().low, rank);
    EXPECT_EQ(median_interval(ranks, 0.95).value().high, count + 1 - rank);
  }
  EXPECT_FALSE(median_interval(Values{1, 2, 3, 4, 5}, 0.95));
}

}  // namespace
}  // namespace weir::bench::stats
