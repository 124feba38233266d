// Seeds the faults of faults.cmake in turn. The checks must find each.
#include <gtest/gtest.h>
#include <weir/faults.h>

#include "tests/engine/checks/hunt.h"
#include "tests/engine/checks/in_child.h"

namespace weir::test {
namespace {

TEST(Faults, NoneIsFoundUntilItIsSeeded) { EXPECT_EQ(report_of(hunt(kGlance)), ""); }

TEST(Faults, EachIsFound) {
  for (const std::string_view fault : kFaults) {
    if (!is_chosen(fault)) continue;
    EXPECT_TRUE(fails_in_child([fault] {
      seeded_fault = fault;
      return hunt(kLongHunt).has_value();
    })) << fault;
  }
}

}  // namespace
}  // namespace weir::test
