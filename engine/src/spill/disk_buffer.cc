#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "engine/src/spill/disk_space.h"
#include "engine/src/spill/fork_guard.h"
#include "engine/src/spill/spill_file.h"
#include "weir/options.h"
#include "weir/spill_disk.h"

namespace weir {
namespace {

constexpr std::size_t kLargestIoBytes = std::size_t{1} << 30;

// Not /tmp, which is often in memory.
std::string default_spill_directory() {
  const char* const chosen = secure_getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

DiskOptions checked(DiskOptions options) {
  if (options.max_bytes.value_or(0) > kLargestLimit) {
    throw std::invalid_argument("weir: the disk's max_bytes is above 2^63-1; was it negative?");
  }
  if (options.io_bytes < internal::kPageBytes || options.io_bytes > kLargestIoBytes) {
    throw std::invalid_argument("weir: io_bytes must be from 4 KiB to 1 GiB, not " +
                                std::to_string(options.io_bytes));
  }
  if (options.buffer_bytes > kLargestLimit) {
    throw std::invalid_argument("weir: buffer_bytes is above 2^63-1; was it negative?");
  }
  if (options.directory.find('\0') != std::string::npos) {
    throw std::invalid_argument("weir: directory holds a NUL character");
  }
  if (options.directory.empty()) options.directory = default_spill_directory();
  return options;
}

}  // namespace

DiskBuffer::DiskBuffer(DiskOptions options) : DiskBuffer(std::move(options), nullptr) {}

DiskBuffer::DiskBuffer(DiskOptions options, std::unique_ptr<internal::SpillFile> file)
    : options_(checked(std::move(options))),
      space_(std::make_unique<internal::DiskSpace>(
          options_, file ? std::move(file) : internal::open_spill_file(options_.directory))) {}

DiskBuffer::~DiskBuffer() = default;

DiskStats DiskBuffer::stats() const {
  const internal::NoFork no_fork;
  return space_->stats();
}

bool DiskBuffer::in_memory() const noexcept { return space_->in_memory(); }

std::error_code DiskBuffer::sync() { return space_->sync(); }

}  // namespace weir
