// RecordQueue as it ships, in the model checker.
#include <gtest/gtest.h>

#include <utility>

#include "tests/engine/checks/effort.h"
#include "tests/engine/checks/records/scenario.h"

namespace weir::test {
namespace {

TEST(RecordChecks, RacingCalls) {
  EXPECT_EQ(report_of(sim::explore(search_of(1000), racing_records)), "");
}

TEST(RecordChecks, WaitingCalls) {
  EXPECT_EQ(report_of(sim::explore(search_of(1000), waiting_for_records)), "");
}

TEST(RecordChecks, AThreadStoppedAtEachStepHoldsUpNoOne) {
  for (const RecordCall call : {RecordCall::kPush, RecordCall::kThrow, RecordCall::kPop}) {
    unsigned step = 0;
    for (bool reached = true; std::exchange(reached, false); ++step) {
      const auto make = [&] { return stopped_in_a_record(call, step, &reached); };
      ASSERT_EQ(report_of(sim::explore(search_of(4), make)), "") << "step " << step;
    }
    EXPECT_GT(step, 20U);
  }
}

}  // namespace
}  // namespace weir::test
