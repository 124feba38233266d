// The file under a disk buffer: the only code of spill that calls the operating system.
// Threads may call it at once on ranges that do not overlap.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

namespace weir::internal {

class SpillFile {
 public:
  virtual ~SpillFile() = default;

  // Each moves all of its bytes or fails. A failed write may have written some.
  virtual std::error_code write(std::uint64_t offset, std::string_view bytes) noexcept = 0;
  virtual std::error_code read(std::uint64_t offset, std::span<char> bytes) noexcept = 0;

  // Both give space back to the file system, as far as it is able to take it.
  virtual void discard(std::uint64_t offset, std::uint64_t size) noexcept = 0;
  virtual void truncate(std::uint64_t size) noexcept = 0;

  virtual std::error_code sync() noexcept = 0;

  // How large the process may make a file now.
  [[nodiscard]] virtual std::uint64_t size_limit() const noexcept = 0;
  [[nodiscard]] virtual bool in_memory() const noexcept = 0;
};

// Makes a file that has no name and that only this user can open. Throws std::system_error.
// The child of a fork() loses all access to it, and makes an empty one of its own when it writes.
std::unique_ptr<SpillFile> open_spill_file(const std::string& directory);

}  // namespace weir::internal
