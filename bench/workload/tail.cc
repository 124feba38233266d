#include "bench/workload/tail.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "bench/workload/distributions.h"

namespace weir::bench {
namespace {

constexpr std::size_t kFewestFitted = 6;
constexpr std::size_t kMostFitted = 60;
constexpr double kOutlier = 3;  // Times the second highest. No fit to the rest explains it.
constexpr std::size_t kQuantileDraws = 2000;
constexpr double kMostGrowth = 8;
// Without a fit, heights are scaled by a log-normal factor that is below 2 in 19 draws of 20.
constexpr double kUnfittedDeviation = 0.42;

// A shape of -1 is a uniform distribution, 0 an exponential tail, and 0.5 a Pareto tail of index 2.
// The upper end trades the hit rate on heavy tails against the oversize on light ones.
constexpr int kLeastShapeTenths = -10;
constexpr int kMostShapeTenths = 8;

// Zero if an excess lies beyond the distribution's end. Excesses are in units of their mean.
double tail_likelihood(std::span<const double> excesses, double shape, double scale) {
  double log_sum = static_cast<double>(excesses.size()) * (1 - portable_log(scale));
  for (const double excess : excesses) {
    const double base = 1 + shape * excess / scale;
    if (base <= 0) return 0;
    log_sum -= (1 + 1 / shape) * portable_log(base);
  }
  return portable_exp(std::max(log_sum, -700.0));
}

// Lower bursts are often of another kind, and say nothing of the highest.
std::size_t count_to_fit(std::span<const double> heights) {
  const std::size_t bursts = count_reaching(heights, 0.1);
  const std::size_t high = std::min(bursts / 2, count_reaching(heights, 0.25));
  return std::min(bursts, std::clamp<std::size_t>(high, 10, kMostFitted));
}

}  // namespace

std::size_t count_reaching(std::span<const double> heights, double share) {
  const double least = heights[std::min<std::size_t>(1, heights.size() - 1)] * share;
  return static_cast<std::size_t>(std::count_if(heights.begin(), heights.end(),
                                                [&](double height) { return height >= least; }));
}

Tail::Tail(std::span<const double> heights, std::size_t recordings)
    : recordings_(static_cast<double>(recordings)) {
  heights = heights.first(count_to_fit(heights));
  heights_.assign(heights.begin(), heights.end());
  if (heights.size() < kFewestFitted || heights[0] > kOutlier * heights[1]) return;

  // Whole messages give equal heights, which no continuous distribution would explain.
  Random random(0, 0);
  for (double& height : heights_) height += random.unit() - 0.5;
  std::sort(heights_.begin(), heights_.end(), std::greater<>());

  std::vector<double> excesses(heights_.begin(), heights_.end() - 1);
  double mean = 0;
  for (double& excess : excesses) mean += excess -= heights_.back();
  mean /= static_cast<double>(excesses.size());
  for (double& excess : excesses) excess /= mean;
  double total = 0;
  for (int tenths = kLeastShapeTenths; tenths < kMostShapeTenths; ++tenths) {
    const double shape = (tenths + 0.5) / 10;
    for (int step = -40; step <= 30; ++step) {
      const double scale = portable_exp(step / 20.0);
      total += tail_likelihood(excesses, shape, scale);
      fits_.push_back({shape, scale * mean, total});
    }
  }
}

std::vector<double> Tail::draw(Random& random) const {
  std::vector<double> drawn = heights_;
  drawn.resize(
      static_cast<std::size_t>(std::ceil(static_cast<double>(drawn.size()) / recordings_)));
  if (fits_.empty()) {
    const double factor = portable_exp(kUnfittedDeviation * draw_normal(random));
    for (double& height : drawn) height *= factor;
    return drawn;
  }
  const double target = random.unit() * fits_.back().cumulative_weight;
  const Fit& fit = *std::partition_point(fits_.begin(), fits_.end() - 1, [&](const Fit& each) {
    return each.cumulative_weight < target;
  });
  // The numbers of bursts that are expected above each height form a Poisson process.
  const double above_threshold = static_cast<double>(heights_.size()) / recordings_;
  double above = 1e-12;
  for (double& height : drawn) {
    above += draw_exponential(random);
    const double growth = portable_exp(fit.shape * portable_log(above_threshold / above)) - 1;
    height = std::clamp(heights_.back() + fit.scale / fit.shape * growth, 0.0,
                        kMostGrowth * std::max(heights_.front(), 0.0));
  }
  return drawn;
}

std::vector<std::vector<double>> Tail::quantiles(std::initializer_list<double> shares) const {
  Random random(0, 1);
  std::vector<std::vector<double>> by_rank;
  for (std::size_t count = 0; count < kQuantileDraws; ++count) {
    const std::vector<double> drawn = draw(random);
    by_rank.resize(drawn.size());
    for (std::size_t rank = 0; rank < drawn.size(); ++rank) by_rank[rank].push_back(drawn[rank]);
  }
  std::vector<std::vector<double>> by_share;
  for (const double share : shares) {
    std::vector<double>& heights = by_share.emplace_back();
    for (std::vector<double>& drawn : by_rank) {
      const auto place = drawn.begin() + std::lround(share * (kQuantileDraws - 1));
      std::nth_element(drawn.begin(), place, drawn.end());
      heights.push_back(*place);
    }
  }
  return by_share;
}

}  // namespace weir::bench
