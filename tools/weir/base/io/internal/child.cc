#include "tools/weir/base/io/internal/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/same_cpu.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::io::internal {
namespace {

struct Pipe {
  bool open() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return false;
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
    return true;
  }

  Descriptor reader;
  Descriptor writer;
};

std::vector<std::string> child_environment(const ProcessOptions& options) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const auto& [name, value] : options.environment) {
    const std::string prefix = name + "=";
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(prefix); });
    entries.push_back(prefix + value);
  }
  return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  for (std::size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

// Runs between fork and exec, so it must not allocate.
bool prepare_child(const Pipe& output, const Pipe& errors, const Descriptor& lifeline,
                   const std::string& folder) {
  allow_all_cpus();
  if (lifeline.number() < 0) {
    ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  } else if (const pid_t own = ::setsid(); ::write(lifeline.number(), &own, sizeof own) < 0) {
    return false;
  }
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE, SIGXFSZ}) ::signal(signal, SIG_DFL);
  const int nothing = ::open("/dev/null", O_RDONLY | O_CLOEXEC);
  return ::dup2(nothing, STDIN_FILENO) >= 0 && ::dup2(output.writer.number(), STDOUT_FILENO) >= 0 &&
         ::dup2(errors.writer.number(), STDERR_FILENO) >= 0 &&
         (folder.empty() || ::chdir(folder.c_str()) == 0);
}

// The pipe closes unwritten when exec succeeds.
int read_start_error(Pipe& report) {
  report.writer.close();
  int error_number = 0;
  while (::read(report.reader.number(), &error_number, sizeof error_number) < 0 && errno == EINTR) {
  }
  return error_number;
}

}  // namespace

Child::~Child() {
  if (pid_ > 0) finish();
  stop_guard();
}

absl::Status Child::start(const ProcessOptions& options) {
  if (options.arguments.empty()) return bad_input("no program to run");
  const std::string& name = options.arguments[0];
  const std::string what = cat("cannot run ", name, options.working_folder.empty() ? "" : " in ",
                               options.working_folder);
  const std::optional<std::string> program = find_program(name);
  if (!program) {
    if (name.find('/') == std::string::npos) return absl::NotFoundError(what + ": not in $PATH");
    if (::access(name.c_str(), F_OK) != 0) return errno_status(what, errno);
    return bad_input(what, ": not an executable file");
  }
  std::vector<std::string> arguments = options.arguments;
  std::vector<std::string> environment = child_environment(options);
  const std::vector<char*> argv = c_strings(arguments);
  const std::vector<char*> envp = c_strings(environment);
  leads_session_ = options.guarded;
  // The guard comes first, so that the child never runs without it.
  if (options.guarded && !start_guard()) return errno_status(what, errno);
  Pipe output;
  Pipe errors;
  Pipe report;
  if (!output.open() || !errors.open() || !report.open()) return errno_status(what, errno);

  const pid_t pid = ::fork();
  if (pid < 0) return errno_status(what, errno);
  if (pid == 0) {
    if (prepare_child(output, errors, lifeline_, options.working_folder)) {
      ::execve(program->c_str(), argv.data(), envp.data());
    }
    const int error_number = errno;
    ::_exit(::write(report.writer.number(), &error_number, sizeof error_number) > 0 ? 127 : 126);
  }
  pid_ = pid;
  set_child_group(pid);
  if (const int error_number = read_start_error(report)) return errno_status(what, error_number);
  output_ = std::move(output.reader);
  errors_ = std::move(errors.reader);
  return absl::OkStatus();
}

bool Child::start_guard() {
  Pipe lifeline;
  if (!lifeline.open()) return false;
  guard_ = ::fork();
  if (guard_ != 0) {
    lifeline_ = std::move(lifeline.writer);
    return guard_ > 0;
  }
  ::setpgid(0, 0);  // Or what kills the caller's group would kill the guard too.
  lifeline.writer.close();
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::close(stream);
  // The child sends its number, and then nothing comes until the pipe closes.
  for (ssize_t count = 1; count > 0 || (count < 0 && errno == EINTR);) {
    count = ::read(lifeline.reader.number(), &pid_, sizeof pid_);
  }
  if (pid_ <= 0) ::_exit(0);
  // Gently first, so that a build tool can remove what it has half written.
  signal_group(SIGTERM);
  ::sleep(1);
  signal_group(SIGKILL);
  ::_exit(0);
}

void Child::stop_guard() {
  if (guard_ <= 0) return;
  ::kill(guard_, SIGKILL);
  while (::waitpid(guard_, nullptr, 0) < 0 && errno == EINTR) {
  }
  guard_ = 0;
}

bool Child::has_ended() const {
  siginfo_t info{};
  const int result = ::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
  return result != 0 || info.si_pid != 0;
}

void Child::signal_group(int signal) const {
  ::kill(-pid_, signal);
  if (!leads_session_) return;
  // Programs such as ninja and timeout start groups of their own, but stay in the session.
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid =
        static_cast<pid_t>(parse_integer(entry.path().filename().string()).value_or(0));
    if (pid > 0 && ::getsid(pid) == pid_ && ::getpgid(pid) != pid_) ::kill(pid, signal);
  }
}

int Child::finish() {
  signal_group(SIGKILL);
  ::kill(pid_, SIGKILL);  // It may have left its group.
  set_child_group(0);
  stop_guard();
  int status = 0;
  while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return status;
}

}  // namespace weir::tool::io::internal
