// The lines of a trace file, with a look at the first ones before any is taken.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include "tools/weir/base/io/text.h"

namespace weir::tool::traces {

inline constexpr std::size_t kOpeningLines = 100;

class Lines {
 public:
  static absl::StatusOr<Lines> open(const std::string& path);

  [[nodiscard]] std::span<const std::string> opening() const { return opening_; }
  // Passes over this many of the opening lines.
  void start_at(std::size_t index) { number_ = index; }

  // As io::LineReader's.
  std::optional<std::string_view> next();
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] const absl::Status& status() const { return reader_.status(); }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string place(std::uint64_t line) const;  // "path:line"

 private:
  Lines(std::string path, io::LineReader reader);

  std::string path_;
  io::LineReader reader_;
  std::vector<std::string> opening_;
  std::uint64_t number_ = 0;
};

// It begins with "#" or "//".
bool has_comment_mark(std::string_view line);

}  // namespace weir::tool::traces
