#include "bench/sharing/simulation.h"

#include <gtest/gtest.h>

#include "bench/sharing/caches.h"

namespace weir::bench::sharing {
namespace {

TEST(Caches, CountALineOnlyWhenItChangesHands) {
  Caches machine;
  const int word = 0;
  machine.write(&word);
  machine.read(&word);
  EXPECT_EQ(machine.transfers, 0U);
  machine.core = 1;
  machine.read(&word);
  machine.read(&word);
  EXPECT_EQ(machine.transfers, 1U);
  machine.write(&word);
  machine.write(&word);
  EXPECT_EQ(machine.transfers, 2U);
  machine.core = 0;
  machine.read(&word);
  EXPECT_EQ(machine.transfers, 3U);
}

TEST(Sharing, ALanesPushStaysFlatAsProducersAreAdded) {
  for (const Traffic& traffic : {kBelowTheLimit, kRejecting, kEvicting}) {
    const double many = simulate_lane_queue(traffic, 64).push;
    EXPECT_LT(many, simulate_lane_queue(traffic, 8).push + 0.25) << traffic.name;
    // With two, a producer is often the last to have fetched the budget's line.
    EXPECT_LT(many, simulate_lane_queue(traffic, 2).push + 0.75) << traffic.name;
  }
}

TEST(Sharing, ALanesPushFetchesFewLinesEvenAmongManyProducers) {
  EXPECT_LT(simulate_lane_queue(kBelowTheLimit, 64).push, 1.5);
  EXPECT_LT(simulate_lane_queue(kRejecting, 64).push, 1.35);
  EXPECT_LT(simulate_lane_queue(kEvicting, 64).push, 1.8);
  EXPECT_LT(simulate_lane_queue(kEvictingSmallShares, 64).push, 4.45);
}

TEST(Sharing, AQueuesPushDoesNot) {
  for (const Traffic& traffic : {kBelowTheLimit, kRejecting, kEvicting}) {
    EXPECT_GT(simulate_queue(traffic, 64).push, simulate_queue(traffic, 2).push + 0.75)
        << traffic.name;
  }
}

}  // namespace
}  // namespace weir::bench::sharing
