// Reads text as people save it. What comes out is always valid UTF-8 with "\n" line ends.
//
// A byte order mark declares UTF-16 or UTF-32. Any other file is UTF-8, in which bytes that are not
// valid stand for their Windows-1252 characters. CRLF and a lone CR become LF.
// A path of "-" is standard input. Errors begin with the path.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace weir::tool::io {

inline constexpr std::uint64_t kDefaultMaxFileBytes = std::uint64_t{256} << 20;
inline constexpr std::uint64_t kDefaultMaxLineBytes = std::uint64_t{1} << 20;

// A file's bytes as they are. A longer file is refused before it is read.
absl::StatusOr<std::string> read_bytes(const std::string& path,
                                       std::uint64_t max_bytes = kDefaultMaxFileBytes);

std::string decode_text(std::string_view bytes);

// read_bytes, then decode_text. Names the format of a compressed or other well-known binary file.
absl::StatusOr<std::string> read_text(const std::string& path,
                                      std::uint64_t max_bytes = kDefaultMaxFileBytes);

// Reads a file of any length in constant memory.
//
//   while (const auto line = reader.next()) use(*line);
//   return reader.status();
class LineReader {
 public:
  static absl::StatusOr<LineReader> open(const std::string& path,
                                         std::uint64_t max_line_bytes = kDefaultMaxLineBytes);

  LineReader(LineReader&&) noexcept;
  LineReader& operator=(LineReader&&) noexcept;
  ~LineReader();

  // The next line without its end, valid until the next call. None at the end or on an error.
  std::optional<std::string_view> next();

  // Of the line last returned; the first is 1.
  std::uint64_t line_number() const;

  const absl::Status& status() const;

 private:
  struct State;
  explicit LineReader(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace weir::tool::io
