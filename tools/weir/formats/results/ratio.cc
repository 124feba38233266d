#include "tools/weir/formats/results/ratio.h"

#include <algorithm>
#include <cmath>

namespace weir::tool::results {

std::vector<double> rounds_of(const Benchmark* row, std::string_view metric) {
  const Metric* const found = row != nullptr ? row->find(metric) : nullptr;
  if (found == nullptr || !found->typical()) return {};
  return found->samples.empty() ? std::vector{*found->typical()} : found->samples;
}

std::vector<Round> paired_rounds(const Benchmark* above, const Benchmark* below,
                                 std::string_view metric) {
  const std::vector<double> upper = rounds_of(above, metric);
  const std::vector<double> lower = rounds_of(below, metric);
  std::vector<Round> rounds;
  for (std::size_t i = 0; i < std::min(upper.size(), lower.size()); ++i) {
    const Round round{upper[i], lower[i]};
    if (round.above > 0 && round.below > 0 && std::isnormal(round.ratio())) rounds.push_back(round);
  }
  return rounds;
}

std::vector<Round> geometric_means(const std::vector<std::vector<Round>>& cases) {
  std::vector<Round> means;
  for (std::vector<double> ratios; !cases.empty(); ratios.clear()) {
    for (const std::vector<Round>& rounds : cases) {
      if (rounds.size() == means.size()) return means;
      ratios.push_back(rounds[means.size()].ratio());
    }
    means.push_back({bench::stats::geometric_mean(ratios)});
  }
  return means;
}

std::optional<Ratio> ratio_of(std::vector<Round> rounds) {
  if (rounds.empty()) return std::nullopt;
  std::stable_sort(rounds.begin(), rounds.end(),
                   [](const Round& a, const Round& b) { return a.ratio() < b.ratio(); });
  std::vector<double> ratios;
  for (const Round& round : rounds) ratios.push_back(round.ratio());
  // With this weight, the ratio of the two rounds' means is the mean of their ratios.
  const Round& first = rounds[(rounds.size() - 1) / 2];
  const Round& second = rounds[rounds.size() / 2];
  const double weight = 1 / (1 + second.below / first.below);
  return Ratio{
      bench::stats::median(ratios),
      bench::stats::median_interval(ratios, 0.95),
      {std::lerp(first.above, second.above, weight), std::lerp(first.below, second.below, weight)}};
}

}  // namespace weir::tool::results
