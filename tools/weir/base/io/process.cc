#include "tools/weir/base/io/process.h"

#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "tools/weir/base/io/internal/child.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/status.h"

namespace weir::tool::io {
namespace {

using ProcessClock = std::chrono::steady_clock;

constexpr int kPollMilliseconds = 100;

// Collects one of a child's outputs.
class Capture {
 public:
  Capture(internal::Descriptor& pipe, std::size_t max_bytes,
          const std::function<void(std::string_view)>& on_line)
      : pipe_(pipe), max_bytes_(max_bytes), on_line_(on_line) {}

  int descriptor() const { return pipe_.number(); }
  bool truncated() const { return seen_bytes_ > max_bytes_; }

  void read_some() {
    std::array<char, 65536> buffer;
    const ssize_t count = ::read(pipe_.number(), buffer.data(), buffer.size());
    if (count == 0 || (count < 0 && errno != EINTR)) pipe_.close();
    if (count <= 0) return;
    const std::string_view bytes(buffer.data(), static_cast<std::size_t>(count));
    seen_bytes_ += bytes.size();
    kept_ += bytes;
    if (kept_.size() / 2 > max_bytes_) drop_oldest();
    if (on_line_) split_lines(bytes);
  }

  std::string finish() {
    if (!line_.empty()) end_line();
    drop_oldest();
    return std::move(kept_);
  }

 private:
  static constexpr std::size_t kLongestLine = std::size_t{1} << 20;

  void drop_oldest() { kept_.erase(0, kept_.size() - std::min(kept_.size(), max_bytes_)); }

  void split_lines(std::string_view bytes) {
    for (const char byte : bytes) {
      if (byte != '\n') line_ += byte;
      if (byte == '\n' || line_.size() == kLongestLine) end_line();
    }
  }

  void end_line() {
    if (line_.ends_with('\r')) line_.pop_back();
    on_line_(line_);
    line_.clear();
  }

  internal::Descriptor& pipe_;
  std::size_t max_bytes_;
  const std::function<void(std::string_view)>& on_line_;
  std::size_t seen_bytes_ = 0;
  std::string kept_;
  std::string line_;
};

// Waits for output, and returns whether there was any.
bool pump(Capture& output, Capture& errors, int wait_milliseconds) {
  std::array<pollfd, 2> pipes = {
      {{output.descriptor(), POLLIN, 0}, {errors.descriptor(), POLLIN, 0}}};
  if (::poll(pipes.data(), pipes.size(), wait_milliseconds) <= 0) return false;
  if (pipes[0].revents != 0) output.read_some();
  if (pipes[1].revents != 0) errors.read_some();
  return true;
}

// Returns once the child has ended or must be killed, with why it was told to stop, if it was.
std::optional<ProcessResult::End> supervise(internal::Child& child, Capture& output,
                                            Capture& errors, const ProcessOptions& options) {
  const auto started = ProcessClock::now();
  auto stopped = started;
  std::optional<ProcessResult::End> reason;
  // Closed pipes nearly always mean that the end is near, so look again soon.
  int closed_wait = 1;
  while (!child.has_ended()) {
    const auto now = ProcessClock::now();
    if (reason) {
      if (now - stopped >= options.grace) break;
    } else if (interrupted() || (options.should_stop && options.should_stop())) {
      reason = ProcessResult::End::kStopped;
      stopped = now;
      child.signal_group(SIGINT);
    } else if (options.timeout && now - started >= *options.timeout) {
      reason = ProcessResult::End::kTimedOut;
      stopped = now;
      child.signal_group(SIGTERM);
    }
    const bool closed = output.descriptor() < 0 && errors.descriptor() < 0;
    pump(output, errors, closed ? closed_wait : kPollMilliseconds);
    if (closed) closed_wait = std::min(2 * closed_wait, kPollMilliseconds);
  }
  return reason;
}

}  // namespace

std::string ProcessResult::describe_end() const {
  if (end == End::kTimedOut) return "timed out";
  if (end == End::kStopped) return "was interrupted";
  if (end == End::kExited) return cat("exited with code ", exit_code);
  return cat("was killed by signal ", signal, " (", ::strsignal(signal), ")");
}

absl::StatusOr<ProcessResult> run_process(const ProcessOptions& options) {
  const InterruptScope stop_the_child_first;
  internal::Child child;
  WEIR_RETURN_IF_ERROR(child.start(options));
  Capture output(child.output(), options.max_captured_bytes, options.on_output_line);
  Capture errors(child.errors(), options.max_captured_bytes, options.on_error_line);
  const auto reason = supervise(child, output, errors, options);
  const int status = child.finish();
  // Enough for a full pipe, and bounded because a process that left the group may still write.
  constexpr int kMostFinalReads = 64;
  for (int reads = 0; reads < kMostFinalReads && pump(output, errors, 0); ++reads) {
  }

  ProcessResult result;
  if (WIFEXITED(status)) result.exit_code = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) result.signal = WTERMSIG(status);
  result.end = reason.value_or(WIFEXITED(status) ? ProcessResult::End::kExited
                                                 : ProcessResult::End::kSignalled);
  result.output = output.finish();
  result.errors = errors.finish();
  result.truncated = output.truncated() || errors.truncated();
  return result;
}

}  // namespace weir::tool::io
