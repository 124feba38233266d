// UTF-8, one character at a time.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weir::tool::io::internal {

inline constexpr char32_t kReplacement = 0xFFFD;

struct Character {
  char32_t code = 0;  // The byte itself where it is not valid.
  std::size_t size = 1;
  bool valid = false;
};

// `text` is not empty. Overlong forms and surrogates are not valid.
Character first_character(std::string_view text);

// Appends U+FFFD for what is no Unicode scalar value.
void append_utf8(std::string& out, char32_t code);

// Calls visit(character, its bytes) for all of `text`.
template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const Character character = first_character(text);
    visit(character, text.substr(0, character.size));
    text.remove_prefix(character.size);
  }
}

// Appends the last `digits` hexadecimal digits of `code`.
void append_hex(std::string& out, char32_t code, int digits);

}  // namespace weir::tool::io::internal
