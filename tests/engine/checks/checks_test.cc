#include <gtest/gtest.h>

#include "tests/engine/checks/hunt.h"

namespace weir::test {
namespace {

class Checks : public ::testing::TestWithParam<std::size_t> {};

TEST_P(Checks, FindNothing) {
  const Program& program = all_programs()[GetParam()];
  unsigned steps = 0;
  const std::string report = report_of(check(program, steps));
  ASSERT_TRUE(report.empty()) << report << "\nstep " << steps;
  EXPECT_EQ(steps > 5, program.stops) << steps << " steps";
}

INSTANTIATE_TEST_SUITE_P(, Checks, ::testing::Range<std::size_t>(0, all_programs().size()),
                         [](const auto& each) { return all_programs()[each.param].name; });

TEST(Control, AClaimThenFillRingFailsWhenAThreadStops) {
  for (const bool pushes : {true, false}) {
    unsigned steps = 0;
    const auto failure = check(stopped_in_a_ring(pushes), steps);
    ASSERT_TRUE(failure);
    EXPECT_NE(failure->cause.find(pushes ? "missed #" : "refused though there was room"),
              std::string::npos)
        << failure->cause;
    EXPECT_EQ(steps, 3U) << "it is sound until the thread has claimed its cell";
    EXPECT_NE(failure->schedule.find("claim_then_fill_ring.cc"), std::string::npos);
  }
}

}  // namespace
}  // namespace weir::test
