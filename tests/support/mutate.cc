#include "tests/support/mutate.h"

#include <array>
#include <cstdlib>
#include <random>

namespace weir::test {
namespace {

// What parsers tend to get wrong.
constexpr auto kAwkwardTokens = std::to_array<std::string_view>({"-1",
                                                                 "0",
                                                                 "1e999",
                                                                 "18446744073709551616",
                                                                 "9223372036854775807",
                                                                 "0.5",
                                                                 "NaN",
                                                                 "null",
                                                                 "true",
                                                                 "\"\"",
                                                                 "[]",
                                                                 "{}",
                                                                 "\"",
                                                                 "\\",
                                                                 ",",
                                                                 ":",
                                                                 ";",
                                                                 "\n",
                                                                 "\r",
                                                                 "\t",
                                                                 "[",
                                                                 "{",
                                                                 "&a ",
                                                                 "*a",
                                                                 "---\n",
                                                                 "\xFF",
                                                                 "\xE2\x80",
                                                                 "\\ud800",
                                                                 "/*",
                                                                 "#"});

// A whole number or word, so that the result often still parses.
void replace_word(std::string& text, std::size_t at, std::string_view token) {
  constexpr std::string_view kEnds = " \n,:;[]{}";
  const std::size_t start = at == 0 ? 0 : text.find_last_of(kEnds, at - 1) + 1;
  text.replace(start, text.find_first_of(kEnds, start) - start, token);
}

}  // namespace

std::string mutate(std::string_view sample, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::string text(sample);
  for (std::uint64_t edits = 1 + random() % 3; edits > 0; --edits) {
    const std::size_t at = random() % (text.size() + 1);
    const std::size_t span = 1 + random() % 24;
    const std::string_view token = kAwkwardTokens[random() % kAwkwardTokens.size()];
    switch (random() % 8) {
      case 0:
        text.replace(at, 1, 1, static_cast<char>(random()));
        break;
      case 1:
        text.erase(at, span);
        break;
      case 2:
        text.insert(at, text.substr(random() % (text.size() + 1), span));
        break;
      case 3:
        text.insert(at, token);
        break;
      case 4:
        text.resize(at);
        break;
      default:
        replace_word(text, at, token);
    }
  }
  return text;
}

std::uint64_t fuzz_rounds(std::uint64_t quick) {
  const char* scale = std::getenv("WEIR_FUZZ_SCALE");
  return scale != nullptr ? quick * std::stoull(scale) : quick;
}

}  // namespace weir::test
