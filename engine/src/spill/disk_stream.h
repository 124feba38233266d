// One queue's bytes, first in and first out, through a disk buffer:
//
//   window (read back) <- extents (in the file) <- stage (not yet written) <- draft
//
// Committed bytes stay in the stage until a write of them has succeeded, and can be read from
// there, so a failed write loses only the draft. Not thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string_view>

#include "engine/src/spill/disk_space.h"
#include "weir/results.h"
#include "weir/spill_codec.h"

namespace weir::internal {

// Bytes that are not zeroed first, and whose capacity counts toward the disk's buffer budget.
class IoBuffer {
 public:
  explicit IoBuffer(DiskSpace& space) noexcept : space_(space) {}
  IoBuffer(const IoBuffer&) = delete;
  IoBuffer& operator=(const IoBuffer&) = delete;
  ~IoBuffer() { space_.buffer_resized(capacity_, 0); }

  [[nodiscard]] std::span<char> bytes() const noexcept { return {data_.get(), size_}; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

  void reserve(std::size_t capacity);
  std::span<char> extend(std::size_t by);
  void cut_to(std::size_t size) noexcept { size_ = size; }
  void drop_front(std::size_t count) noexcept;
  void swap(IoBuffer& other) noexcept;

  // Gives back what a large message took, or what the budget no longer allows.
  void shrink_if_oversized() noexcept;

 private:
  void move_to(char* storage, std::size_t capacity) noexcept;

  DiskSpace& space_;
  std::unique_ptr<char[]> data_;  // NOLINT(modernize-avoid-c-arrays)
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

class DiskStream final : public SpillWriter {
 public:
  explicit DiskStream(DiskSpace& space) : space_(space), stage_(space), window_(space) {}
  DiskStream(const DiskStream&) = delete;
  DiskStream& operator=(const DiskStream&) = delete;
  ~DiskStream();

  // Adds to the draft.
  void write(const void* data, std::size_t size) override;
  [[nodiscard]] std::span<char> draft() const noexcept { return stage_.bytes().subspan(staged_); }
  void abandon() noexcept;

  // A draft is committed in two steps, so that it need not be finished to be refused.
  [[nodiscard]] bool reserve_draft() noexcept { return space_.reserve(draft().size()); }
  [[nodiscard]] PushStatus commit_reserved() noexcept;

  // The next `size` bytes, which must exist. There must be no draft.
  std::string_view peek(std::size_t size);

  // Passes over bytes that peek() has shown.
  void skip(std::size_t size) noexcept;
  // The bytes go on counting toward the disk limit, until the caller releases them.
  void skip_keeping_share(std::size_t size) noexcept;

  // Positions count every byte ever committed.
  [[nodiscard]] std::uint64_t read_position() const noexcept { return read_position_; }
  [[nodiscard]] std::uint64_t write_position() const noexcept { return write_position_; }
  [[nodiscard]] std::uint64_t size() const noexcept { return write_position_ - read_position_; }
  [[nodiscard]] std::size_t memory_bytes() const noexcept;

 private:
  void fill_window(std::size_t size);

  DiskSpace& space_;
  IoBuffer stage_;
  std::size_t staged_ = 0;  // The committed part of the stage.
  std::uint64_t write_position_ = 0;
  std::deque<Extent> extents_;  // It keeps the writer's and the reader's cache lines apart.
  IoBuffer window_;
  std::size_t skipped_ = 0;  // The part of the window that has been passed.
  std::uint64_t read_position_ = 0;
};

}  // namespace weir::internal
