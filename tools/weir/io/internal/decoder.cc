#include "tools/weir/io/internal/decoder.h"

#include <algorithm>
#include <array>

#include "tools/weir/io/internal/utf8.h"

namespace weir::tool::io::internal {
namespace {

using std::string_view_literals::operator""sv;  // NOLINT(misc-unused-using-decls)

constexpr std::size_t kLongestCharacterBytes = 4;
constexpr char32_t kByteOrderMark = 0xFEFF;

// Where Windows-1252 differs from Latin-1: bytes 0x80 to 0x9F.
constexpr std::array<char16_t, 32> kWindows1252 = {
    0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD, 0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178};

struct Encoding {
  std::size_t unit_bytes = 1;
  bool big_endian = false;
};

// Our formats are mostly ASCII, so in a wide encoding zero bytes fall at telling offsets.
Encoding guess_from_zeros(std::string_view sample) {
  std::array<std::size_t, 4> zeros{};
  for (std::size_t i = 0; i < sample.size(); ++i) zeros[i % 4] += sample[i] == '\0' ? 1U : 0U;
  const std::size_t words = sample.size() / 4;
  if (words > 0 && 2 * std::min(zeros[1], zeros[2]) > words) {
    if (zeros[3] >= words && zeros[0] * 2 < words) return {4, false};
    if (zeros[0] >= words && zeros[3] * 2 < words) return {4, true};
  }
  const std::size_t even = zeros[0] + zeros[2];
  const std::size_t odd = zeros[1] + zeros[3];
  if (odd * 16 > sample.size() && odd > even * 4) return {2, false};
  if (even * 16 > sample.size() && even > odd * 4) return {2, true};
  return {};
}

Encoding detect_encoding(std::string_view start) {
  if (start.starts_with("\xFF\xFE\0\0"sv)) return {4, false};
  if (start.starts_with("\0\0\xFE\xFF"sv)) return {4, true};
  if (start.starts_with("\xFF\xFE")) return {2, false};
  if (start.starts_with("\xFE\xFF")) return {2, true};
  if (start.starts_with("\xEF\xBB\xBF")) return {};
  return guess_from_zeros(start.substr(0, Decoder::kSampleBytes));
}

bool passes_unchanged(char byte) { return static_cast<unsigned char>(byte) < 0x80 && byte != '\r'; }

}  // namespace

Decoder::Decoder(std::string_view start) {
  const Encoding encoding = detect_encoding(start);
  unit_bytes_ = encoding.unit_bytes;
  big_endian_ = encoding.big_endian;
}

std::size_t Decoder::decode(std::string_view bytes, bool last, std::string& out) {
  const std::size_t needed = last ? 1 : kLongestCharacterBytes;
  std::size_t used = 0;
  while (bytes.size() - used >= needed) {
    const std::string_view rest = bytes.substr(used);
    used += unit_bytes_ == 1 ? decode_narrow(rest, out) : decode_wide(rest, out);
  }
  return used;
}

std::size_t Decoder::decode_narrow(std::string_view bytes, std::string& out) {
  std::size_t run = 0;
  if (!at_start_ && !after_return_) {
    while (run < bytes.size() && passes_unchanged(bytes[run])) ++run;
  }
  if (run > 0) {
    out.append(bytes.data(), run);
    return run;
  }
  const Character character = first_character(bytes);
  const bool differs = !character.valid && character.code < 0xA0;
  emit(differs ? kWindows1252[character.code - 0x80] : character.code, out);
  return character.size;
}

std::size_t Decoder::decode_wide(std::string_view bytes, std::string& out) {
  if (bytes.size() < unit_bytes_) {
    // A narrow line end is what `echo >> file` leaves; anything else is half a character.
    emit(bytes == "\n" ? U'\n' : kReplacement, out);
    return bytes.size();
  }
  const char32_t first = unit_at(bytes, 0);
  if (unit_bytes_ == 2 && (first & 0xFC00) == 0xD800 && bytes.size() >= 4) {
    const char32_t second = unit_at(bytes, 2);
    if ((second & 0xFC00) == 0xDC00) {
      emit(0x10000 + ((first & 0x3FF) << 10) + (second & 0x3FF), out);
      return 4;
    }
  }
  emit(first, out);
  return unit_bytes_;
}

char32_t Decoder::unit_at(std::string_view bytes, std::size_t offset) const {
  char32_t unit = 0;
  for (std::size_t i = 0; i < unit_bytes_; ++i) {
    const std::size_t index = offset + (big_endian_ ? i : unit_bytes_ - 1 - i);
    unit = unit << 8 | static_cast<unsigned char>(bytes[index]);
  }
  return unit;
}

void Decoder::emit(char32_t code, std::string& out) {
  if (at_start_ && code == kByteOrderMark) return;
  at_start_ = false;
  const bool ends_crlf = after_return_ && code == '\n';
  after_return_ = code == '\r';
  if (!ends_crlf) append_utf8(out, after_return_ ? U'\n' : code);
}

}  // namespace weir::tool::io::internal
