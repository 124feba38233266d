// Finds where a series of finite values changed its level. For relative changes, pass logarithms.
//
// A change is reported if it fits the series much better than its noise explains, is at least
// `smallest` in size, and a rank test tells the two sides apart. A level must last three points, so
// one or two outliers are never a change. Time is quadratic in the length.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace weir::tool::stats {

// A step if `to` is `from` + 1. Otherwise a steady drift between those two points.
struct LevelChange {
  std::size_t from = 0;
  std::size_t to = 0;
  double before = 0;
  double after = 0;
};

std::vector<LevelChange> find_level_changes(std::span<const double> series, double smallest);

}  // namespace weir::tool::stats
