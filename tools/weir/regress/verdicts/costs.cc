#include "tools/weir/regress/verdicts/costs.h"

namespace weir::tool::counts {
namespace {

using compare::Verdict;

compare::Row judge_count(const std::string& name, const char* metric, double base, double candidate,
                         double threshold) {
  compare::Row row{.name = name,
                   .metric = metric,
                   .threshold = threshold,
                   .base = base,
                   .candidate = candidate,
                   .verdict = Verdict::kUnchanged};
  if (base > 0 || candidate == 0) row.change = base > 0 ? (candidate - base) / base : 0;
  if (candidate > base * (1 + threshold)) row.verdict = Verdict::kRegressed;
  if (base > candidate * (1 + threshold)) row.verdict = Verdict::kImproved;
  return row;
}

}  // namespace

std::vector<compare::Row> judge_costs(const Costs& base, const Costs& candidate,
                                      const compare::Settings& settings) {
  std::vector<compare::Row> rows;
  for (const auto& [name, before] : base) {
    const auto found = candidate.find(name);
    if (found == candidate.end()) {
      rows.push_back({.name = name,
                      .metric = "instructions",
                      .base = before.instructions,
                      .verdict = Verdict::kMissing});
      continue;
    }
    const Cost& after = found->second;
    rows.push_back(judge_count(name, "instructions", before.instructions, after.instructions,
                               settings.exact_threshold));
    rows.push_back(judge_count(name, "allocations", before.allocations, after.allocations, 0));
  }
  for (const auto& [name, after] : candidate) {
    if (base.contains(name)) continue;
    rows.push_back({.name = name,
                    .metric = "instructions",
                    .candidate = after.instructions,
                    .verdict = Verdict::kNew});
  }
  return rows;
}

}  // namespace weir::tool::counts
