#include <gtest/gtest.h>

#include "tests/engine/checks/effort.h"
#include "tests/engine/checks/family_scenarios.h"
#include "tests/engine/checks/scenarios.h"

namespace weir::test {
namespace {

void expect_no_failure(std::uint64_t executions, std::unique_ptr<sim::Scenario> (*make)()) {
  sim::Search search = search_of(executions);
  search.most_steps = kMostStepsOfAHunt;  // Or else a hunt could take a sound run for a livelock.
  const std::string report = report_of(sim::explore(search, make));
  EXPECT_TRUE(report.empty()) << report;
}

// Tries each step in turn, until the call has ended before it in every execution.
template <class Make>
std::optional<sim::Failure> stop_at_each_step(unsigned& steps, Make make) {
  for (bool reached = true; reached; ++steps) {
    reached = false;
    sim::Search search = search_of(12);
    search.first_seed += steps * search.seeds;
    if (auto failure = sim::explore(search, [&] { return make(steps, &reached); })) return failure;
  }
  return std::nullopt;
}

std::optional<sim::Failure> stop_at_each_step(decltype(Stoppage::make) make, Call call,
                                              unsigned& steps) {
  return stop_at_each_step(steps, [&](unsigned step, bool* reached) {
    return stopped_thread({make, call, step, reached});
  });
}

void expect_no_failure_at_any_step(decltype(stopped_move) make, Family family, Move move) {
  unsigned steps = 0;
  const std::string report = report_of(stop_at_each_step(steps, [&](unsigned step, bool* reached) {
    return make({family, move, step, reached});
  }));
  EXPECT_TRUE(report.empty()) << report << "\ncall " << static_cast<int>(move) << ", step "
                              << steps;
  EXPECT_GT(steps, 5U) << "call " << static_cast<int>(move);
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

TEST(Checks, AChangeWaitsForTheEvictionsBeforeIt) {
  expect_no_failure(2'000, change_during_eviction);
}
TEST(Checks, EachPartHoldsByItself) { expect_no_failure(5'000, racing_parts); }

TEST(Family, LanesKeepTheirPromises) { expect_no_failure(10'000, lane_traffic); }
TEST(Family, LanesMayBeChangedUnderAPush) { expect_no_failure(7'000, change_under_a_push); }
TEST(Family, ExitingThreadsMayShareALane) { expect_no_failure(3'000, exiting_threads); }
TEST(Family, ALaterCallSeesReturnsAndRules) { expect_no_failure(1'000, one_after_another); }
TEST(Family, ShardsKeepToTheirTotal) { expect_no_failure(3'000, shard_traffic); }
TEST(Family, LoansKeepTheirRoomAndTheirOrder) { expect_no_failure(10'000, loan_traffic); }
TEST(Family, ATakeLendsNoMoreThanTheLimit) { expect_no_failure(16'000, take_under_pushes); }
TEST(Family, NoSleeperIsForgotten) { expect_no_failure(6'000, sleepers); }
TEST(Family, NoEventLoopIsForgotten) { expect_no_failure(4'000, event_loops); }
TEST(Family, AQueueMayBeDestroyedAsSoonAsItsLastCallHasAnEffect) {
  expect_no_failure(4'000, early_destruction);
}

TEST(Family, AThreadStoppedInLanesOrShardsStopsNoOther) {
  for (const Move move : {Move::kPush, Move::kPop, Move::kOpenHandle, Move::kClose,
                          Move::kSetLimits, Move::kShrink, Move::kObserve}) {
    expect_no_failure_at_any_step(stopped_move, Family::kLanes, move);
  }
  for (const Move move : {Move::kPush, Move::kPop})
    expect_no_failure_at_any_step(stopped_move, Family::kShards, move);
}

TEST(Family, AStoppedEvictionSparesAQuietLane) {
  expect_no_failure_at_any_step(stopped_eviction, Family::kLanes, Move::kPush);
  expect_no_failure_at_any_step(stopped_eviction, Family::kLanes, Move::kSetLimits);
}
TEST(Family, AStoppedEvictionSparesAQuietShard) {
  expect_no_failure_at_any_step(stopped_eviction, Family::kShards, Move::kPush);
}
TEST(Family, AStoppedEvictionSparesAQuietFlow) {
  expect_no_failure_at_any_step(stopped_eviction, Family::kFlows, Move::kPush);
  expect_no_failure_at_any_step(stopped_eviction, Family::kFlows, Move::kSetLimits);
}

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
