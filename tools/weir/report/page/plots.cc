#include "tools/weir/report/page/plots.h"

#include <algorithm>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {

std::string axis_title(const Axis& axis) {
  return axis.kind == Axis::Kind::kLog ? axis.title + " (log scale)" : axis.title;
}

double centre_within(double x, std::string_view text, Type type, double width) {
  const double half = text_width(text, type.size) / 2;
  return std::max(half, std::min(x, width - half));
}

double draw_x_axis(Canvas& canvas, const Axis& axis, const Ruler& ruler, double top, double width) {
  double taken = -10;
  for (const Tick& tick : ruler.scale.ticks()) {
    const std::string label = fit_text(tick.label, 90, kSmallType.size);
    const double x = centre_within(ruler.at(tick.value), label, kSmallType, width);
    const double half = text_width(label, kSmallType.size) / 2;
    if (x - half < taken + 3) continue;
    canvas.text({x, top + 14}, label, kSmallType, Anchor::kMiddle);
    taken = x + half;
  }
  const std::string title = fit_text(axis_title(axis), width, kSmallType.size);
  const double middle = centre_within((ruler.start + ruler.end) / 2, title, kSmallType, width);
  canvas.text({middle, top + 30}, title, kSmallType, Anchor::kMiddle);
  return top + 35;
}

std::string with_interval(double value, const std::optional<Interval>& interval, Unit unit) {
  if (!interval) return io::show(value, unit);
  return io::cat(io::show(value, unit), " (", io::show(interval->low, unit), " to ",
                 io::show(interval->high, unit), ')');
}

}  // namespace weir::tool::report
