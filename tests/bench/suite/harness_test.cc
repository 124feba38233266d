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

std::vector<Target> targets_of_this_host() {
  std::vector<Target> targets = queue_targets(queue_cases(Topology::host()), {});
  for (Target& target : targets) target.full_suite_only = false;  // It only plans a run.
  return targets;
}

TEST(Targets, ABaselineIsAContenderARoleOrAGroup) {
  EXPECT_TRUE(stands_for("tbb", "tbb", Role::kPeer, ""));
  EXPECT_TRUE(stands_for(kBestPeer, "spinlock", Role::kMutex, ""));
  EXPECT_FALSE(stands_for(kBestPeer, "tbb-bare", Role::kBare, ""));
  EXPECT_FALSE(stands_for(kBestMutex, "tbb", Role::kPeer, ""));
  EXPECT_TRUE(stands_for("@usual", "tbb-counter", Role::kPeer, "@ordered @usual"));
  EXPECT_FALSE(stands_for("@ordered", "tbb", Role::kPeer, "@ordered-but-spinlock"));
}

TEST(Targets, ThoseOfLaneQueueComeWithItsContender) {
  const std::vector<Case> cases = queue_cases(Topology::host());
  const auto lane_targets = [&](const char* contender) {
    std::vector<Target> targets = queue_targets(cases, {{.name = contender, .guarantees = {}}});
    std::erase_if(targets, [](const Target& each) { return !each.title.starts_with("LaneQueue"); });
    return targets;
  };
  EXPECT_TRUE(lane_targets("weir").empty());
  const Comparison first = lane_targets("weir-lanes").at(0).comparisons.at(0);
  EXPECT_EQ(first.row, "feed/reject/1p1c/8B/work:200/weir-lanes");
  EXPECT_EQ(first.baseline, "feed/reject/1p1c/8B/work:200/@peer");
}

TEST(Targets, SurviveTheTripThroughAResultsContext) {
  EXPECT_EQ(targets_in(to_context(targets_of_this_host())).value(), targets_of_this_host());
}

TEST(Targets, ADamagedFieldIsNamed) {
  for (const std::string field : {"bound", "combine", "must"}) {
    auto context = to_context(targets_of_this_host());
    context["weir_target.01." + field] = "nan";
    EXPECT_EQ(targets_in(context).status().message(),
              "context.weir_target.01." + field + " is missing or not valid");
  }
}

}  // namespace
}  // namespace weir::bench
