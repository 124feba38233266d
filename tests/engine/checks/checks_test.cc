#include <gtest/gtest.h>

#include "tests/engine/checks/effort.h"

namespace weir::test {
namespace {

void expect_no_failure(std::uint64_t executions, std::unique_ptr<sim::Scenario> (*make)()) {
  const std::string report = report_of(sim::explore(search_of(executions), make));
  EXPECT_TRUE(report.empty()) << report;
}

// Tries each step in turn, until the call has ended before it in every execution.
std::optional<sim::Failure> stop_at_each_step(decltype(Stoppage::make) make, Call call,
                                              unsigned& steps) {
  for (bool reached = true; reached; ++steps) {
    reached = false;
    const Stoppage stoppage{make, call, steps, &reached};
    sim::Search search = search_of(12);
    search.first_seed += steps * search.seeds;
    if (auto failure = sim::explore(search, [&] { return stopped_thread(stoppage); }))
      return failure;
  }
  return std::nullopt;
}

TEST(Checks, EveryHistoryIsLinearizable) { expect_no_failure(40'000, racing_calls); }
TEST(Checks, ShrinkFreesNothingThatACallCanReach) {
  expect_no_failure(10'000, shrinking_under_traffic);
}
TEST(Checks, ReusedNodesFoolNoStalledCall) { expect_no_failure(10'000, lapped_calls); }
TEST(Checks, AReaderOfANewValueSeesThatItIsStale) {
  expect_no_failure(2'000, overwriting_under_readers);
}
TEST(Checks, NoWakeUpIsLost) { expect_no_failure(10'000, waiting_calls); }
TEST(Checks, ABudgetIsNeverPassedAndLosesNoCredit) { expect_no_failure(2'000, pool_traffic); }

TEST(Checks, AThreadStoppedAtAnyStepOfAnyCallStopsNoOther) {
  for (unsigned call = 0; call < kCallCount; ++call) {
    unsigned steps = 0;
    const std::string report =
        report_of(stop_at_each_step(make_weir, static_cast<Call>(call), steps));
    EXPECT_TRUE(report.empty()) << report << "\ncall " << call << ", step " << steps;
    EXPECT_GT(steps, 10U) << "call " << call;
  }
}

TEST(Checks, AClaimThenFillRingFailsThatCheck) {
  for (const Call call : {Call::kPush, Call::kPop}) {
    unsigned steps = 0;
    const auto failure = stop_at_each_step(make_claim_then_fill_ring, call, steps);
    ASSERT_TRUE(failure);
    EXPECT_TRUE(failure->cause.starts_with("not linearizable")) << failure->cause;
    EXPECT_EQ(steps, 3U) << "it is sound until the thread has claimed its cell";
    EXPECT_NE(failure->schedule.find("claim_then_fill_ring.cc"), std::string::npos);
  }
}

}  // namespace
}  // namespace weir::test
