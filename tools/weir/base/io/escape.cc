#include "tools/weir/base/io/escape.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>

#include "tools/weir/base/io/internal/utf8.h"
#include "tools/weir/base/io/strings.h"

namespace weir::tool::io {
namespace {

using internal::Character;

bool in_ranges(char32_t code, std::initializer_list<std::pair<char32_t, char32_t>> ranges) {
  return std::any_of(ranges.begin(), ranges.end(), [code](const auto& range) {
    return code >= range.first && code <= range.second;
  });
}

// Controls, line separators, and marks that reorder the text around them.
bool is_unprintable(char32_t code) {
  if (code < 0xA0) return code < 0x20 || code >= 0x7F;
  return in_ranges(code, {{0x061C, 0x061C}, {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x2069}});
}

// The main blocks only. wcwidth() would depend on the locale, and so would weir's output.
std::size_t columns_of(char32_t code) {
  if (code < 0x300) return 1;
  if (in_ranges(code, {{0x300, 0x36F}, {0x200B, 0x200D}, {0x20D0, 0x20FF}, {0xFE00, 0xFE0F}})) {
    return 0;
  }
  const bool wide = in_ranges(code, {{0x1100, 0x115F},
                                     {0x2E80, 0xA4CF},
                                     {0xAC00, 0xD7A3},
                                     {0xF900, 0xFAFF},
                                     {0xFE30, 0xFE6F},
                                     {0xFF00, 0xFF60},
                                     {0x1F300, 0x1FAFF},
                                     {0x20000, 0x3FFFD}});
  return wide ? 2 : 1;
}

// GitHub, Azure Pipelines and TeamCity obey these anywhere in a line of a log.
bool starts_log_command(std::string_view text) {
  return text.starts_with("##[") || text.starts_with("##vso[") || text.starts_with("##teamcity[");
}

// What follows `bytes`, which lie in `text`, together with them.
std::string_view from(std::string_view bytes, std::string_view text) {
  return text.substr(static_cast<std::size_t>(bytes.data() - text.data()));
}

std::string spell_out_controls(std::string_view text, bool keep_layout) {
  std::string out;
  out.reserve(text.size());
  bool line_start = true;
  internal::for_each_character(text, [&](Character character, std::string_view bytes) {
    const char32_t code = character.code;
    const bool layout = code == '\n' || code == '\t';
    // GitHub also obeys a line that starts with "::", after any kind of space.
    const bool command = starts_log_command(from(bytes, text)) ||
                         (line_start && from(bytes, text).starts_with("::"));
    line_start = code == '\n' || (line_start && (code <= ' ' || code > '~'));
    if (character.valid && !command && (!is_unprintable(code) || (layout && keep_layout))) {
      out += bytes;
    } else if (layout) {
      out += code == '\n' ? "\\n" : "\\t";
    } else if (bytes.size() == 1) {
      absl::StrAppendFormat(&out, "\\x%02x", unsigned{code});
    } else {
      absl::StrAppendFormat(&out, "\\u%04x", unsigned{code});
    }
  });
  return out;
}

bool is_alphanumeric_at(std::string_view text, std::size_t index) {
  return index < text.size() && absl::ascii_isalnum(static_cast<unsigned char>(text[index]));
}

// Whether text[index] would start a list or an underlined heading at the start of a line.
bool opens_markdown_block(std::string_view text, std::size_t index) {
  const char mark = text[index];
  const bool before_space = index + 1 < text.size() && text[index + 1] == ' ';
  if (index == 0) {
    return mark == '=' || ((mark == '-' || mark == '+') && before_space) || text.starts_with("--");
  }
  constexpr std::size_t kLongestListNumber = 9;
  return (mark == '.' || mark == ')') && before_space && index <= kLongestListNumber &&
         text.find_first_not_of("0123456789") == index;
}

bool is_plain_number(std::string_view text) {
  if (text.ends_with('%')) text.remove_suffix(1);
  if (!text.starts_with('-') && !text.starts_with('+')) return false;
  text.remove_prefix(1);
  const std::size_t exponent = std::min(text.find_first_of("eE"), text.size());
  const std::string_view digits = text.substr(0, exponent);
  std::string_view power = text.substr(std::min(exponent + 1, text.size()));
  if (power.starts_with('-') || power.starts_with('+')) power.remove_prefix(1);
  return digits.find_first_not_of("0123456789.,") == std::string_view::npos &&
         power.find_first_not_of("0123456789") == std::string_view::npos &&
         (exponent == text.size() || (!digits.empty() && !power.empty()));
}

}  // namespace

std::string escape_terminal(std::string_view text) { return spell_out_controls(text, false); }

std::string escape_terminal_lines(std::string_view text) { return spell_out_controls(text, true); }

std::string escape_json_controls(std::string_view json) {
  std::string out;
  out.reserve(json.size());
  internal::for_each_character(json, [&](Character character, std::string_view bytes) {
    if ((character.code >= 0x7F && is_unprintable(character.code)) ||
        starts_log_command(from(bytes, json))) {
      absl::StrAppendFormat(&out, "\\u%04x", unsigned{character.code});
    } else {
      out += bytes;
    }
  });
  return out;
}

std::string escape_markdown(std::string_view text) {
  const std::string line = escape_terminal(text);
  std::string out;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char byte = line[i];
    const std::string_view rest = std::string_view(line).substr(i);
    const bool inside_word = is_alphanumeric_at(line, i - 1) && is_alphanumeric_at(line, i + 1);
    if (byte == '<' || byte == '>' || byte == '&') {
      out += escape_xml(rest.substr(0, 1));
      continue;
    }
    if (std::string_view("\\`*[]|~#$").find(byte) != std::string_view::npos ||
        (byte == '_' && !inside_word) || opens_markdown_block(line, i) || rest.starts_with("://") ||
        (byte == '.' && out.ends_with("www"))) {
      out += '\\';
    }
    out += byte;
    // Mentions are found after rendering, so only a character in between stops one.
    if (byte == '@' && is_alphanumeric_at(line, i + 1)) out += "&#8203;";
  }
  return out;
}

