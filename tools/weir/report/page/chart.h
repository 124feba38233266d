// What a chart shows, with nothing of how it is drawn. All text is plain, never markup.
//
// A chart is a grid of small panels, each as wide as a phone, so that one drawing serves every
// screen. Any double may appear: one that has no place on its axis is not drawn.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "bench/stats/summary.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::report {

// Each ink has a colour and a marker shape of its own, so none is told apart by hue alone.
enum class Ink {
  kBlue,
  kVermilion,
  kGreen,
  kOrange,
  kPurple,
  kSky,
  kBlack,
  kWine,
  kOlive,
  kIndigo,
  kTeal,
  kGrey,
  kOutline
};

using bench::stats::Interval;
using io::Unit;

struct Tick {
  double value = 0;
  std::string label{};
};

struct Axis {
  enum class Kind { kFromZero, kFitted, kLog };
  std::string title{};
  Unit unit = Unit::kPlain;
  Kind kind = Kind::kFromZero;
  std::vector<double> also_covers{};  // values to make room for beside those drawn
  std::vector<Tick> ticks{};          // round numbers if empty
};

// A labelled line across a plot: a limit, or parity.
struct Guide {
  double value = 0;
  std::string label{};
};

struct PlotRow {
  std::string label{};
  Ink ink = Ink::kGrey;
  bool strong = false;
  double value = 0;
  std::optional<Interval> interval{};
  std::vector<double> tail{};  // kDots: p99 and p99.9, where `value` is p50
  double lost = 0;             // kBars: the part of `value` to draw as lost
  std::string text{};          // printed beside the row; `value` if empty
  std::string remark{};        // ends the tooltip
};

// One labelled row for each thing compared.
struct RowPlot {
  enum class Kind { kBars, kDots };
  Kind kind = Kind::kBars;
  Axis axis{};
  std::vector<PlotRow> rows{};
  std::optional<Guide> guide{};
};

struct PlotPoint {
  double x = 0;
  double y = 0;
  std::optional<Interval> interval{};
  std::string label{};  // printed beside the point where there is room
  std::string place{};  // names x in the tooltip, where a number would not
};

struct PlotLine {
  std::string name{};
  Ink ink = Ink::kBlue;
  bool markers = true;
  std::vector<PlotPoint> points{};
  bool band = false;  // the intervals are shaded as one area, in place of whiskers
};

struct LinePlot {
  Axis x{};
  Axis y{};
  std::vector<PlotLine> lines{};
  std::optional<Guide> guide{};  // at a height
  std::vector<Guide> events{};   // at places along x
};

struct Panel {
  std::string title{};
  std::string subtitle{};
  std::string fold{};  // names the fold that hides it, with its neighbours of the same name
  bool emulated = false;
  std::variant<RowPlot, LinePlot> plot{};
};

struct LegendEntry {
  enum class Mark { kBar, kLine, kDot, kInterval, kGuide, kFirstTail, kSecondTail };
  std::string label{};
  Mark mark = Mark::kBar;
  Ink ink = Ink::kGrey;
};

struct Chart {
  std::string id{};  // the page's anchor, and the name that --chart takes
  std::string title{};
  std::string caption{};
  std::string provenance{};  // where the numbers came from, for a chart that travels alone
  std::vector<LegendEntry> legend{};
  std::vector<Panel> panels{};
  std::size_t leading = 6;  // panels after these are folded away
  std::size_t columns = 3;  // on a wide screen
};

// Gives each named series one ink in all of a chart's panels, in order of first appearance.
class SeriesKey {
 public:
  // Adds the point to that series' line. A series for which no ink is left is not drawn.
  void extend(LinePlot& plot, const std::string& name, PlotPoint point);

  const std::vector<LegendEntry>& legend() const { return legend_; }

 private:
  std::vector<LegendEntry> legend_;
};

std::vector<LegendEntry> percentile_legend(Ink ink);

// Every value that the plot places on that axis.
std::vector<double> plotted(const RowPlot& plot);
std::vector<double> plotted_x(const LinePlot& plot);
std::vector<double> plotted_y(const LinePlot& plot);

// Gives the panels one scale for their values, so that lengths can be compared across them.
// Emulated panels keep their own.
void share_scale(std::span<Panel> panels);

}  // namespace weir::tool::report
