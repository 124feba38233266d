// Distributions that are the same on every host, compiler and standard library.
//
// The standard's distributions and libm's log and exp differ between implementations, so these use
// only IEEE 754's exactly rounded operations. The target is compiled without fused multiply-add.
#pragma once

#include <cstddef>
#include <vector>

#include "bench/stats/random.h"

namespace weir::bench {

// Within a few units in the last place. portable_log needs x > 0.
double portable_log(double x);
double portable_exp(double x);

double draw_exponential(Random& random);  // Mean 1.
double draw_normal(Random& random);       // Mean 0, deviation 1.

// Draws rank r, from 0, in proportion to 1 / (r + 1)^exponent.
class Zipf {
 public:
  Zipf(std::size_t ranks, double exponent);
  std::size_t draw(Random& random) const;

 private:
  std::vector<double> cumulative_;
};

}  // namespace weir::bench
