// UTF-8, one character at a time.
#pragma once

#include <cstddef>
#include <string_view>

namespace weir::tool::io::internal {

struct Character {
  char32_t code = 0;  // The byte itself where it is not valid.
  std::size_t size = 1;
  bool valid = false;
};

// `text` is not empty. Overlong forms and surrogates are not valid.
Character first_character(std::string_view text);

// Calls visit(character, its bytes) for all of `text`.
template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const Character character = first_character(text);
    visit(character, text.substr(0, character.size));
    text.remove_prefix(character.size);
  }
}

}  // namespace weir::tool::io::internal
