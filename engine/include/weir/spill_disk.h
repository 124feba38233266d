// The disk space that spilling queues share.
//
// A buffer, not persistence: it is one file with no name and mode 0600, which the system removes
// however the process ends. The file never grows past max_bytes, and shrinks as queues drain.
// The child of a fork() starts with an empty file of its own, and the whole of max_bytes.
// Any thread may call any member. Not lock-free.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "weir/internal/no_options.h"
#include "weir/spill_stats.h"

namespace weir {

namespace internal {
class DiskSpace;
class SpillFile;
class SpillLog;
}  // namespace internal

// What each spilled message takes of the disk limit, beyond its encoded bytes.
inline constexpr std::uint64_t kSpillHeaderBytes = 40;

// Messages that were lost to a damaged or failed read. `bytes` are the sizes stated for them.
struct Corruption {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
};

// Members are only ever added at the end, so designated initialisers keep compiling.
struct DiskOptions {
  // An existing folder. Empty means $TMPDIR, or else /var/tmp.
  std::string directory{};

  // The limit for all queues together. Unset means none; 0 is a limit.
  std::optional<std::uint64_t> max_bytes{};

  // A queue writes once it has gathered this much, and reads this much ahead.
  std::size_t io_bytes = std::size_t{256} << 10;

  // While all queues' buffers together exceed this, queues write and read 4 KiB at a time.
  std::size_t buffer_bytes = std::size_t{16} << 20;

  // Called with no lock held, on the thread that found the damage. It must not throw.
  std::function<void(const Corruption&)> on_corruption{};
};

// It must outlive the queues that use it.
class DiskBuffer {
 public:
  // Throws std::invalid_argument for a bad option, and std::system_error if it cannot make a file
  // in the directory.
  explicit DiskBuffer(DiskOptions options = {});
  explicit DiskBuffer(internal::NoOptions /*empty_braces*/) : DiskBuffer() {}

  // The seam through which tests inject faults.
  DiskBuffer(DiskOptions options, std::unique_ptr<internal::SpillFile> file);

  DiskBuffer(const DiskBuffer&) = delete;
  DiskBuffer& operator=(const DiskBuffer&) = delete;
  ~DiskBuffer();

  [[nodiscard]] DiskStats stats() const;

  // As given, but with the directory that is in use.
  [[nodiscard]] const DiskOptions& options() const noexcept { return options_; }

  // Whether the directory is on tmpfs or ramfs, where spilling saves no memory.
  [[nodiscard]] bool in_memory() const noexcept;

  // Waits until what has been written so far is on the device; a failure counts as a write error.
  // Only measurements need this.
  std::error_code sync();

 private:
  friend class internal::SpillLog;

  DiskOptions options_;
  std::unique_ptr<internal::DiskSpace> space_;
};

}  // namespace weir
