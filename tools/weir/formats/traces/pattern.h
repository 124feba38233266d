// A PCRE2 regular expression whose groups are the columns of a line.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace weir::tool::traces {

// A web server's common or combined log, with or without a virtual host before it.
inline constexpr std::string_view kAccessLogPattern =
    R"re(^(?:\S+ )??(?<host>\S+) \S+ (?<user>[^\[]+) \[(?<time>[^\]]+)\] "(?<request>.*?)" )re"
    R"re((?<status>\d{3}|-) (?<bytes>\d+|-)(?!\S))re"
    R"re((?: "(?<referer>(?:[^"\\]++|\\.)*+)" "(?<agent>(?:[^"\\]++|\\.)*+)")?)re";

class Pattern {
 public:
  // "common" and "combined" stand for kAccessLogPattern.
  static absl::StatusOr<Pattern> compile(std::string_view expression);

  // Of each group in turn. One without a name has an empty one.
  [[nodiscard]] std::vector<std::string> group_names() const;

  // Looks anywhere in the line, which must outlive the groups.
  absl::StatusOr<bool> match(std::string_view line);

  // Of the last match, counted from 0. Empty if the group took no part in it.
  [[nodiscard]] std::string_view group(std::size_t index) const;

 private:
  struct Compiled;
  explicit Pattern(std::shared_ptr<Compiled> compiled) : compiled_(std::move(compiled)) {}

  std::shared_ptr<Compiled> compiled_;
  std::string_view line_;
};

}  // namespace weir::tool::traces
