// The inside of a DiskBuffer: its limit, its file and its counters, shared by its queues.
//
// Thread-safe. Reads and writes run outside the lock, so queues do not wait for each other's.
// Callers hold off forks, so that no child inherits the lock taken; sync() does that for itself.
// A queue reserves bytes before it stores them and discards them before it releases them, so
// whatever is reserved has room in a file of max_bytes.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>

#include "engine/src/spill/free_space.h"
#include "engine/src/spill/spill_file.h"
#include "weir/internal/waiting/watchers.h"
#include "weir/spill_disk.h"

namespace weir::internal {

// The least that a queue writes or reads at a time, however many queues there are.
inline constexpr std::size_t kPageBytes = 4096;

// Freed space goes back to the file system in steps of this size, as each step costs system calls.
inline constexpr std::uint64_t kReclaimBytes = std::uint64_t{4} << 20;

class DiskSpace {
 public:
  DiskSpace(const DiskOptions& options, std::unique_ptr<SpillFile> file);

  [[nodiscard]] std::uint64_t max_bytes() const noexcept { return max_bytes_; }
  [[nodiscard]] bool reserve(std::uint64_t bytes) noexcept;
  // Every peak ends in one of these, so reserve() need not look for it.
  void release(std::uint64_t bytes) noexcept {
    raise_to(peak_bytes_, used_bytes_.fetch_sub(bytes));
    if (bytes != 0 && watchers.is_asked()) watchers.answer();
  }

  // Writes the bytes and appends where they went. On failure, `extents` is as it was.
  [[nodiscard]] bool store(std::string_view bytes, std::deque<Extent>& extents);

  // Reads the bytes and frees their place. What cannot be read comes back as zeros.
  void retrieve(std::uint64_t offset, std::span<char> bytes) noexcept;
  void discard(Extent extent) noexcept;

  // How much a queue should gather before it writes, and read ahead, given what all of them hold.
  [[nodiscard]] std::size_t io_bytes() const noexcept {
    return buffer_bytes_ > buffer_budget_ ? kPageBytes : io_bytes_;
  }
  void buffer_resized(std::size_t from, std::size_t to) noexcept { buffer_bytes_ += to - from; }

  // Different for each log, and not known outside the process.
  std::uint64_t new_salt() noexcept { return next_salt_ += std::uint64_t{1} << 40U | 1U; }

  void count_corrupt(std::uint64_t messages) noexcept { corrupt_ += messages; }
  std::error_code sync();
  [[nodiscard]] bool in_memory() const noexcept { return file_->in_memory(); }
  [[nodiscard]] DiskStats stats() const;

  Watchers<NativeSync> watchers;

 private:
  std::error_code allocate(std::uint64_t size, std::deque<Extent>& extents);
  void roll_back(std::deque<Extent>& extents, std::size_t kept) noexcept;

  // These need the lock.
  void give_back(Extent extent) noexcept;
  void reclaim() noexcept;

  const std::unique_ptr<SpillFile> file_;
  const std::uint64_t max_bytes_;
  const std::size_t io_bytes_;
  const std::size_t buffer_budget_;

  std::atomic<std::size_t> buffer_bytes_{0};
  std::atomic<std::uint64_t> corrupt_{0};
  std::atomic<std::uint64_t> next_salt_;

  alignas(kLineBytes) std::atomic<std::uint64_t> used_bytes_{0};
  mutable std::atomic<std::uint64_t> peak_bytes_{0};

  mutable std::mutex mutex_;
  FreeSpace free_;
  Extent freed_range_;  // Covers all that was freed since the last reclaim().
  std::uint64_t freed_bytes_ = 0;
  DiskStats io_;
};

}  // namespace weir::internal
