// Where a trend shifted, by the steadiest evidence that there is.
#pragma once

#include <cstddef>

#include "tools/weir/formats/history/trend.h"

namespace weir::tool::history {

void find_shifts(Trend& trend, double threshold);

// A busy host adds to the real time, but hardly to the CPU time. Where that is the steadier of the
// two, `real` keeps only the shifts that it bears out, and `cpu` gets those that `real` missed.
// Both have the same commits, and `real` has its shifts.
void weigh_cpu_time(Trend& real, Trend& cpu, double threshold);

// Whether a shift for the worse ended in the history's last `commits` commits, or has only just
// come to light: `before_last` are the trends of the same history without its last commit.
bool worsened_within(const Trends& now, const Trends& before_last, std::size_t commits);

}  // namespace weir::tool::history
