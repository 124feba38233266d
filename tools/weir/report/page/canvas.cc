#include "tools/weir/report/page/canvas.h"

#include <array>
#include <cmath>

#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

// Outlines around the current point.
constexpr std::string_view kCircle = "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0";
constexpr std::string_view kSquare = "m-3.5-3.5h7v7h-7z";
constexpr std::string_view kDiamond = "m0-5l5 5-5 5-5-5z";
constexpr std::string_view kTriangle = "m0-5l4.8 8.4h-9.6z";
constexpr std::string_view kWedge = "m0 5l4.8-8.4h-9.6z";
constexpr std::string_view kCross = "m-4-4l8 8m0-8l-8 8";
constexpr std::string_view kPlus = "m-5 0h10m-5-5v10";
constexpr std::string_view kStroke = "m0-5v10";

struct Swatch {
  std::string_view light;
  std::string_view dark;
  std::string_view marker;
  std::string_view dashes;
};

// By Ink. The hues are Okabe and Ito's and then Tol's, which stay apart under each kind of colour
// blindness. Markers on lines are hollow and lines are dashed, since strategies often coincide
// exactly.
constexpr std::array<Swatch, 13> kSwatches{{
    {"#0072b2", "#4ba6e8", kCircle, "none"},
    {"#d55e00", "#f5813f", kSquare, "7 4"},
    {"#009e73", "#2ec79b", kTriangle, "none"},
    {"#c48500", "#f0c64a", kDiamond, "2 4"},
    {"#c0629a", "#e09ac3", kWedge, "none"},
    {"#3a9fd6", "#b3e0fb", kCross, "7 4"},
    {"#22272e", "#e6e9ed", kPlus, "2 4"},
    {"#882255", "#e0719e", kTriangle, "7 4"},
    {"#808026", "#c4c45a", kWedge, "2 4"},
    {"#332288", "#9d92e8", kDiamond, "7 4"},
    {"#2f8f80", "#6fd0c0", kSquare, "2 4"},
    {"#8a939f", "#78828f", kCircle, "none"},
    {"#8a939f", "#78828f", kCircle, "none"},
}};

