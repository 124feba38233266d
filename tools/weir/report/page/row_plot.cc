#include <algorithm>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/page/plots.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

constexpr double kRowHeight = 20;
constexpr double kLabelAboveHeight = 13;
constexpr double kBarThickness = 10;
constexpr double kColumnGap = 10;
constexpr double kNarrowestPlot = 110;

Type type_of(const PlotRow& row) { return row.strong ? kStrongType : kLabelType; }

std::string text_of(const PlotRow& row, Unit unit) {
  return row.text.empty() ? io::show(row.value, unit) : row.text;
}

// Labels stand left of their rows where that leaves room to plot, and otherwise above them.
struct RowLayout {
  bool labels_above = false;
  double left = 0;
  double right = 0;
  double pitch = kRowHeight;
};

RowLayout lay_out(const RowPlot& plot, double width) {
  double labels = 0;
  double texts = 44;  // at least this, so that neighbouring panels line up
  for (const PlotRow& row : plot.rows) {
    labels = std::max(labels, text_width(row.label, type_of(row).size));
    texts = std::max(texts, text_width(text_of(row, plot.axis.unit), type_of(row).size));
  }
  const double right = width - texts - kColumnGap;
  const double left = labels + kColumnGap;
  if (right - left >= std::max(kNarrowestPlot, width * 0.3)) return {.left = left, .right = right};
  return {.labels_above = true, .left = 5, .right = right, .pitch = kRowHeight + kLabelAboveHeight};
}

std::string tooltip_of(const PlotRow& row, Unit unit) {
  std::string text = io::cat(brief(row.label), ": ", with_interval(row.value, row.interval, unit));
  for (const double value : row.tail) text += ", " + io::show(value, unit);
  return row.remark.empty() ? text : io::cat(text, ". ", row.remark);
}

void draw_bar(Canvas& canvas, const PlotRow& row, const Ruler& ruler, double y) {
  const auto segment = [&](double from, double to, Ink ink) {
    canvas.bar({ruler.at(from), y - kBarThickness / 2},
               {ruler.at(to) - ruler.at(from), kBarThickness}, ink);
  };
  segment(0, row.value, row.ink);
  if (row.lost > 0 && row.lost <= row.value) {
    segment(row.value - row.lost, row.value, Ink::kVermilion);
  }
}

void draw_dots(Canvas& canvas, const PlotRow& row, const Ruler& ruler, double y) {
  double farthest = row.value;
  for (const double value : row.tail) {
    if (ruler.scale.can_place(value)) farthest = std::max(farthest, value);
  }
  if (farthest > row.value) canvas.line({ruler.at(row.value), y}, {ruler.at(farthest), y}, "reach");
  canvas.percentile_mark({ruler.at(row.value), y}, 0, row.ink);
  for (std::size_t rank = 0; rank < row.tail.size(); ++rank) {
    if (!ruler.scale.can_place(row.tail[rank])) continue;
    canvas.percentile_mark({ruler.at(row.tail[rank]), y}, rank + 1, row.ink);
  }
}

void draw_marks(Canvas& canvas, const RowPlot& plot, const PlotRow& row, const Ruler& ruler,
                double y) {
  if (!ruler.scale.can_place(row.value)) return;
  canvas.begin_tooltip(tooltip_of(row, plot.axis.unit));
  if (plot.kind == RowPlot::Kind::kBars) draw_bar(canvas, row, ruler, y);
  if (ruler.can_place(row.interval)) {
    canvas.whisker({ruler.at(row.interval->low), y}, {ruler.at(row.interval->high), y});
  }
  if (plot.kind == RowPlot::Kind::kDots) draw_dots(canvas, row, ruler, y);
  canvas.end_group();
}

void draw_verticals(Canvas& canvas, const RowPlot& plot, const Ruler& ruler, double top,
                    double bottom) {
  for (const Tick& tick : ruler.scale.ticks()) {
    const double x = ruler.at(tick.value);
    canvas.line({x, top}, {x, bottom}, tick.value == 0 ? "base" : "grid");
  }
  if (plot.guide && ruler.scale.can_place(plot.guide->value)) {
    const double x = ruler.at(plot.guide->value);
    canvas.line({x, top}, {x, bottom}, "guide");
  }
}

}  // namespace

double draw_plot(Canvas& canvas, const RowPlot& plot, double top, double width) {
  const RowLayout layout = lay_out(plot, width);
  const Ruler ruler{
      Scale(plot.axis, plotted(plot), static_cast<int>((layout.right - layout.left) / 42)),
      layout.left, layout.right};
  if (plot.guide && ruler.scale.can_place(plot.guide->value)) {
    const std::string& label = plot.guide->label;
    canvas.text({centre_within(ruler.at(plot.guide->value), label, kSmallType, width), top + 10},
                label, kSmallType, Anchor::kMiddle);
    top += 15;
  }
  const double bottom = top + layout.pitch * static_cast<double>(plot.rows.size());
  if (!layout.labels_above) draw_verticals(canvas, plot, ruler, top, bottom);
  double y = top + layout.pitch - kRowHeight / 2;
  for (const PlotRow& row : plot.rows) {
    if (layout.labels_above) draw_verticals(canvas, plot, ruler, y - 7, y + 7);
    canvas.fitted_text({0, layout.labels_above ? y - 10 : y + 4}, row.label, type_of(row), width);
    draw_marks(canvas, plot, row, ruler, y);
    canvas.text({width, y + 4}, text_of(row, plot.axis.unit), type_of(row), Anchor::kEnd);
    y += layout.pitch;
  }
  return draw_x_axis(canvas, plot.axis, ruler, bottom, width);
}

}  // namespace weir::tool::report
