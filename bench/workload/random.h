// Random numbers that are the same on every host, compiler and standard library.
//
// The standard's distributions and libm's log and exp differ between implementations, so these use
// only IEEE 754's exactly rounded operations. The target is compiled without fused multiply-add.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace weir::bench {

// Within a few units in the last place. portable_log needs x > 0.
double portable_log(double x);
double portable_exp(double x);

// SplitMix64. Each `stream` of a seed is a sequence of its own.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream);

  std::uint64_t next();
  double unit();                             // In (0, 1).
  std::uint64_t below(std::uint64_t bound);  // In [0, bound); bound is at most 2^52.
  double exponential();                      // Mean 1.
  double normal();                           // Mean 0, deviation 1.

 private:
  std::uint64_t state_;
};

// Draws rank r, from 0, in proportion to 1 / (r + 1)^exponent.
class Zipf {
 public:
  Zipf(std::size_t ranks, double exponent);
  std::size_t draw(Random& random) const;

 private:
  std::vector<double> cumulative_;
};

}  // namespace weir::bench
