// Verdicts on exact counts, which need no statistics.
#pragma once

#include <vector>

#include "tools/weir/formats/compare/comparison.h"
#include "tools/weir/formats/compare/settings.h"
#include "tools/weir/formats/counts/baseline.h"

namespace weir::tool::counts {

// Instructions may grow by the exact threshold; allocations not at all.
std::vector<compare::Row> judge_costs(const Costs& base, const Costs& candidate,
                                      const compare::Settings& settings);

}  // namespace weir::tool::counts
