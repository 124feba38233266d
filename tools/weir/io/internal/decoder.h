// Turns a file's bytes, in pieces of any size, into UTF-8 with "\n" line ends. See text.h.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weir::tool::io::internal {

class Decoder {
 public:
  // How much of a file's start settles its encoding.
  static constexpr std::size_t kSampleBytes = 512;

  // `start` holds at least kSampleBytes, or the whole file.
  explicit Decoder(std::string_view start);

  // Appends to `out`, and returns how many bytes it used. Unless `last` is set, it leaves those
  // that may be the start of a character, to be passed again.
  std::size_t decode(std::string_view bytes, bool last, std::string& out);

 private:
  std::size_t decode_narrow(std::string_view bytes, std::string& out);
  std::size_t decode_wide(std::string_view bytes, std::string& out);
  char32_t unit_at(std::string_view bytes, std::size_t offset) const;
  void emit(char32_t code, std::string& out);

  std::size_t unit_bytes_ = 1;
  bool big_endian_ = false;
  bool at_start_ = true;
  bool after_return_ = false;
};

}  // namespace weir::tool::io::internal