std::string escape_csv(std::string_view text) {
  std::string field = escape_terminal_lines(text);
  const std::string_view content = trim(field);
  if ((content.find_first_of("=+-@") == 0 && !is_plain_number(content)) ||
      field.starts_with('\t')) {
    field.insert(0, 1, '\'');
  }
  // A semicolon or a tab separates fields in many locales.
  if (field.find_first_of(",;\"\n\t") == std::string::npos) return field;
  std::string quoted(1, '"');
  for (const char byte : field) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

std::string escape_xml(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  internal::for_each_character(text, [&](Character character, std::string_view bytes) {
    const char32_t code = character.code;
    if (code == '&') {
      out += "&amp;";
    } else if (code == '<') {
      out += "&lt;";
    } else if (code == '>') {
      out += "&gt;";
    } else if (code == '"') {
      out += "&quot;";
    } else if (code == '\'' || code == '\r' || code == '\n' ||
               starts_log_command(from(bytes, text))) {
      out += cat("&#", static_cast<unsigned>(code), ";");
    } else if (!character.valid || (code < 0x20 && code != '\t') || code == 0xFFFE ||
               code == 0xFFFF) {
      out += "\uFFFD";
    } else {
      out += bytes;
    }
  });
  return out;
}

std::string shell_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    // A first word with '=' would be an assignment.
    const std::string_view safe_marks = line.empty() ? "_-+./:,@%" : "_-+./:,@%=";
    bool safe = !word.empty();
    for (std::size_t i = 0; i < word.size() && safe; ++i) {
      safe = is_alphanumeric_at(word, i) || safe_marks.find(word[i]) != std::string_view::npos;
    }
    if (!line.empty()) line += ' ';
    if (!safe) line += '\'';
    for (const char byte : word) line += byte == '\'' ? "'\\''" : std::string(1, byte);
    if (!safe) line += '\'';
  }
  return line;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  internal::for_each_character(text, [&width](Character character, std::string_view) {
    width += columns_of(character.code);
  });
  return width;
}

std::string ellipsize(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  const std::size_t dots = std::min<std::size_t>(3, width);
  std::string out;
  std::size_t used = dots;
  internal::for_each_character(text, [&](Character character, std::string_view bytes) {
    used += columns_of(character.code);
    if (used <= width) out += bytes;
  });
  return out.append(dots, '.');
}

}  // namespace weir::tool::io
