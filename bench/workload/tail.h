// How high the highest bursts of another recording may be, given those that were recorded.
//
// Their excesses over a threshold are taken to follow a generalised Pareto distribution, which
// covers bounded, exponential and heavy tails. Each draw takes its own parameters by how well they
// fit, so fewer bursts give draws that vary more.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <vector>

#include "bench/stats/random.h"

namespace weir::bench {

// How many heights reach this share of the second highest. They are listed from the highest down.
std::size_t count_reaching(std::span<const double> heights, double share);

class Tail {
 public:
  // The heights, in messages, are pooled from this many recordings. There is at least one.
  Tail(std::span<const double> heights, std::size_t recordings);

  // The highest bursts of one more recording, from the highest down. Always as many.
  [[nodiscard]] std::vector<double> draw(Random& random) const;

  // For each share, and in it for each rank, the height that this share of draws stays under.
  [[nodiscard]] std::vector<std::vector<double>> quantiles(
      std::initializer_list<double> shares) const;

 private:
  struct Fit {
    double shape = 0;
    double scale = 0;
    double cumulative_weight = 0;
  };

  std::vector<double> heights_;  // Those above the threshold, and then the threshold.
  double recordings_;
  std::vector<Fit> fits_;  // Empty where there are too few bursts.
};

}  // namespace weir::bench
