#include <algorithm>
#include <cmath>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/page/plots.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

struct Frame {
  Ruler x;
  Ruler y;
  double width;

  bool holds(const PlotPoint& point) const {
    return x.scale.can_place(point.x) && y.scale.can_place(point.y);
  }
  Spot at(const PlotPoint& point) const { return {x.at(point.x), y.at(point.y)}; }
};

Frame frame_of(const LinePlot& plot, double top, double width) {
  Scale y(plot.y, plotted_y(plot), 5);
  double labels = 28;
  for (const Tick& tick : y.ticks()) {
    labels = std::max(labels, text_width(tick.label, kSmallType.size));
  }
  const double left = labels + 9;
  const double right = width - 8;
  const double height = std::clamp(width * 0.45, 150.0, 230.0);
  return {{Scale(plot.x, plotted_x(plot), static_cast<int>((right - left) / 55)), left, right},
          {std::move(y), top + height, top},
          width};
}

void draw_grid(Canvas& canvas, const Frame& frame) {
  for (const Tick& tick : frame.y.scale.ticks()) {
    const double y = frame.y.at(tick.value);
    canvas.line({frame.x.start, y}, {frame.x.end, y}, "grid");
    canvas.text({frame.x.start - 8, y + 4}, tick.label, kSmallType, Anchor::kEnd);
  }
  canvas.line({frame.x.start, frame.y.start}, {frame.x.end, frame.y.start}, "base");
  for (const Tick& tick : frame.x.scale.ticks()) {
    const double x = frame.x.at(tick.value);
    canvas.line({x, frame.y.start}, {x, frame.y.start + 3}, "base");
  }
}

// A point that cannot be placed leaves a gap. One between two gaps always gets a marker.
void draw_trace(Canvas& canvas, const PlotLine& line, const Frame& frame) {
  std::vector<Spot> run;
  const auto finish_run = [&] {
    if (run.size() == 1 && !line.markers) canvas.marker(run.front(), line.ink);
    canvas.polyline(run, line.ink);
    run.clear();
  };
  for (const PlotPoint& point : line.points) {
    if (frame.holds(point)) {
      run.push_back(frame.at(point));
    } else {
      finish_run();
    }
  }
  finish_run();
}

void draw_band(Canvas& canvas, const PlotLine& line, const Frame& frame) {
  std::vector<Spot> corners;
  for (const PlotPoint& point : line.points) {
    if (!frame.holds(point) || !frame.y.can_place(point.interval)) continue;
    const double x = frame.x.at(point.x);
    corners.insert(corners.begin(), {x, frame.y.at(point.interval->low)});
    corners.push_back({x, frame.y.at(point.interval->high)});
  }
  canvas.shade(corners, line.ink);
}

void draw_markers(Canvas& canvas, const LinePlot& plot, const PlotLine& line, const Frame& frame) {
  for (const PlotPoint& point : line.points) {
    if (!frame.holds(point)) continue;
    const Spot spot = frame.at(point);
    canvas.begin_tooltip(io::cat(brief(line.name), " at ",
                                 point.place.empty() ? io::show(point.x, plot.x.unit) : point.place,
                                 ": ", with_interval(point.y, point.interval, plot.y.unit)));
    if (!line.band && frame.y.can_place(point.interval)) {
      canvas.whisker({spot.x, frame.y.at(point.interval->low)},
                     {spot.x, frame.y.at(point.interval->high)});
    }
    canvas.marker(spot, line.ink);
    canvas.end_group();
  }
}

// Writes short labels, first come first served, and drops one that would overprint another.
class Labeller {
 public:
  Labeller(Canvas& canvas, double width) : canvas_(&canvas), width_(width) {}

  void offer(Spot near, std::string_view text) {
    if (text.empty()) return;
    const Label label{{centre_within(near.x, text, kSmallType, width_), near.y},
                      text_width(text, kSmallType.size)};
    const bool collides = std::any_of(placed_.begin(), placed_.end(), [&](const Label& other) {
      return std::abs(other.at.y - label.at.y) < 13 &&
             std::abs(other.at.x - label.at.x) < (other.width + label.width) / 2 + 2;
    });
    if (collides) return;
    placed_.push_back(label);
    canvas_->text(label.at, text, kSmallType, Anchor::kMiddle);
  }

 private:
  struct Label {
    Spot at;
    double width;
  };

  Canvas* canvas_;
  double width_;
  std::vector<Label> placed_;
};

void draw_annotations(Canvas& canvas, const LinePlot& plot, const Frame& frame) {
  Labeller labeller(canvas, frame.width);
  if (plot.guide && frame.y.scale.can_place(plot.guide->value)) {
    const double y = frame.y.at(plot.guide->value);
    canvas.line({frame.x.start, y}, {frame.x.end, y}, "guide");
    labeller.offer({frame.x.end, y - 5}, plot.guide->label);
  }
  for (const Guide& event : plot.events) {
    const double x = frame.x.at(event.value);
    canvas.line({x, frame.y.start}, {x, frame.y.end}, "guide");
    labeller.offer({x, frame.y.end - 4}, event.label);
  }
  for (const PlotLine& line : plot.lines) {
    for (const PlotPoint& point : line.points) {
      if (!frame.holds(point)) continue;
      // Above and to the right, which is clear of both a level line and an upright one.
      const double aside = 5 + text_width(point.label, kSmallType.size) / 2;
      labeller.offer({frame.at(point).x + aside, frame.at(point).y - 7}, point.label);
    }
  }
}

}  // namespace

double draw_plot(Canvas& canvas, const LinePlot& plot, double top, double width) {
  canvas.fitted_text({0, top + 9}, axis_title(plot.y), kSmallType, width);
  const Frame frame = frame_of(plot, top + 30, width);
  draw_grid(canvas, frame);
  for (const PlotLine& line : plot.lines) {
    if (line.band) draw_band(canvas, line, frame);
  }
  for (const PlotLine& line : plot.lines) draw_trace(canvas, line, frame);
  for (const PlotLine& line : plot.lines) {
    if (line.markers) draw_markers(canvas, plot, line, frame);
  }
  draw_annotations(canvas, plot, frame);
  return draw_x_axis(canvas, plot.x, frame.x, frame.y.start + 3, width);
}

}  // namespace weir::tool::report
