// Seeds the faults of faults.cmake in turn. The checks must find each.
#include <gtest/gtest.h>
#include <weir/faults.h>

#include "tests/engine/checks/effort.h"
#include "tests/engine/checks/in_child.h"
#include "tests/engine/checks/records/scenario.h"

namespace weir::test {
namespace {

bool finds_a_fault(std::uint64_t rounds) {
  constexpr std::uint64_t kSeedsPerTurn = 100;
  const sim::Search whole = search_of(rounds);
  for (std::uint64_t round = 0; round < whole.seeds; ++round) {
    const sim::Search turn{whole.first_seed + round * kSeedsPerTurn, kSeedsPerTurn};
    if (sim::explore(turn, racing_records) || sim::explore(turn, waiting_for_records)) return true;
  }
  return false;
}

TEST(RecordFaults, NoneIsFoundUntilItIsSeeded) { EXPECT_FALSE(finds_a_fault(2)); }

TEST(RecordFaults, EachIsFound) {
  for (const std::string_view fault : kRecordFaults) {
    EXPECT_TRUE(fails_in_child([fault] {
      seeded_fault = fault;
      return finds_a_fault(30);
    })) << fault;
  }
}

}  // namespace
}  // namespace weir::test
