// How one row of a run compares with another. Every speed-up that weir shows comes from here.
//
// Rows take turns in rounds. A ratio is the median over the rounds of the ratio within each round,
// so the machine's drift cancels. Its interval holds that median with 95% confidence, and needs six
// rounds.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "bench/stats/summary.h"
#include "tools/weir/formats/results/results.h"

namespace weir::tool::results {

// A quantity of two rows in one round.
struct Round {
  double above = 0;
  double below = 1;

  double ratio() const { return above / below; }
};

struct Ratio {
  double value = 0;
  std::optional<bench::stats::Interval> interval{};
  // The round with the median ratio, or a mean of the middle two. Show these beside the ratio,
  // since each row's own median may come from another round, and then does not agree with it.
  Round middle{};

  bool won() const { return interval && interval->low > 1; }
  bool lost() const { return interval && interval->high < 1; }
};

// A metric's value in each round; empty for a null row. A file of aggregates has one round.
std::vector<double> rounds_of(const Benchmark* row, std::string_view metric);

// The rounds in which both rows have a positive value.
std::vector<Round> paired_rounds(const Benchmark* above, const Benchmark* below,
                                 std::string_view metric);

// For each round that every case has, the geometric mean of the cases' ratios.
std::vector<Round> geometric_means(const std::vector<std::vector<Round>>& cases);

// Unset without a round.
std::optional<Ratio> ratio_of(std::vector<Round> rounds);

// Above 1, `subject` is faster than `peer`.
inline std::optional<Ratio> speedup(const Benchmark* subject, const Benchmark* peer) {
  return ratio_of(paired_rounds(peer, subject, kRealTime));
}

}  // namespace weir::tool::results
