#include "tools/weir/formats/history/store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include <absl/cleanup/cleanup.h>

#include "tools/weir/base/io/fields.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/text.h"
#include "tools/weir/formats/compare/comparison.h"

namespace weir::tool::history {
namespace {

constexpr int kHistoryVersion = 1;
constexpr std::string_view kFormatName = "weir-history";
constexpr std::string_view kLineStart = R"({"format":"weir-history")";

std::string line_of(const Run& run) {
  io::Json::Object benchmarks;
  for (const Value& value : run.values) {
    if (benchmarks.empty() || benchmarks.back().key != value.name) {
      benchmarks.push_back({value.name, io::Json::object()});
    }
    benchmarks.back().value.set(value.metric, value.value);
  }
  io::Json line = io::Json::object({{"format", kFormatName},
                                    {"version", kHistoryVersion},
                                    {"commit", run.commit},
                                    {"host", run.host},
                                    {"date", run.date}});
  line.set("benchmarks", std::move(benchmarks));
  if (!run.program.empty()) line.set("program", run.program);
  if (!run.file.empty()) line.set("file", run.file);
  if (!run.library_version.empty()) line.set("library_version", run.library_version);
  if (!run.base_commit.empty()) line.set("base_commit", run.base_commit);
  io::Json paired = io::Json::array();
  for (const PairedChange& each : run.paired) {
    paired.push_back(io::Json::object({{"name", each.name},
                                       {"metric", each.metric},
                                       {"base", each.base},
                                       {"change", each.change},
                                       {"verdict", each.verdict}}));
  }
  if (!run.paired.empty()) line.set("paired", std::move(paired));
  return io::write_json(line, io::JsonLayout::kOneLine) + "\n";
}

absl::StatusOr<Run> run_of(const io::Json& line, std::string_view source) {
  io::Reader reader(line, source);
  const io::Field root = reader.root();
  root["version"].version(kHistoryVersion);
  Run run{.commit = root["commit"].required().string().value_or(""),
          .host = root["host"].required().string().value_or(""),
          .date = root["date"].string().value_or(""),
          .program = root["program"].string().value_or(""),
          .library_version = root["library_version"].string().value_or(""),
          .base_commit = root["base_commit"].string().value_or(""),
          .file = root["file"].string().value_or("")};
  for (const io::Field& each : root["paired"].items()) run.paired.push_back(read_paired(each));
  for (const io::Field& benchmark : root["benchmarks"].required().members()) {
    for (const io::Field& metric : benchmark.members()) {
      if (const auto value = metric.number()) {
        run.values.push_back({std::string(benchmark.key()), std::string(metric.key()), *value});
      }
    }
  }
  WEIR_RETURN_IF_ERROR(reader.status());
  return run;
}

// A write that was cut short leaves the beginning of a line, and after a power cut perhaps zeros.
bool is_torn(std::string_view line) {
  const std::string_view written = line.substr(0, line.find('\0'));
  return written.starts_with(kLineStart) || kLineStart.starts_with(written);
}

// Whatever a torn line has left in it. UTF-16 has zeros between the letters of the format's name.
bool is_utf8_history(std::string_view bytes) {
  return bytes.find(kFormatName) != std::string_view::npos ||
         bytes.find('\0') == std::string_view::npos ||
         bytes.find_first_not_of('\0') == std::string_view::npos;
}

absl::Status lock(int descriptor, int kind, const std::string& path) {
  while (flock(descriptor, kind) != 0) {
    if (errno != EINTR) return io::errno_status(io::cat(path, ": cannot lock"), errno);
  }
  return absl::OkStatus();
}

absl::Status write_all(int descriptor, std::string_view text, const std::string& path) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return io::errno_status(path, errno);
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
  return fsync(descriptor) == 0 ? absl::OkStatus() : io::errno_status(path, errno);
}

// Anywhere in the text, because tools that rewrite JSON may sort its keys.
bool names_format(std::string_view text, std::string_view format) {
  const std::string quoted = io::cat('"', format, '"');
  for (std::size_t at = text.find(quoted); at != text.npos; at = text.find(quoted, at + 1)) {
    const std::string_view before = text.substr(0, text.find_last_not_of(": \t\r\n", at - 1) + 1);
    if (before.ends_with("\"format\"")) return true;
  }
  return false;
}

}  // namespace

PairedChange read_paired(const io::Field& field) {
  return {field["name"].required().string().value_or(""),
          field["metric"].required().string().value_or(""),
          field["base"].required().number(0).value_or(0),
          field["change"].required().number(-1).value_or(0),
          field["verdict"].required().string().value_or("")};
}

absl::Status append_runs(const std::string& path, std::span<const Run> runs) {
  std::error_code ignored;  // open() reports what matters.
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  const int descriptor = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) return io::errno_status(path, errno);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  WEIR_RETURN_IF_ERROR(lock(descriptor, LOCK_EX, path));

  WEIR_ASSIGN_OR_RETURN(const std::string old, io::read_bytes(path));
  WEIR_RETURN_IF_ERROR(parse_history(old, path).status());
  if (!is_utf8_history(old))
    return io::bad_input(path, ": convert it to UTF-8 before adding to it");
  std::string text = old.empty() || old.ends_with('\n') ? "" : "\n";
  for (const Run& run : runs) text += line_of(run);
  if (old.size() + text.size() > io::kDefaultMaxFileBytes) {
    return io::bad_input(path, ": would pass 256 MiB; delete its oldest lines or start a new file");
  }
  absl::Status status = write_all(descriptor, text, path);
  if (!status.ok() && ftruncate(descriptor, static_cast<off_t>(old.size())) != 0) {
    return io::with_context("the last line is unfinished", status);
  }
  return status;
}

absl::StatusOr<History> read_history(const std::string& path) {
  // The lock only spares a warning about a line that is being written, so reading goes on without.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  lock(descriptor, LOCK_SH, path).IgnoreError();
  WEIR_ASSIGN_OR_RETURN(const std::string bytes, io::read_bytes(path));
  return parse_history(bytes, path);
}

absl::StatusOr<History> parse_history(std::string_view bytes, std::string_view source) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string decoded = is_utf8_history(bytes) ? "" : io::decode_text(bytes);
  std::string_view text = is_utf8_history(bytes) ? bytes : decoded;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());

  History history{.source = std::string(source)};
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = io::trim(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
    if (line.empty()) continue;
    const std::string place = io::cat(source, ", line ", number);
    const absl::StatusOr<io::Json> json = io::parse_json(io::decode_text(line), place);
    if (json.ok() && (*json)["format"].as_string() == kFormatName) {
      WEIR_ASSIGN_OR_RETURN(history.runs.emplace_back(), run_of(*json, place));
    } else if (is_torn(line)) {
      history.warnings.push_back(place + " is unfinished, as after a crash, and was skipped");
    } else {
      return io::bad_input(place, ": not a line of a weir history");
    }
  }
  return history;
}

bool looks_like_comparison(std::string_view text) {
  return names_format(text, compare::kComparisonFormat);
}

bool looks_like_history(std::string_view text) {
  return names_format(text, kFormatName) || looks_like_comparison(text);
}

}  // namespace weir::tool::history
