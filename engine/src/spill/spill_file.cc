#include "engine/src/spill/spill_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <filesystem>

#include "engine/src/spill/fork_guard.h"

namespace weir::internal {
namespace {

std::error_code last_os_error() noexcept { return {errno, std::generic_category()}; }

// Repeats a pread or pwrite, which may stop short, until `size` bytes have moved.
template <class Call>
std::error_code transfer_all(std::size_t size, const Call& call) noexcept {
  for (std::size_t done = 0; done < size;) {
    const ssize_t moved = call(done);
    if (moved == 0) return std::make_error_code(std::errc::io_error);
    if (moved < 0 && errno != EINTR) return last_os_error();
    if (moved > 0) done += static_cast<std::size_t>(moved);
  }
  return {};
}

// A write past RLIMIT_FSIZE sends its thread SIGXFSZ, which by default ends the process. Holding
// the signal back on this thread leaves the program's own handling of it as it was.
class FileSizeSignalGuard {
 public:
  FileSizeSignalGuard() noexcept {
    sigemptyset(&signal_);
    sigaddset(&signal_, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signal_, &previous_);
  }
  FileSizeSignalGuard(const FileSizeSignalGuard&) = delete;
  FileSizeSignalGuard& operator=(const FileSizeSignalGuard&) = delete;
  ~FileSizeSignalGuard() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

  // If the signal cannot be taken, it stays held back.
  void swallow() noexcept {
    const timespec no_wait{};
    if (sigtimedwait(&signal_, nullptr, &no_wait) < 0 && errno != EAGAIN) {
      sigaddset(&previous_, SIGXFSZ);
    }
  }

 private:
  sigset_t signal_{};
  sigset_t previous_{};
};

int open_unnamed(const std::string& directory) {
  const int fd =
      open(directory.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR)) return fd;

  // This file system has no unnamed files, so the name exists briefly, while the file is empty.
  std::string path = directory + "/weir-spill-XXXXXX";
  const int named = mkostemp(path.data(), O_CLOEXEC);
  if (named < 0 || unlink(path.c_str()) == 0) return named;
  const int cause = errno;
  close(named);
  errno = cause;
  return -1;
}

bool is_in_memory(int fd) noexcept {
  struct statfs info {};
  return fstatfs(fd, &info) == 0 && (info.f_type == TMPFS_MAGIC || info.f_type == RAMFS_MAGIC);
}

class PosixFile final : public SpillFile {
 public:
  explicit PosixFile(const std::string& directory) {
    // A child may have changed its working directory by the time that it needs a file.
    std::error_code unknown;
    directory_ = std::filesystem::absolute(directory, unknown);
    if (unknown) directory_ = directory;
    const NoFork no_fork;
    if (const std::error_code cause = make_file()) {
      throw std::system_error(cause, "weir: cannot make a spill file in \"" + directory + '"');
    }
    in_memory_ = is_in_memory(fd_);
  }
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override {
    const NoFork no_fork;
    let_go();
  }

  std::error_code write(std::uint64_t offset, std::string_view bytes) noexcept override {
    if (const std::error_code cause = make_file()) return cause;
    FileSizeSignalGuard guard;
    const std::error_code error = transfer_all(bytes.size(), [&](std::size_t done) {
      return pwrite(fd(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    });
    if (error == std::errc::file_too_large) guard.swallow();
    return error;
  }

  std::error_code read(std::uint64_t offset, std::span<char> bytes) noexcept override {
    return transfer_all(bytes.size(), [&](std::size_t done) {
      return pread(fd(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    });
  }

  // If either of these fails, the space is still used again by later writes.
  void discard(std::uint64_t offset, std::uint64_t size) noexcept override {
    fallocate(fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
              static_cast<off_t>(size));
  }

  void truncate(std::uint64_t size) noexcept override {
    // After a failed write the file can be shorter, and growing it could raise SIGXFSZ.
    if (lseek(fd(), 0, SEEK_END) <= static_cast<off_t>(size)) return;
    [[maybe_unused]] const int result = ftruncate(fd(), static_cast<off_t>(size));
  }

  std::error_code sync() noexcept override {
    return fd_ < 0 || fdatasync(fd()) == 0 ? std::error_code() : last_os_error();
  }

  [[nodiscard]] std::uint64_t size_limit() const noexcept override {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
  }

  [[nodiscard]] bool in_memory() const noexcept override { return in_memory_; }

 private:
  // Unless there is one. Of threads that race to make it, the first wins.
  std::error_code make_file() noexcept {
    if (fd_ >= 0) return {};
    try {
      const int made = open_unnamed(directory_);
      if (made < 0) return last_os_error();
      if (int none = -1; !fd_.compare_exchange_strong(none, made)) close(made);
      return {};
    } catch (const std::bad_alloc&) {
      return std::make_error_code(std::errc::not_enough_memory);
    }
  }

  void let_go() noexcept {
    if (const int fd = fd_.exchange(-1); fd >= 0) close(fd);
  }

  // _Fork() and clone() run no fork handlers, so their children are kept out here. Where getpid()
  // is refused, they cannot be told apart.
  [[nodiscard]] int fd() const noexcept {
    const pid_t process = getpid();
    return process == owner_ || process < 0 || owner_ < 0 ? fd_.load() : -1;
  }

  std::string directory_;
  std::atomic<int> fd_{-1};
  pid_t owner_ = getpid();
  bool in_memory_ = false;
  ForkWatch fork_watch_{[this] {
    let_go();
    owner_ = getpid();
  }};
};

}  // namespace

std::unique_ptr<SpillFile> open_spill_file(const std::string& directory) {
  return std::make_unique<PosixFile>(directory);
}

}  // namespace weir::internal
