#include "tools/weir/regress/pairing/program.h"

#include <algorithm>
#include <filesystem>

#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/text.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/results/read.h"

namespace weir::tool::gate {
namespace {

absl::Status failure_of(const io::ProcessResult& result, Duration timeout) {
  using End = io::ProcessResult::End;
  if (result.end == End::kStopped) return absl::CancelledError("interrupted");
  if (result.end != End::kTimedOut) return absl::AbortedError(describe_failure(result));
  return absl::DeadlineExceededError(
      io::cat("still running after ", io::format_duration(timeout), " (see --timeout)"));
}

bool matched_nothing(const io::ProcessResult& result) {
  constexpr std::string_view kLibraryMessage = "Failed to match any benchmarks";
  return result.end == io::ProcessResult::End::kExited &&
         (result.errors.find(kLibraryMessage) != std::string::npos ||
          result.output.find(kLibraryMessage) != std::string::npos);
}

bool has_error_row(const results::Results& results) {
  return std::any_of(results.benchmarks.begin(), results.benchmarks.end(),
                     [](const auto& row) { return row.outcome == results::Outcome::kError; });
}

}  // namespace

absl::StatusOr<io::ProcessResult> ChildProgram::start(
    const Request& request, const std::vector<std::string>& last_arguments) const {
  io::ProcessOptions options{.arguments = invocation_.launcher,
                             .environment = {{"WEIR_GATE", "1"}},
                             .timeout = request.timeout,
                             .max_captured_bytes = std::size_t{8} << 20,
                             .grace = std::chrono::milliseconds(200)};
  options.should_stop = [this] {
    if (invocation_.while_waiting) invocation_.while_waiting();
    return false;
  };
  std::vector<std::string>& words = options.arguments;
  words.push_back(invocation_.program);
  // Every version takes a bare number of seconds; only recent ones take a suffix.
  const Duration usual = invocation_.min_time / (request.brief ? 5 : 1);
  const double seconds = std::chrono::duration<double>(std::max(usual, request.least_time)).count();
  words.push_back(io::cat("--benchmark_min_time=", seconds));
  words.push_back(io::cat("--benchmark_repetitions=", request.repetitions));
  words.insert(words.end(), invocation_.arguments.begin(), invocation_.arguments.end());
  if (!request.filter.empty()) words.push_back("--benchmark_filter=" + request.filter);
  words.insert(words.end(), last_arguments.begin(), last_arguments.end());
  return io::run_process(options);
}

absl::StatusOr<results::Results> ChildProgram::run(const Request& request) {
  const std::string out = invocation_.scratch_folder + "/results.json";
  std::error_code ignored;
  std::filesystem::remove(out, ignored);
  WEIR_ASSIGN_OR_RETURN(const io::ProcessResult process,
                        start(request, {"--benchmark_out=" + out, "--benchmark_out_format=json"}));
  if (process.end != io::ProcessResult::End::kExited) return failure_of(process, request.timeout);

  if (process.errors.find("Could not compile benchmark re") != std::string::npos) {
    return io::bad_input("the filter is not a POSIX extended regular expression");
  }
  const absl::StatusOr<std::string> text = io::read_text(out);
  const bool blank = !text.ok() || io::trim(*text).empty();
  if (blank && (matched_nothing(process) || (text.ok() && process.succeeded()))) {
    return results::Results{};
  }
  auto read = results::parse_results(text.value_or(""), "its output");
  // A program may report a failed benchmark by its exit code too. The row says more.
  if (read.ok() && (process.succeeded() || has_error_row(*read))) return read;
  if (!process.succeeded()) return failure_of(process, request.timeout);
  return absl::AbortedError(blank ? "it wrote no results; is it a Google Benchmark program?"
                                  : std::string(io::message_of(read.status())));
}

absl::StatusOr<std::vector<std::string>> ChildProgram::list(const Request& request) {
  WEIR_ASSIGN_OR_RETURN(const io::ProcessResult process,
                        start(request, {"--benchmark_list_tests=true"}));
  std::vector<std::string> names;
  if (matched_nothing(process)) return names;
  if (!process.succeeded()) return failure_of(process, request.timeout);
  constexpr std::size_t kLongestName = 4096;
  for (const std::string_view line : io::split(process.output, '\n')) {
    const bool could_be_name = line.size() <= kLongestName && line.find('\0') == line.npos;
    if (could_be_name && !io::trim(line).empty()) names.emplace_back(line);
  }
  return names;
}

bool is_program_failure(const absl::Status& status) {
  return absl::IsAborted(status) || absl::IsDeadlineExceeded(status);
}

std::string filter_for(std::string_view name) {
  // The library's expressions are POSIX extended ones, in which escaping anything else is an error.
  constexpr std::string_view kSpecial = ".[\\()*+?{|^$";
  std::string filter = "^";
  for (const char letter : name) {
    if (kSpecial.find(letter) != std::string_view::npos) filter += '\\';
    filter += letter;
  }
  return filter + "$";
}

std::string describe_failure(const io::ProcessResult& result) {
  constexpr std::size_t kWidestQuote = 200;
  // The library's banner and warnings are no cause, and what came before the banner is stale.
  std::string_view last_line;
  for (const std::string_view line : io::split(result.errors, '\n')) {
    if (io::trim(line).empty() || line.find("--benchmark_min_time should have") != line.npos) {
      continue;
    }
    const bool banner = line.starts_with("***WARNING***") || line.starts_with("Load Average");
    last_line = banner ? "" : io::trim(line);
  }
  if (last_line.empty()) {
    return "it " + result.describe_end();
  }
  return io::cat("it ", result.describe_end(),
                 ", after printing: ", io::ellipsize(io::escape_terminal(last_line), kWidestQuote));
}

}  // namespace weir::tool::gate
