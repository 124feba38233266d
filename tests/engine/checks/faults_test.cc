// Seeds the faults of faults.cmake in turn. The checks must find each.
#include <gtest/gtest.h>
#include <weir/faults.h>

#include "tests/engine/checks/effort.h"
#include "tests/engine/checks/in_child.h"

namespace weir::test {
namespace {

TEST(Faults, NoneIsFoundUntilItIsSeeded) { EXPECT_EQ(report_of(hunt(2)), ""); }

TEST(Faults, EachIsFound) {
  for (const std::string_view fault : kFaults) {
    EXPECT_TRUE(fails_in_child([fault] {
      seeded_fault = fault;
      return hunt(30).has_value();
    })) << fault;
  }
}

}  // namespace
}  // namespace weir::test
