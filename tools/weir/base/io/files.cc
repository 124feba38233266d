#include "tools/weir/base/io/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tools/weir/base/io/internal/descriptor.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/text.h"

namespace weir::tool::io {
namespace {

namespace fs = std::filesystem;

bool write_all(const internal::Descriptor& file, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t count = ::write(file.number(), contents.data(), contents.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) contents.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

absl::Status cannot_write(const std::string& path) {
  const int error_number = errno;
  return errno_status("cannot write " + path, error_number);
}

absl::Status write_directly(const std::string& path, std::string_view contents) {
  internal::Descriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file.is_open() || !write_all(file, contents) || !file.close()) return cannot_write(path);
  return absl::OkStatus();
}

// Unlike canonical(), this also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  constexpr int kMostLinks = 40;
  for (int links = 0; links < kMostLinks; ++links) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

// Not mkstemp, whose files ignore the umask.
internal::Descriptor create_temporary(const fs::path& folder, std::string& name) {
  static std::atomic<unsigned> serial{0};
  while (true) {
    name = folder / cat(".weir-", ::getpid(), "-", serial++, ".tmp");
    internal::Descriptor file(::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file.is_open() || errno != EEXIST) return file;
  }
}

// These may lead to a regular file that the shell opened, which must not be replaced.
bool names_an_open_stream(std::string_view path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/");
}

bool is_program(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

absl::Status write_atomically(const std::string& path, std::string_view contents) {
  if (path.empty()) return bad_input("the output file's name is empty");
  struct stat old {};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists && (!S_ISREG(old.st_mode) || names_an_open_stream(path))) {
    return write_directly(path, contents);
  }
  const fs::path target = follow_links(path);
  const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
  WEIR_RETURN_IF_ERROR(with_context("cannot write " + path, make_output_folder(folder)));

  const InterruptScope leave_no_temporary;
  std::string temporary;
  internal::Descriptor file = create_temporary(folder, temporary);
  if (!file.is_open()) return cannot_write(path);
  // Some file systems have no permissions to keep, which is no reason to lose the contents.
  if (exists) ::fchmod(file.number(), old.st_mode & 0777);
  if (write_all(file, contents) && ::fsync(file.number()) == 0 && file.close() &&
      ::rename(temporary.c_str(), target.c_str()) == 0) {
    return absl::OkStatus();
  }
  absl::Status failure = cannot_write(path);
  ::unlink(temporary.c_str());
  return failure;
}

absl::Status protect_inputs(const std::vector<std::string>& inputs,
                            const std::vector<std::string>& outputs) {
  std::error_code ignored;
  for (const std::string& output : outputs) {
    // Writing creates missing folders, after which "new/../input" names the input too.
    const fs::path target = fs::weakly_canonical(output, ignored);
    if (!fs::is_regular_file(target, ignored)) continue;
    for (const std::string& input : inputs) {
      if (!fs::equivalent(input == "-" ? "/dev/stdin" : input, target, ignored)) continue;
      return bad_input("writing ", output, " would replace the input ", input,
                       "; choose another name for the output");
    }
  }
  return absl::OkStatus();
}

absl::Status protect_results(const std::string& path) {
  std::error_code ignored;
  const fs::path target = fs::weakly_canonical(path, ignored);
  if (names_an_open_stream(path) || !fs::is_regular_file(target, ignored)) return absl::OkStatus();
  std::string start(256, ' ');
  std::ifstream(target).read(start.data(), std::ssize(start));
  const std::string text(trim(decode_text(start)));
  const std::string extension = to_lower(target.extension().string());
  // Google Benchmark's CSV begins with the third, or with the fourth if its banner was kept.
  const bool saved = text.starts_with('{') || text.starts_with('[') ||
                     text.starts_with("name,iterations,") || text.find("\nRunning ") != text.npos ||
                     extension == ".yaml" || extension == ".yml" || extension == ".xml";
  if (!saved) return absl::OkStatus();
  return bad_input(path, " holds saved data, which this would replace; choose another name for ",
                   "the output");
}

absl::Status make_output_folder(const std::string& path) {
  if (path.empty()) return bad_input("the output folder's name is empty");
  std::error_code error;
  fs::create_directories(path, error);
  if (error) return errno_status("cannot create the folder " + path, error.value());
  if (::access(path.c_str(), W_OK | X_OK) != 0) return cannot_write("in " + path);
  return absl::OkStatus();
}

absl::StatusOr<TempFolder> TempFolder::create() {
  const char* chosen = std::getenv("TMPDIR");
  std::error_code ignored;
  const fs::path parent =
      fs::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp", ignored);
  std::string path = parent / "weir-XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) return cannot_write("in " + parent.string());
  return TempFolder(std::move(path));
}

TempFolder::TempFolder(std::string path) : path_(std::move(path)) {}
TempFolder::TempFolder(TempFolder&& other) noexcept { path_.swap(other.path_); }

TempFolder& TempFolder::operator=(TempFolder&& other) noexcept {
  path_.swap(other.path_);
  return *this;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
}

std::optional<std::string> find_program(std::string_view name) {
  std::error_code ignored;
  if (name.find('/') != std::string_view::npos) {
    if (!is_program(std::string(name))) return std::nullopt;
    return fs::absolute(name, ignored).string();
  }
  const char* search = std::getenv("PATH");
  for (const std::string_view folder : split(search != nullptr ? search : "/usr/bin:/bin", ':')) {
    const fs::path candidate = fs::path(folder) / name;
    if (is_program(candidate)) return fs::absolute(candidate, ignored).string();
  }
  return std::nullopt;
}

absl::StatusOr<std::string> find_sibling_program(std::string_view name) {
  std::error_code error;
  const fs::path folder = fs::read_symlink("/proc/self/exe", error).parent_path();
  if (!error && is_program(folder / name)) return (folder / name).string();
  if (auto found = find_program(name)) return *std::move(found);
  return absl::NotFoundError(cat("cannot find ", name, " in ", folder.string(), " or in $PATH"));
}

}  // namespace weir::tool::io
