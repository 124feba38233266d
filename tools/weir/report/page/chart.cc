#include "tools/weir/report/page/chart.h"

#include <algorithm>
#include <cmath>

#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

void add_with_interval(std::vector<double>& values, double value,
                       const std::optional<Interval>& interval) {
  values.push_back(value);
  if (interval) values.insert(values.end(), {interval->low, interval->high});
}

Axis& value_axis(Panel& panel) {
  if (auto* rows = std::get_if<RowPlot>(&panel.plot)) return rows->axis;
  return std::get<LinePlot>(panel.plot).y;
}

}  // namespace

void SeriesKey::extend(LinePlot& plot, const std::string& name, PlotPoint point) {
  const std::string label = brief(name);
  const auto entry = std::find_if(legend_.begin(), legend_.end(),
                                  [&](const LegendEntry& known) { return known.label == label; });
  const auto ink = static_cast<Ink>(entry - legend_.begin());
  if (ink == Ink::kOutline) return;
  if (entry == legend_.end()) legend_.push_back({label, LegendEntry::Mark::kLine, ink});
  auto line = std::find_if(plot.lines.begin(), plot.lines.end(),
                           [&](const PlotLine& drawn) { return drawn.ink == ink; });
  if (line == plot.lines.end()) line = plot.lines.insert(line, {.name = name, .ink = ink});
  line->points.push_back(std::move(point));
}

std::vector<LegendEntry> percentile_legend(Ink ink) {
  return {{"p50", LegendEntry::Mark::kDot, ink},
          {"p99", LegendEntry::Mark::kFirstTail, ink},
          {"p99.9", LegendEntry::Mark::kSecondTail, ink}};
}

std::vector<double> plotted(const RowPlot& plot) {
  std::vector<double> values = plot.axis.also_covers;
  for (const PlotRow& row : plot.rows) {
    add_with_interval(values, row.value, row.interval);
    values.insert(values.end(), row.tail.begin(), row.tail.end());
  }
  if (plot.guide) values.push_back(plot.guide->value);
  return values;
}

std::vector<double> plotted_x(const LinePlot& plot) {
  std::vector<double> values = plot.x.also_covers;
  for (const PlotLine& line : plot.lines) {
    for (const PlotPoint& point : line.points) values.push_back(point.x);
  }
  return values;
}

std::vector<double> plotted_y(const LinePlot& plot) {
  std::vector<double> values = plot.y.also_covers;
  for (const PlotLine& line : plot.lines) {
    for (const PlotPoint& point : line.points) add_with_interval(values, point.y, point.interval);
  }
  if (plot.guide) values.push_back(plot.guide->value);
  return values;
}

void share_scale(std::span<Panel> panels) {
  std::vector<double> all;
  for (const Panel& panel : panels) {
    if (panel.emulated) continue;
    const auto* rows = std::get_if<RowPlot>(&panel.plot);
    for (const double value : rows ? plotted(*rows) : plotted_y(std::get<LinePlot>(panel.plot))) {
      if (std::isfinite(value)) all.push_back(value);
    }
  }
  if (all.empty()) return;
  std::sort(all.begin(), all.end());
  std::vector<double> ends{all.front(), all.back()};
  // A logarithmic axis starts at the least value above zero.
  if (const auto positive = std::upper_bound(all.begin(), all.end(), 0.0); positive != all.end()) {
    ends.push_back(*positive);
  }
  for (Panel& panel : panels) {
    if (!panel.emulated) value_axis(panel).also_covers = ends;
  }
}

}  // namespace weir::tool::report
