// How often advised limits meet a goal of 0.1% loss on traffic that `weir sweep` was never given.
// WEIR_FUZZ_SCALE multiplies the number of trials, and --gtest_random_seed chooses other traffic.
// docs/sweep.md quotes the lines that this prints.
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <numeric>
#include <tuple>

#include "bench/workload/distributions.h"
#include "tests/support/mutate.h"
#include "tests/support/scratch.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/commands/sweep/inputs.h"
#include "tools/weir/commands/sweep/runner.h"

namespace weir::tool::sweep {
namespace {

constexpr std::uint64_t kUnseen = 20;
constexpr double kMostOversize = 2.5;

// A trickle of 200 a second, and now and then a burst at 5,000 a second.
std::string bursty_trace(std::uint64_t seed, int bursts, double (*burst_size)(bench::Random&)) {
  bench::Random random(seed, 0);
  std::string text = "time,bytes\n";
  double time = 0;
  const auto add = [&](double rows, double rate) {
    for (int row = 0; row < rows; ++row)
      text += io::cat(time += bench::draw_exponential(random) / rate, ",100\n");
  };
  for (int burst = 0; burst < bursts; ++burst) {
    add(40 * bench::draw_exponential(random), 200);
    add(burst_size(random), 5000);
  }
  return text;
}

double exponential_size(bench::Random& random) { return 40 * bench::draw_exponential(random); }
double bounded_size(bench::Random& random) { return 20 + 40 * random.unit(); }
double pareto_size(bench::Random& random) {
  return 20 * bench::portable_exp(bench::draw_exponential(random) / 2);
}

struct Score {
  std::uint64_t samples = 0;
  std::uint64_t met = 0;
  double median_oversize = 0;
};

class HitRate : public testing::Test {
 protected:
  // Gives the settings of the sample with this seed.
  using Traffic = std::function<std::string(std::uint64_t)>;

  // Trials share the unseen samples, which leaves time for enough of both.
  Score measure(const Traffic& traffic, std::uint64_t trials) {
    std::uint64_t seed = first_seed_;
    const std::uint64_t groups = test::fuzz_rounds(std::max<std::uint64_t>(3, trials / 6));
    std::vector<std::vector<std::uint64_t>> needed(groups);
    for (std::vector<std::uint64_t>& group : needed) {
      while (group.size() < kUnseen) group.push_back(advised(traffic(seed++) + "samples: 1"));
      std::sort(group.begin(), group.end());
    }
    Score score;
    std::vector<double> oversizes;
    for (std::uint64_t trial = 0; trial < test::fuzz_rounds(trials); ++trial) {
      const std::string settings = traffic(seed++);
      // The samples of a trace only check its advice.
      const bool is_trace = settings.find("trace:") != std::string::npos;
      const std::uint64_t limit = advised(settings + (is_trace ? "samples: 2" : ""));
      for (const std::vector<std::uint64_t>& group : needed) {
        score.samples += group.size();
        for (const std::uint64_t least : group) score.met += least <= limit ? 1 : 0;
      }
      oversizes.push_back(static_cast<double>(limit) /
                          static_cast<double>(needed[trial % groups][kUnseen - 2]));
    }
    std::sort(oversizes.begin(), oversizes.end());
    score.median_oversize = oversizes[oversizes.size() / 2];
    return score;
  }

  static Traffic workload(const std::string& settings) {
    return [=](std::uint64_t seed) {
      return io::cat("messages: 4000\nload: 0.6\n", settings, "\nseed: ", seed, '\n');
    };
  }

  Traffic trace(double (*burst_size)(bench::Random&)) {
    return [this, burst_size](std::uint64_t seed) {
      scratch_.write("t.csv", bursty_trace(seed, 50, burst_size));
      return "drain-rate: 1000\ntrace: t.csv\n";
    };
  }

 private:
  // With one sample, this is the least limit that meets the goal on it.
  std::uint64_t advised(const std::string& settings) {
    const std::string path = scratch_.write(
        "w.yaml", "clock: virtual\nstrategy: reject\nmax-loss: 0.1%\nmax-count: 1\n" + settings);
    const Result result = run_sweep(read_experiment({.files = {path}}).value()).value();
    return result.advice.at(0).strategies.at(0).max_count.value_or(0);
  }

  test::Scratch scratch_;
  std::uint64_t first_seed_ = static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed)) * 1'000'000;
};

TEST_F(HitRate, AdviceHoldsWithoutBeingFarTooLarge) {
  std::vector<double> shares_met;
  // Advice from one trace varies far more than that from 100 seeds, so it gets more trials.
  for (const auto& [name, traffic, trials] :
       std::vector<std::tuple<std::string, Traffic, std::uint64_t>>{
           {"bursty workload", workload("burst-size: 40"), 3},
           {"heavy-tailed sizes", workload("size-sigma: 1.5\ndrain-rate: 1MB/s"), 3},
           {"bounded bursts", trace(bounded_size), 24},
           {"exponential bursts", trace(exponential_size), 36},
           {"Pareto bursts", trace(pareto_size), 60}}) {
    const Score score = measure(traffic, trials);
    std::cout << name << ": met " << score.met << " of " << score.samples << "; median oversize "
              << score.median_oversize << std::endl;
    EXPECT_GE(score.met * 10, score.samples * 9) << name;
    EXPECT_LE(score.median_oversize, kMostOversize) << name;
    shares_met.push_back(static_cast<double>(score.met) / static_cast<double>(score.samples));
  }
  EXPECT_GE(
      std::reduce(shares_met.begin(), shares_met.end()) / static_cast<double>(shares_met.size()),
      0.95);
}

}  // namespace
}  // namespace weir::tool::sweep
