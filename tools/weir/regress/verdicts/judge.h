// From samples to verdicts. Ratios are judged on a logarithmic scale, so a rate that falls to
// 1/1.05 is as bad as a time that grows to 1.05.
//
//   regressed, improved   significant after Holm's correction, and estimated beyond the threshold
//   unchanged             estimated within the threshold, and the interval excludes anything worse
//   inconclusive          neither
#pragma once

#include <span>
#include <vector>

#include "tools/weir/base/cli/name_filter.h"
#include "tools/weir/formats/compare/comparison.h"
#include "tools/weir/regress/verdicts/match.h"

namespace weir::tool::compare {

struct Method {
  bool paired = false;  // Sample i of the base was taken together with sample i of the candidate.
  double alpha = 0.05;  // The chance of any false "significant" among all the rows.
  double confidence = 0.95;
  // More samples can follow, so only a change that is clearly over half the threshold is called.
  bool provisional = false;
  std::size_t others = 0;  // Further rows that share `alpha`, and are judged at another time.
};

// Gives each testable row its verdict.
void judge(std::span<Row> rows, const Method& method);

// Holds the candidates against the budgets, and notes the budgets that apply to nothing.
void check_budgets(std::span<const Match> matches, const Settings& settings,
                   Comparison& comparison);

// Judges saved files, which are unpaired. What a filter leaves out has no part in the correction.
Comparison compare_saved(std::span<const results::Results> base,
                         std::span<const results::Results> candidate, const Settings& settings,
                         bool force, const cli::NameFilter& filter = {});

}  // namespace weir::tool::compare
