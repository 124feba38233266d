// Seeds the faults of faults.cmake in turn. The checks must find each.
#include <gtest/gtest.h>
#include <weir/faults.h>

#include "tests/engine/checks/hunt.h"

namespace weir::test {
namespace {

TEST(Faults, NoneIsFoundUntilItIsSeeded) { EXPECT_EQ(report_of(hunt(kGlance)), ""); }

TEST(Faults, EachIsFound) {
  for (const Fault& fault : kFaults) {
    if (!is_chosen(fault.name)) continue;
    seeded_fault = fault.name;
    EXPECT_TRUE(is_found_by_a_hunt(fault.name, {.programs = fault.programs})) << fault.name;
  }
}

}  // namespace
}  // namespace weir::test
