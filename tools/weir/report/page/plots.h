// Draws the two kinds of plot. Each fills `width` from x = 0, starts at `top`, and returns the y
// below its last line. Nothing is drawn outside that box.
#pragma once

#include <string>

#include "tools/weir/report/page/canvas.h"
#include "tools/weir/report/page/chart.h"
#include "tools/weir/report/page/scale.h"

namespace weir::tool::report {

double draw_plot(Canvas& canvas, const RowPlot& plot, double top, double width);
double draw_plot(Canvas& canvas, const LinePlot& plot, double top, double width);

// A scale laid between two coordinates.
struct Ruler {
  Scale scale;
  double start = 0;
  double end = 0;

  double at(double value) const { return start + (end - start) * scale.place(value); }
  bool can_place(const std::optional<Interval>& interval) const {
    return interval && scale.can_place(interval->low) && scale.can_place(interval->high);
  }
};

std::string axis_title(const Axis& axis);

// The ticks' labels, less any that would collide, and the axis's title below them.
double draw_x_axis(Canvas& canvas, const Axis& axis, const Ruler& ruler, double top, double width);

// The x nearest to `x` at which a centred text stays between 0 and `width`.
double centre_within(double x, std::string_view text, Type type, double width);

// "12 ns (11 ns to 14 ns)"
std::string with_interval(double value, const std::optional<Interval>& interval, Unit unit);

}  // namespace weir::tool::report
