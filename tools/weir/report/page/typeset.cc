#include "tools/weir/report/page/typeset.h"

#include <algorithm>
#include <array>
#include <utility>

namespace weir::tool::report {
namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

// In ems, and for ASCII no less than in DejaVu Sans: the widest of the usual faces, and on many
// Linux machines the only one. A character's whole width is charged to its first byte.
double byte_width(char byte) {
  constexpr std::array<std::pair<std::string_view, double>, 4> kWidths{
      {{" ',-./:;IJ\\fijl|", 0.37}, {"!()[]rt", 0.44}, {"#&+<=>^w~", 0.84}, {"%@MWm", 1.0}}};
  const auto code = static_cast<unsigned char>(byte);
  if (continues_character(byte)) return 0;
  if (code >= 0xF0U) return 1.3;
  if (code >= 0xE0U || code < 0x20U) return 1.0;
  if (code >= 0x80U) return 0.79;
  for (const auto& [characters, width] : kWidths) {
    if (characters.find(byte) != std::string_view::npos) return width;
  }
  return byte >= 'A' && byte <= 'Z' ? 0.79 : 0.64;
}

std::size_t prefix_within(std::string_view text, double ems) {
  std::size_t length = 0;
  for (; length < text.size(); ++length) {
    ems -= byte_width(text[length]);
    if (ems < 0) break;
  }
  return length;
}

std::size_t suffix_within(std::string_view text, double ems) {
  std::size_t start = text.size();
  for (std::size_t at = text.size(); at-- > 0;) {
    ems -= byte_width(text[at]);
    if (ems < 0) break;
    if (!continues_character(text[at])) start = at;
  }
  return start;
}

}  // namespace

double text_width(std::string_view text, double font_size) {
  double ems = 0;
  for (const char byte : text) ems += byte_width(byte);
  return ems * font_size;
}

std::string fit_text(std::string_view text, double width, double font_size) {
  if (text_width(text, font_size) <= width + 1e-6) return std::string(text);
  const double half = std::max(0.0, width / font_size - 1) / 2;
  return std::string(text.substr(0, prefix_within(text, half))) + "…" +
         std::string(text.substr(suffix_within(text, half)));
}

std::vector<std::string> wrap_text(std::string_view text, double width, double font_size,
                                   std::size_t most_lines) {
  std::vector<std::string> lines;
  while (lines.size() + 1 < most_lines) {
    const std::size_t fits = prefix_within(text, width / font_size);
    if (fits == text.size()) break;
    const std::size_t space = text.rfind(' ', fits);
    const bool at_space = space != std::string_view::npos && space > 0;
    lines.emplace_back(text.substr(0, at_space ? space : fits));
    text.remove_prefix(at_space ? space + 1 : fits);
  }
  if (!text.empty()) lines.push_back(fit_text(text, width, font_size));
  return lines;
}

std::string brief(std::string_view name) { return fit_text(name, 48, 1); }

}  // namespace weir::tool::report
