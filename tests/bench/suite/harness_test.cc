#include <gtest/gtest.h>

#include <limits>

#include "bench/harness/histogram.h"
#include "bench/suites/queue/cases.h"

namespace weir::bench {
namespace {

TEST(Histogram, SmallValuesAreExactAcrossThreads) {
  Histogram odd;
  Histogram even;
  EXPECT_EQ(odd.quantile(0.5), 0U);
  for (std::uint64_t value = 1; value <= 100; ++value) (value % 2 == 1 ? odd : even).record(value);
  odd += even;
  EXPECT_EQ(odd.count(), 100U);
  EXPECT_EQ(odd.quantile(0.5), 50U);
  EXPECT_EQ(odd.quantile(0.99), 99U);
  EXPECT_EQ(odd.quantile(0.999), 100U);
}

TEST(Histogram, ALargeValueIsNeverUnderstatedAndAtMostASixtyFourthOver) {
  constexpr std::uint64_t kLargest = std::numeric_limits<std::uint64_t>::max();
  for (std::uint64_t value = kLargest; value > 100; value -= value / 3) {
    Histogram histogram;
    histogram.record(value);
    histogram.record(kLargest);
    EXPECT_LE(histogram.quantile(0.5) - value, value / 64) << value;
  }
}

TEST(Targets, SurviveTheTripThroughAResultsContext) {
  EXPECT_EQ(targets_in(to_context(queue_targets())).value(), queue_targets());
}

TEST(Targets, ADamagedFieldIsNamed) {
  for (const std::string field : {"bound", "combine", "must"}) {
    auto context = to_context(queue_targets());
    context["weir_target.01." + field] = "nan";
    EXPECT_EQ(targets_in(context).status().message(),
              "context.weir_target.01." + field + " is missing or not valid");
  }
}

}  // namespace
}  // namespace weir::bench
