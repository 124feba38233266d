#include "engine/src/spill/disk_space.h"

#include <sys/random.h>

#include <algorithm>
#include <chrono>
#include <new>
#include <utility>

#include "engine/src/spill/fork_guard.h"
#include "weir/options.h"

namespace weir::internal {
namespace {

// Not std::random_device, which throws in a sandbox. There the time has to do.
std::uint64_t first_salt() noexcept {
  auto salt = std::chrono::steady_clock::now().time_since_epoch().count();
  [[maybe_unused]] const ssize_t filled = getrandom(&salt, sizeof salt, GRND_NONBLOCK);
  return static_cast<std::uint64_t>(salt);
}

}  // namespace

DiskSpace::DiskSpace(const DiskOptions& options, std::unique_ptr<SpillFile> file)
    : file_(std::move(file)),
      max_bytes_(options.max_bytes.value_or(kLargestLimit)),
      io_bytes_(options.io_bytes),
      buffer_budget_(options.buffer_bytes),
      next_salt_(first_salt()),
      io_{.max_bytes = options.max_bytes} {}

bool DiskSpace::reserve(std::uint64_t bytes) noexcept {
  std::uint64_t used = used_bytes_;
  do {
    if (bytes > max_bytes_ - used) return false;
  } while (!used_bytes_.compare_exchange_weak(used, used + bytes));
  return true;
}

bool DiskSpace::store(std::string_view bytes, std::deque<Extent>& extents) {
  const std::size_t kept = extents.size();
  std::error_code error;
  try {
    error = allocate(bytes.size(), extents);
  } catch (const std::bad_alloc&) {
    roll_back(extents, kept);
    throw;
  }
  for (std::size_t i = kept, done = 0; i < extents.size() && !error; done += extents[i++].size) {
    error = file_->write(extents[i].offset, bytes.substr(done, extents[i].size));
  }
  if (error) roll_back(extents, kept);

  const std::lock_guard lock(mutex_);
  if (error) {
    ++io_.write_errors;
    io_.last_error = error;
    reclaim();  // If the disk is full, the next write may fit in what this gives back.
    return false;
  }
  io_.writes += extents.size() - kept;
  io_.written_bytes += bytes.size();
  if (kept > 0 && extents.size() == kept + 1 && extents[kept - 1].end() == extents[kept].offset) {
    extents[kept - 1].size += extents[kept].size;
    extents.pop_back();
  }
  return true;
}

std::error_code DiskSpace::allocate(std::uint64_t size, std::deque<Extent>& extents) {
  const std::uint64_t ceiling = std::min(max_bytes_, file_->size_limit());
  const std::lock_guard lock(mutex_);
  while (size > 0) {
    Extent& extent = extents.emplace_back();  // First, so that a throw strands no space.
    extent = free_.take(size, ceiling).value_or(Extent{});
    if (extent.size == 0) return std::make_error_code(std::errc::file_too_large);
    size -= extent.size;
  }
  return {};
}

void DiskSpace::roll_back(std::deque<Extent>& extents, std::size_t kept) noexcept {
  for (; extents.size() > kept; extents.pop_back()) {
    if (extents.back().size > 0) discard(extents.back());
  }
}

void DiskSpace::retrieve(std::uint64_t offset, std::span<char> bytes) noexcept {
  const std::error_code error = file_->read(offset, bytes);

  // One bad sector should not cost the whole read, so try again a page at a time. What a
  // failed read leaves is kept, since the checksums decide: a short file still has its start.
  for (std::size_t done = 0; error && done < bytes.size();) {
    const std::size_t to_boundary = kPageBytes - (offset + done) % kPageBytes;
    const std::span<char> page = bytes.subspan(done, std::min(to_boundary, bytes.size() - done));
    std::fill(page.begin(), page.end(), '\0');
    file_->read(offset + done, page);
    done += page.size();
  }

  const std::lock_guard lock(mutex_);
  ++io_.reads;
  io_.read_bytes += bytes.size();
  if (error) {
    ++io_.read_errors;
    io_.last_error = error;
  }
  give_back({offset, bytes.size()});
}

void DiskSpace::discard(Extent extent) noexcept {
  const std::lock_guard lock(mutex_);
  give_back(extent);
}

void DiskSpace::give_back(Extent extent) noexcept {
  free_.give_back(extent);
  if (freed_bytes_ == 0) freed_range_ = extent;
  const std::uint64_t start = std::min(freed_range_.offset, extent.offset);
  freed_range_ = {start, std::max(freed_range_.end(), extent.end()) - start};
  freed_bytes_ += extent.size;
  if (freed_bytes_ >= kReclaimBytes || free_.end() == 0) reclaim();
}

void DiskSpace::reclaim() noexcept {
  if (freed_bytes_ == 0) return;
  if (freed_range_.end() > free_.end()) file_->truncate(free_.end());
  try {
    for (const Extent hole : free_.holes_touching(freed_range_)) {
      // Whole pages only, and of those only the ones that earlier calls did not cover.
      const std::uint64_t first = std::max((hole.offset + kPageBytes - 1) / kPageBytes,  //
                                           freed_range_.offset / kPageBytes);
      const std::uint64_t last = std::min(hole.end() / kPageBytes,  //
                                          (freed_range_.end() + kPageBytes - 1) / kPageBytes);
      if (first < last) file_->discard(first * kPageBytes, (last - first) * kPageBytes);
    }
  } catch (const std::bad_alloc&) {
    return;  // The range is kept for the next call.
  }
  freed_bytes_ = 0;
}

std::error_code DiskSpace::sync() {
  const std::error_code error = file_->sync();
  if (error) {
    const NoFork no_fork;
    const std::lock_guard lock(mutex_);
    ++io_.write_errors;
    io_.last_error = error;
  }
  return error;
}

DiskStats DiskSpace::stats() const {
  const std::lock_guard lock(mutex_);
  DiskStats stats = io_;
  stats.used_bytes = used_bytes_;
  stats.peak_bytes = raise_to(peak_bytes_, stats.used_bytes);
  stats.buffer_bytes = buffer_bytes_;
  stats.corrupt = corrupt_;
  return stats;
}

}  // namespace weir::internal
