#include "tools/weir/base/io/internal/utf8.h"

#include <array>

namespace weir::tool::io::internal {
namespace {

bool is_scalar_value(char32_t code) { return code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF); }

// By the length of the encoding.
constexpr std::array<char32_t, 5> kSmallestCode = {0, 0, 0x80, 0x800, 0x10000};
constexpr std::array<char32_t, 5> kLeadBits = {0, 0, 0xC0, 0xE0, 0xF0};

}  // namespace

Character first_character(std::string_view text) {
  const char32_t lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1, true};
  const Character invalid{lead, 1, false};
  std::size_t size = 4;
  while (size > 1 && lead < kLeadBits[size]) --size;
  if (size == 1 || lead >= 0xF8 || text.size() < size) return invalid;
  char32_t code = lead & ~kLeadBits[size];
  for (std::size_t i = 1; i < size; ++i) {
    const char32_t byte = static_cast<unsigned char>(text[i]);
    if ((byte & 0xC0) != 0x80) return invalid;
    code = code << 6 | (byte & 0x3F);
  }
  if (code < kSmallestCode[size] || !is_scalar_value(code)) return invalid;
  return {code, size, true};
}

}  // namespace weir::tool::io::internal
