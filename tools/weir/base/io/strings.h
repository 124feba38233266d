// Small string helpers for messages. They take std::string_view, which Abseil's own do not in
// every distribution's build.
#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir::tool::io {

// The shortest text that reads back as the same double, in every locale.
std::string shortest_decimal(double value);

namespace internal {

inline void append_piece(std::string& out, std::string_view text) { out += text; }
inline void append_piece(std::string& out, char letter) { out += letter; }
inline void append_piece(std::string& out, double value) { out += shortest_decimal(value); }

template <std::integral Integer>
void append_piece(std::string& out, Integer value) {
  out += std::to_string(value);
}

}  // namespace internal

// Joins strings, characters and numbers: cat("line ", 7, ": ", name).
template <class... Pieces>
std::string cat(const Pieces&... pieces) {
  std::string out;
  (internal::append_piece(out, pieces), ...);
  return out;
}

// Without the ASCII white space at either end.
std::string_view trim(std::string_view text);

// With ASCII letters in lower case.
std::string to_lower(std::string_view text);

// Every piece between separators, empty ones included. The pieces point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

// "a", "a and b", "a, b and c", or past `most` of them "a, b, c and 4 more".
std::string in_words(const std::vector<std::string>& items, std::size_t most = 6);

// A user's text for a message: in double quotes, safe on a terminal, and cut short if long.
std::string quote(std::string_view text);

// The candidate that `word` is most likely a misspelling of, if any is near enough.
std::optional<std::string_view> closest(std::string_view word,
                                        const std::vector<std::string_view>& candidates);

// The end of a message about an unknown word: `did you mean "x"?`, or else `expected a, b or c`.
std::string suggest(std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace weir::tool::io
