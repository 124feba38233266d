// Runs a program without a shell, in a process group of its own, with empty standard input.
// However the run ends, nothing in that group outlives the call.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

namespace weir::tool::io {

// NOLINTBEGIN(readability-redundant-member-init): so that callers may leave members out.
struct ProcessOptions {
  // The first is looked up as find_program does, from the caller's own working folder.
  std::vector<std::string> arguments{};
  std::string working_folder{};
  // Added to the caller's environment.
  std::vector<std::pair<std::string, std::string>> environment{};
  std::optional<std::chrono::nanoseconds> timeout{};
  // Of each stream, only the last this many bytes are kept.
  std::size_t max_captured_bytes = std::size_t{64} << 20;
  // These run on the calling thread: the first two for each line as it arrives, without its end.
  std::function<void(std::string_view)> on_output_line{};
  std::function<void(std::string_view)> on_error_line{};
  // Asked about every 100 ms; true stops the program. Also the place to redraw progress.
  std::function<bool()> should_stop{};
  // To stop it, the group gets SIGINT (SIGTERM on a timeout), and SIGKILL this much later.
  std::chrono::nanoseconds grace = std::chrono::seconds(2);
  // Also ends any other group that the program starts, even if the caller is killed outright. That
  // takes one more process, and leaves the program without a terminal.
  bool guarded = false;
};
// NOLINTEND(readability-redundant-member-init)

struct ProcessResult {
  enum class End { kExited, kSignalled, kTimedOut, kStopped };  // kStopped: Ctrl-C or should_stop

  End end = End::kExited;
  int exit_code = -1;  // -1 unless it exited.
  int signal = 0;      // The one that killed it, if any did.
  std::string output;
  std::string errors;
  bool truncated = false;

  bool succeeded() const { return end == End::kExited && exit_code == 0; }
  // As in "exited with code 3" or "was killed by signal 11 (Segmentation fault)".
  std::string describe_end() const;
};

// An error means that the program could not be started.
absl::StatusOr<ProcessResult> run_process(const ProcessOptions& options);

}  // namespace weir::tool::io
