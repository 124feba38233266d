// How often advised limits meet a goal of 0.1% loss on traffic that `weir sweep` was never given.
// WEIR_FUZZ_SCALE multiplies the number of trials. docs/sweep.md quotes the lines that this prints.
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <iostream>

#include "bench/workload/distributions.h"
#include "tests/support/mutate.h"
#include "tests/support/scratch.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/commands/sweep/inputs.h"
#include "tools/weir/commands/sweep/runner.h"

namespace weir::tool::sweep {
namespace {

constexpr std::uint64_t kUnseen = 20;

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
double pareto_size(bench::Random& random) {
  return 20 * bench::portable_exp(bench::draw_exponential(random) / 2);
}

class HitRate : public testing::Test {
 protected:
  // `traffic` gives the settings of one sample. Returns the share of unseen samples met.
  double measure(std::string_view name, const std::function<std::string(std::uint64_t)>& traffic) {
    const std::uint64_t trials = test::fuzz_rounds(1);
    std::uint64_t met = 0;
    std::vector<double> oversizes;
    for (std::uint64_t trial = 0; trial < trials; ++trial) {
      const std::uint64_t limit = advised(sweep(traffic(trial * 100) + "max-count: 1"));
      std::vector<std::uint64_t> needed;
      for (std::uint64_t sample = 1; sample <= kUnseen; ++sample) {
        const Result unseen =
            sweep(io::cat(traffic(trial * 100 + sample), "samples: 1\nmax-count: ", limit));
        if (unseen.runs.at(0).loss() <= 0.001) ++met;
        needed.push_back(advised(unseen));
      }
      std::sort(needed.begin(), needed.end());
      oversizes.push_back(static_cast<double>(limit) / static_cast<double>(needed[kUnseen - 2]));
      std::sort(oversizes.begin(), oversizes.end());
      std::cout << name << ": met " << met << " of " << (trial + 1) * kUnseen
                << "; median oversize " << oversizes[oversizes.size() / 2] << std::endl;
    }
    EXPECT_LT(oversizes[oversizes.size() / 2], 7);
    return static_cast<double>(met) / static_cast<double>(trials * kUnseen);
  }

  double measure_traces(std::string_view name, double (*burst_size)(bench::Random&)) {
    return measure(name, [&](std::uint64_t seed) {
      scratch_.write("t.csv", bursty_trace(seed, 50, burst_size));
      return "drain-rate: 1000\ntrace: t.csv\n";
    });
  }

 private:
  Result sweep(const std::string& settings) {
    const std::string path =
        scratch_.write("w.yaml", "clock: virtual\nstrategy: reject\nmax-loss: 0.1%\n" + settings);
    return run_sweep(read_experiment({.files = {path}}).value()).value();
  }
  static std::uint64_t advised(const Result& result) {
    return result.advice.at(0).strategies.at(0).max_count.value_or(0);
  }

  test::Scratch scratch_;
};

TEST_F(HitRate, BurstyWorkload) {
  const auto traffic = [](std::uint64_t seed) {
    return io::cat("messages: 4000\nburst-size: 40\nload: 0.6\nseed: ", seed, '\n');
  };
  EXPECT_GE(measure("bursty workload", traffic), 0.95);
}

TEST_F(HitRate, HeavyTailedSizes) {
  const auto traffic = [](std::uint64_t seed) {
    return io::cat("messages: 4000\nsize-sigma: 1.5\ndrain-rate: 1MB/s\nload: 0.6\nseed: ", seed,
                   '\n');
  };
  EXPECT_GE(measure("heavy-tailed sizes", traffic), 0.95);
}

TEST_F(HitRate, TraceWithExponentialBursts) {
  EXPECT_GE(measure_traces("exponential bursts", exponential_size), 0.95);
}

TEST_F(HitRate, TraceWithParetoBursts) {
  EXPECT_GE(measure_traces("Pareto bursts", pareto_size), 0.95);
}

}  // namespace
}  // namespace weir::tool::sweep
