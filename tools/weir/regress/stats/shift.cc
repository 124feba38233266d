#include "tools/weir/regress/stats/shift.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

namespace weir::tool::stats {
namespace {

constexpr std::size_t kMostExact = 50;
constexpr std::size_t kMostExactWithTies = 20;
constexpr std::size_t kMostForEstimate = 200;

double real(std::size_t count) { return static_cast<double>(count); }

struct Ranking {
  std::vector<std::size_t> doubled;  // Twice each value's rank, so that a shared rank is whole.
  double tie_term = 0;               // The sum of t^3 - t over the groups of t equal values.
};

Ranking rank(std::span<const double> values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::sort(order.begin(), order.end(),
            [&](std::size_t a, std::size_t b) { return values[a] < values[b]; });
  Ranking ranking{std::vector<std::size_t>(values.size())};
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && values[order[end]] == values[order[first]]) ++end;
    for (std::size_t i = first; i < end; ++i) ranking.doubled[order[i]] = first + 1 + end;
    ranking.tie_term += std::pow(real(end - first), 3) - real(end - first);
  }
  return ranking;
}

std::vector<std::size_t> plain_ranks(std::size_t count) {
  std::vector<std::size_t> ranks(count);
  std::iota(ranks.begin(), ranks.end(), std::size_t{1});
  return ranks;
}

// Element s is the number of ways, all equally likely by chance, for a statistic to be s.
using Ways = std::vector<double>;

// The sums of all subsets of `scores`.
Ways subset_sums(std::span<const std::size_t> scores) {
  Ways ways{1};
  for (const std::size_t score : scores) {
    ways.resize(ways.size() + score);
    for (std::size_t sum = ways.size() - 1; sum >= score; --sum) ways[sum] += ways[sum - score];
  }
  return ways;
}

// The sums of the subsets of `scores` that have `size` members.
Ways subset_sums(std::span<const std::size_t> scores, std::size_t size) {
  std::vector<Ways> ways(size + 1);
  ways[0] = {1};
  for (const std::size_t score : scores) {
    for (std::size_t members = size; members > 0; --members) {
      const Ways& fewer = ways[members - 1];
      if (fewer.empty()) continue;
      Ways& these = ways[members];
      these.resize(std::max(these.size(), fewer.size() + score));
      for (std::size_t sum = 0; sum < fewer.size(); ++sum) these[sum + score] += fewer[sum];
    }
  }
  return ways[size];
}

// Mann and Whitney's U without ties. A large file asks for the same sizes thousands of times.
const Ways& u_ways(std::size_t before, std::size_t after) {
  thread_local std::map<std::pair<std::size_t, std::size_t>, Ways> known;
  Ways& ways = known[{before, after}];
  if (ways.empty()) {
    ways = subset_sums(plain_ranks(before + after), after);
    ways.erase(ways.begin(), ways.begin() + static_cast<std::ptrdiff_t>(after * (after + 1) / 2));
  }
  return ways;
}

double exact_p(const Ways& ways, std::size_t statistic) {
  const auto at = ways.begin() + static_cast<std::ptrdiff_t>(statistic);
  const double below = std::accumulate(ways.begin(), at, 0.0);
  const double above = std::accumulate(at + 1, ways.end(), 0.0);
  return std::min(1.0, 2 * (std::min(below, above) + *at) / (below + *at + above));
}

// With a continuity correction.
double normal_p(double distance_from_mean, double variance) {
  if (variance <= 0) return 1;
  return std::min(1.0, std::erfc((std::abs(distance_from_mean) - 0.5) / std::sqrt(2 * variance)));
}

double signed_rank_variance(double n) { return n * (n + 1) * (2 * n + 1) / 24; }
double u_variance(double n, double m) { return n * m * (n + m + 1) / 12; }

double signed_rank_p(std::span<const double> differences) {
  std::vector<double> moved;
  std::copy_if(differences.begin(), differences.end(), std::back_inserter(moved),
               [](double difference) { return difference != 0; });
  std::vector<double> sizes(moved.size());
  std::transform(moved.begin(), moved.end(), sizes.begin(), [](double d) { return std::abs(d); });
  const Ranking ranking = rank(sizes);
  std::size_t doubled_sum = 0;
  for (std::size_t i = 0; i < moved.size(); ++i) {
    if (moved[i] > 0) doubled_sum += ranking.doubled[i];
  }
  if (moved.size() <= kMostExact) return exact_p(subset_sums(ranking.doubled), doubled_sum);
  const double n = real(moved.size());
  return normal_p(real(doubled_sum) / 2 - n * (n + 1) / 4,
                  signed_rank_variance(n) - ranking.tie_term / 48);
}

