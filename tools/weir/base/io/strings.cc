#include "tools/weir/base/io/strings.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::io {
namespace {

constexpr std::size_t kLongestQuote = 80;

absl::string_view for_absl(std::string_view text) { return {text.data(), text.size()}; }

// Case and separators are the commonest slips, so they cost nothing.
std::string fold_spelling(std::string_view word) {
  std::string folded = to_lower(word);
  std::erase_if(folded,
                [](char letter) { return letter == '-' || letter == '_' || letter == ' '; });
  return folded;
}

// Edits from one to the other, where swapping two neighbours is one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const std::size_t stride = b.size() + 1;
  std::vector<std::size_t> costs((a.size() + 1) * stride);
  const auto cost = [&](std::size_t i, std::size_t j) -> auto& { return costs[i * stride + j]; };
  for (std::size_t i = 0; i <= a.size(); ++i) cost(i, 0) = i;
  for (std::size_t j = 0; j <= b.size(); ++j) cost(0, j) = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = cost(i - 1, j - 1) + (a[i - 1] == b[j - 1] ? 0 : 1);
      cost(i, j) = std::min({replace, cost(i - 1, j) + 1, cost(i, j - 1) + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost(i, j) = std::min(cost(i, j), cost(i - 2, j - 2) + 1);
      }
    }
  }
  return costs.back();
}

}  // namespace

std::string shortest_decimal(double value) {
  std::array<char, 32> buffer{};
  const double size = value < 0 ? -value : value;
  // Left to itself, to_chars writes 100000 as 1e+05.
  const auto format = size == 0 || (size >= 1e-4 && size < 1e15) ? std::chars_format::fixed
                                                                 : std::chars_format::scientific;
  return {buffer.data(),
          std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, format).ptr};
}

std::string_view trim(std::string_view text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace(for_absl(text));
  return {trimmed.data(), trimmed.size()};
}

std::string to_lower(std::string_view text) { return absl::AsciiStrToLower(for_absl(text)); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  // Abseil finds no piece at all in a view of null.
  for (const absl::string_view piece :
       absl::StrSplit(text.empty() ? "" : for_absl(text), separator)) {
    pieces.emplace_back(piece.data(), piece.size());
  }
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  return absl::StrJoin(pieces, for_absl(separator));
}

std::string in_words(const std::vector<std::string>& items, std::size_t most) {
  const std::size_t named = std::min(items.size(), most);
  std::string text;
  for (std::size_t i = 0; i < named; ++i) {
    if (i > 0) text += i + 1 == items.size() ? " and " : ", ";
    text += items[i];
  }
  if (named < items.size()) text += cat(" and ", format_count(items.size() - named), " more");
  return text;
}

std::string quote(std::string_view text) {
  const std::string_view start = text.substr(0, kLongestQuote * 8);
  return cat('"', ellipsize(escape_terminal(start), kLongestQuote), '"');
}

std::optional<std::string_view> closest(std::string_view word,
                                        const std::vector<std::string_view>& candidates) {
  const std::string wanted = fold_spelling(word);
  if (wanted.empty() || wanted.size() > kLongestQuote) return std::nullopt;
  std::optional<std::string_view> best;
  std::size_t best_distance = std::clamp<std::size_t>((wanted.size() + 1) / 3, 1, 3) + 1;
  for (const std::string_view candidate : candidates) {
    const std::size_t distance = edit_distance(wanted, fold_spelling(candidate));
    if (distance < best_distance && distance < wanted.size()) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggest(std::string_view word, const std::vector<std::string_view>& candidates) {
  if (const auto near = closest(word, candidates)) return cat("did you mean ", quote(*near), "?");
  if (candidates.empty()) return "expected none";
  constexpr std::size_t kMostListed = 24;
  std::string out = "expected ";
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (i == kMostListed) return cat(out, " or one of ", candidates.size() - i, " more");
    if (i > 0) out += i + 1 == candidates.size() ? " or " : ", ";
    out += escape_terminal(candidates[i]);
  }
  return out;
}

}  // namespace weir::tool::io
