// A Google Benchmark program, run in a fresh process each time. Its results are read from a file,
// so nothing that it prints can disturb them.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/weir/base/io/process.h"
#include "tools/weir/formats/results/results.h"

namespace weir::tool::gate {

using Duration = std::chrono::nanoseconds;

struct Request {
  std::string filter{};
  int repetitions = 1;
  Duration timeout{};
  bool brief = false;     // A fifth of the usual time is enough.
  Duration least_time{};  // For one repetition, if that is more than the usual.
};

// Errors: kAborted if it failed, kDeadlineExceeded if it hung, kCancelled on Ctrl-C. Any other
// means that it could not be started.
class Program {
 public:
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  virtual ~Program() = default;

  // A filter that matches nothing gives no benchmarks, and no error.
  virtual absl::StatusOr<results::Results> run(const Request& request) = 0;
  // May also hold whatever else the program prints.
  virtual absl::StatusOr<std::vector<std::string>> list(const Request& request) = 0;
};

struct Invocation {
  std::string program{};
  std::vector<std::string> arguments{};  // After ours, so that they win.
  Duration min_time = std::chrono::milliseconds(10);
  std::string scratch_folder{};
  std::function<void()> while_waiting{};
  std::vector<std::string> launcher{};  // A command that runs the program, such as a profiler.
};

class ChildProgram : public Program {
 public:
  explicit ChildProgram(Invocation invocation) : invocation_(std::move(invocation)) {}

  absl::StatusOr<results::Results> run(const Request& request) override;
  absl::StatusOr<std::vector<std::string>> list(const Request& request) override;
  const Invocation& invocation() const { return invocation_; }

 private:
  absl::StatusOr<io::ProcessResult> start(const Request& request,
                                          const std::vector<std::string>& last_arguments) const;

  Invocation invocation_;
};

// Whether an error of Program is the program's own, so that the other benchmarks can go on.
bool is_program_failure(const absl::Status& status);

// The filter that matches this name alone.
std::string filter_for(std::string_view name);

// As in "exited with code 2: no such file", with the last line that it printed.
std::string describe_failure(const io::ProcessResult& result);

}  // namespace weir::tool::gate
