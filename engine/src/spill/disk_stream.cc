#include "engine/src/spill/disk_stream.h"

#include <algorithm>
#include <new>
#include <utility>

namespace weir::internal {

void IoBuffer::reserve(std::size_t capacity) {
  if (capacity > capacity_) move_to(new char[capacity], capacity);
}

void IoBuffer::move_to(char* storage, std::size_t capacity) noexcept {
  std::copy_n(data_.get(), size_, storage);
  data_.reset(storage);
  // In this order, the child of a fork() during an encode never gives back more than was counted.
  space_.buffer_resized(capacity_, capacity);
  capacity_ = capacity;
}

std::span<char> IoBuffer::extend(std::size_t by) {
  if (by > capacity_ - size_) reserve(std::max(size_ + by, capacity_ + capacity_ / 2));
  size_ += by;
  return bytes().last(by);
}

void IoBuffer::drop_front(std::size_t count) noexcept {
  if (count == 0) return;
  std::copy(data_.get() + count, data_.get() + size_, data_.get());
  size_ -= count;
}

void IoBuffer::swap(IoBuffer& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
}

void IoBuffer::shrink_if_oversized() noexcept {
  if (capacity_ <= 3 * std::max(size_, space_.io_bytes())) return;
  if (char* const smaller = new (std::nothrow) char[size_]) move_to(smaller, size_);
}

DiskStream::~DiskStream() {
  for (const Extent extent : extents_) space_.discard(extent);
  space_.release(size());
}

void DiskStream::write(const void* data, std::size_t size) {
  std::copy_n(static_cast<const char*>(data), size, stage_.extend(size).data());
}

void DiskStream::abandon() noexcept {
  if (stage_.size() == staged_) return;
  stage_.cut_to(staged_);
  stage_.shrink_if_oversized();
}

PushStatus DiskStream::commit_reserved() noexcept {
  const std::size_t size = draft().size();
  PushStatus status = PushStatus::kAccepted;
  if (const std::size_t unit = space_.io_bytes(); stage_.size() >= unit) {
    // Whole units keep to the boundaries of the system's page cache, which is faster.
    const std::string_view all(stage_.bytes().data(), stage_.size() / unit * unit);
    try {
      if (!space_.store(all, extents_)) status = PushStatus::kDiskError;
    } catch (const std::bad_alloc&) {
      status = PushStatus::kNoMemory;
    }
    if (status != PushStatus::kAccepted) {
      space_.release(size);
      return status;
    }
    stage_.drop_front(all.size());
    stage_.shrink_if_oversized();
  }
  staged_ = stage_.size();
  write_position_ += size;
  return status;
}

std::string_view DiskStream::peek(std::size_t size) {
  if (window_.size() - skipped_ < size) fill_window(size);
  return {window_.bytes().data() + skipped_, size};
}

void DiskStream::fill_window(std::size_t size) {
  window_.drop_front(std::exchange(skipped_, 0));
  window_.shrink_if_oversized();
  if (window_.size() == 0 && extents_.empty()) {
    window_.swap(stage_);
    staged_ = 0;
    return;
  }

  // Room for the next header too, which spares a large message's successor a read of its own.
  const std::uint64_t wanted = std::max(size + kSpillHeaderBytes, space_.io_bytes());
  const std::size_t target = std::min(wanted, this->size() - staged_);
  window_.reserve(target);
  while (window_.size() < target) {
    Extent& next = extents_.front();
    const std::size_t piece = std::min<std::uint64_t>(next.size, target - window_.size());
    space_.retrieve(next.offset, window_.extend(piece));
    next = {next.offset + piece, next.size - piece};
    if (next.size == 0) extents_.pop_front();
  }

  // The last record in the file may end in the stage.
  if (window_.size() < size) {
    std::copy_n(stage_.bytes().data(), staged_, window_.extend(staged_).data());
    stage_.cut_to(staged_ = 0);
  }
}

void DiskStream::skip(std::size_t size) noexcept {
  skip_keeping_share(size);
  space_.release(size);
}

void DiskStream::skip_keeping_share(std::size_t size) noexcept {
  skipped_ += size;
  read_position_ += size;
}

std::size_t DiskStream::memory_bytes() const noexcept {
  return sizeof(*this) + stage_.capacity() + window_.capacity() + extents_.size() * sizeof(Extent);
}

}  // namespace weir::internal
