#include "tools/weir/brokers/rabbitmq/intended_pattern.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "tools/weir/base/io/strings.h"

namespace weir::tool::rabbitmq {
namespace {

bool is_letter(char byte) { return absl::ascii_isalnum(static_cast<unsigned char>(byte)); }
bool is_literal(char byte) { return is_letter(byte) || byte == '-' || byte == '_'; }

// An escape, a class in brackets, or one character.
std::size_t token_length(std::string_view rest) {
  if (rest[0] == '\\') return std::min<std::size_t>(2, rest.size());
  if (rest[0] != '[') return 1;
  std::size_t end = rest.starts_with("[^") ? 3 : 2;
  while (end < rest.size() && rest[end] != ']') end += rest[end] == '\\' ? 2U : 1U;
  return std::min(end + 1, rest.size());
}

void add_reason(IntendedPattern& intended, std::string_view reason) {
  std::vector<std::string_view>& reasons = intended.reasons;
  if (std::find(reasons.begin(), reasons.end(), reason) == reasons.end()) reasons.push_back(reason);
}

// One that starts with a separator, or only ends with $, is meant as a suffix or an infix.
std::string anchored(std::string alternative, bool after_anchor, IntendedPattern& intended) {
  if (alternative.empty()) return alternative;
  const std::size_t first = alternative.find_first_not_of('(');
  const bool starts_as_name = first != std::string::npos && is_letter(alternative[first]);
  if (!starts_as_name || (alternative.ends_with('$') && !after_anchor)) return alternative;
  add_reason(intended, "without ^, it matches anywhere in a name");
  const bool is_whole_name =
      std::all_of(alternative.begin(), alternative.end(),
                  [](char byte) { return is_literal(byte) || byte == '\\' || byte == '.'; }) &&
      is_letter(alternative.back());
  return io::cat('^', alternative, is_whole_name && !after_anchor ? "$" : "");
}

}  // namespace

IntendedPattern intended_pattern(std::string_view pattern) {
  IntendedPattern intended;
  std::vector<std::string> alternatives(1);
  std::string_view previous;
  int depth = 0;
  for (std::string_view rest = pattern; !rest.empty();) {
    const std::string_view token = rest.substr(0, token_length(rest));
    rest.remove_prefix(token.size());
    depth += (token == "(" ? 1 : 0) - (token == ")" ? 1 : 0);
    const bool after_literal = previous.size() == 1 && is_literal(previous[0]);
    const bool repeated = !rest.empty() && std::string_view("*+?{").find(rest[0]) != rest.npos;
    if (token == "|" && depth == 0) {
      alternatives.emplace_back();
    } else if (token == "." && !repeated &&
               (after_literal || (!rest.empty() && is_letter(rest[0])))) {
      add_reason(intended, "a bare . matches any character");
      alternatives.back() += "\\.";
    } else if (token == "*" && (after_literal || previous == "\\.")) {
      add_reason(intended, "* repeats the character before it, or leaves it out");
      alternatives.back() += ".*";
    } else {
      alternatives.back() += token;
    }
    previous = token;
  }
  for (std::string& alternative : alternatives) {
    alternative = anchored(std::move(alternative), pattern.starts_with('^'), intended);
  }
  intended.pattern = io::join(alternatives, "|");
  return intended;
}

}  // namespace weir::tool::rabbitmq
