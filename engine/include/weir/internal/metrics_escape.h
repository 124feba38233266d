// What the Prometheus text format allows in names, and how any bytes become a label's value.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace weir::internal {

inline bool is_metric_name(std::string_view name) noexcept {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_allowed = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == ':' || is_digit(c);
  };
  return !name.empty() && !is_digit(name[0]) && std::all_of(name.begin(), name.end(), is_allowed);
}

inline bool is_label_name(std::string_view name) noexcept {
  return is_metric_name(name) && name.find(':') == std::string_view::npos &&
         !name.starts_with("__");
}

// The length of the character that `text` starts with, or 0 if that is not well-formed UTF-8.
inline std::size_t utf8_length(std::string_view text) noexcept {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = 2U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
  if (text.size() < length) return 0;

  std::uint32_t code = lead & (0x7FU >> length);
  for (const char c : text.substr(1, length - 1)) {
    const auto byte = static_cast<std::uint8_t>(c);
    if ((byte & 0xC0U) != 0x80) return 0;
    code = (code << 6U) | (byte & 0x3FU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return overlong || surrogate || code > 0x10FFFF ? 0 : length;
}

enum class Quotes : std::uint8_t { kEscape, kKeep };

// The format has no escape for a byte that is not UTF-8, nor for a control character. Each becomes
// U+FFFD and two hex digits, and a real U+FFFD is doubled, so different names stay different.
inline void append_escaped(std::string& out, std::string_view text, Quotes quotes) {
  constexpr std::string_view kReplacement = "\xEF\xBF\xBD";
  constexpr std::string_view kHex = "0123456789ABCDEF";
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    const std::string_view character = text.substr(0, std::max<std::size_t>(length, 1));
    const auto byte = static_cast<std::uint8_t>(text[0]);
    if (byte == '\n') {
      out += "\\n";
    } else if (byte == '\\' || (byte == '"' && quotes == Quotes::kEscape)) {
      out.append("\\").append(character);
    } else if (length == 0 || (byte < 0x20 && byte != '\t') || byte == 0x7F) {
      out.append(kReplacement).append(1, kHex[byte >> 4U]).append(1, kHex[byte & 0xFU]);
    } else {
      out.append(character).append(character == kReplacement ? kReplacement : "");
    }
    text.remove_prefix(character.size());
  }
}

}  // namespace weir::internal
