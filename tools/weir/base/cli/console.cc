#include "tools/weir/base/cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/strings.h"

namespace weir::tool::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

struct Console {
  std::mutex mutex;
  std::string status_line;
  int output_error = 0;
};

Console& console() {
  static Console shared;
  return shared;
}

bool write_now(std::FILE* stream, std::string_view text) {
  return text.empty() || (std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
                          std::fflush(stream) == 0);
}

void write_above_status_line(std::FILE* stream, std::string_view text) {
  Console& state = console();
  const std::lock_guard lock(state.mutex);
  if (!state.status_line.empty()) write_now(stderr, kClearLine);
  if (!write_now(stream, text) && stream == stdout && state.output_error == 0) {
    state.output_error = errno;
  }
  write_now(stderr, state.status_line);
}

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_capable_terminal(int descriptor) {
  return ::isatty(descriptor) == 1 && setting("TERM") != "dumb";
}

bool wants_color(int descriptor) {
  return is_capable_terminal(descriptor) && setting("NO_COLOR").empty();
}

void write_labelled(std::string_view label, Style style, std::string_view text) {
  write_above_status_line(stderr,
                          io::cat("weir: ", styled(label, style, wants_color(STDERR_FILENO)), " ",
                                  io::escape_terminal_lines(text), "\n"));
}

void append_wrapped(std::string_view line, std::size_t width, std::size_t indent,
                    std::string& out) {
  std::size_t column = 0;
  bool has_word = false;
  bool first = true;
  for (const std::string_view word : io::split(line, ' ')) {
    const std::size_t size = io::display_width(word);
    if (has_word && size > 0 && column + 1 + size > width) {
      out.append(1, '\n').append(indent, ' ');
      column = indent;
    } else if (!first) {
      out += ' ';
      ++column;
    }
    out += word;
    column += size;
    has_word = has_word || size > 0;
    first = false;
  }
}

}  // namespace

void print(std::string_view text) { write_above_status_line(stdout, text); }

void note(std::string_view text) {
  write_above_status_line(stderr, io::escape_terminal_lines(text) + "\n");
}

void warn(std::string_view text) { write_labelled("warning:", Style::kWarning, text); }

void report_error(std::string_view text) { write_labelled("error:", Style::kBad, text); }

bool use_color() { return wants_color(STDOUT_FILENO); }

std::string styled(std::string_view text, Style style, bool color) {
  static constexpr std::array<std::string_view, 6> kCodes = {"", "32", "1;31", "33", "2", "1"};
  if (!color || style == Style::kPlain || text.empty()) return std::string(text);
  return io::cat("\x1b[", kCodes[static_cast<std::size_t>(style)], "m", text, "\x1b[0m");
}

std::string wrap(std::string_view text, std::size_t width, std::size_t indent) {
  std::string out;
  for (const std::string_view line : io::split(text, '\n')) {
    const bool indented = !out.empty() && !line.empty();
    append_wrapped(io::cat(std::string(indented ? indent : 0, ' '), line), width, indent, out);
    out += '\n';
  }
  out.pop_back();
  return out;
}

namespace internal {

bool errors_go_to_terminal() { return is_capable_terminal(STDERR_FILENO); }

std::size_t error_terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void set_status_line(std::string line) {
  Console& state = console();
  const std::lock_guard lock(state.mutex);
  if (line != state.status_line) write_now(stderr, io::cat(kClearLine, line));
  state.status_line = std::move(line);
}

int take_output_error() {
  const std::lock_guard lock(console().mutex);
  return std::exchange(console().output_error, 0);
}

}  // namespace internal
}  // namespace weir::tool::cli
