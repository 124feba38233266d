// Results go to standard output; progress, notes and errors go to standard error.
// Any thread may call these, and none of them garbles a progress bar.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weir::tool::cli {

// Writes results as they are: escape users' text first. A failed write makes the exit code 2.
void print(std::string_view text);

// These add the line's end, and make the text safe for a terminal.
void note(std::string_view text);
void warn(std::string_view text);          // "weir: warning: ..."
void report_error(std::string_view text);  // "weir: error: ..."

enum class Style { kPlain, kGood, kBad, kWarning, kDim, kBold };

// Whether standard output is a terminal that wants colour. Honours NO_COLOR and TERM=dumb.
bool use_color();

// `text` in that style if `color` is set.
std::string styled(std::string_view text, Style style, bool color = use_color());

// Breaks a paragraph at spaces to fit `width`; lines after the first begin with `indent` spaces.
std::string wrap(std::string_view text, std::size_t width = 100, std::size_t indent = 0);

namespace internal {

bool errors_go_to_terminal();
std::size_t error_terminal_width();
// Keeps `line` as the terminal's last line, below all other output. An empty one removes it.
void set_status_line(std::string line);
// The errno of the first print that failed since the last call, or 0.
int take_output_error();

}  // namespace internal
}  // namespace weir::tool::cli
