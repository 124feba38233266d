// Places values along an axis and picks its ticks, for any doubles whatever.
#pragma once

#include <span>
#include <vector>

#include "tools/weir/report/page/chart.h"

namespace weir::tool::report {

class Scale {
 public:
  // Covers those of `values` that can be placed. `most_ticks` is a hint.
  Scale(const Axis& axis, std::span<const double> values, int most_ticks);

  // False for what is not finite or beyond 1e300, and for a negative value on a logarithmic axis.
  bool can_place(double value) const;

  // From 0 to 1. A logarithmic axis keeps 0 for zero itself, when there is one to show.
  double place(double value) const;

  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  void fit_linear(const Axis& axis, int most_ticks);
  void fit_log(const Axis& axis, int most_ticks);

  bool log_;
  bool shows_zero_ = false;
  double low_ = 0;
  double high_ = 0;
  std::vector<Tick> ticks_;
};

}  // namespace weir::tool::report
