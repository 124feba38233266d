#include "tools/weir/formats/traces/lines.h"

#include <utility>

#include "tools/weir/base/io/status.h"

namespace weir::tool::traces {

Lines::Lines(std::string path, io::LineReader reader)
    : path_(std::move(path)), reader_(std::move(reader)) {}

absl::StatusOr<Lines> Lines::open(const std::string& path) {
  WEIR_ASSIGN_OR_RETURN(io::LineReader reader, io::LineReader::open(path));
  Lines lines(path, std::move(reader));
  while (lines.opening_.size() < kOpeningLines) {
    const std::optional<std::string_view> line = lines.reader_.next();
    if (!line) break;
    lines.opening_.emplace_back(*line);
  }
  return lines;
}

std::optional<std::string_view> Lines::next() {
  if (number_ < opening_.size()) return opening_[number_++];
  if (opening_.size() < kOpeningLines) return std::nullopt;
  ++number_;
  return reader_.next();
}

std::string Lines::place(std::uint64_t line) const { return io::cat(path_, ':', line); }

bool has_comment_mark(std::string_view line) {
  line = io::trim(line);
  return line.starts_with('#') || line.starts_with("//");
}

}  // namespace weir::tool::traces