constexpr std::string_view kShapeStyle = R"css(
svg text{font:12px -apple-system,BlinkMacSystemFont,"Segoe UI",Roboto,Inter,"Noto Sans",Helvetica,Arial,sans-serif;fill:#1c2128}
svg .heading{font-size:17px;font-weight:600}svg .title{font-size:13px;font-weight:600}svg .strong{font-weight:600}
svg .small,svg .caption{fill:#59626d}svg .small{font-size:11px}svg .alert{font-size:11px;font-weight:600;fill:#a84300}
svg .middle{text-anchor:middle}svg .end{text-anchor:end}
svg .paper{fill:#fff;stroke:#d8dde3}svg .grid{stroke:#e7eaee}svg .base{stroke:#9aa3ad}
svg .guide,svg .whisker{stroke:#1c2128;fill:none}svg .guide{stroke-dasharray:4 3}svg .whisker{stroke-width:1.2}
svg .reach{stroke:#c3c9d1;stroke-width:1.5}
svg .solid{fill:currentColor;stroke:currentColor}svg .hollow{fill:none;stroke:currentColor;stroke-width:1.4}
svg .trace{fill:none;stroke:currentColor;stroke-width:1.7;stroke-linejoin:round}
svg .shade{fill:currentColor;fill-opacity:.2}
)css";

constexpr std::string_view kDarkShapeStyle = R"css(
svg text{fill:#e6e9ed}svg .small,svg .caption{fill:#a0a9b4}svg .alert{fill:#f9a56b}
svg .paper{fill:#12161c;stroke:#303842}svg .grid{stroke:#262d36}svg .base{stroke:#5c6673}
svg .guide,svg .whisker{stroke:#e6e9ed}svg .reach{stroke:#48515d}
)css";

double tenths(double value) { return std::round(value * 10) / 10 + 0.0; }

std::string coordinates(Spot spot) { return io::cat(tenths(spot.x), ' ', tenths(spot.y)); }

std::string inked(std::string_view style, Ink ink) {
  return io::cat(style, " k", static_cast<int>(ink));
}

std::string filled(Ink ink) { return inked(ink == Ink::kOutline ? "hollow" : "solid", ink); }

std::string svg_attributes(Spot size, std::string_view description) {
  return io::cat("viewBox=\"0 0 ", coordinates(size), "\" width=\"", tenths(size.x), "\" height=\"",
                 tenths(size.y), R"(" role="img" aria-label=")", io::escape_xml(description), '"');
}

}  // namespace

void Canvas::text(Spot at, std::string_view text, Type type, Anchor anchor) {
  constexpr std::array<std::string_view, 3> kAnchors{"", " middle", " end"};
  markup_ += io::cat("<text x=\"", tenths(at.x), "\" y=\"", tenths(at.y), "\" class=\"", type.style,
                     kAnchors.at(static_cast<std::size_t>(anchor)), "\">", io::escape_xml(text),
                     "</text>");
}

void Canvas::fitted_text(Spot at, std::string_view text, Type type, double width) {
  const std::string fitted = fit_text(text, width, type.size);
  if (fitted != text) begin_tooltip(text);
  this->text(at, fitted, type);
  if (fitted != text) end_group();
}

double Canvas::paragraph(Spot top_left, std::string_view text, Type type, double width,
                         std::size_t most_lines) {
  double y = top_left.y;
  for (const std::string& words : wrap_text(text, width, type.size, most_lines)) {
    this->text({top_left.x, y + type.size}, words, type);
    y += std::round(type.size * 1.35);
  }
  return y;
}

void Canvas::line(Spot from, Spot to, std::string_view style) {
  shape(from, "L" + coordinates(to), style);
}

void Canvas::polyline(std::span<const Spot> spots, Ink ink) {
  if (spots.size() < 2) return;
  std::string outline;
  for (const Spot spot : spots.subspan(1)) outline += "L" + coordinates(spot);
  shape(spots.front(), outline, inked("trace", ink));
}

void Canvas::shade(std::span<const Spot> corners, Ink ink) {
  if (corners.size() < 3) return;
  std::string outline;
  for (const Spot spot : corners.subspan(1)) outline += "L" + coordinates(spot);
  shape(corners.front(), outline + 'z', inked("shade", ink));
}

void Canvas::bar(Spot top_left, Spot size, Ink ink) {
  shape(top_left, io::cat('h', tenths(size.x), 'v', tenths(size.y), 'h', tenths(-size.x), 'z'),
        filled(ink));
}

void Canvas::marker(Spot at, Ink ink) {
  shape(at, kSwatches.at(static_cast<std::size_t>(ink)).marker, inked("hollow", ink));
}

void Canvas::percentile_mark(Spot at, std::size_t rank, Ink ink) {
  if (rank == 0) {
    shape(at, kCircle, filled(ink));
  } else {
    shape(at, rank == 1 ? kDiamond : kStroke, inked("hollow", ink));
  }
}

void Canvas::whisker(Spot from, Spot to) {
  const std::string_view cap = from.y == to.y ? "m0-3v6m0-3" : "m-3 0h6m-3 0";
  shape(from, io::cat(cap, 'L', coordinates(to), cap), "whisker");
}

void Canvas::begin_tooltip(std::string_view text) {
  markup_ += io::cat("<g><title>", io::escape_xml(fit_text(text, 200, 1)), "</title>");
}

void Canvas::begin_offset(Spot offset) {
  markup_ += io::cat("<g transform=\"translate(", coordinates(offset), ")\">");
}

void Canvas::end_group() { markup_ += "</g>\n"; }

void Canvas::shape(Spot at, std::string_view outline, std::string_view style) {
  markup_ += io::cat("<path class=\"", style, "\" d=\"M", coordinates(at), outline, "\"/>");
}

std::string Canvas::element(Spot size, std::string_view style, std::string_view description) const {
  return io::cat("<svg class=\"", style, "\" ", svg_attributes(size, description), '>', markup_,
                 "</svg>");
}

// The background is opaque because a viewer's theme need not be that of the page around the image.
std::string Canvas::file(Spot size, std::string_view description) const {
  return io::cat("<svg xmlns=\"http://www.w3.org/2000/svg\" ", svg_attributes(size, description),
                 ">\n<style>", chart_style(), "</style>\n",
                 R"(<rect class="paper" x="0.5" y="0.5" rx="8" width=")", tenths(size.x - 1),
                 "\" height=\"", tenths(size.y - 1), "\"/>\n", markup_, "</svg>\n");
}

std::string chart_style() {
  std::string light(kShapeStyle);
  std::string dark(kDarkShapeStyle);
  for (std::size_t ink = 0; ink < kSwatches.size(); ++ink) {
    const Swatch& swatch = kSwatches.at(ink);
    light += io::cat(".k", ink, "{color:", swatch.light, "}.trace.k", ink,
                     "{stroke-dasharray:", swatch.dashes, '}');
    dark += io::cat(".k", ink, "{color:", swatch.dark, '}');
  }
  return io::cat(light, "\n@media screen and (prefers-color-scheme:dark){", dark, "}\n");
}

}  // namespace weir::tool::report
