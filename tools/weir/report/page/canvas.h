// Writes SVG shapes. All text passes through here, and is escaped here.
// Shapes carry classes and no colours: chart_style() gives them a light and a dark theme.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tools/weir/report/page/chart.h"

namespace weir::tool::report {

struct Spot {
  double x = 0;
  double y = 0;
};

struct Type {
  std::string_view style;
  double size;  // for measuring; a bold face measures larger than it is set
};

inline constexpr Type kHeadingType{"heading", 19.4};
inline constexpr Type kTitleType{"title", 14.8};
inline constexpr Type kLabelType{"label", 12};
inline constexpr Type kStrongType{"strong", 13.7};
inline constexpr Type kCaptionType{"caption", 12};
inline constexpr Type kSmallType{"small", 11};
inline constexpr Type kAlertType{"alert", 12.6};

enum class Anchor { kStart, kMiddle, kEnd };

class Canvas {
 public:
  // `at` is on the baseline.
  void text(Spot at, std::string_view text, Type type, Anchor anchor = Anchor::kStart);
  // Shortens a text that is wider than `width`, and keeps the whole of it as a tooltip.
  void fitted_text(Spot at, std::string_view text, Type type, double width);
  // Wraps below `top_left`, and returns the y below the last line.
  double paragraph(Spot top_left, std::string_view text, Type type, double width,
                   std::size_t most_lines);

  void line(Spot from, Spot to, std::string_view style);
  void polyline(std::span<const Spot> spots, Ink ink);
  void shade(std::span<const Spot> corners, Ink ink);
  void bar(Spot top_left, Spot size, Ink ink);
  void marker(Spot at, Ink ink);
  // The first, second or third mark of a row of percentiles.
  void percentile_mark(Spot at, std::size_t rank, Ink ink);
  void whisker(Spot from, Spot to);

  // What is drawn until end_group() shows this tooltip, or moves by this offset.
  void begin_tooltip(std::string_view text);
  void begin_offset(Spot offset);
  void end_group();

  void append(const Canvas& other) { markup_ += other.markup_; }

  // An <svg> element around all that was drawn; `description` is for screen readers.
  std::string element(Spot size, std::string_view style, std::string_view description) const;
  // A whole file, with its own themes and background.
  std::string file(Spot size, std::string_view description) const;

 private:
  void shape(Spot at, std::string_view outline, std::string_view style);

  std::string markup_;
};

// The CSS for what a Canvas draws.
std::string chart_style();

}  // namespace weir::tool::report
