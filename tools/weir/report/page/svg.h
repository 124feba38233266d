// Charts as SVG: in pieces for a page, or whole as a file of their own.
#pragma once

#include <string>
#include <string_view>

#include "tools/weir/report/page/chart.h"

namespace weir::tool::report {

// <svg> elements for a page that holds chart_style(). `style` is the element's class.
std::string panel_element(const Panel& panel, double width, std::string_view style);
std::string swatch_element(const LegendEntry& entry);

// The chart's leading panels with its title, legend and provenance, in a light and a dark theme.
std::string render_svg(const Chart& chart);

}  // namespace weir::tool::report
