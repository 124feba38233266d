#include "tools/weir/regress/verdicts/judge.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/regress/stats/holm.h"
#include "tools/weir/regress/stats/shift.h"
#include "tools/weir/regress/stats/student.h"

namespace weir::tool::compare {
namespace {

// A count of 0 is then far below every other value, and equal to itself.
double log_of(double value) {
  return std::log(std::max(value, std::numeric_limits<double>::min()));
}

std::vector<double> logs_of(std::vector<double> values) {
  for (double& value : values) value = log_of(value);
  return values;
}

// Equal values show a coarse clock or an exact count, and not an absence of noise.
stats::Moments with_some_noise(stats::Moments moments) {
  constexpr double kLeastVariance = 1e-6;
  moments.variance = std::max(moments.variance, kLeastVariance);
  return moments;
}

stats::Moments log_moments(const std::vector<double>& samples,
                           const std::optional<stats::Moments>& aggregates) {
  stats::Moments moments = aggregates ? *aggregates : stats::moments_of(logs_of(samples));
  if (aggregates) {
    const double relative = moments.variance / moments.mean / moments.mean;
    moments.variance = moments.mean > 0 ? std::log1p(std::min(1e6, relative)) : 0;
    moments.mean = log_of(moments.mean);
  }
  return with_some_noise(moments);
}

// One stalled repetition keeps both other tests from a level that many benchmarks share. This one
// leaves the extremes out. Noise with two levels could fool it, so the ranks must agree.
std::optional<stats::Shift> shift_despite_outliers(const std::vector<double>& base,
                                                   const std::vector<double>& candidate,
                                                   double confidence) {
  constexpr std::size_t kFewest = 5;
  constexpr double kRanksAgree = 0.01;
  constexpr double kPriceOfSecondTest = 4;
  if (std::min(base.size(), candidate.size()) < kFewest ||
      stats::mann_whitney(base, candidate) > kRanksAgree) {
    return std::nullopt;
  }
  stats::Shift shift =
      stats::welch_shift(with_some_noise(stats::trimmed_moments_of(base)),
                         with_some_noise(stats::trimmed_moments_of(candidate)), confidence);
  shift.p_value *= kPriceOfSecondTest;
  return shift;
}

// `level` is the p-value that the row may have to reach. Ranks withstand outliers, but a few
// repetitions can only reach it by the size of their difference.
stats::Shift shift_of(const Row& row, bool paired, double confidence, double level) {
  const std::vector<double> base = logs_of(row.base_samples);
  std::vector<double> candidate = logs_of(row.candidate_samples);
  if (paired) {
    for (std::size_t i = 0; i < base.size(); ++i) candidate[i] -= base[i];
    return stats::paired_shift(candidate, confidence);
  }
  stats::Shift shift =
      stats::smallest_unpaired_p(base.size(), candidate.size()) < level
          ? stats::unpaired_shift(base, candidate, confidence)
          : stats::welch_shift(log_moments(row.base_samples, row.base_moments),
                               log_moments(row.candidate_samples, row.candidate_moments),
                               confidence);
  if (shift.p_value > level) {
    const auto second = shift_despite_outliers(base, candidate, confidence);
    if (second && second->p_value <= level) shift = *second;
  }
  shift.estimate = log_of(*row.candidate) - log_of(*row.base);  // The change that is shown.
  return shift;
}

std::string_view why_untested(const Row& row, bool paired) {
  if (paired) {
    if (row.unmeasured) return "measuring ended before its first pair";
    if (row.base_samples.size() != row.candidate_samples.size()) return "some runs left it out";
    return row.base_samples.size() < 2 ? "too few pairs were run to tell a change from noise" : "";
  }
  const std::size_t fewest = std::min(row.base_moments ? 2 : row.base_samples.size(),
                                      row.candidate_moments ? 2 : row.candidate_samples.size());
  if (fewest == 0) return "the aggregates lack a standard deviation or a number of repetitions";
  if (fewest == 1) {
    return "no repetitions, so a change cannot be told from noise; run with "
           "--benchmark_repetitions=10";
  }
  return {};
}

Verdict verdict_of(const Row& row, const stats::Shift& shift, const Method& method) {
  if (!shift.interval) return Verdict::kInconclusive;
  const bool lower = row.better == Better::kLower;
  const double loss = lower ? shift.estimate : -shift.estimate;
  const double least_loss = lower ? shift.interval->low : -shift.interval->high;
  const double most_loss = lower ? shift.interval->high : -shift.interval->low;
  const double threshold = std::log1p(row.threshold);
  if (std::abs(loss) <= threshold) {
    return most_loss <= threshold ? Verdict::kUnchanged : Verdict::kInconclusive;
  }
  const bool clear = !method.provisional || std::max(least_loss, -most_loss) > threshold / 2;
  if (*row.p_value > method.alpha || !clear) return Verdict::kInconclusive;
  return loss > 0 ? Verdict::kRegressed : Verdict::kImproved;
}

// A change is significant once it exceeds half the interval's width at the level it is tested at.
void explain_inconclusive(Row& row, const Method& method, double level) {
  if (const auto interval = shift_of(row, method.paired, 1 - level, level).interval) {
    const double half_width = std::min((interval->high - interval->low) / 2, std::log(1e6));
    row.detectable = std::max(row.threshold, std::expm1(half_width));
    row.note = io::cat(
        "too noisy, or too near the threshold; the smallest change that could have "
        "been seen is about ",
        io::format_percent(*row.detectable, 0));
  } else {
    row.note = io::cat("too few ", method.paired ? "pairs" : "repetitions",
                       " were run for any change to be significant");
  }
}

std::string describe_sources(std::span<const results::Results> files) {
  if (files.size() == 1) return files.front().source;
  return io::cat(files.front().source, " and ", files.size() - 1, " more");
}

void note_incomplete(std::span<const results::Results> files, Comparison& comparison) {
  for (const results::Results& file : files) {
    const std::string_view why = file.context.field("weir_incomplete");
    if (!why.empty()) comparison.notes.push_back(io::cat(file.source, " is incomplete: ", why));
  }
}

}  // namespace

void judge(std::span<Row> rows, const Method& method) {
  std::vector<Row*> tested;
  std::vector<stats::Shift> shifts;
  std::vector<double> p_values;
  for (Row& row : rows) {
    if (!row.testable) continue;
    row.note = why_untested(row, method.paired);
    if (!row.note.empty()) continue;
    tested.push_back(&row);
  }
  const std::size_t family = tested.size() + method.others;
  const double level = method.alpha / static_cast<double>(std::max<std::size_t>(family, 1));
  for (const Row* row : tested) {
    shifts.push_back(shift_of(*row, method.paired, method.confidence, level));
    p_values.push_back(shifts.back().p_value);
  }
  p_values.resize(family, 1);
  p_values = stats::holm(p_values);
  for (std::size_t i = 0; i < tested.size(); ++i) {
    Row& row = *tested[i];
    const stats::Shift& shift = shifts[i];
    row.p_value = p_values[i];
    row.verdict = verdict_of(row, shift, method);
    if (row.verdict == Verdict::kInconclusive) explain_inconclusive(row, method, level);
    if (row.base == 0 || std::count(row.base_samples.begin(), row.base_samples.end(), 0.0) > 0) {
      continue;
    }
    if (method.paired) row.change = std::expm1(shift.estimate);
    if (shift.interval) {
      row.interval = {std::expm1(shift.interval->low), std::expm1(shift.interval->high)};
    }
  }
}

void check_budgets(std::span<const Match> matches, const Settings& settings,
                   Comparison& comparison) {
  std::set<const BudgetRule*> used;
  for (const Match& match : matches) {
    for (const BudgetRule* rule : budgets_of(match, settings)) {
      used.insert(rule);
      comparison.budgets.push_back({match.name(), rule->metric, rule->better, rule->limit,
                                    match.candidate->benchmark.typical(rule->metric)});
    }
  }
  for (const BudgetRule& rule : settings.budgets) {
    if (used.contains(&rule)) continue;
    comparison.notes.push_back(
        io::cat("The budget for ", io::quote(rule.pattern), " matches nothing that was measured."));
  }
}

Comparison compare_saved(std::span<const results::Results> base,
                         std::span<const results::Results> candidate, const Settings& settings,
                         bool force, const cli::NameFilter& filter) {
  Comparison comparison{
      .base = describe_sources(base),
      .candidate = describe_sources(candidate),
      .method =
          "Medians; Mann-Whitney tests, or Welch's on few repetitions, with Holm's "
          "correction at 5%; 95% intervals."};
  std::vector<Match> matches = match_benchmarks(base, candidate, settings);
  std::erase_if(matches, [&](const Match& match) {
    return filter && !filter({match.name(), match.latest().benchmark.name,
                              match.base ? match.base->benchmark.name : match.name()});
  });
  if (filter && matches.empty()) comparison.notes.emplace_back("No benchmark matches --filter.");
  for (const Match& match : matches) {
    for (Row& row : rows_of(match, settings, force)) comparison.rows.push_back(std::move(row));
  }
  judge(comparison.rows, Method{});
  check_budgets(matches, settings, comparison);
  note_incomplete(base, comparison);
  note_incomplete(candidate, comparison);
  return comparison;
}

}  // namespace weir::tool::compare
