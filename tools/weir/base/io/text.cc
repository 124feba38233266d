#include "tools/weir/base/io/text.h"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <system_error>
#include <utility>

#include "tools/weir/base/io/internal/descriptor.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::io {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{64} << 10;
constexpr std::size_t kLongestMagicBytes = 8;

absl::StatusOr<internal::Descriptor> open_input(const std::string& path) {
  if (path.empty()) return bad_input("the file name is empty");
  internal::Descriptor file(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                        : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) return errno_status(path, errno);
  return file;
}

// Appends up to kChunkBytes, and returns whether the file has ended.
absl::StatusOr<bool> read_chunk(const internal::Descriptor& file, const std::string& path,
                                std::string& out) {
  const std::size_t start = out.size();
  out.resize(start + kChunkBytes);
  ssize_t count = 0;
  do {
    count = ::read(file.number(), out.data() + start, kChunkBytes);
  } while (count < 0 && errno == EINTR);
  if (count < 0) return errno_status(path, errno);
  out.resize(start + static_cast<std::size_t>(count));
  return count == 0;
}

absl::Status file_too_large(const std::string& path, std::uint64_t max_bytes) {
  return bad_input(path, ": larger than the limit of ", format_binary_bytes(max_bytes));
}

absl::Status refuse_binary(const std::string& path, std::string_view start) {
  struct Format {
    std::string_view magic;
    std::string_view name;
  };
  static constexpr std::array<Format, 8> kFormats = {{
      {"\x1F\x8B", "gzip-compressed; unpack it first"},
      {"\x28\xB5\x2F\xFD", "zstd-compressed; unpack it first"},
      {"\3757zXZ", "xz-compressed; unpack it first"},
      {"PK\x03\x04", "a zip archive or a workbook; unpack it, or save it as text"},
      {"\xD0\xCF\x11\xE0", "an Office document; save it as text"},
      {"\177ELF", "a program"},
      {"%PDF-", "a PDF document"},
      {"\x89PNG", "an image"},
  }};
  for (const Format& format : kFormats) {
    if (start.starts_with(format.magic)) return bad_input(path, ": not text: it is ", format.name);
  }
  if (start.size() >= 2 && (start[0] == '\0') != (start[1] == '\0')) {
    return bad_input(path, ": not UTF-8; if it is UTF-16, save it with a byte order mark");
  }
  return absl::OkStatus();
}

}  // namespace

namespace internal {

class Converter {
 public:
  explicit Converter(const char* encoding) : handle_(::iconv_open("UTF-8", encoding)) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1) {
      throw std::system_error(errno, std::generic_category(), cat("cannot read ", encoding));
    }
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { ::iconv_close(handle_); }

  // Appends as much of `bytes` to `out` as is valid, and removes that much from `bytes`.
  void convert(std::string_view& bytes, std::string& out) {
    char* from = const_cast<char*>(bytes.data());
    std::size_t left = bytes.size();
    for (bool more = left > 0; more;) {
      std::array<char, kChunkBytes> buffer;
      char* to = buffer.data();
      std::size_t room = buffer.size();
      more = ::iconv(handle_, &from, &left, &to, &room) == SIZE_MAX && errno == E2BIG;
      out.append(buffer.data(), buffer.size() - room);
    }
    bytes.remove_prefix(bytes.size() - left);
  }

 private:
  iconv_t handle_;
};

// Turns a file's bytes, in pieces, into UTF-8 with "\n" line ends.
class Decoder {
 public:
  static constexpr std::size_t kLongestCharacterBytes = 4;

  // Removes what it has used from `bytes`. Unless `last` is set, half a character stays there.
  std::string decode(std::string_view& bytes, bool last) {
    if (!declared_) read_mark(bytes);
    std::string text;
    declared_->convert(bytes, text);
    while (bytes.size() >= (last ? 1 : kLongestCharacterBytes)) {
      std::string_view refused = bytes.substr(0, unit_bytes_);
      bytes.remove_prefix(refused.size());
      if (refused.size() == 1) windows_.convert(refused, text);
      if (!refused.empty()) text += "\uFFFD";
      declared_->convert(bytes, text);
    }
    std::erase_if(text, [this](char byte) {
      return std::exchange(after_return_, byte == '\r') && byte == '\n';
    });
    std::replace(text.begin(), text.end(), '\r', '\n');
    return text;
  }

