// Where a trend shifted, by the steadiest evidence that there is.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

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

struct ShiftInTrend {
  const Trend* trend;
  const Shift* shift;

  std::string_view kind() const { return shift->kind == ShiftKind::kStep ? "step" : "drift"; }
  std::string_view verdict() const;
  const Point& from() const { return trend->points.at(shift->from); }
  const Point& to() const { return trend->points.at(shift->to); }
};

// Those for the worse, and then those for the better, each with the largest first.
std::vector<ShiftInTrend> worst_first(const Trends& trends);

}  // namespace weir::tool::history
