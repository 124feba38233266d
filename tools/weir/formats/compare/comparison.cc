#include "tools/weir/formats/compare/comparison.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace weir::tool::compare {
namespace {

// The most striking comes first: among improvements, that is the largest gain.
double prominence(const Row& row) {
  if (!row.change) return std::numeric_limits<double>::infinity();
  return row.verdict == Verdict::kImproved ? -row.loss() : row.loss();
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr std::array<std::string_view, kVerdictCount> kNames{
      "regressed", "error", "missing", "inconclusive", "incomparable",
      "improved",  "new",   "skipped", "unchanged"};
  return kNames[static_cast<std::size_t>(verdict)];
}

bool too_large_to_pass(double loss) { return loss > std::log1p(0.5); }

std::string Row::title() const {
  const std::string prefix = program + ": ";
  return program.empty() || name.starts_with(prefix) ? name : prefix + name;
}

double Row::loss() const {
  const bool from_zero = base == 0 && candidate > 0;
  const double growth = std::log1p(std::max(change.value_or(from_zero ? HUGE_VAL : 0), -1.0));
  return better == Better::kLower ? growth : -growth;
}

bool Row::too_doubtful() const {
  if (verdict == Verdict::kIncomparable) {
    return excused_loss && too_large_to_pass(loss() - *excused_loss);
  }
  if (verdict == Verdict::kSkipped) return unmeasured;
  return verdict == Verdict::kInconclusive && (unmeasured || too_large_to_pass(loss()));
}

bool BudgetCheck::met() const {
  return value && (better == Better::kLower ? *value <= limit : *value >= limit);
}

bool compared_anything(const Comparison& comparison) {
  return std::any_of(comparison.rows.begin(), comparison.rows.end(), [](const Row& row) {
    return row.base && row.candidate && row.verdict != Verdict::kIncomparable &&
           row.verdict != Verdict::kError;
  });
}

cli::Exit exit_code(const Comparison& comparison, bool strict) {
  const auto any = [&](Verdict verdict) {
    return std::any_of(comparison.rows.begin(), comparison.rows.end(),
                       [&](const Row& row) { return row.verdict == verdict; });
  };
  const bool within_budgets = std::all_of(comparison.budgets.begin(), comparison.budgets.end(),
                                          [](const BudgetCheck& check) { return check.met(); });
  if (any(Verdict::kRegressed) || !within_budgets) return cli::Exit::kRegression;
  if (any(Verdict::kError) || any(Verdict::kMissing) || !compared_anything(comparison)) {
    return cli::Exit::kFailed;
  }
  const bool doubtful = (strict && any(Verdict::kInconclusive)) ||
                        std::ranges::any_of(comparison.rows, &Row::too_doubtful);
  return doubtful ? cli::Exit::kInconclusive : cli::Exit::kOk;
}

void sort_worst_first(std::vector<Row>& rows) {
  std::stable_sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return a.verdict != b.verdict ? a.verdict < b.verdict : prominence(a) > prominence(b);
  });
}

}  // namespace weir::tool::compare