 private:
  void read_mark(std::string_view& bytes) {
    using std::string_view_literals::operator""sv;
    for (const auto& [mark, encoding] : {std::pair{"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                         {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                         {"\xFF\xFE"sv, "UTF-16LE"},
                                         {"\xFE\xFF"sv, "UTF-16BE"},
                                         {"\xEF\xBB\xBF"sv, "UTF-8"},
                                         {""sv, "UTF-8"}}) {
      if (!bytes.starts_with(mark)) continue;
      bytes.remove_prefix(mark.size());
      declared_.emplace(encoding);
      unit_bytes_ = encoding == "UTF-8"sv ? 1 : mark.size();
      return;
    }
  }

  std::optional<Converter> declared_;
  Converter windows_{"WINDOWS-1252"};
  std::size_t unit_bytes_ = 1;
  bool after_return_ = false;
};

}  // namespace internal

absl::StatusOr<std::string> read_bytes(const std::string& path, std::uint64_t max_bytes) {
  WEIR_ASSIGN_OR_RETURN(const internal::Descriptor file, open_input(path));
  std::string bytes;
  if (struct stat facts{}; ::fstat(file.number(), &facts) == 0 && S_ISREG(facts.st_mode)) {
    const auto size = static_cast<std::uint64_t>(facts.st_size);
    if (size > max_bytes) return file_too_large(path, max_bytes);
    bytes.reserve(size + kChunkBytes);
  }
  for (bool ended = false; !ended;) {
    WEIR_ASSIGN_OR_RETURN(ended, read_chunk(file, path, bytes));
    if (bytes.size() > max_bytes) return file_too_large(path, max_bytes);
  }
  return bytes;
}

std::string decode_text(std::string_view bytes) { return internal::Decoder().decode(bytes, true); }

absl::StatusOr<std::string> read_text(const std::string& path, std::uint64_t max_bytes) {
  WEIR_ASSIGN_OR_RETURN(const std::string bytes, read_bytes(path, max_bytes));
  WEIR_RETURN_IF_ERROR(refuse_binary(path, bytes));
  return decode_text(bytes);
}

struct LineReader::State {
  // Drops the lines already returned, and decodes another chunk.
  absl::Status refill() {
    text.erase(0, std::exchange(line_start, 0));
    do {
      WEIR_ASSIGN_OR_RETURN(ended, read_chunk(file, path, bytes));
    } while (!ended && bytes.size() < kLongestMagicBytes);
    if (!std::exchange(started, true)) WEIR_RETURN_IF_ERROR(refuse_binary(path, bytes));
    std::string_view rest = bytes;
    text += decoder.decode(rest, ended);
    bytes.erase(0, bytes.size() - rest.size());
    return absl::OkStatus();
  }

  std::string path;
  internal::Descriptor file;
  std::uint64_t max_line_bytes = 0;
  internal::Decoder decoder;
  std::string bytes;
  std::string text;
  std::size_t line_start = 0;
  std::uint64_t line_number = 0;
  bool started = false;
  bool ended = false;
  absl::Status status;
};

absl::StatusOr<LineReader> LineReader::open(const std::string& path, std::uint64_t max_line_bytes) {
  auto state = std::make_unique<State>();
  state->path = path;
  state->max_line_bytes = max_line_bytes;
  WEIR_ASSIGN_OR_RETURN(state->file, open_input(path));
  WEIR_RETURN_IF_ERROR(state->refill());
  return LineReader(std::move(state));
}

LineReader::LineReader(std::unique_ptr<State> state) : state_(std::move(state)) {}
LineReader::LineReader(LineReader&&) noexcept = default;
LineReader& LineReader::operator=(LineReader&&) noexcept = default;
LineReader::~LineReader() = default;

std::optional<std::string_view> LineReader::next() {
  State& state = *state_;
  std::size_t length = 0;
  while (state.status.ok()) {
    const std::string_view rest = std::string_view(state.text).substr(state.line_start);
    length = std::min(rest.find('\n', length), rest.size());
    if (length > state.max_line_bytes) {
      state.status = bad_input(state.path, ":", state.line_number + 1,
                               ": the line is longer than the limit of ",
                               format_binary_bytes(state.max_line_bytes));
    } else if (length == rest.size() && !state.ended) {
      state.status = state.refill();
    } else if (rest.empty()) {
      break;
    } else {
      state.line_start += std::min(length + 1, rest.size());
      ++state.line_number;
      return rest.substr(0, length);
    }
  }
  return std::nullopt;
}

std::uint64_t LineReader::line_number() const { return state_->line_number; }
const absl::Status& LineReader::status() const { return state_->status; }

}  // namespace weir::tool::io
