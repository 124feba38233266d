// Fits text into a width without a font at hand. Widths are estimates that err on the wide side.
// Text is cut only between UTF-8 characters.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir::tool::report {

double text_width(std::string_view text, double font_size);

// Drops the middle of a text that is too wide, since names tend to differ at their ends.
std::string fit_text(std::string_view text, double width, double font_size);

// Breaks at spaces; the last line holds what is left, fitted.
std::vector<std::string> wrap_text(std::string_view text, double width, double font_size,
                                   std::size_t most_lines);

// A user's name, short enough to stand in a sentence.
std::string brief(std::string_view name);

}  // namespace weir::tool::report
