// Keeps users' text as text in each place that weir writes it. Every result is valid UTF-8.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace weir::tool::io {

// One line that cannot command a terminal: controls, direction overrides and bytes that are not
// UTF-8 are spelt out, as in \n, \x1b and \u202e. So is the first character of what a CI system
// would obey in its log, such as "::error::".
std::string escape_terminal(std::string_view text);

// The same, but line ends and tabs stay.
std::string escape_terminal_lines(std::string_view text);

// JSON text that cannot command a terminal either. Its value stays the same.
std::string escape_json_controls(std::string_view json);

// Inline Markdown, also inside a table's cell. It makes no link, markup or @mention.
std::string escape_markdown(std::string_view text);

// One CSV field. Text that a spreadsheet would take for a formula gets a leading apostrophe;
// plain numbers such as -1.5 and +11.1% do not.
std::string escape_csv(std::string_view text);

// Text or a quoted attribute's value in HTML, SVG or XML. What XML forbids becomes U+FFFD.
// It stays on one line, and holds no command for a CI log that it is printed into.
std::string escape_xml(std::string_view text);

// A command line that a POSIX shell would split back into these words.
std::string shell_line(const std::vector<std::string>& words);

// The terminal columns that `text` takes: wide characters count 2, and combining ones 0.
std::size_t display_width(std::string_view text);

// At most `width` columns of `text`, ending in "..." where it was cut.
std::string ellipsize(std::string_view text, std::size_t width);

}  // namespace weir::tool::io
