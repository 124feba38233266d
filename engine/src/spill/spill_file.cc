#include "engine/src/spill/spill_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>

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

  void swallow() const noexcept {
    const timespec no_wait{};
    sigtimedwait(&signal_, nullptr, &no_wait);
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

class PosixFile final : public SpillFile {
 public:
  explicit PosixFile(const std::string& directory) : fd_(open_unnamed(directory)) {
    if (fd_ >= 0) return;
    const std::error_code cause = last_os_error();
    throw std::system_error(cause, "weir: cannot make a spill file in \"" + directory + '"');
  }
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override { close(fd_); }

  std::error_code write(std::uint64_t offset, std::string_view bytes) noexcept override {
    const FileSizeSignalGuard guard;
    const std::error_code error = transfer_all(bytes.size(), [&](std::size_t done) {
      return pwrite(fd_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    });
    if (error == std::errc::file_too_large) guard.swallow();
    return error;
  }

  std::error_code read(std::uint64_t offset, std::span<char> bytes) noexcept override {
    return transfer_all(bytes.size(), [&](std::size_t done) {
      return pread(fd_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    });
  }

  // If either of these fails, the space is still used again by later writes.
  void discard(std::uint64_t offset, std::uint64_t size) noexcept override {
    fallocate(fd_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
              static_cast<off_t>(size));
  }

  void truncate(std::uint64_t size) noexcept override {
    // After a failed write the file can be shorter, and growing it could raise SIGXFSZ.
    if (lseek(fd_, 0, SEEK_END) <= static_cast<off_t>(size)) return;
    [[maybe_unused]] const int result = ftruncate(fd_, static_cast<off_t>(size));
  }

  std::error_code sync() noexcept override {
    return fdatasync(fd_) == 0 ? std::error_code() : last_os_error();
  }

  [[nodiscard]] std::uint64_t size_limit() const noexcept override {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
  }

  [[nodiscard]] bool in_memory() const noexcept override {
    struct statfs info {};
    return fstatfs(fd_, &info) == 0 && (info.f_type == TMPFS_MAGIC || info.f_type == RAMFS_MAGIC);
  }

 private:
  int fd_;
};

}  // namespace

std::unique_ptr<SpillFile> open_spill_file(const std::string& directory) {
  return std::make_unique<PosixFile>(directory);
}

}  // namespace weir::internal
