#include "tools/weir/io/text.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "tools/weir/io/internal/decoder.h"
#include "tools/weir/io/internal/descriptor.h"
#include "tools/weir/io/status.h"
#include "tools/weir/io/units.h"

namespace weir::tool::io {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{64} << 10;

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
  return absl::OkStatus();
}

}  // namespace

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

std::string decode_text(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  internal::Decoder(bytes).decode(bytes, true, text);
  return text;
}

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
    } while (!ended && bytes.size() < internal::Decoder::kSampleBytes);
    if (!decoder) {
      WEIR_RETURN_IF_ERROR(refuse_binary(path, bytes));
      decoder.emplace(bytes);
    }
    bytes.erase(0, decoder->decode(bytes, ended, text));
    return absl::OkStatus();
  }

  std::string path;
  internal::Descriptor file;
  std::uint64_t max_line_bytes = 0;
  std::optional<internal::Decoder> decoder;
  std::string bytes;
  std::string text;
  std::size_t line_start = 0;
  std::uint64_t line_number = 0;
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
