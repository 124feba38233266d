// The virtual clock against results of queueing theory.
#include <gtest/gtest.h>

#include <cmath>

#include "tests/bench/workload/runs.h"

namespace weir::bench {
namespace {

Workload markovian(std::uint64_t messages) {
  return {.messages = messages, .arrivals = Arrivals::kPoisson, .service = Service::kExponential};
}

// The share of arrivals that find an M/M/1/K system full.
double blocking_probability(double load, int places) {
  return (1 - load) * std::pow(load, places) / (1 - std::pow(load, places + 1));
}

// Nine places in the queue and one in service. Eight or ten would be off by 0.7 points or more.
TEST(Theory, RejectLosesWhatAnMM1KQueueDoes) {
  EXPECT_NEAR(blocking_probability(0.9, 10), 0.0508, 0.00005);
  EXPECT_NEAR(blocking_probability(1.2, 10), 0.1926, 0.00005);
  const Workload workload = markovian(500'000);
  EXPECT_NEAR(simulate(workload, {900, 1000}, "reject", {.max_count = 9}).loss(), 0.0508, 0.003);
  EXPECT_NEAR(simulate(workload, {1200, 1000}, "reject", {.max_count = 9}).loss(), 0.1926, 0.003);
}

TEST(Theory, DropOldestLosesAsManyButDeliversFresherMessages) {
  const Workload workload = markovian(100'000);
  const Measurement oldest = simulate(workload, {1200, 1000}, "drop-oldest", {.max_count = 9});
  const Measurement newest = simulate(workload, {1200, 1000}, "reject", {.max_count = 9});
  EXPECT_NEAR(oldest.loss(), 0.1926, 0.008);
  EXPECT_LT(oldest.age.mean, 0.9 * newest.age.mean);
}

// The backlog is read from the queue and ages from the messages, so the two sides are independent.
TEST(Theory, LittlesLawHolds) {
  Workload workload = markovian(30'000);
  workload.producers = 3;
  workload.consumers = 2;
  for (const char* strategy : {"reject", "grow", "spill"}) {
    for (const double load : {0.7, 1.2}) {
      const Measurement run =
          simulate(workload, {1000 * load, 1000}, strategy, {.shards = 2, .max_count = 9});
      EXPECT_GT(run.mean_count, 0.5);
      EXPECT_NEAR(run.mean_count / (run.delivered_rate * run.age.mean), 1, 1e-6) << strategy;
    }
  }
}

// Pollaczek and Khinchine: the mean wait is load / (1 - load) service times, or half that.
TEST(Theory, MeanWaitIsThatOfMM1AndMD1) {
  Workload workload = markovian(200'000);
  EXPECT_NEAR(simulate(workload, {500, 1000}, "grow", {}).age.mean, 1e-3, 0.04e-3);
  workload.service = Service::kConstant;
  EXPECT_NEAR(simulate(workload, {500, 1000}, "grow", {}).age.mean, 0.5e-3, 0.02e-3);
}

}  // namespace
}  // namespace weir::bench
