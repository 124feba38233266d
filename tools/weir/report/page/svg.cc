#include "tools/weir/report/page/svg.h"

#include <algorithm>
#include <array>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/report/page/canvas.h"
#include "tools/weir/report/page/plots.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

constexpr Spot kSwatchSize{26, 14};
constexpr double kFileWidth = 760;
constexpr double kFileMargin = 22;
constexpr double kFileGap = 28;
constexpr double kFileContent = kFileWidth - 2 * kFileMargin;

double draw_panel(Canvas& canvas, const Panel& panel, double width) {
  double y = canvas.paragraph({0, 0}, panel.title, kTitleType, width, 2);
  y = canvas.paragraph({0, y}, panel.subtitle, kSmallType, width, 2);
  if (panel.emulated) {
    y = canvas.paragraph({0, y}, "Emulated: not a measurement of any CPU", kAlertType, width, 1);
  }
  return std::visit([&](const auto& plot) { return draw_plot(canvas, plot, y + 6, width); },
                    panel.plot);
}

void draw_swatch(Canvas& canvas, const LegendEntry& entry) {
  using Mark = LegendEntry::Mark;
  constexpr Spot kCentre{kSwatchSize.x / 2, kSwatchSize.y / 2};
  constexpr std::array<Spot, 2> kAcross{{{1, kCentre.y}, {kSwatchSize.x - 1, kCentre.y}}};
  switch (entry.mark) {
    case Mark::kBar:
      return canvas.bar({5, 2}, {18, 10}, entry.ink);
    case Mark::kLine:
      canvas.polyline(kAcross, entry.ink);
      return canvas.marker(kCentre, entry.ink);
    case Mark::kInterval:
      return canvas.whisker(kAcross[0], kAcross[1]);
    case Mark::kGuide:
      return canvas.line(kAcross[0], kAcross[1], "guide");
    case Mark::kDot:
      return canvas.percentile_mark(kCentre, 0, entry.ink);
    case Mark::kFirstTail:
      return canvas.percentile_mark(kCentre, 1, entry.ink);
    case Mark::kSecondTail:
      return canvas.percentile_mark(kCentre, 2, entry.ink);
  }
}

double draw_legend(Canvas& canvas, const std::vector<LegendEntry>& legend, double top) {
  if (legend.empty()) return top;
  Spot at{kFileMargin, top + 10};
  for (const LegendEntry& entry : legend) {
    const std::string label = fit_text(entry.label, 300, kLabelType.size);
    const double width = kSwatchSize.x + 4 + text_width(label, kLabelType.size);
    if (at.x + width > kFileWidth - kFileMargin) at = {kFileMargin, at.y + 20};
    canvas.begin_offset(at);
    draw_swatch(canvas, entry);
    canvas.text({kSwatchSize.x + 4, 11}, label, kLabelType);
    canvas.end_group();
    at.x += width + 10;
  }
  return at.y + kSwatchSize.y;
}

double draw_panels(Canvas& canvas, std::span<const Panel> panels, double top) {
  const std::size_t columns = panels.size() > 1 ? 2 : 1;
  const double width = columns == 1 ? kFileContent : (kFileContent - kFileGap) / 2;
  double bottom = top;
  for (std::size_t i = 0; i < panels.size(); ++i) {
    const bool first_in_row = i % columns == 0;
    if (first_in_row) top = bottom + 18;
    canvas.begin_offset({first_in_row ? kFileMargin : kFileMargin + width + kFileGap, top});
    bottom = std::max(bottom, top + draw_panel(canvas, panels[i], width));
    canvas.end_group();
  }
  return bottom;
}

}  // namespace

std::string panel_element(const Panel& panel, double width, std::string_view style) {
  Canvas canvas;
  const double height = draw_panel(canvas, panel, width);
  return canvas.element({width, height}, style,
                        io::cat("Chart: ", brief(panel.title), ' ', brief(panel.subtitle)));
}

std::string swatch_element(const LegendEntry& entry) {
  Canvas canvas;
  draw_swatch(canvas, entry);
  return canvas.element(kSwatchSize, "swatch", "key");
}

std::string render_svg(const Chart& chart) {
  const std::size_t shown = std::min(chart.leading, chart.panels.size());
  std::string footer = chart.provenance;
  if (shown < chart.panels.size()) {
    footer += io::cat(" The first ", shown, " of ", chart.panels.size(), " panels.");
  }
  Canvas canvas;
  double y = canvas.paragraph({kFileMargin, 16}, chart.title, kHeadingType, kFileContent, 2);
  y = canvas.paragraph({kFileMargin, y + 2}, chart.caption, kCaptionType, kFileContent, 5);
  y = draw_legend(canvas, chart.legend, y);
  y = draw_panels(canvas, std::span(chart.panels).first(shown), y);
  y = canvas.paragraph({kFileMargin, y + 10}, footer, kSmallType, kFileContent, 3);
  return canvas.file({kFileWidth, y + 16}, chart.title + ". " + chart.caption);
}

}  // namespace weir::tool::report
