#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "tests/bench/workload/runs.h"

namespace weir::bench {
namespace {

using namespace std::chrono_literals;

struct Sent {
  Ticket ticket;
  std::string key;
};

std::vector<Sent> messages_of(const Workload& workload, double rate = 1000) {
  const MessageStream traffic = checked(MessageStream::create(workload, {rate, rate}));
  std::vector<Sent> sent;
  for (MessageStream::Source source(traffic, 0); source.advance();) {
    sent.push_back({source.ticket(), std::string(source.key())});
  }
  return sent;
}

TEST(Random, LogAndExpAgreeWithTheLibrarys) {
  for (const double x : {1e-12, 0.001, 0.5, 0.999, 1.5, 2.0, 700.0}) {
    EXPECT_NEAR(portable_log(x) / std::log(x), 1, 1e-13) << x;
    EXPECT_NEAR(portable_exp(x) / std::exp(x), 1, 1e-12) << x;
    EXPECT_NEAR(portable_exp(-x) / std::exp(-x), 1, 1e-12) << x;
  }
}

TEST(MessageStream, EveryKindOfArrivalKeepsTheMeanRate) {
  for (const Arrivals kind : {Arrivals::kConstant, Arrivals::kPoisson, Arrivals::kBursty}) {
    const auto sent = messages_of({.messages = 40'000, .arrivals = kind, .burst_size = 10});
    EXPECT_NEAR(to_seconds(sent.back().ticket.scheduled), 40, 2);
    EXPECT_EQ(sent[1].ticket.scheduled == sent[9].ticket.scheduled, kind == Arrivals::kBursty);
  }
}

TEST(MessageStream, PhasesShapeTheRateAndASilentOneSendsNothing) {
  const Workload workload{.phases = {{1s, 100}, {1s, 0}, {1s, 500}},
                          .arrivals = Arrivals::kConstant};
  std::map<std::int64_t, int> by_second;
  for (const Sent& sent : messages_of(workload, 400)) ++by_second[sent.ticket.scheduled / 1s];
  EXPECT_EQ(by_second, (std::map<std::int64_t, int>{{0, 200}, {2, 1000}}));
}

TEST(MessageStream, SizesFollowTheirDistribution) {
  const auto sorted_sizes = [](const Workload& workload) {
    std::vector<double> sizes;
    for (const Sent& sent : messages_of(workload)) {
      sizes.push_back(static_cast<double>(sent.ticket.bytes));
    }
    std::sort(sizes.begin(), sizes.end());
    return sizes;
  };
  const auto uniform =
      sorted_sizes({.messages = 10'000, .sizes = Sizes::kUniform, .min_size = 10, .max_size = 20});
  EXPECT_EQ(uniform.front(), 10);
  EXPECT_EQ(uniform[5'000], 15);
  EXPECT_EQ(uniform.back(), 20);
  const auto skewed = sorted_sizes({.messages = 10'000, .sizes = Sizes::kLogNormal, .size = 1000});
  EXPECT_NEAR(skewed[5'000], 1000, 50);
  EXPECT_NEAR(skewed[8'413], 1000 * std::exp(1), 150);  // One deviation up.
}

TEST(MessageStream, ZipfKeysFallOffWithRank) {
  std::map<std::string, double> shares;
  for (const Sent& sent :
       messages_of({.messages = 20'000, .keys = 4, .key_spread = KeySpread::kZipf})) {
    shares[sent.key] += 1.0 / 20'000;
  }
  EXPECT_NEAR(shares["key-0"], 0.48, 0.015);
  EXPECT_NEAR(shares["key-3"], 0.12, 0.015);
}

TEST(MessageStream, OnlyTheSeedChangesTheTimes) {
  const auto last_time = [](const Workload& workload) {
    return messages_of(workload).back().ticket.scheduled;
  };
  const Duration time = last_time({.messages = 100});
  EXPECT_EQ(last_time({.messages = 100, .sizes = Sizes::kLogNormal}), time);
  EXPECT_NE(last_time({.seed = 2, .messages = 100}), time);
}

TEST(MessageStream, ARunOfCenturiesIsRefused) {
  const Workload workload{.messages = 1'000'000};
  EXPECT_TRUE(absl::IsInvalidArgument(MessageStream::create(workload, {1e-6, 1e-6}).status()));
}

}  // namespace
}  // namespace weir::bench