// Both statistics count the `candidates` that exceed the supposed shift, so the shifts which a test
// would accept lie between two of them. `p_at` gives the p-value of a count in the lower half.
Shift invert_test(std::vector<double> candidates, double confidence,
                  const std::function<double(std::size_t)>& p_at) {
  std::sort(candidates.begin(), candidates.end());
  std::size_t rejected = 0;
  for (std::size_t end = candidates.size() / 2; rejected < end;) {
    const std::size_t middle = std::midpoint(rejected, end);
    if (p_at(middle) <= 1 - confidence) {
      rejected = middle + 1;
    } else {
      end = middle;
    }
  }
  const std::size_t count = candidates.size();
  Shift shift{.estimate = std::midpoint(candidates[(count - 1) / 2], candidates[count / 2])};
  if (rejected > 0) shift.interval = {candidates[rejected - 1], candidates[count - rejected]};
  return shift;
}

std::vector<double> representatives(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  if (sorted.size() <= kMostForEstimate) return sorted;
  std::sort(sorted.begin(), sorted.end());
  std::vector<double> chosen(kMostForEstimate);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    chosen[i] = sorted[(2 * i + 1) * sorted.size() / (2 * kMostForEstimate)];
  }
  return chosen;
}

}  // namespace

Shift paired_shift(std::span<const double> differences, double confidence) {
  const std::size_t pairs = differences.size();
  std::vector<double> averages;
  for (std::size_t i = 0; i < pairs; ++i) {
    for (std::size_t j = i; j < pairs; ++j) {
      averages.push_back((differences[i] + differences[j]) / 2);
    }
  }
  const double centre = real(averages.size()) / 2;
  const Ways ways = pairs <= kMostExact ? subset_sums(plain_ranks(pairs)) : Ways{};
  Shift shift = invert_test(std::move(averages), confidence, [&](std::size_t count) {
    return ways.empty() ? normal_p(real(count) - centre, signed_rank_variance(real(pairs)))
                        : exact_p(ways, count);
  });
  shift.p_value = signed_rank_p(differences);
  return shift;
}

Shift unpaired_shift(std::span<const double> before, std::span<const double> after,
                     double confidence) {
  const std::vector<double> from = representatives(before);
  const std::vector<double> to = representatives(after);
  std::vector<double> differences;
  for (const double x : from) {
    for (const double y : to) differences.push_back(y - x);
  }
  const double n = real(from.size());
  const double m = real(to.size());
  Shift shift = invert_test(std::move(differences), confidence, [&](std::size_t count) {
    return from.size() + to.size() <= kMostExact
               ? exact_p(u_ways(from.size(), to.size()), count)
               : normal_p(real(count) - n * m / 2, u_variance(n, m));
  });
  shift.p_value = mann_whitney(before, after);
  return shift;
}

double mann_whitney(std::span<const double> before, std::span<const double> after) {
  std::vector<double> all(after.begin(), after.end());
  all.insert(all.end(), before.begin(), before.end());
  const Ranking ranking = rank(all);
  const std::span<const std::size_t> ranks_after = std::span(ranking.doubled).first(after.size());
  const auto doubled_sum = std::accumulate(ranks_after.begin(), ranks_after.end(), std::size_t{0});
  const std::size_t doubled_u = doubled_sum - after.size() * (after.size() + 1);
  if (ranking.tie_term == 0 && all.size() <= kMostExact) {
    return exact_p(u_ways(before.size(), after.size()), doubled_u / 2);
  }
  if (all.size() <= kMostExactWithTies) {
    return exact_p(subset_sums(ranking.doubled, after.size()), doubled_sum);
  }
  const double n = real(before.size());
  const double m = real(after.size());
  const double lost_to_ties = n * m * ranking.tie_term / (12 * (n + m) * (n + m - 1));
  return normal_p((real(doubled_u) - n * m) / 2, u_variance(n, m) - lost_to_ties);
}

double smallest_unpaired_p(std::size_t before, std::size_t after) {
  double p = 2;
  for (std::size_t i = 1; i <= after; ++i) p *= real(i) / real(before + i);
  return std::min(1.0, p);
}

}  // namespace weir::tool::stats
