#include "tools/weir/base/io/internal/lenient_json.h"

#include <algorithm>
#include <limits>

#include "tools/weir/base/io/strings.h"

namespace weir::tool::io::internal {
namespace {

std::size_t leading_string_size(std::string_view text) {
  std::size_t size = 1;
  while (size < text.size() && text[size] != '"') size += text[size] == '\\' ? 2U : 1U;
  return std::min(size + 1, text.size());
}

// Of an unclosed comment, only the start is left for the parser to refuse.
std::optional<std::size_t> leading_comment_size(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  const std::size_t end = text.starts_with("/*") ? text.find("*/", 2) : std::string_view::npos;
  if (end == std::string_view::npos) return std::nullopt;
  return end + 2;
}

bool precedes_value(char mark) { return mark == ':' || mark == ',' || mark == '['; }

}  // namespace

std::optional<NonFinite> leading_non_finite(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::size_t sign = negative || text.starts_with('+') ? 1 : 0;
  if (text.size() < sign + 3 || text[sign] < 'A') return std::nullopt;
  const std::string word = to_lower(text.substr(sign, 8));
  const double infinity = (negative ? -1 : 1) * std::numeric_limits<double>::infinity();
  if (word == "infinity") return NonFinite{infinity, sign + 8};
  if (word.starts_with("inf")) return NonFinite{infinity, sign + 3};
  if (word.starts_with("nan")) return NonFinite{std::numeric_limits<double>::quiet_NaN(), sign + 3};
  return std::nullopt;
}

std::optional<std::string> make_strict(std::string_view text, const JsonOptions& options) {
  std::optional<std::string> strict;
  if (!options.allow_comments && !options.allow_non_finite) return strict;
  const auto blank = [&](std::size_t offset, std::size_t size) {
    if (!strict) strict.emplace(text);
    strict->replace(offset, size, size, ' ');
  };
  char previous = ':';  // The last mark outside strings and comments.
  std::size_t comma_after_value =
      0;  // Its offset, if that mark is one. No value precedes offset 0.
  for (std::size_t offset = 0, size = 1; offset < text.size(); offset += std::exchange(size, 1)) {
    const char mark = text[offset];
    if (mark == ' ' || mark == '\n' || mark == '\t' || mark == '\r') continue;
    const std::string_view rest = text.substr(offset);
    if (mark == '/') {
      const auto comment = options.allow_comments ? leading_comment_size(rest) : std::nullopt;
      if (!comment) break;
      size = *comment;
      blank(offset, size);
      continue;
    }
    if (mark == '"') {
      size = leading_string_size(rest);
    } else if (mark == ']' || mark == '}') {
      if (options.allow_comments && comma_after_value > 0) blank(comma_after_value, 1);
    } else if (options.allow_non_finite && precedes_value(previous)) {
      if (const auto number = leading_non_finite(rest)) {
        size = number->size;
        blank(offset, size);
        (*strict)[offset] = '0';
      }
    }
    comma_after_value = 0;
    if (mark == ',' && !precedes_value(previous) && previous != '{') comma_after_value = offset;
    previous = mark;
  }
  return strict;
}

}  // namespace weir::tool::io::internal
