#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "bench/harness/histogram.h"
#include "bench/harness/sample.h"
#include "bench/harness/timer.h"
#include "bench/harness/topology.h"
#include "bench/harness/work.h"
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

// What a counter with this step shows of waits from `shortest` ticks upwards, a few interrupted.
std::vector<Ticks> spans_with(double step, Ticks shortest) {
  const auto reading = [&](Ticks time) {
    return static_cast<Ticks>(std::floor(static_cast<double>(time) / step) * step);
  };
  std::vector<Ticks> spans;
  Random random(1, 0);
  for (Ticks wait = 0; wait < 2000; ++wait) {
    const Ticks start = random.below(1'000'000);
    const Ticks interruption = wait % 50 == 0 ? random.below(100'000) : 0;
    spans.push_back(reading(start + shortest + wait / 4 + interruption) - reading(start));
  }
  return spans;
}

TEST(Timer, TheStepIsFoundEvenIfAReadingTakesLonger) {
  for (const double step : {1.0, 2.0, 22.5, 32.0, 1000.0 / 24}) {
    EXPECT_NEAR(step_of(spans_with(step, 0)), step, step / 200);
    EXPECT_NEAR(step_of(spans_with(step, 100)), step, step / 200);
  }
}

TEST(Timer, ACounterThatHardlyMovesStepsByOne) {
  EXPECT_EQ(step_of({0, 0, 0, 1, 1, 2}), 1);
  EXPECT_EQ(step_of({0, 0}), 1);
}

TEST(Latency, IsRoundedUpToWholeSteps) {
  constexpr double kStep = 1000.0 / 24;
  for (const auto& [value, steps] :
       {std::pair{0U, 1}, {41U, 1}, {42U, 1}, {50U, 2}, {84U, 2}, {419U, 10}}) {
    EXPECT_DOUBLE_EQ(in_whole_steps(value, kStep), steps * kStep) << value;
  }
  EXPECT_EQ(in_whole_steps(1000, 1), 1000);
  EXPECT_EQ(in_whole_steps(0, 0), 0);
}

TEST(Latency, NoPercentileIsFinerThanTheStep) {
  Histogram latency;
  Sample sample;
  add_latency(latency, sample, 40);
  EXPECT_EQ(sample.counters["p50_ns"], 0);
  for (const Ticks span : {0U, 0U, 70U}) latency.record(span);
  add_latency(latency, sample, 40);
  EXPECT_DOUBLE_EQ(sample.counters["p50_ns"], to_nanoseconds(40));
  EXPECT_DOUBLE_EQ(sample.counters["p99_ns"], to_nanoseconds(80));
  EXPECT_DOUBLE_EQ(sample.counters["max_ns"], to_nanoseconds(80));
}

double shortest_run_ns(Work& work) {
  Ticks shortest = std::numeric_limits<Ticks>::max();
  for (int attempt = 0; attempt < 8; ++attempt) {
    const Ticks start = fenced_ticks();
    work.run();
    shortest = std::min(shortest, fenced_ticks() - start);
  }
  return to_nanoseconds(shortest);
}

TEST(Work, FollowsTheCoreThatRunsItNotTheOneThatMadeIt) {
  constexpr double kBetweenNs = 30'000;
  Work work(1000, Random(1, 0));
  const ScopedWorkRate far_faster_core(1000 * ScopedWorkRate::measure());
  EXPECT_GT(shortest_run_ns(work), kBetweenNs);
  {
    const ScopedPin pin(Topology::host().cpus().back().id);
    EXPECT_LT(shortest_run_ns(work), kBetweenNs);
  }
  EXPECT_GT(shortest_run_ns(work), kBetweenNs);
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
